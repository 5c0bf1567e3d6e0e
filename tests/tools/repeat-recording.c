/* repeat-recording IN TIMES OUT: writes a recording that has IN's events TIMES times in a row. */
#include <err.h>

#include "output/record/record.h"
#include "output/record/recorder.h"
#include "session/session.h"

#define MAX_TIMES 100

/* The first session writes, and each of the others gives it one copy's records. */
static struct session sessions[MAX_TIMES + 1];
static uint64_t shift, last;

static void on_event(void *self, const struct event *event)
{
	struct recorder *recorder = (struct recorder *)sessions[0].output;
	struct record record = *event->raw->record;
	struct raw_event raw = *event->raw;
	struct event later = *event;

	(void)self;
	record.ts += shift;
	last = MAX(last, record.ts);
	raw.record = &record;
	later.raw = &raw;
	if (recorder_wants(recorder, &later))
		recorder_write(recorder, &later);
}

int main(int argc, char **argv)
{
	static const struct output_type shifter = {
		.stage = {.size = sizeof(struct output), .event = on_event}, .takes_records = true};
	static struct spec spec;
	long times = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
	struct error error;

	if (times < 1 || times > MAX_TIMES)
		errx(2, "usage: repeat-recording IN TIMES OUT");
	spec = SPEC_INIT;
	spec.input = argv[1];
	for (struct session *session = sessions; session <= sessions + times; session++) {
		bool writes = session == sessions;

		if (session_init(session, &spec, writes ? &record_output : &shifter, NULL, &error) <
			    0 ||
		    session_open(session, &error) < 0 ||
		    (writes && record_open(session->output, argv[3], &error) < 0))
			errx(1, "%s", error.message);
		session_start(session, NULL);
		if (writes)
			continue;
		/* A stream names its formats and symbols only as it is read. */
		sessions[0].pipeline.source = session->pipeline.source;
		sessions[0].output->names = session->output->names;
		session_run(session, &error);
		if (session_check_damage(session, &error) < 0)
			errx(1, "%s", error.message);
		shift = last + NS_PER_S;
	}
	record_output.flush(sessions[0].output, UINT64_MAX);
	if (record_close(sessions[0].output, false, &error) < 0)
		errx(1, "%s", error.message);
	return 0;
}
