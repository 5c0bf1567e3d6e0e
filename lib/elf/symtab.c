#include "elf/symtab.h"

#include <libiberty/demangle.h>
#include <limits.h>
#include <setjmp.h>

#include "base/buf.h"

#define LONGEST_NAME 4096

static void add_section(struct symtab *table, Elf *elf, Elf_Data *data, size_t names)
{
	GElf_Sym symbol;

	for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		uint64_t end = symbol.st_value + symbol.st_size;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
		    symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
		    end <= symbol.st_value)
			continue;
		const char *raw = elf_strptr(elf, names, symbol.st_name);

		if (raw && raw[0] && raw[0] != '@')
			vec_push(table,
				 (struct symtab_entry){
					 .start = symbol.st_value,
					 .end = end,
					 .raw = raw,
					 .is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
				 });
	}
}

void symtab_add(struct symtab *table, Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			add_section(table, elf, elf_getdata(section, NULL), header.sh_link);
}

/* Lower is better: exported, not an old version, with few underscores in front, and short. */
static uint64_t alias_rank(const struct symtab_entry *entry)
{
	size_t len = strcspn(entry->raw, "@");
	bool is_old = entry->raw[len] && entry->raw[len + 1] != '@';

	return (uint64_t)entry->is_local << 62 | (uint64_t)strspn(entry->raw, "_") << 32 |
	       (uint64_t)is_old << 31 | len;
}

/* The search goes backwards, so the best of several at one address comes last. */
static int compare_entries(const void *left, const void *right)
{
	const struct symtab_entry *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	uint64_t rank_a = alias_rank(a), rank_b = alias_rank(b);

	if (rank_a != rank_b)
		return rank_a > rank_b ? -1 : 1;
	return strcmp(b->raw, a->raw);
}

void symtab_sort(struct symtab *table)
{
	uint64_t reach = 0;

	vec_sort(table, compare_entries);
	vec_each(entry, table)
		entry->reach = reach = MAX(reach, entry->end);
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

static bool demangle(const char *name, struct demangling *state)
{
	if (setjmp(state->too_long))
		return false;
	/* Rust's older names are valid C++ names too, so Rust goes first. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, add_piece, state))
		return true;
	state->text.len = 0;
	return cplus_demangle_v3_callback(name, DMGL_NO_OPTS, add_piece, state);
}

static char *readable_name(const char *raw)
{
	char *name = str_ndup(raw, MIN(strcspn(raw, "@"), LONGEST_NAME));
	struct demangling state = {0};

	if (demangle(name, &state) && state.text.len) {
		free(name);
		return buf_detach(&state.text);
	}
	buf_release(&state.text);
	return name;
}

const struct symtab_entry *symtab_find(struct symtab *table, uint64_t addr)
{
	size_t low = 0;

	for (size_t high = table->len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (table->at[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low && table->at[low - 1].reach > addr; low--) {
		struct symtab_entry *entry = &table->at[low - 1];

		if (addr >= entry->end)
			continue;
		if (!entry->name)
			entry->name = readable_name(entry->raw);
		return entry;
	}
	return NULL;
}

void symtab_release(struct symtab *table)
{
	vec_each(entry, table)
		free(entry->name);
	vec_free(table);
}
