/* CTF 1.8: one event for each object of `kft report --json`. */
#include "output/export/ctf.h"
#include "event/unknown.h"

#include <inttypes.h>

#include "output/view/values.h"
#include "syscall/print.h"

/* perf's marks in a call chain, before the frames of each side. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)

static const char *own_class_name(uint64_t class)
{
	switch (class) {
	case CLASS_FUNCTION:
		return "ftrace:function";
	case CLASS_ENTRY:
		return "ftrace:funcgraph_entry";
	case CLASS_EXIT:
		return "ftrace:funcgraph_exit";
	case CLASS_CUT:
		return "kft:cut";
	case CLASS_LOST:
		return "kft:lost";
	case CLASS_SYSCALL:
		return "kft:syscall";
	default:
		return NULL;
	}
}

static void put_chain(struct buf *out, const struct export_frames *frames, uint64_t mark)
{
	if (frames->len)
		ctf_put(out, CTF_HEX.size, mark);
	vec_each(frame, frames)
		ctf_put(out, CTF_HEX.size, real_address(frame->addr));
}

static void put_chain_names(struct buf *out, const struct export_frames *frames, const char *mark)
{
	AUTO(buf) struct buf name = {0};

	if (frames->len)
		ctf_put_text(out, mark, strlen(mark));
	vec_each(frame, frames) {
		name.len = 0;
		export_frame_name(&name, frame);
		ctf_put_text(out, buf_str(&name), name.len);
	}
}

static void put_stack(struct ctf *ctf)
{
	const struct export_frames *kernel = &ctf->exporter.kernel, *user = &ctf->exporter.user;
	struct ctf_record *record = &ctf->record;

	ctf_number(record, "perf_callchain_size", CTF_U32,
		   kernel->len + (kernel->len > 0) + user->len + (user->len > 0));
	ctf_declare(record, CTF_HEX, "perf_callchain", "", "perf_callchain_size");
	put_chain(&record->data, kernel, CONTEXT_KERNEL);
	put_chain(&record->data, user, CONTEXT_USER);
	ctf_declare(record, CTF_STRING, "perf_callchain", "_sym", "perf_callchain_size");
	put_chain_names(&record->data, kernel, "[kernel]");
	put_chain_names(&record->data, user, "[user]");
}

/* ftrace does not record where a tracepoint was hit, so only a call or a stack can tell. */
static uint64_t ip_of(const struct exporter *exporter, const struct event *event)
{
	if (event->call)
		return event->call->func;
	return exporter->kernel.len ? exporter->kernel.at->addr : 0;
}

/* Up to the fields that differ from one kind of event to the next. */
static void begin(struct ctf *ctf, const struct event *event, uint64_t class, unsigned int shape)
{
	const struct instance *instance = event->at.instance;
	const struct task *task = event->task;
	struct ctf_record *record = &ctf->record;

	shape |= exporter_take_frames(&ctf->exporter, event) ? WITH_STACK : 0;
	shape |= instance && *instance->name ? WITH_INSTANCE : 0;
	ctf_begin(record, class | shape, ctf_time(ctf, event->at.ts));
	if (record->declaring) {
		AUTO(buf) struct buf name = {0};

		export_event_name(&name, event);
		ctf_name(record, own_class_name(class) ?: buf_str(&name));
	}
	ctf_number(record, "perf_ip", CTF_HEX, real_address(ip_of(&ctf->exporter, event)));
	ctf_number(record, "perf_tid", CTF_S32, (uint64_t)(task ? real_tid(task->tid) : -1));
	ctf_number(record, "perf_pid", CTF_S32,
		   (uint64_t)(task && (task->pid || !task->tid) ? task->pid : -1));
	ctf_number(record, "perf_id", CTF_U32, class);
	ctf_number(record, "perf_period", CTF_U8, 1);
	if (shape & WITH_STACK)
		put_stack(ctf);
	if (instance && shape & WITH_INSTANCE)
		ctf_string(record, "kft_instance", instance->name);
}

/* Takes what view/values.h or syscall/print.h has just printed. */
static void put_printed(struct ctf *ctf, const char *name)
{
	ctf_text(&ctf->record, name, "_str", buf_str(&ctf->exporter.output.out->buf),
		 ctf->exporter.output.out->buf.len);
	ctf->exporter.output.out->buf.len = 0;
}

static void put_args(struct ctf_record *record, const uint64_t *values, size_t count)
{
	ctf_list(record, "args", CTF_HEX, count, true);
	for (size_t i = 0; i < count; i++)
		ctf_put(&record->data, CTF_HEX.size, values[i]);
}

