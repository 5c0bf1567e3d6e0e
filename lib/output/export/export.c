#include "output/export/export.h"

#include "event/frames.h"

const struct option_spec timeline_options[] = {
	OPT_MEMBER_FLAG(0, "all", struct exporter, all, "add the records of tasks and mappings"),
	OPT_MEMBER_FLAG(0, "tod", struct exporter, wall_time, "give times by the wall clock"),
	OPT_END(),
};

int exporter_accepts(void *self, struct error *err)
{
	const struct source *source = output_source(self);

	if (!((struct exporter *)self)->wall_time || source->metadata->is_dated ||
	    source->metadata->date_offset)
		return 0;
	error_fill(err, ENODATA, STATUS_FAILURE, "--tod: %s does not say when it was recorded",
		   source->name);
	if (source->metadata->command)
		return error_hint(
			err,
			"the kft that made it did not store the wall clock: leave out --tod, or record again");
	return error_hint(
		err, "leave out --tod, or record with 'kft record' or 'trace-cmd record --date'");
}

void exporter_start(struct exporter *exporter)
{
	struct pipeline *pipeline = exporter->output.stage.pipeline;

	pipeline->display.show_tasks = pipeline->display.show_mappings = exporter->all;
	pipeline->keeps_history = true;
}

void exporter_explain(void *self)
{
	const struct source *source = output_source(self);
	diag_fn *say = ((struct stage *)self)->pipeline->say;

	if (!((struct exporter *)self)->all)
		return;
	if (!source->metadata->command)
		say(DIAG_NOTE,
		    "%s is not from kft record, so --all adds no forks, exits or mappings of programs",
		    source->name);
	else if (source->metadata->is_single_buffer)
		say(DIAG_NOTE,
		    "%s was written with --single-buffer, so --all adds no forks, exits or mappings of programs",
		    source->name);
	else if (source->metadata->overwrite)
		say(DIAG_NOTE,
		    "a flight recorder keeps no mappings of programs, so --all adds none");
}

void exporter_release(struct exporter *exporter)
{
	vec_free(&exporter->kernel);
	vec_free(&exporter->user);
}

uint64_t exporter_time_offset(const struct exporter *exporter)
{
	const struct trace_metadata *metadata = output_source(exporter)->metadata;

	return exporter->wall_time && !metadata->is_dated ? metadata->date_offset : 0;
}

static void take_stack(struct exporter *exporter, const struct event *event)
{
	const struct output *view = &exporter->output;
	const struct name_source *source = &view->names->source;
	const struct stack *stack = event->stack;

	for (size_t i = tracer_frames(view->names, event); i < stack->depth; i++) {
		const struct name *name = names_get(view->names, stack->frames[i]);

		if (!is_return_hook(view->names, stack->frames[i]))
			vec_push(&exporter->kernel,
				 (struct export_frame){stack->frames[i],
						       .name = name->known ? name->text : NULL});
	}
	for (size_t i = 0; i < stack->user_depth; i++) {
		const struct user_frame *frame = source->user_frame(
			source->symbols.context, (uint32_t)stack->frames[stack->depth + i]);

		for (size_t call = 0; frame && call < frame->inlined_count; call++)
			vec_push(&exporter->user,
				 (struct export_frame){frame->addr, frame->inlined[call].func,
						       true});
		vec_push(&exporter->user,
			 frame ? (struct export_frame){frame->addr, .name = frame->func}
			       : (struct export_frame){0});
	}
}

bool exporter_take_frames(struct exporter *exporter, const struct event *event)
{
	exporter->kernel.len = exporter->user.len = 0;
	if (event->stack)
		take_stack(exporter, event);
	for (size_t i = 0; event->user_stack && i < event->user_stack->depth; i++)
		vec_push(&exporter->user,
			 (struct export_frame){.addr = event->user_stack->frames[i]});
	return event->stack || event->user_stack;
}

void export_frame_name(struct buf *out, const struct export_frame *frame)
{
	buf_puts(out, frame->name ?: "");
	buf_puts(out, frame->is_inlined ? INLINED_MARK : "");
}

void export_event_name(struct buf *out, const struct event *event)
{
	const struct format *format = event->payload.format;

	buf_puts(out, event->task_event || !format ? OWN_SYSTEM : format->system);
	buf_putc(out, ':');
	buf_puts(out, event->task_event ?: format ? format->name : "unknown");
}
