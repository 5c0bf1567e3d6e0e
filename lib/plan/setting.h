/* Reads tracefs settings in the form in which they are written, so they can be restored. */
#pragma once

#include "kernel/tracefs.h"

/* The line that would restore the file's current value. The caller frees it. */
char *setting_read(const struct tracefs *fs, const char *path, struct error *err);
/* Like setting_read(), but from the file's text, which it modifies. */
char *setting_from_text(const char *path, char *text);
