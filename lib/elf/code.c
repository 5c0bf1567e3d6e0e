#include "elf/code.h"

#include <elfutils/libdwelf.h>

#include "base/map.h"
#include "elf/lines.h"
#include "elf/symtab.h"

static const char *const stub_sections[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};

/* The loader calls its libraries' constructors from within this many bytes of its entry. */
#define ENTRY_SIZE 128

struct code {
	const struct unwind_abi *abi;
	struct elf_file file;
	struct elf_file debug;
	struct elf_file shared; /* what dwz moved out of `debug` */
	Dwarf *dwarf;
	Dwarf *shared_dwarf;
	Dwarf_CFI *eh_frame;
	Dwarf_CFI *debug_frame; /* belongs to `dwarf` */
	struct {
		VEC(GElf_Phdr);
	} segments;
	struct {
		uint64_t offset, size;
	} stubs[ARRAY_SIZE(stub_sections)];
	uint64_t entry;
	struct symtab symtab;
	struct lines lines;
	struct map rules; /* by offset */
};

static void read_layout(struct code *code)
{
	GElf_Phdr segment;
	GElf_Shdr header;

	for (int i = 0; gelf_getphdr(code->file.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			vec_push(&code->segments, segment);
	for (size_t i = 0; i < ARRAY_SIZE(stub_sections); i++) {
		if (section_find(code->file.elf, stub_sections[i], &header)) {
			code->stubs[i].offset = header.sh_offset;
			code->stubs[i].size = header.sh_size;
		}
	}
}

/* Left to itself, libdw would open whatever path the file names, and keep it open. */
static bool attach_shared(struct code *code, int pid)
{
	const char *path;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(code->dwarf, &path, &bytes);

	if (size <= 0)
		return size == 0;
	struct build_id id = build_id_from(bytes, (size_t)size);

	if (debug_file_by_id(&code->shared, pid, &id, path))
		code->shared_dwarf = dwarf_begin_elf(code->shared.elf, DWARF_C_READ, NULL);
	if (code->shared_dwarf)
		dwarf_setalt(code->dwarf, code->shared_dwarf);
	return code->shared_dwarf;
}

/* Opening DWARF reads and inflates all of it, so that is done only for a reason. */
static void read_dwarf(struct code *code, int pid, bool with_lines)
{
	Elf *elf = code->debug.elf ? code->debug.elf : code->file.elf;
	GElf_Shdr header;

	if (!with_lines && !section_find(elf, ".debug_frame", &header) &&
	    !section_find(elf, ".zdebug_frame", &header))
		return;
	code->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!code->dwarf)
		return;
	code->debug_frame = dwarf_getcfi(code->dwarf);
	if (with_lines && attach_shared(code, pid))
		lines_index(&code->lines, code->dwarf);
}

struct code *code_load(struct elf_file file, int pid, const char *path, bool with_lines)
{
	bool is_32_bit = gelf_getclass(file.elf) == ELFCLASS32;
	const struct unwind_abi *abi = &host_arch->unwind[is_32_bit];
	GElf_Ehdr header;
	GElf_Shdr section;

	if (!abi->word_size || !gelf_getehdr(file.elf, &header) ||
	    header.e_machine != host_arch->elf_machine[is_32_bit]) {
		elf_file_release(&file);
		return NULL;
	}
	struct code *code = mem_zalloc(sizeof(*code));

	code->abi = abi;
	code->file = file;
	code->entry = header.e_entry;
	read_layout(code);
	if (!section_find(file.elf, ".symtab", &section) ||
	    !section_find(file.elf, ".debug_info", &section))
		debug_file_for(&code->debug, pid, file.elf, path);
	symtab_add(&code->symtab, file.elf);
	symtab_add(&code->symtab, code->debug.elf);
	symtab_sort(&code->symtab);
	code->eh_frame = dwarf_getcfi_elf(file.elf);
	read_dwarf(code, pid, with_lines);
	elf_file_detach(&code->file);
	elf_file_detach(&code->debug);
	elf_file_detach(&code->shared);
	return code;
}

void code_free(struct code *code)
{
	if (!code)
		return;
	map_release_values(&code->rules);
	symtab_release(&code->symtab);
	vec_free(&code->lines);
	vec_free(&code->segments);
	if (code->eh_frame)
		dwarf_cfi_end(code->eh_frame);
	dwarf_end(code->dwarf);
	dwarf_end(code->shared_dwarf);
	elf_file_release(&code->shared);
	elf_file_release(&code->debug);
	elf_file_release(&code->file);
	free(code);
}

const struct unwind_abi *code_abi(const struct code *code)
{
	return code->abi;
}

static bool linked_address(const struct code *code, uint64_t offset, uint64_t *addr)
{
	vec_each(segment, &code->segments) {
		if (offset - segment->p_offset < segment->p_filesz) {
			*addr = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

const struct cfi_rule *code_rule(struct code *code, uint64_t offset)
{
	struct cfi_rule *rule = map_get(&code->rules, offset);
	uint64_t addr;

	if (rule || !linked_address(code, offset, &addr))
		return rule;
	rule = cfi_compile(code->eh_frame, code->abi, addr);
	if (!rule)
		rule = cfi_compile(code->debug_frame, code->abi, addr);
	if (rule)
		map_put(&code->rules, offset, rule);
	return rule;
}

bool code_is_stub(const struct code *code, uint64_t offset)
{
	for (size_t i = 0; i < ARRAY_SIZE(code->stubs); i++)
		if (offset - code->stubs[i].offset < code->stubs[i].size)
			return true;
	return false;
}

bool code_is_entry(const struct code *code, uint64_t offset)
{
	uint64_t addr;

	return code->entry && linked_address(code, offset, &addr) &&
	       addr - code->entry < ENTRY_SIZE;
}

void code_describe(struct code *code, uint64_t offset, unsigned int back, struct user_frame *frame)
{
	uint64_t addr;

	if (!linked_address(code, offset - back, &addr))
		return;
	const struct symtab_entry *function = symtab_find(&code->symtab, addr);

	if (function) {
		frame->func = function->name;
		frame->offset = addr + back - function->start;
	}
	frame->source = lines_find(&code->lines, addr, &frame->line);
}
