/* The cursor, scrolling and search of a pane that is a list of lines. */
#pragma once

#include "cmd/browse/browser.h"

/* It is the first member of such a pane's own struct. */
struct list {
	struct pane pane;
	size_t len, at;
	size_t top;
};

/* How many lines a key moves the cursor down; 0 for any other key. */
ptrdiff_t lines_of_key(int key, size_t height);

/* These are hooks of a pane. */
void list_draw(void *self);
bool list_key(void *self, int key);
void list_search(void *self, bool forward);
