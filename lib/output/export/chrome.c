/*
 * Trace Event JSON. A call is one complete event, written when it ends. Viewers sort events and
 * nest them by time alone, so no two ends or starts on a track may have the same time.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "format/print/printer.h"
#include "output/export/chrome_tracks.h"
#include "output/export/export.h"
#include "output/view/values.h"
#include "syscall/print.h"

/* Viewers hold microseconds in doubles, which from here on cannot tell nanoseconds apart. */
#define PRECISE_LIMIT (NS_PER_US << 42)
#define NS_PER_DAY (86400 * NS_PER_S)
/* The kernel reads its clock apart for a duration, so that can be longer than its records' span. */
#define DURATION_SLACK (10 * NS_PER_US)

struct chrome {
	struct exporter exporter;
	struct tracks tracks;
	struct map heads; /* by format id: the text that starts each of its events */
	struct buf scratch;
	uint64_t origin; /* taken off every time */
	bool has_origin;
	size_t args_start; /* in the output; 0 while the event has none */
};

static void put_microseconds(struct buf *out, uint64_t ns)
{
	unsigned int rest = (unsigned int)(ns % NS_PER_US);

	buf_u64(out, ns / NS_PER_US);
	buf_add(out,
		(char[]){'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
			 (char)('0' + rest % 10)},
		4);
}

static void put_place(struct chrome *chrome, const struct track *track, uint64_t ts)
{
	struct buf *out = &chrome->exporter.output.out->buf;

	ts += exporter_time_offset(&chrome->exporter);
	if (!chrome->has_origin && ts >= PRECISE_LIMIT)
		chrome->origin = ts - ts % NS_PER_DAY;
	chrome->has_origin = true;
	if (track)
		buf_add(out, track->ids.data, track->ids.len);
	buf_puts(out, ",\"ts\":");
	buf_fill(out, '-', ts < chrome->origin);
	put_microseconds(out, ts < chrome->origin ? chrome->origin - ts : ts - chrome->origin);
}

/* speedscope tells frames apart by their arguments too, so a plain call has none. */
static void open_args(struct chrome *chrome)
{
	struct buf *out = &chrome->exporter.output.out->buf;

	if (chrome->args_start)
		return;
	buf_puts(out, ",\"args\":{");
	chrome->args_start = out->len;
}

/* Returns where its value goes. */
static struct buf *put_key(struct chrome *chrome, const char *quoted_key)
{
	struct buf *out = &chrome->exporter.output.out->buf;

	open_args(chrome);
	if (out->len > chrome->args_start)
		buf_putc(out, ',');
	buf_puts(out, quoted_key);
	buf_putc(out, ':');
	return out;
}

/* The caller appends a whole object between these two, which then takes more members. */
static struct buf *begin_object(struct chrome *chrome)
{
	struct buf *out = &chrome->exporter.output.out->buf;

	open_args(chrome);
	out->len--;
	return out;
}

static void reopen_object(struct chrome *chrome)
{
	chrome->exporter.output.out->buf.len--;
}

static void put_frames(struct chrome *chrome, const char *key, const struct export_frames *frames)
{
	if (!frames->len)
		return;
	struct buf *out = put_key(chrome, key);
	AUTO(buf) struct buf name = {0};

	vec_each(frame, frames) {
		buf_putc(out, frame == frames->at ? '[' : ',');
		if (frame->name) {
			name.len = 0;
			export_frame_name(&name, frame);
			escape_json_str(out, buf_str(&name));
			continue;
		}
		buf_putc(out, '"');
		buf_hex(out, frame->addr);
		buf_putc(out, '"');
	}
	buf_putc(out, ']');
}

static void end_event(struct chrome *chrome, const struct event *event, const struct stack *stack)
{
	struct exporter *exporter = &chrome->exporter;

	if (stack || event->user_stack) {
		struct event stacked = *event;

		stacked.stack = stack;
		exporter_take_frames(exporter, &stacked);
		put_frames(chrome, "\"kstack\"", &exporter->kernel);
		put_frames(chrome, "\"ustack\"", &exporter->user);
	}
	buf_fill(&exporter->output.out->buf, '}', 1 + (chrome->args_start > 0));
	chrome->args_start = 0;
	exporter->output.written++;
	writer_step(exporter->output.out);
}

static void put_function(struct chrome *chrome, uint64_t addr)
{
	const struct name *name = names_get(chrome->exporter.output.names, addr);
	struct buf *out = &chrome->exporter.output.out->buf;

	buf_putc(out, '"');
	/* Only the exit of a call whose entry was lost says which function it is. */
	buf_add(out, addr ? name->text : "?", addr ? name->len : 1);
	buf_putc(out, '"');
}

