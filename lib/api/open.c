/* libkft's recordings: a session that takes a short step whenever its queue is empty. */
#include "api/event.h"
#include "api/recording.h"
#include "session/filters.h"
#include "source/recording.h"

/* So few that their copies stay in the processor's cache. */
#define STEP_RECORDS 64

/* What kft_open() gives when there is no memory for a recording. Nothing writes to it. */
static const struct kft_recording no_memory = {.scope.is_exhausted = true};

static void open_source(void *context)
{
	struct kft_recording *self = context;
	struct error err;

	self->spec.input = str_dup(self->name);
	if (!(self->source = recording_open(self->spec.input, false, &err)))
		self->error = err;
}

struct kft_recording *kft_open(const char *path, unsigned int flags)
{
	struct kft_recording *self = calloc(1, sizeof(*self));

	if (!self)
		return (struct kft_recording *)&no_memory;
	self->name = path;
	self->spec = SPEC_INIT;
	self->spec.show_lines = true;
	self->spec.show_task_events = flags & KFT_WITH_TASKS;
	self->spec.show_mmap_events = flags & KFT_WITH_MAPPINGS;
	mem_scope_run(&self->scope, open_source, self);
	return self;
}

static void close_source(void *context)
{
	struct kft_recording *self = context;

	if (self->source)
		self->source->type->close(self->source);
	session_release(&self->session);
}

void kft_close(struct kft_recording *recording)
{
	if (!recording || recording == &no_memory)
		return;
	mem_scope_run(&recording->scope, close_source, recording);
	mem_scope_release(&recording->scope);
	free(recording);
}

/* The hint goes on the lines after the message. Damage may be why a filter matched nothing. */
void recording_refuse(struct kft_recording *self, const struct error *err)
{
	const struct source *source = self->session.pipeline.source;

	if (self->session.first && self->session.first->pipeline.source)
		source = self->session.first->pipeline.source;
	bool is_damaged = source && source->faults;

	error_fill(&self->error, err->code, err->status, "%s%s%s%s%s", err->message,
		   is_damaged ? "; " : "", is_damaged ? source->fault.message : "",
		   *err->hint ? "\n" : "", err->hint);
}

static int set_filter(struct kft_recording *self, const struct options *table, struct error *err)
{
	const struct option_spec *option = option_find(table->at, self->name);
	struct {
		VEC(struct word);
	} names = {0};

	if (self->has_begun)
		return error_usage(err, "kft_filter() must come before the first kft_next()");
	if (!option) {
		options_each(row, table->at)
			if (row->name)
				vec_push(&names, (struct word){.name = row->name});
		vec_push(&names, (struct word){0});
		return word_find(names.at, self->name, "filter", err);
	}
	if (!option->value != !self->value && (self->value || !(option->flags & OPTION_OPTIONAL)))
		return error_usage(err, "--%s %s", self->name,
				   self->value ? "takes no value" : "needs a value");
	if (option->set(option, self->value ? str_dup(self->value) : NULL, err) < 0)
		return error_prefix(err, "--%s", self->name);
	/* A stage reads its options as it is made. */
	AUTO(session) struct session trial = {0};

	return session_init(&trial, &self->spec, &queue_output, NULL, err);
}

static void add_filter(void *context)
{
	struct kft_recording *self = context;
	AUTO(options) struct options table = {0};
	struct error err;

	filters_add_recorded(&table, &self->spec);
	if (set_filter(self, &table, &err) < 0)
		recording_refuse(self, &err);
}

bool kft_filter(struct kft_recording *recording, const char *name, const char *value)
{
	if (kft_error(recording))
		return false;
	recording->name = name;
	recording->value = value;
	mem_scope_run(&recording->scope, add_filter, recording);
	return !kft_error(recording);
}

int recording_start(struct kft_recording *self, const struct output_type *type, size_t step_records,
		    struct error *err)
{
	struct session *session = &self->session;
	struct source *source = self->source;

	self->has_begun = true;
	if (session_init(session, &self->spec, type, NULL, err) < 0)
		return -1;
	self->source = NULL;
	if (session_adopt(session, source, err) < 0 || session_run_first_pass(session, err) < 0)
		return -1;
	session->step_records = step_records;
	session_start(session, NULL);
	return 0;
}

void recording_check_end(struct kft_recording *self)
{
	const struct source *source = self->session.pipeline.source;
	struct error err;

	if (stages_filter(&self->spec) && session_check(&self->session, &err) < 0)
		recording_refuse(self, &err);
	else if (source->faults)
		self->error = source->fault;
}

static int start(struct kft_recording *self, struct error *err)
{
	if (recording_start(self, &queue_output, STEP_RECORDS, err) < 0)
		return -1;
	self->queue = (struct queue *)self->session.output;
	self->queue->scope = &self->scope;
	self->has_more = true;
	return 0;
}

static void fill_queue(void *context)
{
	struct kft_recording *self = context;
	struct session *session = &self->session;
	struct error err;

	if (!self->queue && start(self, &err) < 0) {
		recording_refuse(self, &err);
		return;
	}
	while (!self->queue->first && self->has_more)
		self->has_more = session_step(session);
	if (!self->queue->first)
		recording_check_end(self);
}

struct kft_event *kft_next(struct kft_recording *recording)
{
	if (!kft_error(recording) && (!recording->queue || !recording->queue->first))
		mem_scope_run(&recording->scope, fill_queue, recording);
	return kft_error(recording) ? NULL : queue_take(recording->queue);
}

const char *kft_error(const struct kft_recording *recording)
{
	if (recording->scope.is_exhausted)
		return "out of memory";
	return *recording->error.message ? recording->error.message : NULL;
}

uint64_t kft_lost(const struct kft_recording *recording)
{
	return recording->queue ? recording->session.pipeline.model->lost : 0;
}
