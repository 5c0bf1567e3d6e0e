#include "elf/binary.h"

#include <limits.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/map.h"
#include "elf/path.h"

#define VERSION_HIDDEN 0x8000

bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *addr)
{
	vec_each(segment, &binary->segments) {
		*addr = offset - segment->p_offset + segment->p_vaddr;
		if (offset - segment->p_offset < segment->p_filesz)
			return true;
	}
	return false;
}

bool binary_offset(const struct binary *binary, uint64_t addr, uint64_t *offset)
{
	vec_each(segment, &binary->segments) {
		*offset = addr - segment->p_vaddr + segment->p_offset;
		if (addr - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

/* Maps the index of each version that the file defines to its name. */
static void read_versions(Elf *elf, struct map *names)
{
	GElf_Shdr header;
	Elf_Data *data = section_data(elf, SHT_GNU_verdef, &header);
	GElf_Verdef version;
	GElf_Verdaux first;

	for (uint64_t at = 0; at < INT32_MAX && gelf_getverdef(data, (int)at, &version);
	     at += version.vd_next ?: INT32_MAX) {
		/* The base version only names the file. */
		if (!(version.vd_flags & VER_FLG_BASE) &&
		    gelf_getverdaux(data, (int)(at + version.vd_aux), &first))
			map_put(names, version.vd_ndx,
				elf_strptr(elf, header.sh_link, first.vda_name));
	}
}

/* Adds the functions of a SHT_SYMTAB or SHT_DYNSYM table. False if `elf` has no such table. */
static bool read_symbols(struct binary *binary, Elf *elf, uint32_t table)
{
	struct symtab *functions = &binary->functions;
	AUTO(map) struct map version_names = {0};
	GElf_Shdr header;
	Elf_Data *versions =
		table == SHT_DYNSYM ? section_data(elf, SHT_GNU_versym, &header) : NULL;
	Elf_Data *data = section_data(elf, table, &header);
	GElf_Sym raw;

	read_versions(elf, &version_names);
	binary->is_corrupt |= !data && header.sh_type == table;
	for (int i = 1; i < INT_MAX && gelf_getsym(data, i, &raw); i++) {
		struct elf_symbol symbol = {.name = elf_strptr(elf, header.sh_link, raw.st_name),
					    .size = raw.st_size,
					    .type = GELF_ST_TYPE(raw.st_info),
					    .is_local = GELF_ST_BIND(raw.st_info) == STB_LOCAL};
		bool is_code = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC ||
			       (symbol.type == STT_NOTYPE && symbol.size);
		GElf_Versym version = 0;

		binary->is_corrupt |= !symbol.name;
		if (!is_code || !symbol.name || !strcspn(symbol.name, "@") ||
		    raw.st_shndx == SHN_UNDEF || raw.st_shndx == SHN_ABS ||
		    !binary_offset(binary, raw.st_value, &symbol.offset))
			continue;
		gelf_getversym(versions, i, &version);
		const char *suffix = map_get(&version_names, version & ~VERSION_HIDDEN);

		if (suffix) {
			strings_addf(&functions->versioned_names, "%s%s%s", symbol.name,
				     version & VERSION_HIDDEN ? "@" : "@@", suffix);
			symbol.name = *vec_last(&functions->versioned_names);
		}
		vec_push(functions, symbol);
	}
	return data;
}

static bool go_uses_registers(const struct binary *binary)
{
	static const char release[] = "go1.17";
	GElf_Shdr header;

	if (binary->is_32_bit || binary->go.version != 16)
		return !binary->is_32_bit && binary->go.version >= 18;
	/* Go 1.17 began that on x86-64, and has the table of 1.16. */
	if (binary->header.e_machine != EM_X86_64 ||
	    !section_find(binary->file.elf, ".rodata", &header))
		return false;
	Elf_Data *data = elf_getdata_rawchunk(binary->file.elf, (int64_t)header.sh_offset,
					      header.sh_size, ELF_T_BYTE);

	return data && memmem(data->d_buf, data->d_size, release, strlen(release));
}

static void read_go_table(struct binary *binary)
{
	struct go_function function;

	if (!go_table_find(&binary->go, binary->file.elf))
		return;
	binary->go_has_registers = go_uses_registers(binary);
	for (size_t i = 0; i < binary->go.count; i++) {
		struct elf_symbol symbol = {.type = STT_FUNC};

		if (!go_table_get(&binary->go, i, &function))
			continue;
		symbol.name = function.name;
		symbol.size = function.end - function.start;
		if (binary->is_stripped && binary_offset(binary, function.start, &symbol.offset))
			vec_push(&binary->functions, symbol);
	}
}

void binary_load(struct binary *binary, struct elf_file file, int pid, const char *path)
{
	GElf_Phdr segment;
	size_t count = 0;

	*binary = (struct binary){.path = str_dup(path), .file = file};
	binary->is_32_bit = gelf_getclass(file.elf) == ELFCLASS32;
	binary->is_corrupt =
		!gelf_getehdr(file.elf, &binary->header) || elf_getphdrnum(file.elf, &count) < 0;
	for (int i = 0; gelf_getphdr(file.elf, i, &segment); i++, count--)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_filesz)
			vec_push(&binary->segments, segment);
	binary->is_corrupt |= count != 0;
	read_symbols(binary, file.elf, SHT_DYNSYM);
	binary->is_stripped = !read_symbols(binary, file.elf, SHT_SYMTAB);
	if ((binary->is_stripped || !section_find(file.elf, ".debug_info", NULL)) &&
	    debug_file_for(&binary->debug, pid, file.elf, path)) {
		/* A damaged debug file must not make the program itself unusable. */
		bool is_corrupt = binary->is_corrupt;

		binary->is_stripped &= !read_symbols(binary, binary->debug.elf, SHT_SYMTAB);
		binary->is_corrupt = is_corrupt;
	}
	read_go_table(binary);
	symtab_sort(&binary->functions);
}

void binary_release(struct binary *binary)
{
	symtab_release(&binary->functions);
	vec_free(&binary->segments);
	elf_file_release(&binary->debug);
	elf_file_release(&binary->file);
	mem_release(&binary->path);
}

static int corrupt(const char *path, struct error *err)
{
	return error_set(err, ENOEXEC, "%s is truncated or corrupt", path);
}

static int not_elf(const char *path, int fd, struct error *err)
{
	char start[128] = "";

	if (fd < 0 || pread(fd, start, sizeof(start) - 1, 0) < 0)
		return error_errno(err, "cannot read %s", path);
	if (str_starts(start, ELFMAG))
		return corrupt(path, err);
	if (!str_starts(start, "#!"))
		return error_set(err, ENOEXEC, "%s is not an ELF program or library", path);
	start[strcspn(start, "\n")] = '\0';
	error_fill(err, ENOEXEC, STATUS_FAILURE, "%s is a script", path);
	return error_hint(err, "probe a program that it runs, or its interpreter: %s",
			  str_trim(start + 2));
}

static int check_runnable(const struct binary *binary, uint64_t size, struct error *err)
{
	const GElf_Ehdr *header = &binary->header;
	const uint16_t *machines = host_arch->elf_machine;
	const char *path = binary->path;
	/* libelf reads a truncated section table as an empty one. */
	bool is_truncated =
		header->e_shoff > size ||
		(uint64_t)header->e_shnum * header->e_shentsize > size - header->e_shoff;

	vec_each(segment, &binary->segments)
		is_truncated |=
			segment->p_offset > size || segment->p_filesz > size - segment->p_offset;
	if (machines[0] && header->e_machine != machines[0] && header->e_machine != machines[1])
		return error_set(err, ENOEXEC, "%s is for another architecture (ELF machine %u)",
				 path, header->e_machine);
	if (header->e_type != ET_EXEC && header->e_type != ET_DYN) {
		error_fill(err, ENOEXEC, STATUS_FAILURE,
			   "%s is neither a program nor a shared library", path);
		if (section_find(binary->file.elf, ".modinfo", NULL))
			error_add_hint(err,
				       "it is a kernel module: probe it by name, with --module");
		return -1;
	}
	if (is_truncated || binary->is_corrupt)
		return corrupt(path, err);
	if (binary->segments.len)
		return 0;
	error_fill(err, ENOEXEC, STATUS_FAILURE, "%s holds no code", path);
	if (section_find(binary->file.elf, ".debug_info", NULL) || !binary->is_stripped)
		error_add_hint(err, "it is a separate debug file: name the program itself");
	return -1;
}

int binary_open(struct binary *binary, const char *name, struct error *err)
{
	AUTO(mem) char *path = path_locate("", name);
	struct elf_file file;
	struct stat status;

	*binary = (struct binary){0};
	if (!path || stat(path, &status) < 0) {
		error_fill_errno(err, "cannot find '%s'", name);
		return strchr(name, '/') || err->code != ENOENT
			       ? -1
			       : error_hint(err,
					    "it is not on PATH either; give a library by its path");
	}
	if (!S_ISREG(status.st_mode))
		return error_set(err, ENOEXEC, "%s is not a regular file", path);
	AUTO(fd) int fd = regular_open(AT_FDCWD, path, 0, &status);

	if (fd < 0 || !elf_file_begin(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0)))
		return not_elf(path, fd, err);
	int pid = getpid(), root_length = path_root_length(path, &pid);

	binary_load(binary, file, pid, path + root_length);
	free(binary->path);
	binary->path = str_dup(path);
	return check_runnable(binary, (uint64_t)status.st_size, err);
}
