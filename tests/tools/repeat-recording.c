/* repeat-recording IN TIMES OUT: writes a recording that has IN's events TIMES times in a row. */
#include <err.h>

#include "output/record/record_file.h"
#include "source/recording.h"

#define MAX_TIMES 100

struct shifter {
	struct tap tap;
	struct recorder recorder;
	uint64_t shift;
	uint64_t last;
};

static void on_record(struct tap *tap, const struct event *event, const struct record *record,
		      const struct record *stack)
{
	struct shifter *shifter = (struct shifter *)tap;
	struct record later = *record;

	later.ts += shifter->shift;
	shifter->last = MAX(shifter->last, later.ts);
	shifter->recorder.tap.record(&shifter->recorder.tap, event, &later, stack);
}

int main(int argc, char **argv)
{
	/* The recorder keeps pointers into what it has been given, so every copy stays open. */
	static struct recording copies[MAX_TIMES];
	static struct model *models[MAX_TIMES];
	static struct shifter shifter = {.tap = {on_record}};
	static struct record_file file;
	long times = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
	struct error error;

	if (times < 1 || times > MAX_TIMES)
		errx(2, "usage: repeat-recording IN TIMES OUT");
	if (record_file_open(&file, argv[3], &error) < 0)
		errx(1, "%s", error.message);
	for (long i = 0; i < times; i++) {
		if (recording_open(&copies[i], argv[1], &error) < 0)
			errx(1, "%s", error.message);
		struct trace_metadata metadata = copies[i].catalog.metadata;

		metadata.events = metadata.lost = 0;
		models[i] = recording_model(&copies[i]);
		if (!i)
			recorder_init(&shifter.recorder, models[i], &metadata, NULL, file.fd,
				      file.part);
		shifter.recorder.model = models[i];
		models[i]->tap = &shifter.tap;
		while (recording_play(&copies[i], models[i]))
			continue;
		if (copies[i].faults)
			errx(1, "%s", copies[i].fault.message);
		shifter.shift = shifter.last + NS_PER_S;
	}
	recorder_end(&shifter.recorder);
	if (file.part && record_file_publish(&file, &shifter.recorder, &error) < 0)
		errx(1, "%s", error.message);
	record_file_remove_part(&file);
	return shifter.recorder.stream.error != 0;
}
