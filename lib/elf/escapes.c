/*
 * A function is safe if no path of direct branches leads from it to a throw or to an indirect call.
 * There is no disassembler: every byte is tried as the start of a branch, which can only find too
 * many of them.
 */
#include "elf/escapes.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/map.h"

#define MAX_SCANNED_BYTES ((uint64_t)4 << 20)
#define PLT_ENTRY_SIZE 16

/* These are extended globs. */
#define RETURNS_TWICE "*(_)@(setjmp|sigsetjmp|getcontext)"
#define SWITCHES_STACKS "@(swapcontext|setcontext|jump_fcontext|ontop_fcontext)"
#define READS_CALLER "@(dlsym|dlvsym|_Unwind_*)"
#define THROWS                                                                                    \
	"@(__cxa_throw|__cxa_rethrow|__cxa_begin_catch|__gxx_personality_*|*rust_eh_personality|" \
	"*rust_panic|objc_exception_throw|__gnat_personality_*|" SWITCHES_STACKS ")"
/* A static C program defines the unwinder too, so only an import of it is a sign. */
#define IMPORT_THROWS "@(_Z*|_R[A-Z]*|_Unwind_RaiseException|__cxa_bad_*|__cxa_throw_*|" THROWS ")"
#define LIBC_CALLS_BACK                                                                      \
	"*(_)@(qsort?(_r)|bsearch|l@(find|search)|t@(search|find|delete|walk?(_r)|destroy)|" \
	"pthread_once|call_once|dl_iterate_phdr|?(n)ftw?(64)|scandir?(at)?(64))"

