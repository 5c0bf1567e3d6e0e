#include "output/export/export.h"

#include "output/view/values.h"

static void ignore_time(struct sink *sink, uint64_t until)
{
	(void)sink;
	(void)until;
}

void exporter_init(struct exporter *exporter, const struct export_job *job)
{
	exporter->sink.settle = ignore_time;
	exporter->job = *job;
	exporter->out.fd = job->fd;
	exporter->view = (struct view){.options = &job->recording->catalog.metadata.view,
				       .names = &job->model->names,
				       .out = &exporter->out};
}

void exporter_release(struct exporter *exporter)
{
	writer_release(&exporter->out);
	vec_free(&exporter->kernel);
	vec_free(&exporter->user);
}

uint64_t exporter_time_offset(const struct exporter *exporter)
{
	const struct trace_metadata *metadata = &exporter->job.recording->catalog.metadata;

	return exporter->job.wall_time && !metadata->is_dated ? metadata->date_offset : 0;
}

static void take_stack(struct exporter *exporter, const struct event *event)
{
	const struct view *view = &exporter->view;
	const struct name_source *source = &view->names->source;
	const struct stack *stack = event->stack;

	for (size_t i = tracer_frames(view, event); i < stack->depth; i++) {
		const struct name *name = names_get(view->names, stack->frames[i]);

		if (!is_return_hook(view, stack->frames[i]))
			vec_push(&exporter->kernel,
				 (struct export_frame){stack->frames[i],
						       name->known ? name->text : NULL});
	}
	for (size_t i = 0; i < stack->user_depth; i++) {
		const struct user_frame *frame = source->user_frame(
			source->symbols.context, (uint32_t)stack->frames[stack->depth + i]);

		vec_push(&exporter->user, frame ? (struct export_frame){frame->addr, frame->func}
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
			 (struct export_frame){event->user_stack->frames[i], NULL});
	return event->stack || event->user_stack;
}

void export_event_name(struct buf *out, const struct event *event)
{
	const struct format *format = event->payload.format;

	buf_puts(out, event->task_event || !format ? OWN_SYSTEM : format->system);
	buf_putc(out, ':');
	buf_puts(out, event->task_event ?: format ? format->name : "unknown");
}
