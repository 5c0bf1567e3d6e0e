/* explain --errors: the calls that failed, grouped by call and error, and where each error began.
 */
#include <fnmatch.h>
#include <inttypes.h>

#include "aggregate/error_chains.h"
#include "base/errnos.h"
#include "base/escape.h"
#include "output/view/aggregate.h"
#include "syscall/print.h"

#define DEFAULT_TOP 5
#define LINE_WIDTH 100
#define INDENT "    "
/* How many of the groups beyond --top are named. */
#define MAX_NAMED_REST 6
/* With the lines and notes that may follow, this fits a screen of 40 lines. */
#define MAX_LINES 32

/* Errors that correct programs get all the time, as the answer to a question. */
#define ROUTINE_ERRORS                                                                   \
	"ENOENT EEXIST ENOTTY ESPIPE EAGAIN EINTR ECHILD ETIMEDOUT EINPROGRESS ENODATA " \
	"ERESTARTSYS ERESTARTNOINTR ERESTARTNOHAND ERESTART_RESTARTBLOCK"

/* The files that the dynamic loader and the C library look for as any program starts. */
static const char *const startup_files[] = {
	"*/etc/ld.so.*",   "*/lib*.so", "*/lib*.so[.,]*", "*/glibc-hwcaps/*",
	"*/usr/*/locale*", "*/gconv/*", "*/nscd/socket*", "*/selinux*",
};

enum interest {
	INTEREST_STARTUP,
	INTEREST_ROUTINE,
	INTEREST_UNUSUAL,
};

struct group {
	char *name;
	int error;
	bool is_syscall;
	uint64_t count;
	uint64_t same_chain; /* how many of them had the example's chain; set at the end */
	struct map chains;   /* the count for each chain */

	/* The example: the last of the most interesting calls. */
	enum interest interest;
	uint64_t ts;
	int tid;
	char comm[COMM_SIZE];
	struct buf args;		/* as text or JSON */
	const struct error_link *chain; /* NULL if none was traced */
};

struct call_state {
	struct error_frame frame;
	int context;
};

/* The graph of a task's last system call, which waits for the call's own record. */
struct last_graph {
	struct error_frame frame;
	struct outcome outcome;
	uint64_t func, ts;
};

struct failures {
	struct output output;
	struct error_chains chains;
	struct dict groups;
	struct buf text;
	uint64_t slower_than;
	bool has_syscalls;
};

static const char *error_name(int error)
{
	return errno_name(error) ?: "an unknown error";
}

static enum interest interest_of(const char *name, int error, const char *args)
{
	for (size_t i = 0; error == ENOENT && i < ARRAY_SIZE(startup_files); i++)
		if (fnmatch(startup_files[i], args, 0) == 0)
			return INTEREST_STARTUP;
	/* The C library tries this too, and does without it. */
	if (error == ENOSYS && str_eq(name, "rseq"))
		return INTEREST_STARTUP;
	/* realpath() asks readlink about every part of a path. */
	return has_word(ROUTINE_ERRORS, error_name(error)) ||
			       (error == EINVAL && str_starts(name, "readlink"))
		       ? INTEREST_ROUTINE
		       : INTEREST_UNUSUAL;
}

/* A value is lost now and then, so of several failures the example is one with a whole chain. */
static int worth_of(const struct error_link *chain)
{
	int worth = chain ? 2 : 0;

	for (; chain; chain = chain->callee)
		worth = chain->has_gap || chain->outcome == OUTCOME_UNKNOWN ? 1 : worth;
	return worth;
}

