/* Growable arrays. {0} is empty. */
#pragma once

#include <stdlib.h>

#include "base/base.h"

/* The members of an array of `type`: struct steps { VEC(struct step); }; */
#define VEC(type)   \
	type *at;   \
	size_t len; \
	size_t cap

#define vec_push(vec, ...)                                                                 \
	do {                                                                               \
		if ((vec)->len == (vec)->cap) {                                            \
			(vec)->cap = (vec)->cap ? (vec)->cap * 2 : 8;                      \
			(vec)->at = mem_resize((vec)->at, (vec)->cap, sizeof(*(vec)->at)); \
		}                                                                          \
		(vec)->at[(vec)->len] = __VA_ARGS__;                                       \
		(vec)->len++;                                                              \
	} while (0)

#define vec_last(vec) (&(vec)->at[(vec)->len - 1])
/* Iterates `item` over pointers to the elements. */
#define vec_each(item, vec)                                                                   \
	for (__typeof__(*(vec)->at) *item = (vec)->at; item && item < (vec)->at + (vec)->len; \
	     item++)
#define vec_sort(vec, compare) \
	((vec)->len ? qsort((vec)->at, (vec)->len, sizeof(*(vec)->at), compare) : (void)0)
#define vec_free(vec) (free((vec)->at), (vec)->at = NULL, (vec)->len = (vec)->cap = 0)

/* A list that owns its strings. */
struct strings {
	VEC(char *);
};

void strings_add(struct strings *list, const char *text);
void strings_addf(struct strings *list, const char *format, ...) PRINTF(2, 3);
/* Splits `text` at any of `separators`, and appends the trimmed, non-empty parts. */
void strings_split(struct strings *list, const char *text, const char *separators);
bool strings_has(const struct strings *list, const char *text);
void strings_sort_unique(struct strings *list);
char *strings_join(const struct strings *list, const char *separator);
void strings_release(struct strings *list);

struct ints {
	VEC(int);
};

bool ints_has(const struct ints *list, int value);
void ints_release(struct ints *list);