static void put_call_args(struct chrome *chrome, const struct call *call)
{
	const struct output *view = &chrome->exporter.output;

	if (view->display->show_args && call->args.count) {
		buf_putc(put_key(chrome, "\"args\""), '{');
		print_args(view, call, true);
		buf_putc(&view->out->buf, '}');
	}
	if (call->caller) {
		put_key(chrome, "\"caller\"");
		put_function(chrome, call->caller);
	}
}

static uint64_t next_time(struct track *track, uint64_t ts)
{
	return track->last = MAX(ts, track->last + 1);
}

static void put_span(struct chrome *chrome, struct track *track, uint64_t start, uint64_t end)
{
	put_place(chrome, track, start);
	buf_puts(&chrome->exporter.output.out->buf, ",\"dur\":");
	put_microseconds(&chrome->exporter.output.out->buf, next_time(track, end) - start);
}

/* By the duration that a report shows, wherever that fits. */
static uint64_t end_of(const struct event *leave, uint64_t start)
{
	const struct instance *instance = leave->at.instance;

	if (leave->exit_lost || leave->call->entry_lost || (instance && instance->counts_ticks) ||
	    leave->duration > leave->at.ts - MIN(start, leave->at.ts) + DURATION_SLACK)
		return leave->at.ts;
	return start + leave->duration;
}

static void put_slice(struct chrome *chrome, struct track *track, const struct event *leave)
{
	const struct output *view = &chrome->exporter.output;
	const struct call *call = leave->call;
	uint64_t start = track->starts.at[--track->starts.len];
	struct buf *out = &view->out->buf;

	buf_puts(out, ",\n{\"ph\":\"X\",\"name\":");
	put_function(chrome, call->func);
	put_span(chrome, track, start, end_of(leave, start));
	put_call_args(chrome, call);
	if (!leave->exit_lost && has_result(view, leave)) {
		put_key(chrome, "\"retval\"");
		print_result(view, leave, true);
	}
	if (call->entry_lost || leave->exit_lost)
		buf_puts(put_key(chrome, "\"cut\""), !leave->exit_lost	? "\"start\""
						     : call->entry_lost ? "\"both\""
									: "\"end\"");
	end_event(chrome, leave, call->stack);
}

static void put_syscall(struct chrome *chrome, const struct event *event)
{
	const struct syscall *call = event->syscall;
	struct track *track = tracks_get(&chrome->tracks, event, TRACK_SYSCALLS);
	uint64_t start = next_time(track, call->start.ts);
	struct buf *out = &chrome->exporter.output.out->buf;

	buf_puts(out, ",\n{\"ph\":\"X\",\"cat\":\"syscall\",\"name\":\"");
	buf_puts(out, call->signature->name);
	buf_putc(out, '"');
	put_span(chrome, track, start,
		 syscall_has_duration(call) ? start + call->duration : event->at.ts);
	syscall_json_args(begin_object(chrome), call);
	reopen_object(chrome);
	if (call->state == SYSCALL_RETURNED)
		buf_i64(put_key(chrome, "\"ret\""), call->ret);
	if (call->start_unknown || call->state == SYSCALL_CUT)
		buf_puts(put_key(chrome, "\"cut\""), call->start_unknown ? "\"start\"" : "\"end\"");
	end_event(chrome, event, call->stack);
}

static const char *head_of(struct chrome *chrome, const struct event *event)
{
	const struct format *format = event->payload.format;
	uint64_t key = format ? (uint64_t)format->id * 2 + (event->task_event != NULL) : UINT64_MAX;
	char *text = map_get(&chrome->heads, key);

	if (text)
		return text;
	AUTO(buf) struct buf name = {0};
	struct buf head = {0};

	export_event_name(&name, event);
	buf_puts(&head, ",\n{\"ph\":\"i\",\"s\":\"t\",\"cat\":");
	escape_json(&head, buf_str(&name), strcspn(buf_str(&name), ":"));
	buf_puts(&head, ",\"name\":");
	escape_json_str(&head, buf_str(&name));
	map_put(&chrome->heads, key, text = buf_detach(&head));
	return text;
}

