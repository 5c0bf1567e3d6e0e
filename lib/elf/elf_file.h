/*
 * Opens ELF files and their debug files, and checks their identity by build ID. Files are read and
 * never mapped, because a mapped file that is truncated raises SIGBUS.
 */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "elf/unwinder.h"

struct build_id {
	unsigned char bytes[BUILD_ID_MAX];
	size_t size; /* 0 if the file has no build ID */
};

struct elf_file {
	Elf *elf; /* NULL if none is open */
	int fd;	  /* -1 once it is detached */
};

/* Returns a descriptor or -1, and never opens a FIFO or a device. `flags` is 0 or O_NOFOLLOW. */
int regular_open(int dir, const char *path, int flags, struct stat *status);
/* True if both describe the same file, with the same size and modification time. */
bool status_eq(const struct stat *a, const struct stat *b);

/* Takes over `fd`, which may be -1. */
bool elf_file_begin(struct elf_file *file, int fd);
/* Closes the descriptor. Data that libelf has already read stays valid. */
void elf_file_detach(struct elf_file *file);
void elf_file_release(struct elf_file *file);

struct build_id build_id_from(const void *bytes, size_t size);
struct build_id build_id_of(Elf *elf);
bool build_id_eq(const struct build_id *a, const struct build_id *b);

/* `elf` and `header` may be NULL. */
bool section_find(Elf *elf, const char *name, GElf_Shdr *header);
/* 0 if there is no such section. */
size_t section_index(Elf *elf, const char *name);
/* NULL if the section is absent, empty or still compressed. */
Elf_Data *section_contents(Elf *elf, const char *name);
/* Makes a section look empty to libdw. The file does not change. */
void section_hide(Elf *elf, const char *name);
/* The contents of the first section of a type. If there is none, the header's type is SHT_NULL. */
Elf_Data *section_data(Elf *elf, uint32_t type, GElf_Shdr *header);

/* These search for a debug file in the root directory of `pid`, and then in kft's. */
bool debug_file_by_id(struct elf_file *debug, int pid, const struct build_id *id, const char *hint);
bool debug_file_for(struct elf_file *debug, int pid, Elf *elf, const char *path);