static void begin_call(struct ctf *ctf, const struct event *event, uint64_t class,
		       unsigned int shape)
{
	const char *func = class == CLASS_FUNCTION ? "ip" : "func";
	struct ctf_record *record = &ctf->record;

	begin(ctf, event, class, shape);
	if (!(ctf->exporter.output.display->lacks & LACKS_FLAGS)) {
		ctf_number(record, "common_flags", CTF_U8, event->at.flags);
		ctf_number(record, "common_preempt_count", CTF_U8, event->at.preempt_count);
	}
	ctf_number(record, "common_pid", CTF_S32, (uint64_t)real_tid(event->task->tid));
	ctf_number(record, func, CTF_HEX, real_address(event->call->func));
	ctf_put_symbol(ctf, func, event->call->func);
	if (class != CLASS_FUNCTION)
		ctf_number(record, "depth", CTF_S32, sink_depth(ctf, event->task) - 1);
}

static void put_start(struct ctf *ctf, const struct event *event)
{
	const struct output *view = &ctf->exporter.output;
	const struct call *call = event->call;
	bool is_flat = event->kind == EVENT_FUNCTION;
	const char *caller = is_flat ? "parent_ip" : "retaddr";
	unsigned int shape = (is_flat || call->caller ? WITH_CALLER : 0) |
			     (view->display->show_args && call->args.count ? WITH_ARGS : 0);

	begin_call(ctf, event, is_flat ? CLASS_FUNCTION : CLASS_ENTRY, shape);
	if (shape & WITH_CALLER) {
		ctf_number(&ctf->record, caller, CTF_HEX, real_address(call->caller));
		ctf_put_symbol(ctf, caller, call->caller);
	}
	if (shape & WITH_ARGS) {
		put_args(&ctf->record, call->args.values, call->args.count);
		print_args(view, call, false);
		put_printed(ctf, "args");
	}
}

static void put_exit(struct ctf *ctf, const struct event *event)
{
	const struct output *view = &ctf->exporter.output;
	bool has_value = event->has_retval && has_result(view, event);

	begin_call(ctf, event, CLASS_EXIT, has_value ? WITH_RESULT : 0);
	ctf_number(&ctf->record, "duration", CTF_U64, event->duration);
	ctf_number(&ctf->record, "cut", CTF_U8, event->call->entry_lost);
	if (has_value) {
		ctf_number(&ctf->record, "retval", CTF_HEX, event->retval);
		print_result(view, event, false);
		put_printed(ctf, "retval");
	}
}

static void put_syscall(struct ctf *ctf, const struct event *event)
{
	const struct syscall *call = event->syscall;
	struct ctf_record *record = &ctf->record;
	struct event whole = *event;
	unsigned int shape = (call->state == SYSCALL_RETURNED ? WITH_RESULT : 0) |
			     (syscall_has_duration(call) ? WITH_DURATION : 0);

	whole.stack = call->stack;
	begin(ctf, &whole, CLASS_SYSCALL, shape);
	ctf_string(record, "name", call->signature->name);
	ctf_number(record, "nr", CTF_S32, (uint64_t)call->nr);
	put_args(record, call->args, MIN(call->signature->count, SYSCALL_MAX_ARGS));
	syscall_print_args(&ctf->exporter.output.out->buf, call);
	put_printed(ctf, "args");
	if (shape & WITH_RESULT)
		ctf_number(record, "ret", CTF_S64, (uint64_t)call->ret);
	if (shape & WITH_DURATION)
		ctf_number(record, "duration", CTF_U64, call->duration);
}

static void put_plain(struct ctf *ctf, const struct event *event)
{
	const struct format *format = event->payload.format;
	unsigned int shape = format ? ctf_fields_shape(ctf, &event->payload) : 0;

	begin(ctf, event, format ? (uint64_t)format->id : CLASS_UNKNOWN, shape);
	if (format)
		ctf_put_fields(ctf, &event->payload, shape);
}

static void put_loss(struct ctf *ctf, const struct event *event)
{
	ctf_streams_lose(&ctf->streams, event->at.cpu, ctf_time(ctf, event->at.ts), event->lost);
	begin(ctf, event, CLASS_LOST, 0);
	ctf_number(&ctf->record, "count", CTF_U64, event->lost);
}

/* What stands in for a lost entry is no fact, and the end of a system call tells all of it. */
static bool is_left_out(const struct event *event)
{
	if (event->syscall)
		return event->syscall->state == SYSCALL_ENTERED;
	return event->task_event || (event->call && event->call->entry_lost &&
				     (event->kind == EVENT_ENTER || event->exit_lost));
}

