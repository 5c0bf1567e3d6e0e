/* How far the reader of text looks ahead. tests/native/text.bats has what it makes of the lines. */
#include <unistd.h>

#include "base/file.h"
#include "session/session.h"
#include "source/recording.h"
#include "unit.h"

#define FILLER_SIZE ((size_t)3 << 20)

struct first_event {
	struct output output;
	bool has_come;
	int tid;
	bool has_string;
};

static void note_first(void *self, const struct event *event)
{
	struct first_event *first = self;

	if (first->has_come)
		return;
	first->has_come = true;
	first->tid = event->task->tid;
	first->has_string =
		!event->call && format_field(event->payload.format, "x")->kind == FIELD_STRING;
}

/* The first event of a text that has `filler` for some megabytes, and then `last`. */
static struct first_event read_first(const char *filler, const char *last, enum output_group group)
{
	const struct output_type type = {
		.stage = {.size = sizeof(struct first_event), .event = note_first}, .group = group};
	AUTO(fd) int fd = temporary_open();
	AUTO(buf) struct buf text = {0};
	struct first_event first = {0};
	struct spec spec = SPEC_INIT;
	struct session session;
	struct error err;

	while (text.len < FILLER_SIZE)
		buf_puts(&text, filler);
	buf_puts(&text, last);
	CHECK(fd_write_all(fd, text.data, text.len) == 0 && lseek(fd, 0, SEEK_SET) == 0);
	if (CHECK_INT(session_init(&session, &spec, &type, NULL, &err), 0) &&
	    CHECK_INT(session_adopt(&session, recording_open_fd(fd, "text", &err), &err), 0)) {
		session_start(&session, NULL);
		session_step(&session);
		first = *(struct first_event *)session.output;
	}
	CHECK(first.has_come);
	session_release(&session);
	spec_release(&spec);
	return first;
}

TEST(text_is_read_to_its_end_for_types_only_by_a_view)
{
	const char *filler = "a-1 [000] 1.000000: ev: x=1\n", *last = "a-1 [000] 2.0: ev: x=word\n";

	CHECK(read_first(filler, last, OUTPUT_VIEW).has_string);
	CHECK(!read_first(filler, last, OUTPUT_OTHER).has_string);
}

TEST(text_is_read_to_its_end_for_a_first_task_only_by_a_view)
{
	const char *filler = " 0)   1.000 us    |  f();\n", *last = " 0)  a-7  =>  b-8\n";

	CHECK_INT(read_first(filler, last, OUTPUT_VIEW).tid, 7);
	CHECK(read_first(filler, last, OUTPUT_OTHER).tid < 0);
}
