/* The line in which a search or the filters are typed. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

struct prompt {
	char kind; /* the key that opened it; 0 while there is none */
	struct buf text;
	size_t at;
};

/* Takes any key but Enter and Escape. */
void prompt_edit(struct prompt *prompt, int key);
/* Sets the text to these words, quoted as for a shell. */
void prompt_set_words(struct prompt *prompt, const struct strings *words);
/* Splits the text as a shell would, and expands nothing. */
int prompt_get_words(struct prompt *prompt, struct strings *words, struct error *err);
