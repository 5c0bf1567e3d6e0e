/* What a session tells its user after the run. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session/session.h"

void session_tell_notes(const struct session *session)
{
	vec_each(text, &session->pipeline.source->notes)
		session->pipeline.say(DIAG_NOTE, "%s", *text);
	strings_release(&session->pipeline.source->notes);
}

void session_warn_of_damage(const struct session *session)
{
	if (session->pipeline.source->faults)
		session->pipeline.say(DIAG_WARNING, "%s", session->pipeline.source->fault.message);
}

static const char *hint_for_loss(const struct session *session)
{
	struct stat file;

	if (session->spec->input)
		return "record again with a larger buffer (-m), or trace less";
	if (session->output->type->streams && fstat(session->output->out->fd, &file) == 0 &&
	    (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || isatty(session->output->out->fd)))
		return "give -m a larger buffer, write to a file with -o, or trace less";
	return "give -m a larger buffer, or trace less";
}

static void warn_of_gaps(const struct session *session)
{
	const struct pipeline *pipeline = &session->pipeline;
	const struct model *model = pipeline->model;
	const char *lost_hint = hint_for_loss(session);
	diag_fn *say = pipeline->say;

	if (model->lost && pipeline->source->metadata->overwrite &&
	    !pipeline->source->history_size) {
		say(DIAG_NOTE, "%" PRIu64 " older events were overwritten", model->lost);
	} else if (model->lost) {
		say(DIAG_WARNING, "lost %" PRIu64 " events", model->lost);
		if (model->lost > pipeline->source->explained_loss)
			say(DIAG_HINT, "%s", lost_hint);
	}
	if (model->uncounted_losses)
		say(DIAG_WARNING, "lost events in %" PRIu64 " places that have no count",
		    model->uncounted_losses);
	if (model->lost_stacks)
		say(DIAG_WARNING, "lost %" PRIu64 " user stacks", model->lost_stacks);
	if (model->lost_stacks && !model->lost && pipeline->source->stacks_overflowed)
		say(DIAG_HINT, "each takes 16 KB of buffer: %s", lost_hint);
	if (model->lost_stacks && !session->spec->input && !pipeline->source->stacks_overflowed)
		say(DIAG_HINT, "no perf buffer overflowed, so a larger -m would not help");
	if (pipeline->lost_values) {
		say(DIAG_WARNING, "lost the return values or arguments of %" PRIu64 " calls",
		    pipeline->lost_values);
		if (pipeline->source->values_overflowed)
			say(DIAG_HINT, "their buffer overflowed: narrow -T, or give -m more");
		else
			say(DIAG_HINT, "narrow -T, so that fewer calls are probed");
	}
	if (pipeline->omitted_calls) {
		say(DIAG_WARNING,
		    "trees were too large to hold, so their %" PRIu64
		    " quickest calls and events are left out",
		    pipeline->omitted_calls);
		say(DIAG_HINT, "trace less of each with --depth, -g or -T");
	}
	if (model->tasks.event_gaps)
		say(DIAG_WARNING,
		    "lost %" PRIu64 " records of forks, execs and exits, so a task's name may be "
		    "wrong, and tasks outside the target may show",
		    model->lost_tasks);
	/* set_ftrace_pid compares each call with the id that the task had at its last switch. */
	if (model->tasks.thread_execs && pipeline->source->metadata->filter.only_traced &&
	    session->spec->tracer != TRACER_NONE && !session->spec->tally.is_used)
		say(DIAG_WARNING,
		    "a thread took its process's id in an exec, so the kernel's pid filter may have hidden its calls until its next context switch");
	if (pipeline->source->metadata->has_late_joins)
		say(DIAG_WARNING,
		    "tasks joined the cgroup, and ftrace takes a moment to include one, so their first events may be missing");
	if (model->calls.too_deep)
		say(DIAG_WARNING, "%" PRIu64 " calls were nested too deep for the kernel to trace",
		    model->calls.too_deep);
}

char *session_gaps(const struct session *session)
{
	const struct pipeline *pipeline = &session->pipeline;
	const struct model *model = pipeline->model;
	AUTO(strings) struct strings gaps = {0};

	if (model->lost)
		strings_addf(&gaps, "%" PRIu64 " events were %s", model->lost,
			     pipeline->source->metadata->overwrite ? "overwritten" : "lost");
	if (model->uncounted_losses)
		strings_add(&gaps, "events were lost in places that have no count");
	if (model->lost_stacks)
		strings_addf(&gaps, "%" PRIu64 " user stacks were lost", model->lost_stacks);
	if (model->calls.too_deep)
		strings_addf(&gaps, "%" PRIu64 " calls were too deep to trace",
			     model->calls.too_deep);
	if (pipeline->lost_values)
		strings_addf(&gaps, "the values of %" PRIu64 " calls were lost",
			     pipeline->lost_values);
	if (pipeline->omitted_calls)
		strings_addf(&gaps, "%" PRIu64 " quick calls are left out",
			     pipeline->omitted_calls);
	if (pipeline->source->metadata->has_late_joins)
		strings_add(&gaps,
			    "the first events of tasks that joined the cgroup may be missing");
	if (pipeline->source->unread_lines)
		strings_addf(&gaps, "%" PRIu64 " line%s not understood",
			     pipeline->source->unread_lines,
			     pipeline->source->unread_lines > 1 ? "s were" : " was");
	if (pipeline->source->incomplete)
		strings_add(&gaps, pipeline->source->incomplete);
	else if (pipeline->source->metadata->is_overrun)
		strings_add(&gaps, "older events were overwritten");
	return gaps.len ? strings_join(&gaps, "; ") : NULL;
}

static void explain_empty_selection(const struct session *session)
{
	session->pipeline.say(DIAG_NOTE, "no event passes the filters");
	vec_each(stage, &session->chain)
		if ((*stage)->type->hint && (*stage)->type->hint(*stage))
			return;
	session->pipeline.say(DIAG_HINT, "they must all hold at once: try with fewer");
}

void session_explain(const struct session *session)
{
	if (session->output->first_pass)
		session = session->first;
	const struct pipeline *pipeline = &session->pipeline;
	const struct source *source = pipeline->source;
	bool is_copy = session->spec->input && session->output->type->takes_records;

	warn_of_gaps(session);
	if (source->metadata->modules_moved)
		pipeline->say(DIAG_WARNING, MODULES_MOVED_WARNING);
	if (source->type->warn)
		source->type->warn(source, pipeline->say);
	vec_each(stage, &session->chain)
		if ((*stage)->type->explain)
			(*stage)->type->explain(*stage);
	if (!pipeline->traced && !pipeline->model->lost && !source->incomplete && !is_copy &&
	    !pipeline->explains)
		source->type->explain_silence(source, pipeline->say);
	else if (pipeline->traced && pipeline->has_selectors && !pipeline->selected)
		explain_empty_selection(session);
}

int session_check_damage(const struct session *session, struct error *err)
{
	const struct source *source = session->pipeline.source;
	uint64_t others = source->faults - 1;

	if (!source->faults)
		return 0;
	*err = source->fault;
	if (others)
		error_fill(err, err->code, err->status, "%s; and %" PRIu64 " more %s",
			   source->fault.message, others, others == 1 ? "fault" : "faults");
	return error_hint(err, "all that is intact was read; if this is a copy, copy it again");
}
