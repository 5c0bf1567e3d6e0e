/* Format files for the tools that read them. */
#pragma once

#include <stdio.h>

#include "base/file.h"
#include "format/format.h"

static const struct machine this_machine = {HOST_BIG_ENDIAN, sizeof(long), 4096, NULL};

/* `path` ends in SYSTEM/EVENT/format. Exits if that cannot be read. */
static inline const struct format *format_file_add(struct formats *formats, const char *path)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, path);
	AUTO(strings) struct strings parts = {0};
	struct error err = {.message = "cannot read it"};
	const struct format *format = NULL;

	strings_split(&parts, path, "/");
	if (text && parts.len >= 3)
		format = formats_add(formats, parts.at[parts.len - 3], text, strlen(text), &err);
	if (!format) {
		fprintf(stderr, "%s: %s\n", path, err.message);
		exit(1);
	}
	return format;
}
