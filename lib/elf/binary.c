/* Reads a binary's symbols. binary_match.c chooses among them. */
#include "elf/binary.h"

#include <gelf.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/map.h"

#define VERSION_HIDDEN 0x8000

struct reader {
	struct binary *binary;
	Elf *elf;
	uint64_t file_size;
	struct {
		VEC(GElf_Phdr);
	} code;
	Elf_Data *symbol_versions; /* an index for each dynamic symbol */
	struct map version_names;  /* by that index */
};

static void reader_release(struct reader *reader)
{
	elf_end(reader->elf);
	vec_free(&reader->code);
	map_release(&reader->version_names);
}

/* A bare name means what it would to the shell, and only then a file in this directory. */
static char *locate(const char *name)
{
	AUTO(strings) struct strings dirs = {0};

	if (!strchr(name, '/'))
		strings_split(&dirs, getenv("PATH") ?: "", ":");
	vec_each(dir, &dirs) {
		AUTO(mem) char *path = str_format("%s/%s", *dir, name);
		struct stat status;

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & 0111)
			return realpath(path, NULL);
	}
	return realpath(name, NULL);
}

static int damaged(const struct reader *reader, struct error *err)
{
	return error_set(err, ENOEXEC, "%s is truncated or corrupt", reader->binary->path);
}

static bool is_in_file(const struct reader *reader, uint64_t offset, uint64_t size)
{
	return offset <= reader->file_size && size <= reader->file_size - offset;
}

static int not_elf(const struct reader *reader, int fd, struct error *err)
{
	const char *path = reader->binary->path;
	char start[128] = "";

	if (pread(fd, start, sizeof(start) - 1, 0) < 0)
		return error_errno(err, "cannot read %s", path);
	if (str_starts(start, ELFMAG))
		return damaged(reader, err);
	if (!str_starts(start, "#!"))
		return error_set(err, ENOEXEC, "%s is not an ELF program or library", path);
	start[strcspn(start, "\n")] = '\0';
	error_fill(err, ENOEXEC, STATUS_FAILURE, "%s is a script", path);
	return error_hint(err, "probe a program that it runs, or its interpreter: %s",
			  str_trim(start + 2));
}

static bool has_section(Elf *elf, const char *name)
{
	size_t names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    str_eq(elf_strptr(elf, names, header.sh_name) ?: "", name))
			return true;
	return false;
}

static int check_header(struct reader *reader, int fd, struct error *err)
{
	const char *path = reader->binary->path;
	GElf_Ehdr header;

	if (!gelf_getehdr(reader->elf, &header))
		return not_elf(reader, fd, err);
	if (host_arch->elf_machine[0] && header.e_machine != host_arch->elf_machine[0] &&
	    header.e_machine != host_arch->elf_machine[1])
		return error_set(err, ENOEXEC, "%s is for another architecture (ELF machine %u)",
				 path, header.e_machine);
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
		error_fill(err, ENOEXEC, STATUS_FAILURE,
			   "%s is neither a program nor a shared library", path);
		return error_hint(err, "a kernel module is probed by its name, with --module");
	}
	/* libelf takes a table that is cut off for an empty one. */
	if (!is_in_file(reader, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize))
		return damaged(reader, err);
	reader->binary->is_32_bit = gelf_getclass(reader->elf) == ELFCLASS32;
	reader->binary->is_go =
		has_section(reader->elf, ".go.buildinfo") || has_section(reader->elf, ".gopclntab");
	return 0;
}

static void add_dir_of(struct strings *dirs, const char *file)
{
	AUTO(mem) char *path = realpath(file, NULL);

	if (path)
		strings_add(dirs, dirname(path));
}

/* The system's libraries are beside its loader. */
static void add_loader_dir(struct reader *reader, const GElf_Phdr *segment)
{
	Elf_Data *data = elf_getdata_rawchunk(reader->elf, (int64_t)segment->p_offset,
					      segment->p_filesz, ELF_T_BYTE);

	if (data && data->d_size && memchr(data->d_buf, '\0', data->d_size))
		add_dir_of(&reader->binary->library_dirs, data->d_buf);
}