static void put_fields(struct chrome *chrome, const struct payload *payload)
{
	const struct symbolizer *symbols = &chrome->exporter.output.names->source.symbols;

	payload_json(begin_object(chrome), payload, symbols);
	reopen_object(chrome);
	if (!printer_is_message(payload->format->printer))
		return;
	chrome->scratch.len = 0;
	payload_print(&chrome->scratch, payload, symbols);
	escape_json_str(put_key(chrome, "\"message\""), buf_str(&chrome->scratch));
}

static void put_instant(struct chrome *chrome, const struct event *event)
{
	const struct instance *instance = event->at.instance;
	struct buf *out = &chrome->exporter.output.out->buf;

	if (event->kind == EVENT_LOST) {
		buf_puts(
			out,
			",\n{\"ph\":\"i\",\"s\":\"g\",\"cat\":\"kft\",\"name\":\"kft:lost\",\"pid\":0,\"tid\":0");
	} else if (event->call) {
		buf_puts(out, ",\n{\"ph\":\"i\",\"s\":\"t\",\"cat\":\"function\",\"name\":");
		put_function(chrome, event->call->func);
	} else {
		buf_puts(out, head_of(chrome, event));
	}
	put_place(chrome, event->task ? tracks_get(&chrome->tracks, event, TRACK_MAIN) : NULL,
		  event->at.ts);
	if (event->kind == EVENT_LOST)
		buf_u64(put_key(chrome, "\"count\""), event->lost);
	else if (event->call)
		put_call_args(chrome, event->call);
	else if (event->payload.format)
		put_fields(chrome, &event->payload);
	buf_u64(put_key(chrome, "\"common_cpu\""), (uint64_t)event->at.cpu);
	if (instance && *instance->name)
		escape_json_str(put_key(chrome, "\"kft_instance\""), instance->name);
	end_event(chrome, event, event->stack);
}

static void on_event(void *self, const struct event *event)
{
	struct chrome *chrome = self;

	if (event->syscall) {
		if (event->syscall->state != SYSCALL_ENTERED)
			put_syscall(chrome, event);
	} else if (event->kind == EVENT_ENTER) {
		struct track *own = tracks_get(&chrome->tracks, event, TRACK_MAIN);
		struct track **track = sink_call(self, event->task);

		/* A tree stays on one row, though an exec changes the thread's id within it. */
		*track = sink_depth(self, event->task) > 1 ? track[-1] : own;
		vec_push(&(*track)->starts, next_time(*track, event->at.ts));
	} else if (event->kind == EVENT_LEAVE) {
		tracks_get(&chrome->tracks, event, TRACK_MAIN);
		put_slice(chrome, *(struct track **)sink_call(self, event->task), event);
	} else {
		put_instant(chrome, event);
	}
}

static void finish(void *self)
{
	struct exporter *exporter = self;
	struct chrome *chrome = self;
	const struct trace_metadata *metadata = output_source(exporter)->metadata;
	struct buf *out = &exporter->output.out->buf;

	tracks_write_names(&chrome->tracks, exporter->output.out);
	buf_puts(out, "\n],\n\"otherData\":{\"version\":\"kft " KFT_VERSION "\",\"command\":");
	escape_json_str(out, metadata->command ?: "");
	buf_puts(out, ",\"kernel\":");
	escape_json_str(out, metadata->kernel ?: "");
	buf_printf(out, ",\"origin\":%" PRIu64 ",\"lost\":%" PRIu64 "}}\n",
		   chrome->origin / NS_PER_S, output_model(exporter)->lost);
}

static void release(void *self)
{
	struct chrome *chrome = self;

	tracks_release(&chrome->tracks);
	map_release_values(&chrome->heads);
	buf_release(&chrome->scratch);
	exporter_release(&chrome->exporter);
}

static bool start(void *self)
{
	struct chrome *chrome = self;

	exporter_start(self);
	chrome->tracks.tasks = &output_model(self)->tasks;
	/* The process that marks of loss belong to; with it, every other event follows a comma. */
	buf_puts(
		&chrome->exporter.output.out->buf,
		"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
		"{\"ph\":\"M\",\"name\":\"process_name\",\"ts\":0,\"pid\":0,\"tid\":0,\"args\":{\"name\":\"kernel\"}}");
	return true;
}

const struct output_type chrome_output = {
	.stage = {.size = sizeof(struct chrome),
		  .call_size = sizeof(struct track *),
		  .options = timeline_options,
		  .start = start,
		  .event = on_event,
		  .explain = exporter_explain,
		  .release = release},
	.name = "to-chrome",
	.help = "Trace Event JSON, for Perfetto and speedscope",
	.group = OUTPUT_EXPORT,
	.accepts = exporter_accepts,
	.finish = finish,
};
