#include "base/symbols.h"

#include <ctype.h>
#include <string.h>

#define MIN_PAGE_SIZE UINT64_C(4096)
#define MAX_SYMBOL_SIZE (UINT64_C(16) << 20)

const char *symbol_cut_module(char *name)
{
	char *end = strchrnul(name, ' ');

	end = memchr(name, '\t', (size_t)(end - name)) ?: end;
	if (!*end)
		return NULL;
	*end++ = '\0';
	if (*end != '[')
		return NULL;
	*strchrnul(end, ']') = '\0';
	return end + 1;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->addr != b->addr)
		return a->addr < b->addr ? -1 : 1;
	/* Keep the input order: the names point into the text. */
	return (a->name > b->name) - (a->name < b->name);
}

/* The core kernel's symbols are already sorted, so sort only the rest and merge them in. */
static void sort_symbols(struct symbols *symbols)
{
	struct symbol *all = symbols->at;
	size_t head = 1;

	while (head < symbols->len && all[head - 1].addr <= all[head].addr)
		head++;
	if (head >= symbols->len)
		return;
	size_t rest = symbols->len - head;
	AUTO(mem) struct symbol *tail = mem_resize(NULL, rest, sizeof(*tail));

	memcpy(tail, all + head, rest * sizeof(*tail));
	qsort(tail, rest, sizeof(*tail), compare_symbols);
	while (rest) {
		struct symbol *to = &all[head + rest - 1];

		*to = head && all[head - 1].addr > tail[rest - 1].addr ? all[--head] : tail[--rest];
	}
}

/* strtoull() would take a third of the time to read kallsyms. */
static uint64_t parse_hex(char *text, char **end)
{
	uint64_t value = 0;

	/* A letter has bit 6, and its low bits count from 1. */
	for (*end = text; isxdigit((unsigned char)**end); ++*end)
		value = value << 4 | (uint64_t)((**end & 15) + 9 * (**end >> 6));
	return value;
}

void symbols_add(struct symbols *symbols, char *text)
{
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *end;
		uint64_t addr = parse_hex(line, &end);

		/* Under kptr_restrict, every address reads as 0. */
		if (!addr && !symbols->len)
			continue;
		if (end[0] != ' ' || !end[1] || end[2] != ' ' || !end[3])
			continue;
		/* Skip Arm mapping symbols and function padding, which are never executed. */
		if (end[3] == '$' || str_starts(end + 3, "__pfx_"))
			continue;
		const char *module = symbol_cut_module(end + 3);

		vec_push(symbols, (struct symbol){addr, end + 3, module, end[1]});
	}
	sort_symbols(symbols);
}

void symbols_parse(struct symbols *symbols, char *text)
{
	*symbols = (struct symbols){.text = text};
	symbols_add(symbols, text);
}

void symbols_release(struct symbols *symbols)
{
	vec_free(symbols);
	mem_release(&symbols->text);
}

bool symbol_is_code(const struct symbol *symbol)
{
	return symbol->type && strchr("tTwW", symbol->type);
}

bool symbol_is_per_cpu(const struct symbol *symbol)
{
	/* Older recordings of kft's list every symbol as code. */
	return symbol->addr < MAX_SYMBOL_SIZE &&
	       (!symbol_is_code(symbol) || str_eq(symbol->name, "__per_cpu_end"));
}

static bool same_region(const struct symbol *a, const struct symbol *b)
{
	if (!a->module || !b->module)
		return !a->module && !b->module;
	return str_eq(a->module, b->module) && symbol_is_code(a) == symbol_is_code(b);
}

/* Returns the number of symbols at or below `addr`. */
static size_t count_up_to(const struct symbols *symbols, uint64_t addr)
{
	size_t low = 0, high = symbols->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->at[middle].addr <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symbol *symbols_at_or_below(const struct symbols *symbols, uint64_t addr)
{
	size_t count = count_up_to(symbols, addr);
	uint64_t start = count ? symbols->at[count - 1].addr : 0;

	return count ? &symbols->at[start ? count_up_to(symbols, start - 1) : 0] : NULL;
}

const struct symbol *symbols_by_addr(const struct symbols *symbols, uint64_t addr)
{
	size_t low = count_up_to(symbols, addr);

	if (!low)
		return NULL;
	const struct symbol *found = &symbols->at[low - 1];

	/*
	 * kallsyms has no sizes. A module's last symbol may be followed by anything, such as a
	 * trampoline or a newer module, so trust it only to the end of its page.
	 */
	if ((low == symbols->len || !same_region(found, found + 1)) &&
	    addr / MIN_PAGE_SIZE != found->addr / MIN_PAGE_SIZE)
		return NULL;
	if (addr - found->addr > MAX_SYMBOL_SIZE || symbol_is_per_cpu(found))
		return NULL;
	return low > 1 && found[-1].addr == found->addr ? symbols_at_or_below(symbols, addr)
							: found;
}

size_t symbol_plain_length(const char *name)
{
	static const char mark[] = ".llvm.";
	const char *suffix = strstr(name, mark), *number = suffix ? suffix + strlen(mark) : "";

	return *number && !number[strspn(number, "0123456789")] ? (size_t)(suffix - name)
								: strlen(name);
}

bool symbol_is_renamed(const char *name, const char *plain)
{
	size_t len = strlen(plain);

	return str_starts(name, plain) && name[len] && symbol_plain_length(name) == len;
}

const struct symbol *symbols_by_name(const struct symbols *symbols, const char *name)
{
	const struct symbol *renamed = NULL;
	size_t len = strlen(name);

	vec_each(symbol, symbols) {
		if (symbol->name[0] != name[0] || strncmp(symbol->name, name, len) != 0)
			continue;
		if (!symbol->name[len])
			return symbol;
		if (!renamed && symbol_is_renamed(symbol->name, name))
			renamed = symbol;
	}
	return renamed;
}