static bool read_segments(struct reader *reader)
{
	size_t count;

	if (elf_getphdrnum(reader->elf, &count) < 0)
		return false;
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(reader->elf, (int)i, &segment))
			return false;
		if (segment.p_type == PT_INTERP)
			add_loader_dir(reader, &segment);
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || !segment.p_filesz)
			continue;
		if (!is_in_file(reader, segment.p_offset, segment.p_filesz))
			return false;
		vec_push(&reader->code, segment);
	}
	return true;
}

/* The content of the first section of a type. NULL with a type of SHT_NULL if there is none. */
static Elf_Data *find_section(const struct reader *reader, uint32_t type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return elf_getdata(section, NULL);
	*header = (GElf_Shdr){.sh_type = SHT_NULL};
	return NULL;
}

static void add_search_path(struct binary *binary, const char *path)
{
	AUTO(strings) struct strings dirs = {0};
	int own_len = (int)(strrchr(binary->path, '/') - binary->path);

	strings_split(&dirs, path, ":");
	vec_each(dir, &dirs) {
		if (str_starts(*dir, "$ORIGIN"))
			strings_addf(&binary->library_dirs, "%.*s%s", own_len, binary->path,
				     *dir + strlen("$ORIGIN"));
		else
			strings_add(&binary->library_dirs, *dir);
	}
}

static void read_libraries(struct reader *reader)
{
	GElf_Shdr header;
	Elf_Data *data = find_section(reader, SHT_DYNAMIC, &header);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		const char *text = elf_strptr(reader->elf, header.sh_link, entry.d_un.d_val);

		if (text && entry.d_tag == DT_NEEDED)
			strings_add(&reader->binary->libraries, text);
		if (text && (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH))
			add_search_path(reader->binary, text);
	}
}

static void read_versions(struct reader *reader)
{
	GElf_Shdr header;

	reader->symbol_versions = find_section(reader, SHT_GNU_versym, &header);
	Elf_Data *data = find_section(reader, SHT_GNU_verdef, &header);
	GElf_Verdef version;
	GElf_Verdaux first;

	for (uint64_t at = 0; at < INT32_MAX && gelf_getverdef(data, (int)at, &version);
	     at += version.vd_next) {
		char *name = gelf_getverdaux(data, (int)(at + version.vd_aux), &first)
				     ? elf_strptr(reader->elf, header.sh_link, first.vda_name)
				     : NULL;

		/* The base version only names the file. */
		if (name && !(version.vd_flags & VER_FLG_BASE))
			map_put(&reader->version_names, version.vd_ndx, name);
		if (!version.vd_next)
			break;
	}
}

static char *versioned_name(const struct reader *reader, const char *name, int index)
{
	GElf_Versym version = 0;

	gelf_getversym(reader->symbol_versions, index, &version);
	const char *suffix = map_get(&reader->version_names, version & ~VERSION_HIDDEN);

	if (!suffix)
		return str_dup(name);
	return str_format("%s%s%s", name, version & VERSION_HIDDEN ? "@" : "@@", suffix);
}

