#include "elf/image.h"

#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

#define DELETED " (deleted)"
#define LARGEST_VDSO (UINT64_C(1) << 20)

static enum image_kind kind_of(const char *path)
{
	static const char *const memory[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV"};

	if (str_eq(path, "[vdso]"))
		return IMAGE_VDSO;
	for (size_t i = 0; i < ARRAY_SIZE(memory); i++)
		if (str_starts(path, memory[i]))
			return IMAGE_GENERATED;
	return path[0] == '/' ? IMAGE_FILE : IMAGE_GENERATED;
}

static bool has_build_id(int fd, const struct build_id *id)
{
	AUTO(elf_file) struct elf_file file;

	elf_file_begin(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	struct build_id found = build_id_of(file.elf);

	return build_id_eq(id, &found);
}

/*
 * True if the file may have been written since `date`. A copy can have an old mtime, so this checks
 * the ctime. For a file that is still mapped it checks the mtime, because unlinking changes the
 * ctime.
 */
static bool is_newer(const struct stat *status, uint64_t date, bool is_still_mapped)
{
	const struct timespec *time = is_still_mapped ? &status->st_mtim : &status->st_ctim;

	return date && (uint64_t)time->tv_sec * NS_PER_S + (uint64_t)time->tv_nsec > date;
}

/* Opens the mapped file. It must have the image's build ID, or its inode unchanged since `date`. */
static int open_mapped(int pid, const struct region *region, const struct image *image,
		       uint64_t date, struct stat *status)
{
	AUTO(mem) char *inside = str_format("/proc/%d/root%s", pid, image->path);
	AUTO(mem)
	char *mapped = str_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, region->start,
				  region->end);
	const char *paths[] = {mapped, inside, image->path};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		int fd = regular_open(AT_FDCWD, paths[i], 0, status);

		if (fd >= 0 &&
		    (image->id.size ? has_build_id(fd, &image->id)
				    : status->st_ino == image->status.st_ino &&
					      !is_newer(status, date, paths[i] == mapped)))
			return fd;
		fd_release(&fd);
	}
	*status = (struct stat){0};
	return -1;
}

/* Copies the vDSO to a memfd. All processes of one word size share it, so kft can use its own. */
static int open_vdso(int pid, const struct region *region)
{
	bool is_own = !region->image->is_32_bit;
	AUTO(mem) char *path = str_format("/proc/%d/mem", is_own ? getpid() : pid);
	AUTO(fd) int memory = open(path, O_RDONLY | O_CLOEXEC);
	size_t size = MIN(region->end - region->start, LARGEST_VDSO);
	AUTO(mem) char *bytes = mem_zalloc(size + 1);
	uint64_t start = is_own ? getauxval(AT_SYSINFO_EHDR) : region->start;
	ssize_t got = pread(memory, bytes, size, (off_t)start);

	if (got < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return -1;
	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd >= 0 && fd_write_all(fd, bytes, (size_t)got) < 0)
		fd_release(&fd);
	return fd;
}

static int open_image(int pid, const struct region *region)
{
	const struct image *image = region->image;
	struct stat status;

	if (image->kind == IMAGE_VDSO)
		return open_vdso(pid, region);
	if (!image->id.size && !image->status.st_ino)
		return -1;
	return open_mapped(pid, region, image, 0, &status);
}

static struct image *intern(struct images *images, const struct image *wanted)
{
	const struct stat *file = &wanted->status;
	const uint64_t numbers[] = {file->st_dev,	  file->st_ino,		 file->st_size,
				    file->st_mtim.tv_sec, file->st_mtim.tv_nsec, wanted->is_32_bit};
	AUTO(buf) struct buf key = {0};

	/* The path comes first, so that the entry's key also serves as the image's path. */
	buf_add(&key, wanted->path, strlen(wanted->path) + 1);
	buf_add(&key, wanted->id.bytes, BUILD_ID_MAX);
	buf_add(&key, numbers, sizeof(numbers));
	struct dict_entry *entry = dict_add(&images->all, key.data, key.len);
	struct image *image = entry->value;

	if (!image) {
		entry->value = image = mem_zalloc(sizeof(*image));
		*image = *wanted;
		image->path = entry->key;
		image->is_read = image->kind == IMAGE_GENERATED;
	}
	return image;
}

static void keep_open(struct images *images, struct image *image, int fd)
{
	if (fd < 0)
		return;
	struct image **oldest = &images->open_files[images->next_open++ % MAX_OPEN_FILES];

	if (*oldest)
		fd_release(&(*oldest)->fd);
	*oldest = image;
	image->fd = fd;
}

struct region images_map(struct images *images, int pid, const struct mapping *mapping)
{
	size_t cut = str_ends(mapping->path, DELETED) ? strlen(DELETED) : 0;
	AUTO(mem) char *path = str_ndup(mapping->path, strlen(mapping->path) - cut);
	struct image wanted = {.kind = kind_of(path), .path = path, .fd = -1};
	struct region region = {.start = mapping->start, .end = mapping->start + mapping->size};
	int fd = -1;

	wanted.is_32_bit = wanted.kind == IMAGE_VDSO && region.start <= UINT32_MAX;
	if (wanted.kind == IMAGE_FILE) {
		region.file_offset = mapping->file_offset;
		wanted.id = build_id_from(mapping->build_id, mapping->build_id_size);
	}
	/* A rebuilt program often reuses the old inode, so compare the size and mtime too. */
	if (wanted.kind == IMAGE_FILE && !wanted.id.size) {
		struct stat found;

		wanted.status.st_ino = mapping->inode;
		fd = open_mapped(pid, &region, &wanted, mapping->date, &found);
		wanted.status = found;
	}
	region.image = intern(images, &wanted);
	if (region.image->is_read || region.image->fd >= 0)
		fd_release(&fd);
	else
		keep_open(images, region.image, fd >= 0 ? fd : open_image(pid, &region));
	return region;
}

/* A file can be overwritten in place while kft has it open. */
static bool is_unchanged(const struct image *image, int fd, struct stat *status)
{
	if (fd < 0 || fstat(fd, status) < 0)
		return false;
	if (image->kind == IMAGE_VDSO)
		return true;
	return image->id.size ? has_build_id(fd, &image->id) : status_eq(status, &image->status);
}

void images_read(struct images *images, int pid, struct region *region)
{
	struct image *image = region->image;
	struct stat before, after;
	struct elf_file file;

	if (image->is_read || region->is_tried)
		return;
	region->is_tried = true;
	AUTO(fd) int fd = image->fd;

	image->fd = -1;
	if (!is_unchanged(image, fd, &before)) {
		fd_release(&fd);
		fd = open_image(pid, region);
		if (!is_unchanged(image, fd, &before))
			return;
	}
	if (elf_file_begin(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0)))
		image->code = code_load(file, pid, image->path, images->details);
	image->is_read = fstat(fd, &after) == 0 && status_eq(&before, &after);
	if (!image->is_read) {
		code_free(image->code);
		image->code = NULL;
	}
}

void images_release(struct images *images)
{
	vec_each(entry, &images->all) {
		struct image *image = (*entry)->value;

		code_free(image->code);
		fd_release(&image->fd);
	}
	dict_release_values(&images->all);
}
