#include "elf/symtab.h"

#include <setjmp.h>
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* Fedora's place for it */
#endif

#include "base/buf.h"

#define LONGEST_NAME 4096

int symbol_compare_names(const char *a, const char *b)
{
	size_t a_len = strcspn(a, "@"), b_len = strcspn(b, "@");

	return memcmp(a, b, MIN(a_len, b_len)) ?: (a_len > b_len) - (a_len < b_len);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct elf_symbol *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return symbol_compare_names(a->name, b->name) ?: strcmp(a->name, b->name);
}

void symtab_sort(struct symtab *table)
{
	uint64_t max_end = 0;
	size_t kept = 0;

	vec_sort(table, compare_symbols);
	vec_each(symbol, table) {
		/* An exported function is in both tables. Keep the entry that has its version. */
		if (symbol != vec_last(table) && symbol->offset == symbol[1].offset &&
		    !symbol_compare_names(symbol->name, symbol[1].name) &&
		    (!strchr(symbol->name, '@') || str_eq(symbol->name, symbol[1].name)))
			continue;
		symbol->max_end = max_end = MAX(max_end, symbol->offset + symbol->size);
		table->at[kept++] = *symbol;
	}
	table->len = kept;
}

struct demangling {
	struct buf text;
	jmp_buf too_long;
};

/* Back-references let a short name grow exponentially, and a demangler cannot be told to stop. */
static void add_piece(const char *piece, size_t len, void *context)
{
	struct demangling *state = context;

	if (state->text.len + len > LONGEST_NAME)
		longjmp(state->too_long, 1);
	buf_add(&state->text, piece, len);
}

static bool demangle(const char *name, bool in_full, struct demangling *state)
{
	if (setjmp(state->too_long))
		return false;
	/* Rust's older names are valid C++ names too, so Rust goes first. */
	if (rust_demangle_callback(name, in_full ? DMGL_VERBOSE : DMGL_NO_OPTS, add_piece, state))
		return true;
	state->text.len = 0;
	return cplus_demangle_v3_callback(
		name, in_full ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : DMGL_NO_OPTS, add_piece,
		state);
}

static char *spell(const char *raw, bool in_full)
{
	char *name = str_ndup(raw, MIN(strcspn(raw, "@"), LONGEST_NAME));
	struct demangling state = {0};

	if (demangle(name, in_full, &state) && state.text.len) {
		free(name);
		return buf_detach(&state.text);
	}
	buf_release(&state.text);
	return name;
}

char *symbol_demangle(const char *raw)
{
	return spell(raw, false);
}

char *symbol_signature(const char *raw)
{
	char *signature = spell(raw, true), *clone = strstr(signature, " [clone ");

	if (clone)
		*clone = '\0';
	return signature;
}

/* Lower is better: exported, with few leading underscores, not an old version, and short. */
static uint64_t alias_rank(const struct elf_symbol *symbol)
{
	size_t len = strcspn(symbol->name, "@");
	bool is_old = symbol->name[len] && symbol->name[len + 1] != '@';

	return (uint64_t)symbol->is_local << 62 | (uint64_t)strspn(symbol->name, "_") << 32 |
	       (uint64_t)is_old << 31 | len;
}

const struct elf_symbol *symtab_find(struct symtab *table, uint64_t offset)
{
	struct elf_symbol *best = NULL;
	size_t low = 0;

	for (size_t high = table->len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (table->at[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low && table->at[low - 1].max_end > offset; low--) {
		struct elf_symbol *symbol = &table->at[low - 1];

		if (best && symbol->offset != best->offset)
			break;
		if (offset - symbol->offset < symbol->size &&
		    (!best || alias_rank(symbol) <= alias_rank(best)))
			best = symbol;
	}
	if (best && !best->demangled)
		best->demangled = symbol_demangle(best->name);
	return best;
}

void symtab_release(struct symtab *table)
{
	vec_each(symbol, table)
		free(symbol->demangled);
	vec_free(table);
	strings_release(&table->versioned_names);
}
