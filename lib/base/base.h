/* Common macros, allocation and string helpers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* For a function that runs for every record: inlines all that it calls in the same file. */
#define FLATTEN __attribute__((flatten))
#define PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* AUTO(buf) struct buf text = { 0 }; calls buf_release(&text) when the scope ends. */
#define AUTO(noun) __attribute__((cleanup(noun##_release)))

void mem_release(void *pointer_to_pointer);
void fd_release(int *fd); /* closes *fd unless it is negative, and sets it to -1 */

/*
 * These never return NULL. Sizes that come from input are checked against a limit first, so a
 * failure means that memory is exhausted. In libkft they then jump out of the work that called
 * them: see base/mem_scope.h. In kft they abort, and the guardian restores tracefs.
 */
void *mem_zalloc(size_t size) __attribute__((returns_nonnull));
void *mem_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *str_dup(const char *text) __attribute__((returns_nonnull));
char *str_ndup(const char *text, size_t len) __attribute__((returns_nonnull));
char *str_format(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));

/* A scope must learn of every block that is freed. */
#define free mem_free
void mem_free(void *block);
/* Call it when another library's allocation fails. */
_Noreturn void mem_exhausted(void);
/* For the allocators: takes what the C library returned, and the address that it replaced, or 0. */
void *mem_track(void *block, uintptr_t replaced) __attribute__((returns_nonnull));
/* If a scope has to free `block`, this first releases what else it holds, such as a descriptor. */
typedef void mem_finalizer(void *block);
void mem_set_finalizer(void *block, mem_finalizer *finalizer);

bool str_eq(const char *a, const char *b);
bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
/* True if `word` is in `words`, a list separated by single spaces. */
bool has_word(const char *words, const char *word);
/* Strips leading and trailing white space, in place. */
char *str_trim(char *text);

uint64_t monotonic_ns(void);
