/* A table as an Arrow stream: a session that takes steps until its output has a batch. */
#include "api/recording.h"
#include "api/table/export.h"
#include "api/table/rows.h"

#define STEP_RECORDS 1024

struct table_stream {
	struct kft_recording *recording;
	const struct table_type *type;
	struct rows *rows;
	kft_loss_handler *on_loss;
	void *context;
	bool has_ended, has_told_early, has_told_all;
	char *loss;	       /* NULL, or why the rows so far are incomplete */
	void *out;	       /* the argument of the call in progress */
	struct buf last_error; /* the recording's error, as UTF-8 */
};

struct request {
	struct kft_recording *recording;
	const char *name;
	const char *const *columns;
	struct table_stream *stream; /* the answer */
};

static void step(struct table_stream *self)
{
	struct session *session = &self->recording->session;

	self->has_ended = !session_step(session);
	if (self->has_ended && self->type->end) {
		AUTO(mem) char *gaps = session_gaps(session);

		self->type->end(self->rows, gaps);
	}
}

static void start(void *context)
{
	struct request *request = context;
	struct kft_recording *recording = request->recording;
	struct table_stream *self = mem_zalloc(sizeof(*self));
	struct error err;

	self->recording = recording;
	self->type = table_type_find(request->name);
	if (recording->has_begun) {
		error_fill(&recording->error, EINVAL, STATUS_USAGE,
			   "kft_table() needs a recording that has not been read");
		return;
	}
	if (recording_start(recording, &self->type->output, STEP_RECORDS, &err) < 0) {
		recording_refuse(recording, &err);
		return;
	}
	self->rows = (struct rows *)recording->session.output;
	self->rows->name = str_dup(request->name);
	self->rows->wanted = request->columns;
	if (self->type->columns)
		rows_begin(self->rows, self->type->columns);
	while (!self->rows->at && !self->has_ended)
		step(self);
	if (!*self->rows->refusal.message) {
		request->stream = self;
		return;
	}
	/* In a damaged file, the table may be in the part that is missing. */
	if (self->rows->refusal.code == ESRCH && output_source(self->rows)->faults)
		self->rows->refusal.code = EIO;
	recording_refuse(recording, &self->rows->refusal);
}

static void describe_loss(struct table_stream *self)
{
	struct source *source = output_source(self->rows);
	AUTO(strings) struct strings causes = {0};

	/* Damage fails the stream only after the last row. A handler hears of it sooner. */
	if (source->faults && !self->on_loss)
		source->incomplete = NULL;
	AUTO(mem) char *gaps = session_gaps(&self->recording->session);

	mem_release((void *)&self->loss);
	if (gaps)
		strings_add(&causes, gaps);
	if (self->rows->left_out)
		strings_add(&causes, self->rows->left_out);
	if (!causes.len)
		return;
	AUTO(mem) char *all = strings_join(&causes, "; ");

	self->loss = str_format("%s is incomplete%s: %s", source->name,
				self->has_ended ? "" : " so far", all);
}

/* Arrow's consumers take the message for UTF-8. */
static void keep_error(void *context)
{
	struct table_stream *self = context;
	const char *message = self->recording->error.message;

	vector_escape(&self->last_error, message, strlen(message));
	buf_str(&self->last_error);
}

static void fill_batch(void *context)
{
	struct table_stream *self = context;

	while (!self->has_ended && !rows_are_full(self->rows))
		step(self);
	describe_loss(self);
	if (!self->rows->batch.len) {
		recording_check_end(self->recording);
		return;
	}
	rows_label(self->rows);
	vector_export_array(&self->rows->batch, &self->recording->scope, self->out);
}

/* A consumer may stop early, so it hears of loss with the first batch that has any. */
static bool accepts_loss(struct table_stream *self)
{
	bool *has_told = self->has_ended ? &self->has_told_all : &self->has_told_early;

	if (!self->loss || *has_told)
		return true;
	*has_told = true;
	return self->on_loss && self->on_loss(self->context, self->loss);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
	struct table_stream *self = stream->private_data;
	struct kft_recording *recording = self->recording;

	*out = (struct ArrowArray){0};
	self->out = out;
	if (!kft_error(recording) && mem_scope_run(&recording->scope, fill_batch, self) &&
	    !accepts_loss(self) && !kft_error(recording))
		error_fill(&recording->error, EIO, STATUS_FAILURE, "%s", self->loss);
	if (!kft_error(recording))
		return 0;
	if (out->release)
		out->release(out);
	if (!self->last_error.len)
		mem_scope_run(&recording->scope, keep_error, self);
	return recording->scope.is_exhausted ? ENOMEM : EIO;
}

static void export_schema(void *context)
{
	struct table_stream *self = context;

	vector_export_schema(&self->rows->batch, &self->recording->scope, self->out);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
	struct table_stream *self = stream->private_data;

	self->out = out;
	return mem_scope_run(&self->recording->scope, export_schema, self) ? 0 : ENOMEM;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
	const struct table_stream *self = stream->private_data;

	return self->recording->scope.is_exhausted ? kft_error(self->recording)
						   : self->last_error.data;
}

static void release(struct ArrowArrayStream *stream)
{
	kft_close(((struct table_stream *)stream->private_data)->recording);
	stream->release = NULL;
}

int kft_table(struct kft_recording *recording, const char *name, const char *const *columns,
	      kft_loss_handler *on_loss, void *context, struct ArrowArrayStream *out)
{
	struct request request = {recording, name, columns, NULL};

	*out = (struct ArrowArrayStream){0};
	if (!kft_error(recording))
		mem_scope_run(&recording->scope, start, &request);
	if (recording->scope.is_exhausted)
		return ENOMEM;
	if (!request.stream)
		return recording->error.code == ESRCH ? ENOENT : EINVAL;
	request.stream->on_loss = on_loss;
	request.stream->context = context;
	*out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release,
					 request.stream};
	return 0;
}
