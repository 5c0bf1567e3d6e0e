#include "elf/go_table.h"

#include <string.h>

#include "elf/elf_file.h"

#define HEADER_SIZE 8
#define FLAG_ASSEMBLY 4

/* Reads in the host's byte order, since no other program can be probed. Returns 0 past the end. */
static uint64_t number_at(const struct go_table *table, uint64_t at, size_t size)
{
	uint32_t half;
	uint64_t whole;

	if (at > table->size || size > table->size - at)
		return 0;
	if (size == 1)
		return table->bytes[at];
	memcpy(size == 4 ? (void *)&half : &whole, table->bytes + at, size);
	return size == 4 ? half : whole;
}

static uint64_t header_word(const struct go_table *table, unsigned int index)
{
	return number_at(table, HEADER_SIZE + (uint64_t)index * table->word_size, table->word_size);
}

static size_t entry_size(const struct go_table *table)
{
	return table->version >= 18 ? 4 : table->word_size;
}

static uint64_t start_of(const struct go_table *table, size_t index)
{
	return table->text + number_at(table, table->functions + 2 * index * entry_size(table),
				       entry_size(table));
}

static int version_of(uint64_t magic)
{
	static const struct {
		uint32_t magic;
		int version;
	} layouts[] = {{0xfffffffb, 2}, {0xfffffffa, 16}, {0xfffffff0, 18}, {0xfffffff1, 20}};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].magic == magic)
			return layouts[i].version;
	return 0;
}

static bool read_header(struct go_table *table)
{
	table->version = version_of(number_at(table, 0, 4));
	table->quantum = (unsigned int)number_at(table, 6, 1);
	table->word_size = (unsigned int)number_at(table, 7, 1);
	if (!table->version || number_at(table, 4, 1) || number_at(table, 5, 1) ||
	    !table->quantum || table->quantum > 4 ||
	    (table->word_size != 4 && table->word_size != 8))
		return false;
	unsigned int first = table->version >= 18 ? 3 : 2;

	table->count = header_word(table, 0);
	table->text = table->version >= 18 ? header_word(table, 2) : 0;
	table->names = table->version >= 16 ? header_word(table, first) : 0;
	table->pc_values = table->version >= 16 ? header_word(table, first + 3) : 0;
	table->functions = table->version >= 16 ? header_word(table, first + 4)
						: HEADER_SIZE + table->word_size;
	return table->count && table->names < table->size && table->pc_values < table->size &&
	       table->functions < table->size &&
	       table->count < (table->size - table->functions) / (2 * entry_size(table));
}

/* What the dynamic loader writes at `addr` in a program that is loaded at 0; or 0. */
static uint64_t relocated_word(Elf *elf, uint64_t addr)
{
	GElf_Shdr header;
	GElf_Rela rela;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; gelf_getrela(data, i, &rela); i++)
			if (rela.r_offset == addr && !GELF_R_SYM(rela.r_info))
				return (uint64_t)rela.r_addend;
	}
	return 0;
}

/* A header may leave the start of Go's code out. If Go has the entry point, that is .text. */
static bool find_text(struct go_table *table, Elf *elf, uint64_t addr)
{
	struct go_function function;
	GElf_Shdr text;
	GElf_Ehdr header;

	if (table->version < 18 || table->text ||
	    (table->text =
		     relocated_word(elf, addr + HEADER_SIZE + 2 * (uint64_t)table->word_size)))
		return true;
	if (!section_find(elf, ".text", &text) || !gelf_getehdr(elf, &header))
		return false;
	table->text = text.sh_addr;
	return go_table_lookup(table, header.e_entry, &function) &&
	       function.start == header.e_entry && str_starts(function.name, "_rt0_");
}

/* Another linker than Go's merges the table into a larger section. */
static bool search_section(struct go_table *table, Elf *elf, const char *name, bool is_shared)
{
	struct go_function last;
	GElf_Shdr header;
	Elf_Data *data = section_find(elf, name, &header) && header.sh_type != SHT_NOBITS
				 ? elf_getdata_rawchunk(elf, (int64_t)header.sh_offset,
							header.sh_size, ELF_T_BYTE)
				 : NULL;

	for (size_t at = 0; data && at < data->d_size && (is_shared || !at); at += 4) {
		*table = (struct go_table){.bytes = (unsigned char *)data->d_buf + at,
					   .size = data->d_size - at};
		if (read_header(table) && go_table_get(table, table->count - 1, &last) &&
		    find_text(table, elf, header.sh_addr + at))
			return true;
	}
	*table = (struct go_table){0};
	return false;
}

bool go_table_find(struct go_table *table, Elf *elf)
{
	return search_section(table, elf, ".gopclntab", false) ||
	       search_section(table, elf, ".data.rel.ro.gopclntab", false) ||
	       (section_find(elf, ".go.buildinfo", NULL) &&
		search_section(table, elf, ".data.rel.ro", true));
}

bool go_table_get(const struct go_table *table, size_t index, struct go_function *function)
{
	size_t size = entry_size(table);
	uint64_t offset = number_at(table, table->functions + (2 * index + 1) * size, size);
	uint64_t at = offset + (table->version >= 16 ? table->functions : 0);
	uint64_t name = table->names + number_at(table, at + size, 4);
	uint64_t frame_sizes = number_at(table, at + size + 12, 4);

	if (offset >= table->size || name >= table->size || !table->bytes[name] ||
	    !memchr(table->bytes + name, '\0', table->size - name))
		return false;
	*function = (struct go_function){
		(const char *)table->bytes + name, start_of(table, index),
		start_of(table, index + 1), frame_sizes ? table->pc_values + frame_sizes : 0,
		table->version >= 18 &&
			number_at(table, at + (table->version >= 20 ? 41 : 37), 1) & FLAG_ASSEMBLY};
	/* The function's own record repeats its start. */
	return function->start < function->end &&
	       function->start == table->text + number_at(table, at, size);
}

bool go_table_lookup(const struct go_table *table, uint64_t addr, struct go_function *function)
{
	size_t low = 0;

	for (size_t high = table->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low && go_table_get(table, low - 1, function) && addr < function->end;
}

static uint64_t take_varint(const struct go_table *table, uint64_t *at)
{
	uint64_t value = 0, byte = 0x80;

	for (unsigned int shift = 0; byte & 0x80 && shift < 35; shift += 7) {
		byte = number_at(table, (*at)++, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* The table has pairs of a change of the value, with its sign in the lowest bit, and a length. */
bool go_frame_size(const struct go_table *table, const struct go_function *function, uint64_t addr,
		   uint64_t *size)
{
	uint64_t at = function->frame_sizes, end = function->start;

	for (*size = UINT64_MAX; at && at < table->size;) {
		uint64_t change = take_varint(table, &at);

		if (!change && end != function->start)
			return false;
		*size += change & 1 ? ~(change >> 1) : change >> 1;
		end += take_varint(table, &at) * table->quantum;
		if (addr < end)
			return *size <= INT32_MAX;
	}
	return false;
}
