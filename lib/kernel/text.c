#include "kernel/text.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"

/* Only per-CPU variables come before it, and reading all of kallsyms takes long. */
#define MOST_LINES 4096

static uint64_t find_start(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	AUTO(mem) char *line = NULL;
	uint64_t start = 0;
	size_t room = 0;

	if (!symbols)
		return 0;
	for (int i = 0; !start && i < MOST_LINES && getline(&line, &room, symbols) > 0; i++)
		if (str_ends(line, " _text\n"))
			start = strtoull(line, NULL, 16);
	fclose(symbols);
	return start;
}

void kernel_text_list(struct strings *maps)
{
	AUTO(mem) char *modules = file_read(AT_FDCWD, "/proc/modules");
	uint64_t start = find_start();

	if (start)
		strings_addf(maps, "%" PRIx64 " [kernel.kallsyms]_text", start);
	/* "NAME SIZE USES USERS STATE 0xADDRESS" */
	for (char *rest = modules, *line; (line = strsep(&rest, "\n"));) {
		const char *address = strstr(line, " 0x");

		if (address && (start = strtoull(address, NULL, 16)))
			strings_addf(maps, "%" PRIx64 " [%.*s]", start, (int)strcspn(line, " "),
				     line);
	}
}
