#include "elf/code.h"

#include <elfutils/libdwelf.h>

#include "elf/go.h"

/* The dynamic loader calls constructors from within this many bytes of its entry point. */
#define ENTRY_SIZE 128

struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static int compare_to_range(const void *key, const void *element)
{
	const struct unit_range *range = element;
	uint64_t addr = *(const uint64_t *)key;

	return (addr >= range->end) - (addr < range->start);
}

/* libdw's own index needs .debug_aranges, which clang does not write. */
static void index_units(struct code *code)
{
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(code->dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		Dwarf_Addr base, start, end;

		/* A unit of an unknown type has no DIE. Code that the linker discarded is at 0. */
		for (ptrdiff_t at = 0;
		     die.cu && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			if (start && start < end)
				vec_push(&code->units, (struct unit_range){start, end, die});
	}
	vec_sort(&code->units, compare_ranges);
}

/* Opens the dwz file here, because libdw would open any path that the file names and keep it open.
 */
static bool attach_alt(struct code *code, int pid)
{
	const char *path;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(code->dwarf, &path, &bytes);

	if (size <= 0)
		return size == 0;
	struct build_id id = build_id_from(bytes, (size_t)size);

	if (debug_file_by_id(&code->alt, pid, &id, path))
		code->alt_dwarf = dwarf_begin_elf(code->alt.elf, DWARF_C_READ, NULL);
	if (code->alt_dwarf)
		dwarf_setalt(code->dwarf, code->alt_dwarf);
	return code->alt_dwarf;
}

/* libdw reads and decompresses every DWARF section at once, so open DWARF only if it is needed. */
static void read_dwarf(struct code *code, int pid, bool with_lines)
{
	Elf *elf = code->binary.debug.elf ?: code->binary.file.elf;

	if (with_lines || section_find(elf, ".debug_frame", NULL) ||
	    section_find(elf, ".zdebug_frame", NULL))
		code->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	code->debug_frame = dwarf_getcfi(code->dwarf);
	if (code->dwarf && with_lines && attach_alt(code, pid))
		index_units(code);
}

struct code *code_load(struct elf_file file, int pid, const char *path, bool with_lines)
{
	static const char *const plt_names[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
	struct code *code = mem_zalloc(sizeof(*code));
	struct binary *binary = &code->binary;

	binary_load(binary, file, pid, path);
	code->abi = &host_arch->unwind[binary->is_32_bit];
	if (!code->abi->word_size ||
	    binary->header.e_machine != host_arch->elf_machine[binary->is_32_bit]) {
		code_free(code);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(plt_names); i++)
		section_find(file.elf, plt_names[i], &code->plt_sections[i]);
	code->eh_frame = dwarf_getcfi_elf(file.elf);
	read_dwarf(code, pid, with_lines);
	elf_file_detach(&binary->file);
	elf_file_detach(&binary->debug);
	elf_file_detach(&code->alt);
	return code;
}

void code_free(struct code *code)
{
	if (!code)
		return;
	map_release_values(&code->rules);
	vec_free(&code->units);
	if (code->eh_frame)
		dwarf_cfi_end(code->eh_frame);
	dwarf_end(code->dwarf);
	dwarf_end(code->alt_dwarf);
	elf_file_release(&code->alt);
	binary_release(&code->binary);
	free(code);
}

const struct cfi_rule *code_rule(struct code *code, uint64_t offset)
{
	struct cfi_rule *rule = map_get(&code->rules, offset);
	uint64_t addr;

	if (rule || !binary_address(&code->binary, offset, &addr))
		return rule;
	rule = go_rule(&code->binary, code->abi, addr) ?: cfi_compile(code->eh_frame, code->abi, addr)
		       ?: cfi_compile(code->debug_frame, code->abi, addr);
	if (rule)
		map_put(&code->rules, offset, rule);
	return rule;
}

bool code_is_plt(const struct code *code, uint64_t offset)
{
	for (size_t i = 0; i < ARRAY_SIZE(code->plt_sections); i++)
		if (offset - code->plt_sections[i].sh_offset < code->plt_sections[i].sh_size)
			return true;
	return false;
}

bool code_is_entry(const struct code *code, uint64_t offset)
{
	uint64_t entry = code->binary.header.e_entry, addr;

	return entry && binary_address(&code->binary, offset, &addr) && addr - entry < ENTRY_SIZE;
}

void code_describe(struct code *code, uint64_t offset, unsigned int back, struct user_frame *frame)
{
	const struct elf_symbol *function = symtab_find(&code->binary.functions, offset - back);
	uint64_t addr;
	int line;

	if (function) {
		frame->func = function->demangled;
		frame->offset = offset - function->offset;
	}
	if (!code->units.len || !binary_address(&code->binary, offset - back, &addr))
		return;
	struct unit_range *range =
		bsearch(&addr, code->units.at, code->units.len, sizeof(*range), compare_to_range);
	Dwarf_Line *row = range ? dwarf_getsrc_die(&range->unit, addr) : NULL;

	if (row && dwarf_lineno(row, &line) == 0 && line > 0) {
		frame->source = dwarf_linesrc(row, NULL, NULL);
		frame->line = frame->source ? line : 0;
	}
}