static void count_failure(struct failures *self, const struct event *event, const char *name,
			  int error, const struct error_link *chain)
{
	const struct syscall *call = event->syscall;

	self->text.len = 0;
	buf_printf(&self->text, "%d %d %s", call != NULL, error, name);
	struct dict_entry *entry = dict_add(&self->groups, self->text.data, self->text.len);
	struct group *group = entry->value;

	if (!group) {
		group = entry->value = mem_zalloc(sizeof(*group));
		*group = (struct group){.name = str_dup(name), .error = error, .is_syscall = call};
	}
	uint64_t *count = map_get(&group->chains, (uintptr_t)chain);

	if (!count)
		map_put(&group->chains, (uintptr_t)chain, count = mem_zalloc(sizeof(*count)));
	++*count;
	group->count++;
	self->text.len = 0;
	if (call)
		syscall_print_args(&self->text, call);
	enum interest interest = interest_of(name, error, buf_str(&self->text));

	if (interest < group->interest ||
	    (interest == group->interest && worth_of(chain) < worth_of(group->chain)))
		return;
	group->interest = interest;
	group->ts = call ? call->start.ts : event->call->start.ts;
	group->tid = event->task->tid;
	memcpy(group->comm, event->comm, COMM_SIZE);
	group->chain = chain;
	if (call && self->output.format == TABLE_JSON) {
		self->text.len = 0;
		syscall_json_args(&self->text, call);
	}
	buf_swap(&group->args, &self->text);
}

static void end_syscall(struct failures *self, const struct event *event)
{
	const struct syscall *call = event->syscall;
	struct last_graph *graph = sink_task(self, event->task);
	int error = syscall_error(call);
	bool is_its_graph =
		graph->func && graph->ts >= call->start.ts &&
		(graph->outcome.kind == OUTCOME_UNKNOWN || graph->outcome.error == error);

	if (error && call->duration >= self->slower_than)
		count_failure(self, event, call->signature->name, error,
			      is_its_graph ? error_chains_from(&self->chains, &graph->frame,
							       graph->func, OUTCOME_FAILED, error)
					   : NULL);
	graph->func = 0;
}

static void leave_root(struct failures *self, const struct event *event,
		       const struct error_frame *frame, struct outcome outcome)
{
	uint64_t func = event->call->func;
	const char *name = names_get(self->output.names, func)->text;

	if (self->has_syscalls && fnmatch("__*_sys_*", name, 0) == 0)
		*(struct last_graph *)sink_task(self, event->task) =
			(struct last_graph){*frame, outcome, func, event->at.ts};
	else if (outcome.error && event->duration >= self->slower_than) {
		const struct error_link *chain =
			error_chains_from(&self->chains, frame, func, outcome.kind, outcome.error);

		if (chain->evidence == EVIDENCE_RETURNED)
			count_failure(self, event, name, outcome.error, chain);
	}
}

static void leave(struct failures *self, const struct event *event)
{
	struct call_state *own = sink_call(self, event->task);
	const struct value_type *type = result_type(self->output.names, event->call->func);
	struct outcome outcome = {
		type && type->kind == VALUE_VOID ? OUTCOME_NEUTRAL : OUTCOME_UNKNOWN, 0};
	bool is_refusal = false;

	if (event->has_retval) {
		outcome = outcome_of(type, event->retval, output_source(self)->machine->long_size);
		/* capable() turns an error into false, and its caller turns that back. */
		is_refusal = type && ((type->kind == VALUE_BOOL && !(uint8_t)event->retval) ||
				      (type->kind == VALUE_POINTER && !event->retval));
	}
	own->frame.has_gap |= event->exit_lost;
	if (sink_depth(self, event->task) == 1) {
		leave_root(self, event, &own->frame, outcome);
		return;
	}
	struct call_state *caller = own - 1;

	/* Each chain says whether it lacks a value, and the others do not matter. */
	self->output.stage.pipeline->lost_values -= event->retval_missing;
	caller->frame.has_gap |= event->exit_lost || event->call->entry_lost;
	/* An interrupt returns nothing to the function that it hit. */
	if (own->context <= caller->context)
		error_chains_leave(&self->chains, &caller->frame, &own->frame, event->call->func,
				   outcome, is_refusal);
}

