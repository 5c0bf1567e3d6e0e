/*
 * starve RECORDING [FILTER VALUE]...: reads it once for each allocation, and makes that one fail.
 * libkft must give either the right answer or the error, and then free all its memory and files.
 * With TABLE in the environment, it reads that table in place of the events.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <kft.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../lib/api/table/arrow.h"

/* glibc's own allocators. */
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *old, size_t size) __asm__("__libc_realloc");
void real_free(void *block) __asm__("__libc_free");

static long made, failing, live;
static uint64_t digest;

static bool fails(void)
{
	if (++made != failing)
		return false;
	errno = ENOMEM;
	return true;
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : (live++, real_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : (live += !ptr, real_realloc(ptr, size));
}

void *malloc(size_t size)
{
	return fails() ? NULL : (live++, real_realloc(NULL, size));
}

void free(void *ptr)
{
	live -= ptr != NULL;
	real_free(ptr);
}

static void note(const char *text)
{
	for (text = text ?: "-"; *text; text++)
		digest = digest * 31 + (unsigned char)*text;
}

static void read_event(struct kft_event *event)
{
	const struct kft_frame *frame;
	const char *name;
	uint64_t address;
	int64_t number;

	note(kft_event_name(event));
	note(kft_event_comm(event));
	for (size_t i = 0; (name = kft_field_name(event, i)); i++) {
		digest += kft_field_signed(event, name, &number);
		digest += kft_field_unsigned(event, name, &address);
		note(kft_field_text(event, name));
	}
	for (enum kft_stack stack = KFT_KERNEL_STACK; stack <= KFT_USER_STACK; stack++) {
		digest += kft_stack_is_cut(event, stack);
		for (size_t i = 0; (frame = kft_stack_frame(event, stack, i)); i++)
			note(kft_frame_function(frame));
	}
	note(kft_event_json(event));
}

/* It releases the stream, and returns 0 or an errno value. */
static int read_table(struct ArrowArrayStream *stream)
{
	struct ArrowSchema schema;
	struct ArrowArray batch;
	int code = stream->get_schema(stream, &schema);

	if (!code)
		schema.release(&schema);
	while (!code && !(code = stream->get_next(stream, &batch)) && batch.release) {
		for (int64_t i = 0; i < batch.n_children; i++)
			digest = digest * 31 +
				 (uint64_t)(batch.length + batch.children[i]->null_count);
		batch.release(&batch);
	}
	stream->release(stream);
	return code;
}

/* False if memory ran out. */
static bool read_all(char **words)
{
	struct kft_recording *recording = kft_open(*words, KFT_WITH_TASKS);

	digest = 0;
	while (*++words) {
		kft_filter(recording, words[0], *words[1] ? words[1] : NULL);
		words++;
	}
	const char *table = getenv("TABLE");
	struct ArrowArrayStream stream;

	if (table && kft_table(recording, table, NULL, NULL, NULL, &stream) == 0)
		return read_table(&stream) != ENOMEM;
	for (struct kft_event *event; (event = kft_next(recording));)
		read_event(event);
	const char *error = kft_error(recording);
	bool had_memory = !error || strcmp(error, "out of memory") != 0;

	note(error);
	digest += kft_lost(recording);
	kft_close(recording);
	return had_memory;
}

static int open_files(void)
{
	int count = 0;

	for (int fd = 0; fd < 64; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

int main(int argc, char **argv)
{
	if (argc < 2 || argc % 2)
		errx(2, "usage: starve RECORDING [FILTER VALUE]...");
	read_all(argv + 1);
	const uint64_t right = digest;
	const long blocks = live;
	const int files = open_files();
	long errors = 0;

	for (failing = 1; made >= failing - 1; failing++) {
		made = 0;
		bool had_memory = read_all(argv + 1);

		if (had_memory && digest != right)
			errx(1, "allocation %ld: a wrong answer, and no error", failing);
		if (live != blocks || open_files() != files)
			errx(1, "allocation %ld: %ld blocks and %d files leak", failing,
			     live - blocks, open_files() - files);
		errors += !had_memory;
	}
	failing = 0;
	printf("%ld\n", errors);
	return 0;
}
