#include "elf/unit_files.h"

#include <dwarf.h>
#include <string.h>

#include "elf/elf_file.h"
#include "elf/scopes.h"

/* A header with 8-byte offsets starts with this. */
#define DWARF_64 UINT32_MAX

/* The number at `at` in the file's byte order, which is this machine's. 0 past the end. */
static uint32_t read_number(const Elf_Data *data, uint64_t at, size_t size)
{
	uint32_t word = 0;
	uint16_t half = 0;

	if (at <= data->d_size && size <= data->d_size - at)
		memcpy(size == sizeof(half) ? (void *)&half : &word, (char *)data->d_buf + at,
		       size);
	return word | half;
}

static bool is_name_at(const Elf_Data *strings, uint32_t offset, const char *name)
{
	if (offset >= strings->d_size)
		return false;
	const char *text = (const char *)strings->d_buf + offset;
	size_t size = strnlen(text, strings->d_size - offset), wanted = strlen(name);

	return size >= wanted && !memcmp(text + size - wanted, name, wanted);
}

/*
 * A name is in the header itself or, from DWARF 5, at an offset in a section of strings. Any four
 * bytes are taken for such an offset, since a false match costs only time.
 */
bool unit_may_have_file(Dwarf_Die *unit, const char *name)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
	const Elf_Data *lines = section_contents(elf, ".debug_line");
	uint64_t at = die_number(unit, DW_AT_stmt_list, UINT64_MAX);

	if (!lines || at >= lines->d_size || read_number(lines, at, 4) == DWARF_64)
		return true;
	uint32_t version = read_number(lines, at + 4, 2);

	at += version < 5 ? 6 : 8;
	uint64_t size = read_number(lines, at, 4);

	at += 4;
	if (version < 2 || version > 5 || at + size > lines->d_size ||
	    memmem((const char *)lines->d_buf + at, size, name, strlen(name) + 1))
		return true;
	if (version < 5)
		return false;
	const Elf_Data *strings = section_contents(elf, ".debug_line_str");

	/* Without that section, the names may be in another. */
	for (uint64_t end = at + size; strings && at + 4 <= end; at++)
		if (is_name_at(strings, read_number(lines, at, 4), name))
			return true;
	return !strings;
}
