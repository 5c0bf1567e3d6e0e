/* walk-recording FILE: decompresses and merges its records, does nothing with them, and counts
 * them. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "source/recording.h"

int main(int argc, char **argv)
{
	uint64_t count = 0;
	struct error error;

	if (argc != 2)
		errx(2, "usage: walk-recording FILE");
	struct source *source = recording_open(argv[1], true, &error);

	if (!source)
		errx(1, "%s", error.message);
	for (uint64_t until = 0; until != UINT64_MAX && source->type->fill(source, &until);)
		for (struct record record; merge_next(source->merge, until, &record);)
			count++;
	source->type->close(source);
	printf("%" PRIu64 "\n", count);
	return 0;
}