static bool file_offset(const struct reader *reader, uint64_t addr, uint64_t *offset)
{
	vec_each(segment, &reader->code) {
		*offset = addr - segment->p_vaddr + segment->p_offset;
		if (addr >= segment->p_vaddr && addr - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

static bool read_symbols(struct reader *reader, uint32_t table)
{
	struct binary *binary = reader->binary;
	GElf_Shdr header;
	Elf_Data *data = find_section(reader, table, &header);
	GElf_Sym symbol;

	if (table == SHT_SYMTAB)
		binary->is_stripped = !data;
	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(reader->elf, header.sh_link, symbol.st_name);
		int type = GELF_ST_TYPE(symbol.st_info);
		struct binary_function function = {.size = symbol.st_size,
						   .is_indirect = type == STT_GNU_IFUNC};

		if (!name)
			return false;
		if (type == STT_OBJECT || type == STT_TLS) {
			strings_add(&binary->variables, name);
		} else if (symbol.st_shndx == SHN_UNDEF) {
			strings_add(&binary->imports, name);
		} else if (*name && (type == STT_FUNC || function.is_indirect) &&
			   file_offset(reader, symbol.st_value, &function.offset)) {
			function.name = table == SHT_DYNSYM ? versioned_name(reader, name, i)
							    : str_dup(name);
			vec_push(binary, function);
		}
	}
	return data || header.sh_type == SHT_NULL;
}

/* Among the symbols of one name and place, those with a version come last. */
static int compare_plain(const struct binary_function *a, const struct binary_function *b)
{
	size_t a_len = strcspn(a->name, "@"), b_len = strcspn(b->name, "@");

	return memcmp(a->name, b->name, MIN(a_len, b_len))
		       ?: (a_len > b_len) - (a_len < b_len)
		       ?: (a->offset > b->offset) - (a->offset < b->offset);
}

static int compare_functions(const void *a, const void *b)
{
	const struct binary_function *left = a, *right = b;

	return compare_plain(left, right) ?: strcmp(left->name, right->name);
}

/* An exported function is in both tables, and only the dynamic one need give its version. */
static void sort_and_merge(struct binary *binary)
{
	size_t kept = 0;

	vec_sort(binary, compare_functions);
	vec_each(function, binary) {
		const struct binary_function *next = function + 1;

		if (function != vec_last(binary) && !compare_plain(function, next) &&
		    (!strchr(function->name, '@') || str_eq(function->name, next->name)))
			free(function->name);
		else
			binary->at[kept++] = *function;
	}
	binary->len = kept;
}

static int read_file(struct binary *binary, int fd, struct error *err)
{
	AUTO(reader) struct reader reader = {.binary = binary};
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_errno(err, "cannot read %s", binary->path);
	reader.file_size = (uint64_t)status.st_size;
	elf_version(EV_CURRENT);
	reader.elf = elf_begin(fd, ELF_C_READ, NULL);
	if (check_header(&reader, fd, err) < 0)
		return -1;
	read_libraries(&reader);
	read_versions(&reader);
	if (!read_segments(&reader) || !read_symbols(&reader, SHT_DYNSYM) ||
	    !read_symbols(&reader, SHT_SYMTAB))
		return damaged(&reader, err);
	if (!reader.code.len) {
		error_fill(err, ENOEXEC, STATUS_FAILURE, "%s holds no code", binary->path);
		return error_hint(err, "if it is debugging information, name the program itself");
	}
	add_dir_of(&binary->library_dirs, binary->path);
	sort_and_merge(binary);
	return 0;
}

int binary_open(struct binary *binary, const char *name, struct error *err)
{
	struct stat status;

	*binary = (struct binary){.path = locate(name)};
	if (!binary->path || stat(binary->path, &status) < 0) {
		error_fill_errno(err, "cannot find '%s'", name);
		if (!strchr(name, '/'))
			error_add_hint(err, "it is not on PATH either; give a library by its path");
	} else if (!S_ISREG(status.st_mode)) {
		/* Opening a pipe would wait, and opening a device can change it. */
		error_fill(err, ENOEXEC, STATUS_FAILURE, "%s is not a regular file", binary->path);
	} else {
		AUTO(fd) int fd = open(binary->path, O_RDONLY | O_CLOEXEC);

		if (read_file(binary, fd, err) == 0)
			return 0;
	}
	binary_release(binary);
	return -1;
}

void binary_release(struct binary *binary)
{
	vec_each(function, binary)
		free(function->name);
	vec_free(binary);
	mem_release(&binary->path);
	strings_release(&binary->variables);
	strings_release(&binary->imports);
	strings_release(&binary->libraries);
	strings_release(&binary->library_dirs);
}