static void on_event(void *stage, const struct event *event)
{
	if (event->kind == EVENT_ENTER)
		*(struct call_state *)sink_call(stage, event->task) = (struct call_state){
			.frame.has_gap = event->call->entry_lost,
			.context = (int)context_level(event->call->start.flags)};
	else if (event->kind == EVENT_LEAVE)
		leave(stage, event);
	else if (event->syscall && event->syscall->state != SYSCALL_ENTERED)
		end_syscall(stage, event);
}

/* A chain's links, from the one where the error began. */
struct links {
	VEC(const struct error_link *);
	bool has_gap;
};

static struct links links_of(const struct error_link *chain)
{
	struct links links = {0};

	for (; chain; chain = chain->callee) {
		vec_push(&links, chain);
		memmove(links.at + 1, links.at, (links.len - 1) * sizeof(*links.at));
		links.at[0] = chain;
		links.has_gap |= chain->has_gap;
	}
	return links;
}

static const char *name_of(const struct output *view, uint64_t func)
{
	return func ? names_get(view->names, func)->text : "?";
}

/* What a link returned in place of the error, or NULL. */
static const char *other_result(const struct output *view, const struct error_link *link)
{
	if (link->outcome != OUTCOME_NEUTRAL)
		return link->outcome == OUTCOME_UNKNOWN ? "unknown" : NULL;
	return result_type(view->names, link->func)->kind == VALUE_BOOL ? "false" : "NULL";
}

static void print_chain(const struct output *view, const struct links *links)
{
	struct buf *out = &view->out->buf;
	size_t line = out->len;

	buf_puts(out, INDENT);
	vec_each(link, links) {
		const char *name = name_of(view, (*link)->func),
			   *result = other_result(view, *link);

		if (link > links->at && out->len - line + strlen(name) + 3 > LINE_WIDTH) {
			buf_putc(out, '\n');
			line = out->len;
			buf_puts(out, INDENT " ");
		}
		buf_printf(out, "%s%s", link > links->at ? " < " : "", name);
		if (result)
			buf_printf(out, " (%s)", result);
	}
	buf_putc(out, '\n');
}

static void print_origin(const struct output *view, const struct links *links)
{
	const struct error_link *origin = links->at[0];
	struct buf *out = &view->out->buf;

	buf_puts(out, links->has_gap ? INDENT "seen first in " : INDENT "first returned by ");
	writer_color(view->out, COLOR_BOLD);
	buf_puts(out, name_of(view, origin->func));
	writer_color(view->out, COLOR_OFF);
	if (origin->outcome == OUTCOME_SUSPECT)
		buf_puts(out, " (if its result is an error code)");
	if (origin->prior)
		buf_printf(out, ", after %s returned %s", name_of(view, origin->prior),
			   error_name(origin->prior_error));
	buf_puts(out, links->has_gap ? "; some calls or their values are missing\n" : "\n");
	if (links->len > 1)
		print_chain(view, links);
	vec_each(link, links) {
		if (!(*link)->rival)
			continue;
		buf_printf(out, INDENT "%s also got this error from %s\n",
			   name_of(view, (*link)->func), name_of(view, (*link)->rival));
		break;
	}
}

static void print_text(const struct output *view, struct group *group, const struct links *links)
{
	struct buf *out = &view->out->buf;

	escape_text_str(out, group->comm);
	buf_printf(out, "-%d: ", group->tid);
	escape_text_str(out, group->name);
	buf_putc(out, '(');
	print_call(out, buf_str(&group->args));
	buf_puts(out, ") = ");
	writer_color(view->out, COLOR_RED);
	buf_printf(out, "%s%s", group->is_syscall ? "-1 " : "-", error_name(group->error));
	writer_color(view->out, COLOR_OFF);
	if (errno_text(group->error))
		buf_printf(out, " (%s)", errno_text(group->error));
	buf_putc(out, '\n');
	if (group->count > 1) {
		buf_printf(out, INDENT "%" PRIu64 " calls failed with this error", group->count);
		if (group->same_chain < group->count)
			buf_printf(out, ", %" PRIu64 " of them in this way", group->same_chain);
		buf_putc(out, '\n');
	}
	if (links->len)
		print_origin(view, links);
	else
		buf_printf(out, INDENT "no traced function returned this error%s\n",
			   view->gaps ? "; the trace is incomplete" : "");
}

