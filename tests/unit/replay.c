#include "replay.h"

#include "unit.h"

static bool fill(struct source *source, uint64_t *watermark)
{
	struct replay *replay = (struct replay *)source;

	*watermark = replay->feed ? replay->feed(replay) : UINT64_MAX;
	if (*watermark == UINT64_MAX)
		builder_push(replay->builder, source->merge, UINT64_MAX);
	return true;
}

static void close_source(struct source *source)
{
	merge_free(source->merge);
	names_release(&source->names);
	formats_free(source->formats);
}

void replay_set(struct replay *replay, const char *name, const char *text)
{
	vec_each(setting, &replay->spec.settings) {
		if (str_eq(setting->name, name)) {
			setting->text = text;
			return;
		}
	}
	vec_push(&replay->spec.settings, (struct setting){name, text});
}

void replay_ask_event(struct replay *replay, const char *pattern, const char *filter)
{
	vec_push(&replay->spec.events, (struct event_request){0});
	strings_add(&vec_last(&replay->spec.events)->patterns, pattern);
	if (filter)
		strings_add(&vec_last(&replay->spec.events)->filters, filter);
}

void replay_open(struct replay *replay, struct builder *builder, const struct output_type *type)
{
	static const struct source_type source_type = {.fill = fill, .close = close_source};
	static const struct buf no_strings;

	session_release(&replay->session);
	writer_release(&replay->out);
	replay->out.fd = -1;
	replay->builder = builder;
	replay->spec.input = "the trace";
	replay->source = (struct source){.type = &source_type,
					 .name = (char *)replay->spec.input,
					 .form = "stream",
					 .machine = &builder->machine,
					 .formats = builder_formats(builder),
					 .merge = merge_new(&builder->machine),
					 .names.source = replay->names,
					 .metadata = &replay->metadata,
					 .strings = &no_strings};
	for (int buffer = 0; buffer <= replay->cpus; buffer++)
		merge_add_cpu_buffer(replay->source.merge,
				     (struct cpu_buffer){.cpu = buffer % replay->cpus,
							 .internal = buffer == replay->cpus});
	builder_rewind(builder);
	if (!CHECK_INT(session_init(&replay->session, &replay->spec, type, NULL, &replay->err), 0))
		abort();
	replay->session.pipeline.source = &replay->source;
	replay->session.pipeline.held_limit = replay->held_limit;
	replay->session.pipeline.held_tree_limit = replay->held_tree_limit;
}

char *replay_run(struct replay *replay)
{
	struct session *session = &replay->session;

	session_start(session, &replay->out);
	while (session_step(session))
		continue;
	replay->checked = session_check(session, &replay->err);
	if (output_check(session->output, &replay->err) < 0)
		return replay->err.message;
	session_finish(session);
	return buf_str(&replay->out.buf);
}

char *replay_to(struct replay *replay, struct builder *builder, const struct output_type *type)
{
	replay_open(replay, builder, type);
	return replay_run(replay);
}

void replay_release(struct replay *replay)
{
	session_release(&replay->session);
	writer_release(&replay->out);
	spec_release(&replay->spec);
	metadata_release(&replay->metadata);
}