static bool is_named(const char *symbol, const char *pattern)
{
	AUTO(mem) char *name = str_ndup(symbol, strcspn(symbol, "@"));

	return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static const char *symbol_name(Elf *elf, uint32_t table, size_t index, GElf_Sym *symbol)
{
	GElf_Shdr header;
	Elf_Data *data = section_data(elf, table, &header);

	if (index > INT_MAX || !gelf_getsym(data, (int)index, symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol->st_name) ?: "";
}

bool binary_unwinds(const struct binary *binary)
{
	GElf_Sym symbol;
	const char *name;

	for (size_t i = 1; (name = symbol_name(binary->file.elf, SHT_DYNSYM, i, &symbol)); i++)
		if (symbol.st_shndx == SHN_UNDEF && is_named(name, IMPORT_THROWS))
			return true;
	/* The C library defines the functions that switch stacks, but does not use them. */
	vec_each(function, &binary->functions)
		if (is_named(function->name, THROWS) && !strstr(function->name, "etcontext") &&
		    !strstr(function->name, "swapcontext"))
			return true;
	return false;
}

struct walk {
	const struct binary *binary;
	struct map seen; /* functions by offset */
	struct {
		VEC(const struct elf_symbol *);
	} pending;
};

static int32_t read_s32(const unsigned char *bytes)
{
	int32_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

/* The name of the import whose address the dynamic loader stores at `slot`, or NULL. */
static const char *import_at(Elf *elf, uint64_t slot)
{
	GElf_Shdr header;
	GElf_Rela rela;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; gelf_getrela(data, i, &rela); i++)
			if (rela.r_offset == slot && GELF_R_TYPE(rela.r_info) != R_X86_64_64 &&
			    GELF_R_SYM(rela.r_info))
				return symbol_name(elf, SHT_DYNSYM, GELF_R_SYM(rela.r_info),
						   &symbol);
	}
	return NULL;
}

static int compare_to_function(const void *key, const void *element)
{
	const struct elf_symbol *function = element;
	uint64_t offset = *(const uint64_t *)key;

	return offset < function->offset ? -1 : offset - function->offset >= MAX(function->size, 1);
}

static const struct elf_symbol *function_at(const struct binary *binary, uint64_t offset)
{
	return bsearch(&offset, binary->functions.at, binary->functions.len,
		       sizeof(*binary->functions.at), compare_to_function);
}

static void visit(struct walk *walk, const struct elf_symbol *function)
{
	if (map_get(&walk->seen, function->offset))
		return;
	map_put(&walk->seen, function->offset, walk);
	vec_push(&walk->pending, function);
}

/* Checks a branch through a pointer that is `distance` bytes after the code at `offset`. */
static bool slot_is_safe(struct walk *walk, uint64_t offset, int32_t distance)
{
	uint64_t addr;
	const char *name = binary_address(walk->binary, offset, &addr)
				   ? import_at(walk->binary->file.elf, addr + (uint64_t)distance)
				   : NULL;

	if (!name || is_named(name, IMPORT_THROWS) || is_named(name, LIBC_CALLS_BACK))
		return false;
	/* A library also calls its own exported functions this way. */
	vec_each(function, &walk->binary->functions)
		if (symbol_compare_names(function->name, name) == 0)
			visit(walk, function);
	return true;
}

/* Code that has no symbol is safe only if it is a PLT entry for a safe function. */
static bool target_is_safe(struct walk *walk, uint64_t offset)
{
	const struct elf_symbol *function = function_at(walk->binary, offset);
	unsigned char code[PLT_ENTRY_SIZE] = {0};
	uint64_t addr;

	if (function)
		visit(walk, function);
	if (function || !binary_address(walk->binary, offset, &addr))
		return true;
	if (pread(walk->binary->file.fd, code, sizeof(code), (off_t)offset) < 0)
		return false;
	size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4; /* endbr64 */

	at += code[at] == 0xf2; /* bnd */
	return code[at] == 0xff && code[at + 1] == 0x25 &&
	       slot_is_safe(walk, offset + at + 6, read_s32(code + at + 2));
}

/* `code` is at `offset` in the file, and `left` bytes before the end of its function. */
static bool branch_is_safe(struct walk *walk, const unsigned char *code, uint64_t left,
			   uint64_t offset)
{
	if (left >= 5 && (code[0] == 0xe8 || code[0] == 0xe9))
		return target_is_safe(walk, offset + 5 + (uint64_t)read_s32(code + 1));
	if (left >= 6 && code[0] == 0x0f && code[1] >> 4 == 8)
		return target_is_safe(walk, offset + 6 + (uint64_t)read_s32(code + 2));
	if (left >= 6 && code[0] == 0xff && (code[1] == 0x15 || code[1] == 0x25))
		return slot_is_safe(walk, offset + 6, read_s32(code + 2));
	if (left >= 2 && code[0] == 0xff)
		return (code[1] >> 3 & 7) != 2 && (code[1] >> 3 & 7) != 4;
	if (left >= 2 && (code[0] == 0xeb || code[0] >> 4 == 7)) {
		uint64_t target = offset + 2 + (uint64_t)(int8_t)code[1];
		const struct elf_symbol *function = function_at(walk->binary, target);

		/* A short jump leaves its function only as a tail call. */
		if (function && function->offset == target)
			visit(walk, function);
	}
	return true;
}

static bool body_is_safe(struct walk *walk, const struct elf_symbol *function)
{
	AUTO(mem) unsigned char *code = mem_zalloc(function->size + 1);

	if (!function->size || is_named(function->name, THROWS) ||
	    pread(walk->binary->file.fd, code, function->size, (off_t)function->offset) !=
		    (ssize_t)function->size)
		return false;
	for (uint64_t at = 0; at < function->size; at++)
		if (!branch_is_safe(walk, code + at, function->size - at, function->offset + at))
			return false;
	return true;
}

static bool is_safe(const struct binary *binary, const struct elf_symbol *function)
{
	struct walk walk = {.binary = binary};
	bool safe = binary->header.e_machine == EM_X86_64;
	uint64_t budget = MAX_SCANNED_BYTES;

	for (visit(&walk, function); safe && walk.pending.len; budget -= function->size) {
		function = walk.pending.at[--walk.pending.len];
		safe = function->size <= budget && body_is_safe(&walk, function);
	}
	map_release(&walk.seen);
	vec_free(&walk.pending);
	return safe;
}

const char *function_escapes(const struct binary *binary, const struct elf_symbol *function)
{
	uint64_t addr;

	if (is_named(function->name, RETURNS_TWICE))
		return "can return twice";
	if (is_named(function->name, SWITCHES_STACKS))
		return "switches stacks";
	if (is_named(function->name, READS_CALLER))
		return "reads its return address";
	if (binary_address(binary, function->offset, &addr) && addr == binary->header.e_entry)
		return "is the entry point, and has no return address";
	/* An exception that leaves main() ends the program in any case. */
	if (str_eq(function->name, "main") || !binary_unwinds(binary) || is_safe(binary, function))
		return NULL;
	return "may be left by an exception, a panic or a switch of stacks";
}

bool function_calls_back(const struct binary *binary, const struct elf_symbol *function)
{
	/* In these, function_escapes() has the answer. */
	if (binary_unwinds(binary))
		return false;
	/* Nearly all of glibc can reach an indirect call, but only to its own code. */
	vec_each(other, &binary->functions)
		if (str_starts(other->name, "__libc_start_main"))
			return is_named(function->name, LIBC_CALLS_BACK);
	return !is_safe(binary, function);
}