static void print_json_name(const struct output *view, const char *opening, uint64_t func)
{
	buf_puts(&view->out->buf, opening);
	escape_json_str(&view->out->buf, name_of(view, func));
}

static void print_json_link(const struct output *view, const struct error_link *link)
{
	const char *module = names_get(view->names, link->func)->module;
	const char *result = other_result(view, link);
	struct buf *out = &view->out->buf;

	print_json_name(view, "{\"func\":", link->func);
	if (module)
		buf_printf(out, ",\"module\":\"%s\"", module);
	buf_printf(out, ",\"returned\":\"%s\"",
		   result
			   ?: link->outcome == OUTCOME_SUSPECT ? "untyped"
							       : "error");
	if (link->rival)
		print_json_name(view, ",\"also_from\":", link->rival);
	if (link->prior) {
		print_json_name(view, ",\"after\":{\"func\":", link->prior);
		buf_printf(out, ",\"error\":\"%s\"}", error_name(link->prior_error));
	}
	buf_putc(out, '}');
}

static void print_json(const struct output *view, struct group *group, const struct links *links)
{
	struct buf *out = &view->out->buf;

	buf_printf(out, "{\"ts\":%" PRIu64 ",\"tid\":%d,\"comm\":", group->ts, group->tid);
	escape_json_str(out, group->comm);
	buf_puts(out, ",\"func\":");
	escape_json_str(out, group->name);
	if (group->is_syscall)
		buf_printf(out, ",\"args\":%s", buf_str(&group->args));
	buf_printf(out,
		   ",\"error\":\"%s\",\"errno\":%d,\"count\":%" PRIu64 ",\"same_chain\":%" PRIu64,
		   error_name(group->error), group->error, group->count, group->same_chain);
	if (links->len)
		print_json_name(view, ",\"origin\":", links->at[0]->func);
	buf_puts(out, ",\"chain\":[");
	vec_each(link, links) {
		buf_puts(out, link > links->at ? "," : "");
		print_json_link(view, *link);
	}
	buf_printf(out, "],\"complete\":%s,\"incomplete\":%s}\n",
		   links->len && !links->has_gap ? "true" : "false", view->gaps ? "true" : "false");
}

static void print_rest(struct buf *out, struct group *const *rest, size_t count)
{
	buf_printf(out, "\nand %zu more, which --top N shows:", count);
	for (size_t i = 0; i < MIN(count, MAX_NAMED_REST); i++) {
		buf_puts(out, i ? ", " : " ");
		escape_text_str(out, rest[i]->name);
		buf_printf(out, " %s", error_name(rest[i]->error));
	}
	buf_puts(out, count > MAX_NAMED_REST ? ", ...\n" : "\n");
}

/* A program gives up soon after the failure that matters, so later ones come first. */
static int compare_groups(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	if (a->interest != b->interest)
		return a->interest < b->interest ? 1 : -1;
	return a->ts != b->ts ? (a->ts < b->ts ? 1 : -1) : a->tid - b->tid;
}

static size_t count_lines(const struct buf *text, size_t from)
{
	size_t lines = 0;

	for (size_t i = from; i < text->len; i++)
		lines += text->data[i] == '\n';
	return lines;
}

