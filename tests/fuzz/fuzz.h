/* libFuzzer targets. Every file in this folder is linked into one program: fuzz --target=NAME. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

/* Where a target puts its first inputs. */
struct seeds {
	const char *folder;
	int count;
};

struct fuzz_target {
	const char *name;
	void (*run)(const unsigned char *data, size_t size);
	void (*seed)(struct seeds *seeds);
};

extern const struct fuzz_target dat_target, stream_target, format_target, spec_target,
	filter_target, syscall_target, text_target;

void seeds_add(struct seeds *seeds, const void *bytes, size_t len);
/* One for each text, up to a NULL. */
void seeds_add_texts(struct seeds *seeds, const char *const *texts);

/* A promise that no input may break. libFuzzer keeps the one that does. */
#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))
void broken(const char *file, int line, const char *condition) __attribute__((noreturn));

/* Reads it as a recording, through a view or an export that `pick` chooses. */
void play_recording(const void *bytes, size_t size, size_t pick);
/* Each line is one JSON value. */
void require_json(const char *text, size_t len);

/* A stored stream, with no checksums and its pages unpacked: a type, 4 bytes of length, content. */
void unframe(const char *name, struct buf *out);
/* The other way batch, as far as the bytes go. */
void reframe(const unsigned char *data, size_t size, struct buf *out);
/* These write and step through such frames. */
void put_plain_frame(struct buf *out, int type, const void *content, size_t len);
bool next_plain_frame(const unsigned char **data, size_t *size, int *type, struct buf *content);
/* Appends a file. A bare name is one in tests/recordings. */
void read_stored(const char *name, struct buf *out);

/* No byte of it can command a terminal. */
void require_text(const char *text, size_t len);
/* A refusal says why. */
void require_cause(const struct error *err);
