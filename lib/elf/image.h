/*
 * The mapped files, shared by all processes. A file is opened when it is mapped, because it may be
 * deleted later. It is read only when a stack passes through it.
 */
#pragma once

#include "base/dict.h"
#include "elf/code.h"

#define MAX_OPEN_FILES 128

enum image_kind {
	IMAGE_FILE,
	IMAGE_VDSO,
	IMAGE_GENERATED, /* anonymous memory, such as JIT code */
};

struct image {
	enum image_kind kind;
	const char *path;
	struct build_id id;
	struct stat status; /* set only without a build ID; zero if the file was not found */
	bool is_32_bit;	    /* the vDSO of 32-bit programs */
	int fd;
	bool is_read;
	struct code *code; /* NULL until it is read, and if it cannot be unwound */
};

/* A mapping of an image in one process. */
struct region {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	struct image *image;
	bool is_tried;
};

struct images {
	unsigned int details; /* enum frame_detail */
	struct dict all;
	struct image *open_files[MAX_OPEN_FILES]; /* a ring of the images that have an open file */
	size_t next_open;
};

struct region images_map(struct images *images, int pid, const struct mapping *mapping);
/* Loads the region's image, unless it is loaded or this region has already tried. */
void images_read(struct images *images, int pid, struct region *region);
void images_release(struct images *images);