static void finish(void *stage)
{
	const struct failures *self = stage;
	const struct output *view = stage;
	struct buf *out = &view->out->buf;
	bool is_json = view->format == TABLE_JSON, fits_screen = !is_json && !view->top;
	size_t top = fits_screen ? DEFAULT_TOP : (size_t)view->top ?: SIZE_MAX;
	size_t shown = 0, first = out->len;
	struct {
		VEC(struct group *);
	} groups = {0};

	vec_each(entry, &self->groups)
		vec_push(&groups, (*entry)->value);
	vec_sort(&groups, compare_groups);
	for (; shown < MIN(top, groups.len); shown++) {
		struct group *group = groups.at[shown];
		struct links links = links_of(group->chain);
		size_t before = out->len;

		group->same_chain = *(uint64_t *)map_get(&group->chains, (uintptr_t)group->chain);
		buf_puts(out, shown && !is_json ? "\n" : "");
		(is_json ? print_json : print_text)(view, group, &links);
		vec_free(&links);
		if (fits_screen && shown && count_lines(out, first) > MAX_LINES) {
			out->len = before;
			break;
		}
	}
	if (!is_json && groups.len > shown)
		print_rest(out, groups.at + shown, groups.len - shown);
	if (!is_json)
		print_caveats(view->out, view->gaps, 0);
	vec_free(&groups);
}

static int prepare(void *stage, struct spec *spec, struct error *err)
{
	bool names_functions = spec->functions[LIST_GRAPH].len || spec->functions[LIST_TRACE].len;

	(void)stage;
	if (spec->events.len) {
		error_fill(err, EINVAL, STATUS_USAGE, "explain chooses its own events");
		return error_hint(err, "leave out -e and --probe");
	}
	if (spec_has_stacks(spec) || spec->sample_hz) {
		error_fill(err, EINVAL, STATUS_USAGE, "explain --errors shows no stacks");
		return error_hint(err,
				  "for the program's, run: kft trace --failure --call-graph u");
	}
	spec->calltree.errors = true;
	if (!spec->input && (spec->syscalls.on || !names_functions))
		spec->syscalls.on = spec->syscalls.only_failures = true;
	return 0;
}

static int accepts(void *stage, struct error *err)
{
	const struct source *source = output_source(stage);

	if (source->metadata->display.show_retval)
		return 0;
	error_fill(err, ENODATA, STATUS_FAILURE,
		   "%s does not say what the kernel's functions returned", source->name);
	return error_hint(err, "record with: kft record --for explain --errors");
}

static bool start(void *stage)
{
	struct failures *self = stage;
	const struct source *source = output_source(stage);
	const struct spec *spec = self->output.stage.pipeline->spec;

	/* If only the file says --errors, the view that this replaced has taken the threshold. */
	self->slower_than = spec->calltree.slow ? spec->calltree.slower_than
			    : spec->explain.has_threshold
				    ? spec->explain.threshold
				    : source->metadata->filter.calltree.slower_than;
	self->has_syscalls = formats_by_id(source->formats, SYSCALL_TYPE_EXIT);
	return true;
}

static void explain(void *stage)
{
	const struct failures *self = stage;
	const struct pipeline *pipeline = self->output.stage.pipeline;

	if (self->groups.len || !self->output.stage.sink.taken || self->output.gaps)
		return;
	pipeline->say(DIAG_NOTE, "no %s %sfailed",
		      self->has_syscalls ? "system call" : "outermost call",
		      self->slower_than ? "that took so long " : "");
	if (!pipeline->spec->input && !target_is_command(&pipeline->spec->target))
		pipeline->say(DIAG_HINT, "the failure must happen again while kft runs");
}

static void release(void *stage)
{
	struct failures *self = stage;

	vec_each(entry, &self->groups) {
		struct group *group = (*entry)->value;

		free(group->name);
		buf_release(&group->args);
		map_release_values(&group->chains);
	}
	dict_release_values(&self->groups);
	error_chains_release(&self->chains);
	buf_release(&self->text);
}

static const struct option_spec options[] = {
	OPT_TOP,
	OPT_END(),
};

const struct output_type failures_output = {
	.stage = {.size = sizeof(struct failures),
		  .task_size = sizeof(struct last_graph),
		  .call_size = sizeof(struct call_state),
		  .options = options,
		  .start = start,
		  .event = on_event,
		  .explain = explain,
		  .release = release},
	.name = "explain",
	.group = OUTPUT_VIEW,
	.has_json = true,
	.ignores_trees = true,
	.prepare = prepare,
	.accepts = accepts,
	.finish = finish,
};
