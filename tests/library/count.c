/* count [names|fields] RECORDING: counts the events, and reads that much of each. */
#include <inttypes.h>
#include <kft.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	struct kft_recording *recording = kft_open(argv[argc - 1], 0);
	bool reads_fields = argc > 2 && !strcmp(argv[1], "fields");
	uint64_t count = 0, sum = 0;
	const char *name;

	for (struct kft_event *event; (event = kft_next(recording)); count++) {
		if (argc > 2)
			sum += strlen(kft_event_name(event)) + kft_event_time(event) +
			       kft_event_tid(event);
		for (size_t i = 0; reads_fields && (name = kft_field_name(event, i)); i++)
			sum += strlen(kft_field_text(event, name) ?: "");
	}
	int status = kft_error(recording) != NULL;

	printf("%" PRIu64 " events, checksum %" PRIx64 "\n", count, sum);
	kft_close(recording);
	return status;
}