static void on_event(void *self, const struct event *event)
{
	struct ctf *ctf = self;

	if (ctf->exporter.all && event->task)
		ctf_put_task_records(ctf, event);
	if (is_left_out(event))
		return;
	ctf->exporter.output.out->buf.len = 0;
	if (event->kind == EVENT_LOST)
		put_loss(ctf, event);
	else if (event->syscall)
		put_syscall(ctf, event);
	else if (!event->call)
		put_plain(ctf, event);
	else if (event->kind != EVENT_LEAVE)
		put_start(ctf, event);
	else if (event->exit_lost)
		begin_call(ctf, event, CLASS_CUT, 0);
	else
		put_exit(ctf, event);
	ctf_emit(ctf, event->at.cpu, ctf_time(ctf, event->at.ts));
}

static void add_entry(struct buf *out, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	buf_printf(out, "\t%s = ", key);
	ctf_write_quoted(out, text);
	buf_puts(out, ";\n");
}

static void add_environment(struct buf *out, const struct ctf *ctf)
{
	static const char *const uname_keys[] = {"sysname", "host", "release", "machine"};
	const struct trace_metadata *metadata = output_source(ctf)->metadata;
	AUTO(mem) char *kernel = str_dup(metadata->kernel ?: "");
	char *rest = kernel;

	buf_puts(out, "\nenv {\n");
	for (size_t i = 0; i < ARRAY_SIZE(uname_keys); i++)
		add_entry(out, uname_keys[i], strsep(&rest, " "));
	add_entry(out, "domain", "kernel");
	/* Viewers choose their analyses by this. */
	add_entry(out, "tracer_name", "perf");
	add_entry(out, "version", "kft " KFT_VERSION);
	add_entry(out, "kft_command", metadata->command);
	buf_printf(out, "\tkft_lost = %" PRIu64 ";\n};\n", MIN(output_model(ctf)->lost, INT64_MAX));
}

static void finish(void *self)
{
	struct exporter *exporter = self;
	struct ctf *ctf = self;
	uint64_t offset = exporter_time_offset(exporter);
	bool is_dated = offset || output_source(exporter)->metadata->is_dated;
	AUTO(buf) struct buf metadata = {0};
	AUTO(buf) struct buf clock = {0};

	if (exporter->all)
		ctf_put_kernel_maps(ctf);
	add_environment(&clock, ctf);
	buf_printf(&clock,
		   "\nclock {\n\tname = perf_clock;\n\tfreq = 1000000000;\n\toffset_s = %" PRIu64
		   ";\n\toffset = %" PRIu64 ";\n\tabsolute = %s;\n};\n",
		   offset / NS_PER_S, offset % NS_PER_S, is_dated ? "true" : "false");
	buf_puts(&metadata, CTF_METADATA_START " */\n");
	ctf_streams_declare(&ctf->streams, &metadata, buf_str(&clock));
	buf_puts(&metadata, buf_str(&ctf->record.declarations));
	ctf_streams_finish(&ctf->streams, &metadata);
	exporter->output.out->error = ctf->streams.error;
	exporter->output.out->buf.len = 0;
}

static void explain(void *self)
{
	const struct ctf *ctf = self;

	exporter_explain(self);
	if (ctf->exporter.all && !ctf->kernel_maps)
		ctf->exporter.output.stage.pipeline->say(
			DIAG_NOTE,
			"%s does not say where the kernel and its modules were loaded, so --all adds no perf_mmap",
			output_source(self)->name);
}

static void release(void *self)
{
	struct ctf *ctf = self;

	ctf_record_release(&ctf->record);
	ctf_streams_release(&ctf->streams);
	map_release_values(&ctf->layouts);
	map_release_values(&ctf->tasks);
	exporter_release(&ctf->exporter);
}

static bool start(void *self)
{
	struct ctf *ctf = self;

	exporter_start(self);
	ctf->streams.folder = ctf->exporter.output.out->fd;
	ctf->streams.lacks_cpus = ctf->exporter.output.display->lacks & LACKS_CPUS;
	return true;
}

const struct output_type ctf_output = {
	.stage = {.size = sizeof(struct ctf),
		  .options = timeline_options,
		  .start = start,
		  .event = on_event,
		  .explain = explain,
		  .release = release},
	.name = "to-ctf",
	.help = "CTF, for babeltrace and Trace Compass",
	.group = OUTPUT_EXPORT,
	.is_binary = true,
	.is_folder = true,
	.accepts = exporter_accepts,
	.finish = finish,
};
