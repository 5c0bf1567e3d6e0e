/* libkft's recordings: a session whose JSON stays in memory, a step at a time. */
#include "api/event.h"
#include "output/view/trace_json.h"
#include "session/session.h"

struct kft_recording {
	struct spec spec;
	struct session session;
	struct writer lines;
	size_t given; /* bytes of those */
	struct kft_event event;
	bool has_more;
	struct error error; /* its message is empty if there is none */
};

struct kft_recording *kft_open(const char *path, unsigned int flags)
{
	static const struct output_type lines = {
		.stage = {.size = sizeof(struct output), .event = trace_json_event}};
	struct kft_recording *self = mem_zalloc(sizeof(*self));

	*self = (struct kft_recording){.spec = SPEC_INIT, .lines.fd = -1};
	self->spec.input = path;
	self->spec.show_lines = true;
	self->spec.show_task_events = flags & KFT_WITH_TASKS;
	self->spec.show_mmap_events = flags & KFT_WITH_MAPPINGS;
	if (session_init(&self->session, &self->spec, &lines, NULL, &self->error) < 0 ||
	    session_open(&self->session, &self->error) < 0)
		return self;
	self->error.message[0] = '\0';
	session_start(&self->session, &self->lines);
	self->has_more = true;
	return self;
}

void kft_close(struct kft_recording *recording)
{
	if (!recording)
		return;
	kft_event_release(&recording->event);
	session_release(&recording->session);
	writer_release(&recording->lines);
	free(recording);
}

struct kft_event *kft_next(struct kft_recording *recording)
{
	const struct pipeline *pipeline = &recording->session.pipeline;
	struct buf *lines = &recording->lines.buf;

	kft_event_release(&recording->event);
	while (recording->given == lines->len && recording->has_more) {
		recording->given = lines->len = 0;
		recording->has_more = session_step(&recording->session);
	}
	if (recording->given == lines->len) {
		if (pipeline->model && pipeline->source->faults)
			recording->error = pipeline->source->fault;
		return NULL;
	}
	char *line = lines->data + recording->given;
	char *end = memchr(line, '\n', lines->len - recording->given);

	*end = '\0';
	recording->given += (size_t)(end - line) + 1;
	recording->event.line = line;
	return &recording->event;
}

const char *kft_error(const struct kft_recording *recording)
{
	return *recording->error.message ? recording->error.message : NULL;
}

uint64_t kft_lost(const struct kft_recording *recording)
{
	return recording->session.pipeline.model ? recording->session.pipeline.model->lost : 0;
}
