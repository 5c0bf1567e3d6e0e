/*
 * What is mapped, once for all processes. A file is opened when it is mapped, in case it is gone
 * later, but read only when a stack passes through it.
 */
#pragma once

#include "base/dict.h"
#include "elf/code.h"

#define MAX_HELD_FILES 128

enum image_kind {
	IMAGE_FILE,
	IMAGE_VDSO,
	IMAGE_GENERATED, /* memory that a program writes code into */
};

struct image {
	enum image_kind kind;
	const char *path;
	struct build_id id;
	struct stat status; /* without a build ID, of the file; zeros if that was not found */
	bool is_low;	    /* the vDSO of 32-bit programs */
	int fd;
	bool is_read;
	struct code *code; /* NULL before it is read, or if it makes no sense */
};

/* An image's place in a process. */
struct region {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	struct image *image;
	bool is_tried;
};

struct images {
	bool with_lines;
	struct dict all;
	struct image *held[MAX_HELD_FILES]; /* a ring of those that got a descriptor */
	size_t next_held;
};

struct region images_map(struct images *images, int pid, const struct mapping *mapping);
/* Reads the region's image if that can be done. */
void images_read(struct images *images, int pid, struct region *region);
void images_release(struct images *images);
