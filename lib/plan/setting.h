/* Tracefs files do not read back as they are written. */
#pragma once

#include "kernel/tracefs.h"

/* One line that, written to the file, gives it the value that it has now. The caller frees it. */
char *setting_read(const struct tracefs *fs, const char *path, struct error *err);
/* The same from the file's text, which it changes. */
char *setting_from_text(const char *path, char *text);
