#include "elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "elf/path.h"

#define DEBUG_DIR "/usr/lib/debug"

int regular_open(int dir, const char *path, int flags, struct stat *status)
{
	AUTO(fd) int handle = openat(dir, path, O_PATH | O_CLOEXEC | flags);

	if (handle < 0 || fstat(handle, status) < 0 || !S_ISREG(status->st_mode))
		return -1;
	AUTO(mem) char *again = str_format("/proc/self/fd/%d", handle);

	/* Without O_NONBLOCK, the holder of a lease could make this wait. */
	return open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool status_eq(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool elf_file_begin(struct elf_file *file, int fd)
{
	elf_version(EV_CURRENT);
	*file = (struct elf_file){fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL), fd};
	if (elf_kind(file->elf) == ELF_K_ELF)
		return true;
	elf_end(file->elf);
	file->elf = NULL;
	fd_release(&file->fd);
	return false;
}

void elf_file_detach(struct elf_file *file)
{
	if (!file->elf || file->fd < 0)
		return;
	elf_cntl(file->elf, ELF_C_FDDONE);
	fd_release(&file->fd);
}

void elf_file_release(struct elf_file *file)
{
	elf_file_detach(file);
	elf_end(file->elf);
	file->elf = NULL;
}

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = {0};

	if (size && size <= BUILD_ID_MAX) {
		memcpy(id.bytes, bytes, size);
		id.size = size;
	}
	return id;
}

struct build_id build_id_of(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return build_id_from(bytes, size > 0 ? (size_t)size : 0);
}

bool build_id_eq(const struct build_id *a, const struct build_id *b)
{
	/* Some kernels pad a short one with zeros, so the sizes may differ. */
	return !a->size == !b->size && !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

static Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) &&
		    str_eq(elf_strptr(elf, names, header->sh_name) ?: "", name))
			break;
	return section;
}

bool section_find(Elf *elf, const char *name, GElf_Shdr *header)
{
	GElf_Shdr found;

	if (!section_named(elf, name, &found))
		return false;
	if (header)
		*header = found;
	return true;
}

size_t section_index(Elf *elf, const char *name)
{
	GElf_Shdr header;

	return elf_ndxscn(section_named(elf, name, &header));
}

Elf_Data *section_contents(Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = section_named(elf, name, &header);
	Elf_Data *data =
		section && !(header.sh_flags & SHF_COMPRESSED) ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

void section_hide(Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = section_named(elf, name, &header);

	header.sh_type = SHT_NOBITS;
	if (section)
		gelf_update_shdr(section, &header);
}

Elf_Data *section_data(Elf *elf, uint32_t type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return elf_getdata(section, NULL);
	*header = (GElf_Shdr){.sh_type = SHT_NULL};
	return NULL;
}

static bool has_crc(int fd, uint32_t wanted)
{
	unsigned char block[16384];
	uLong crc = 0;
	ssize_t got;

	for (off_t at = 0; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		crc = crc32(crc, block, (uInt)got);
	return crc == wanted;
}

/* Opens `path` if it is the right debug file. The CRC is checked only without a build ID. */
static bool try_debug_file(struct elf_file *debug, int pid, const char *path,
			   const struct build_id *id, uint32_t crc)
{
	AUTO(mem) char *given = str_format("/proc/%d/root%s", pid, path);
	AUTO(mem) char *inside = path_resolve(given);
	const char *paths[] = {inside ?: "", path};
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!elf_file_begin(debug, regular_open(AT_FDCWD, paths[i], 0, &status)))
			continue;
		struct build_id found = build_id_of(debug->elf);

		/* .gnu_debuglink can name the stripped file itself. */
		if ((section_find(debug->elf, ".symtab", NULL) ||
		     section_find(debug->elf, ".debug_str", NULL)) &&
		    (id->size ? build_id_eq(id, &found) : has_crc(debug->fd, crc)))
			return true;
		elf_file_release(debug);
	}
	return false;
}

bool debug_file_by_id(struct elf_file *debug, int pid, const struct build_id *id, const char *hint)
{
	AUTO(buf) struct buf path = {0};

	if (!id->size)
		return false;
	buf_puts(&path, DEBUG_DIR "/.build-id/");
	for (size_t i = 0; i < id->size; i++)
		buf_printf(&path, "%02x%s", id->bytes[i], i ? "" : "/");
	buf_puts(&path, ".debug");
	return try_debug_file(debug, pid, buf_str(&path), id, 0) ||
	       (hint && hint[0] == '/' && try_debug_file(debug, pid, hint, id, 0));
}

bool debug_file_for(struct elf_file *debug, int pid, Elf *elf, const char *path)
{
	static const struct {
		const char *before, *after;
	} dirs[] = {{"", ""}, {"", "/.debug"}, {DEBUG_DIR, ""}};
	struct build_id id = build_id_of(elf);
	GElf_Word crc;

	if (debug_file_by_id(debug, pid, &id, NULL))
		return true;
	const char *link = dwelf_elf_gnu_debuglink(elf, &crc), *slash = strrchr(path, '/');

	if (!link || !slash || strchr(link, '/'))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
		AUTO(mem)
		char *where = str_format("%s%.*s%s/%s", dirs[i].before, (int)(slash - path), path,
					 dirs[i].after, link);

		if (try_debug_file(debug, pid, where, &id, crc))
			return true;
	}
	return false;
}
