#include "elf/code.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "elf/go.h"

/* The dynamic loader calls constructors from within this many bytes of its entry point. */
#define ENTRY_SIZE 128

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

/* libdw reads and decompresses all the sections that it finds, so it is shown only those in use. */
static void read_dwarf(struct code *code, int pid, unsigned int details)
{
	static const char *const unused[] = {".debug_loc",     ".debug_loclists", ".debug_macro",
					     ".debug_macinfo", ".debug_pubnames", ".debug_aranges",
					     ".debug_types"};
	Elf *elf = code->binary.debug.elf ?: code->binary.file.elf;

	if (!details && !section_find(elf, ".debug_frame", NULL) &&
	    !section_find(elf, ".zdebug_frame", NULL))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(unused); i++)
		section_hide(elf, unused[i]);
	if (!(details & FRAME_LINES))
		section_hide(elf, ".debug_line");
	code->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	code->debug_frame = dwarf_getcfi(code->dwarf);
	if (code->dwarf && details && attach_alt(code, pid))
		code->details = details;
	/* As with the dwz file, libdw would open any path that a split unit names. */
	code->scopes = (struct scopes){code->dwarf, .skips_split_units = true};
}

struct code *code_load(struct elf_file file, int pid, const char *path, unsigned int details)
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
	read_dwarf(code, pid, details);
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
	free(code->signal_rule);
	vec_each(calls, &code->calls)
		free(*calls);
	vec_free(&code->calls);
	dict_release(&code->names);
	scopes_release(&code->scopes);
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

const struct cfi_rule *code_signal_rule(struct code *code, uint64_t offset)
{
	const char *name = code->abi->signal_return;
	const struct elf_symbol *function =
		name ? symtab_find(&code->binary.functions, offset) : NULL;

	if (!function || !str_eq(function->demangled, name))
		return NULL;
	return code->signal_rule = code->signal_rule ?: cfi_signal_rule(code->abi);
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

static void find_line(struct code *code, uint64_t addr, struct user_frame *frame)
{
	Dwarf_Die *unit = scopes_unit_at(&code->scopes, addr);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, addr) : NULL;
	int line;

	if (row && dwarf_lineno(row, &line) == 0 && line > 0) {
		frame->source = dwarf_linesrc(row, NULL, NULL);
		frame->line = frame->source ? line : 0;
	}
}

static struct inlined_call describe_call(struct code *code, Dwarf_Die *instance)
{
	AUTO(mem) char *name = die_function_name(instance);
	const char *func = name && *name ? name : "[unknown]";
	struct inlined_call call = {.func = dict_add(&code->names, func, strlen(func))->key};
	uint64_t line = die_number(instance, DW_AT_call_line, 0);

	if (code->details & FRAME_LINES && line && line <= INT32_MAX) {
		call.source = die_file(instance, DW_AT_call_file);
		call.line = call.source ? (int)line : 0;
	}
	return call;
}

static void find_inlined_calls(struct code *code, uint64_t addr, struct user_frame *frame)
{
	AUTO(dies) struct dies chain = {0};

	scopes_at(&code->scopes, addr, &chain);
	if (chain.len < 2)
		return;
	size_t count = chain.len - 1;
	struct inlined_call *calls = mem_zalloc(count * sizeof(*calls));

	for (size_t i = 0; i < count; i++)
		calls[i] = describe_call(code, &chain.at[count - i]);
	vec_push(&code->calls, calls);
	frame->inlined = calls;
	frame->inlined_count = (uint32_t)count;
}

void code_describe(struct code *code, uint64_t offset, unsigned int back, struct user_frame *frame)
{
	const struct elf_symbol *function = symtab_find(&code->binary.functions, offset - back);
	uint64_t addr;

	if (function) {
		frame->func = function->demangled;
		frame->offset = offset - function->offset;
	}
	if (!binary_address(&code->binary, offset - back, &addr))
		return;
	if (code->details & FRAME_LINES)
		find_line(code, addr, frame);
	if (code->details & FRAME_INLINED_CALLS)
		find_inlined_calls(code, addr, frame);
}
