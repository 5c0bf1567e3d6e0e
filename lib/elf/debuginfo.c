#include "elf/debuginfo.h"

#include <unistd.h>

#include "base/file.h"

static bool has_dwarf(Elf *elf)
{
	GElf_Shdr header;

	return (section_find(elf, ".debug_info", &header) ||
		section_find(elf, ".zdebug_info", &header)) &&
	       header.sh_type != SHT_NOBITS;
}

int debuginfo_damaged(const struct debuginfo *info, struct error *err)
{
	return error_set(err, ENOEXEC, "the debug information of %s is truncated or corrupt",
			 info->path);
}

static int check_units(struct debuginfo *info, struct error *err)
{
	info->types.is_32_bit = info->is_32_bit;
	if (!info->scopes.dwarf || !scopes_units(&info->scopes)->len || info->scopes.is_damaged)
		return debuginfo_damaged(info, err);
	return 0;
}

static int load_program(struct debuginfo *info, const char *name, struct error *err)
{
	struct binary *binary = &info->binary;

	if (binary_open(binary, name, err) < 0)
		return -1;
	Elf *elf = has_dwarf(binary->file.elf) ? binary->file.elf : binary->debug.elf;

	info->path = str_dup(binary->path);
	info->is_32_bit = binary->is_32_bit;
	if (!has_dwarf(elf)) {
		error_fill(err, ENODATA, STATUS_FAILURE, "%s has no debug information (DWARF)",
			   info->path);
		return error_hint(err, "build it with -g, or install its debug package");
	}
	info->scopes.dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	info->eh_frame = dwarf_getcfi_elf(binary->file.elf);
	return check_units(info, err);
}

struct debuginfo *debuginfo_open_program(const char *name, struct error *err)
{
	struct debuginfo *info = mem_zalloc(sizeof(*info));

	if (load_program(info, name, err) == 0)
		return info;
	debuginfo_free(info);
	return NULL;
}

static int load_kernel(struct debuginfo *info, struct error *err)
{
	/* libdwfl's standard search could ask a debuginfod server. */
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
						 .section_address = dwfl_offline_section_address};
	struct stat status;

	if (stat(info->path, &status) < 0)
		return error_errno(err, "cannot find '%s'", info->path);
	if (!S_ISREG(status.st_mode))
		return error_set(err, ENOEXEC, "%s is not a regular file", info->path);
	int fd = regular_open(AT_FDCWD, info->path, 0, &status);

	if (fd < 0)
		return error_errno(err, "cannot read %s", info->path);
	info->session = dwfl_begin(&callbacks);
	/* libdwfl takes over the descriptor only if it succeeds. */
	info->object = dwfl_report_offline(info->session, "", info->path, fd);
	if (!info->object) {
		close(fd);
		return error_set(err, ENOEXEC, "%s is not a vmlinux or a module, or is corrupt",
				 info->path);
	}
	dwfl_report_end(info->session, NULL, NULL);
	if (!has_dwarf(dwfl_module_getelf(info->object, &info->bias)))
		return error_set(err, ENODATA, "%s has no debug information (DWARF)", info->path);
	info->scopes.dwarf = dwfl_module_getdwarf(info->object, &info->bias);
	info->is_32_bit = sizeof(long) == 4;
	return check_units(info, err);
}

struct debuginfo *debuginfo_open_kernel(const char *path, struct error *err)
{
	struct debuginfo *info = mem_zalloc(sizeof(*info));

	info->path = str_dup(path);
	if (load_kernel(info, err) == 0)
		return info;
	debuginfo_free(info);
	return NULL;
}

void debuginfo_free(struct debuginfo *info)
{
	if (!info)
		return;
	dwarf_btf_release(&info->types);
	scopes_release(&info->scopes);
	if (info->eh_frame)
		dwarf_cfi_end(info->eh_frame);
	if (info->session)
		dwfl_end(info->session);
	else
		dwarf_end(info->scopes.dwarf);
	binary_release(&info->binary);
	map_release_values(&info->shifts);
	free(info->module);
	free(info->path);
	free(info);
}

struct build_id debuginfo_build_id(const struct debuginfo *info)
{
	Dwarf_Addr bias;

	return build_id_of(dwfl_module_getelf(info->object, &bias));
}

/* libdwfl has given a module's sections their addresses. */
size_t debuginfo_section_at(const struct debuginfo *info, uint64_t address)
{
	Elf *elf = dwarf_getelf(info->scopes.dwarf);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
		    address - header.sh_addr < header.sh_size)
			return elf_ndxscn(section);
	return 0;
}

size_t debuginfo_section_named(const struct debuginfo *info, const char *name)
{
	return section_index(dwarf_getelf(info->scopes.dwarf), name);
}

Dwarf_Frame *debuginfo_frame(struct debuginfo *info, uint64_t pc)
{
	Dwarf_Frame *frame;

	if (!dwarf_cfi_addrframe(info->eh_frame, pc, &frame) ||
	    !dwarf_cfi_addrframe(dwarf_getcfi(info->scopes.dwarf), pc, &frame))
		return frame;
	return NULL;
}

bool debuginfo_file_offset(const struct debuginfo *info, uint64_t pc, uint64_t *offset)
{
	vec_each(segment, &info->binary.segments) {
		*offset = pc - segment->p_vaddr + segment->p_offset;
		if (pc - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}
