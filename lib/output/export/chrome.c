/*
 * Trace Event JSON. A call is one complete event, written when it ends. Viewers sort events and
 * nest them by time alone, so no two ends or starts on a track may have the same time.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "event/marker.h"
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
/* A program that never finishes what it starts gets instants from here on. */
#define MAX_ASYNC_SLICES 65536

/* From an S marker to the F marker with its process, name and cookie, which any task may write. */
struct async_slice {
	const struct track *track;
	uint64_t start;
	uint64_t id;
	char name[];
};

struct chrome {
	struct exporter exporter;
	struct tracks tracks;
	struct map heads; /* by format id: the text that starts each of its events */
	struct buf scratch;
	struct map async_slices; /* the open ones, by a hash of what pairs them */
	uint64_t async_count;
	size_t open_markers; /* B markers that wait for their E */
	uint64_t latest;     /* the time of any event */
	uint64_t origin;     /* taken off every time */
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
	if (!chrome->tracks.lacks_cpus)
		buf_u64(put_key(chrome, "\"common_cpu\""), (uint64_t)event->at.cpu);
	if (instance && *instance->name)
		escape_json_str(put_key(chrome, "\"kft_instance\""), instance->name);
	end_event(chrome, event, event->stack);
}

static void end_marked(struct chrome *chrome, bool is_cut)
{
	if (is_cut)
		buf_puts(put_key(chrome, "\"cut\""), "\"end\"");
	end_event(chrome, &(struct event){0}, NULL);
}

static void put_marked_slice(struct chrome *chrome, struct track *track, uint64_t end, bool is_cut)
{
	AUTO(mem) char *name = track->names.at[--track->names.len];
	struct buf *out = &chrome->exporter.output.out->buf;

	buf_puts(out, ",\n{\"ph\":\"X\",\"cat\":\"marker\",\"name\":");
	escape_json_str(out, name);
	put_span(chrome, track, track->starts.at[--track->starts.len], end);
	end_marked(chrome, is_cut);
	chrome->open_markers--;
}

/* An E names no slice, so after a loss it could end the wrong one. */
static void cut_marked_slices(struct chrome *chrome)
{
	for (size_t i = 0; chrome->open_markers && i < chrome->tracks.all.len; i++) {
		struct track *track = chrome->tracks.all.at[i];

		track->too_deep = 0;
		while (track->names.len)
			put_marked_slice(chrome, track, chrome->latest, true);
	}
}

static void put_async_slice(struct chrome *chrome, const struct async_slice *slice, uint64_t end,
			    bool is_cut)
{
	struct buf *out = &chrome->exporter.output.out->buf;

	for (const char *phase = "be"; *phase; phase++) {
		buf_printf(out,
			   ",\n{\"ph\":\"%c\",\"cat\":\"marker\",\"id2\":{\"local\":\"%" PRIu64
			   "\"},\"name\":",
			   *phase, slice->id);
		escape_json_str(out, slice->name);
		put_place(chrome, slice->track,
			  *phase == 'b' ? slice->start : MAX(end, slice->start + 1));
		end_marked(chrome, is_cut && *phase == 'b');
	}
}

/* A text trace may not say which process a thread is in, and its markers do. */
static struct track *marker_track(struct chrome *chrome, const struct event *event,
				  const struct marker *marker)
{
	struct task task = *event->task;
	struct event placed = *event;

	task.pid = task.pid ?: marker->pid;
	placed.task = &task;
	return tracks_get(&chrome->tracks, &placed, TRACK_MARKERS);
}

static bool take_async_marker(struct chrome *chrome, const struct event *event,
			      const struct marker *marker)
{
	chrome->scratch.len = 0;
	buf_printf(&chrome->scratch, "%d|%s|%.*s", marker->pid, marker->number,
		   (int)marker->name_len, marker->name);
	uint64_t key = hash_bytes(chrome->scratch.data, chrome->scratch.len);
	AUTO(mem) struct async_slice *open = map_get(&chrome->async_slices, key);

	if (open) {
		map_remove(&chrome->async_slices, key);
		put_async_slice(chrome, open, event->at.ts, marker->kind == MARKER_START);
	}
	if (marker->kind == MARKER_FINISH || chrome->async_slices.len >= MAX_ASYNC_SLICES)
		return open;
	struct async_slice *slice = mem_zalloc(sizeof(*slice) + marker->name_len + 1);

	*slice = (struct async_slice){marker_track(chrome, event, marker), event->at.ts,
				      ++chrome->async_count};
	memcpy(slice->name, marker->name, marker->name_len);
	map_put(&chrome->async_slices, key, slice);
	return true;
}

/* False if the event is to stay an instant, as an end with no beginning is. */
static bool take_marker(struct chrome *chrome, const struct event *event)
{
	const struct marker marker = marker_parse(&event->payload);
	struct buf *out = &chrome->exporter.output.out->buf;

	if (marker.kind == MARKER_PLAIN)
		return false;
	if (marker.kind == MARKER_START || marker.kind == MARKER_FINISH)
		return take_async_marker(chrome, event, &marker);
	struct track *track = marker_track(chrome, event, &marker);

	if (marker.kind == MARKER_COUNTER) {
		buf_puts(out, ",\n{\"ph\":\"C\",\"cat\":\"marker\",\"name\":");
		escape_json(out, marker.name, marker.name_len);
		put_place(chrome, track, event->at.ts);
		buf_puts(put_key(chrome, "\"value\""), marker.number);
		end_marked(chrome, false);
	} else if (marker.kind == MARKER_BEGIN && track->names.len < MAX_CALL_DEPTH) {
		vec_push(&track->starts, next_time(track, event->at.ts));
		vec_push(&track->names, str_ndup(marker.name, marker.name_len));
		chrome->open_markers++;
	} else if (marker.kind == MARKER_END && track->names.len && !track->too_deep) {
		put_marked_slice(chrome, track, event->at.ts, false);
	} else {
		if (track->names.len)
			track->too_deep += marker.kind == MARKER_BEGIN ? 1 : -1;
		return false;
	}
	return true;
}

static void on_event(void *self, const struct event *event)
{
	struct chrome *chrome = self;

	if (event->kind == EVENT_LOST)
		cut_marked_slices(chrome);
	chrome->latest = MAX(chrome->latest, event->at.ts);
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
	} else if (event->kind != EVENT_PLAIN || !take_marker(chrome, event)) {
		put_instant(chrome, event);
	}
}

static void finish(void *self)
{
	struct exporter *exporter = self;
	struct chrome *chrome = self;
	const struct trace_metadata *metadata = output_source(exporter)->metadata;
	struct buf *out = &exporter->output.out->buf;

	cut_marked_slices(chrome);
	map_each(slot, &chrome->async_slices)
		put_async_slice(chrome, slot->value, chrome->latest, true);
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
	map_release_values(&chrome->async_slices);
	buf_release(&chrome->scratch);
	exporter_release(&chrome->exporter);
}

static bool start(void *self)
{
	struct chrome *chrome = self;

	exporter_start(self);
	chrome->tracks.tasks = &output_model(self)->tasks;
	chrome->tracks.lacks_cpus = chrome->exporter.output.display->lacks & LACKS_CPUS;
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
