/*
 * columns RECORDING TABLE [COLUMN]...: prints each column's name, Arrow format, rows and NULLs. It
 * keeps every batch until the stream is released, and gives no handler for loss.
 */
#include <err.h>
#include <inttypes.h>
#include <kft.h>
#include <stdio.h>

#include "../../lib/api/table/arrow.h"

#define MAX_BATCHES 64

int main(int argc, char **argv)
{
	static struct ArrowArray batches[MAX_BATCHES];
	struct ArrowArrayStream stream;
	struct ArrowSchema schema;
	int count = 0;

	if (argc < 3)
		errx(2, "usage: columns RECORDING TABLE [COLUMN]...");
	struct kft_recording *recording = kft_open(argv[1], 0);

	if (kft_table(recording, argv[2], argc > 3 ? (const char *const *)argv + 3 : NULL, NULL,
		      NULL, &stream) != 0)
		errx(1, "%s", kft_error(recording));
	if (stream.get_schema(&stream, &schema) != 0)
		errx(1, "%s", stream.get_last_error(&stream));
	for (; count < MAX_BATCHES; count++) {
		if (stream.get_next(&stream, &batches[count]) != 0)
			errx(1, "after %d batches: %s", count, stream.get_last_error(&stream));
		if (!batches[count].release)
			break;
	}
	stream.release(&stream);
	for (int64_t i = 0; i < schema.n_children; i++) {
		int64_t rows = 0, nulls = 0;

		for (const struct ArrowArray *batch = batches; batch < batches + count; batch++) {
			rows += batch->children[i]->length;
			nulls += batch->children[i]->null_count;
		}
		printf("%s %s %" PRId64 " %" PRId64 "\n", schema.children[i]->name,
		       schema.children[i]->format, rows, nulls);
	}
	printf("%d batches\n", count);
	while (count--)
		batches[count].release(&batches[count]);
	schema.release(&schema);
	return 0;
}
