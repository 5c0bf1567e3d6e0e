#include "cmd/cli/views.h"

#include <signal.h>
#include <unistd.h>

#include "base/suggest.h"
#include "cmd/cmd.h"
#include "source/live/live.h"

struct view_words view_words(bool live)
{
	struct view_words words = {0};
	size_t count = 0;

	for (const struct output_type *const *type = output_types; *type; type++)
		if ((*type)->group == OUTPUT_VIEW && !(live && (*type)->stage.only_recordings))
			words.at[count++] = (struct word){(*type)->name, (*type)->help};
	if (!live)
		words.at[count] =
			(struct word){BROWSE_WORD, "explore the recording in the terminal"};
	return words;
}

int view_check_stray(const struct word *words, const char *command, const char *word,
		     struct error *err)
{
	struct suggest near = {.typed = word};

	if (word_index(words, word) >= 0) {
		error_fill(err, EINVAL, STATUS_USAGE, "the view '%s' is out of place", word);
		return error_hint(err, "write: kft %s %s [OPTION]...", command, word);
	}
	for (const struct word *view = words; view->name && !strpbrk(word, "/."); view++)
		if (str_starts(word, view->name))
			near = (struct suggest){.typed = word, .best = {view->name}, .count = 1};
		else
			suggest_offer(&near, view->name);
	if (!near.count)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "unknown view '%s'", word);
	suggest_hint(&near, err);
	return -1;
}

int view_open(struct session *session, struct error *err)
{
	if (session->spec->input)
		return session_open(session, err);
	return session_adopt(session, live_open(session->spec, globals.tracefs, diag_print, err),
			     err);
}

int view_print_script(const struct session *session, struct destination *to)
{
	AUTO(buf) struct buf script = {0};
	struct error err;

	if (live_script(session->pipeline.source, &script, &err) < 0 ||
	    destination_open(to, &err) < 0)
		return fail(&err);
	buf_swap(&to->out.buf, &script);
	return destination_close(to);
}

int view_run_live(struct session *session, struct error *err)
{
	int result = session_run(session, err);

	progress_end();
	if (!session->pipeline.source->is_abandoned)
		return result;
	warn("nobody is reading the output, so the rest of the trace is lost");
	_exit(result < 0 ? fail(err) : STATUS_FAILURE);
}

int view_command_status(const struct session *session)
{
	const struct pipeline *pipeline = &session->pipeline;
	bool was_ended = pipeline->is_done || pipeline_has_stopped(pipeline);

	return was_ended && pipeline->source->status == STATUS_SIGNAL + SIGTERM
		       ? 0
		       : pipeline->source->status;
}

/* As in strace, system calls go to stderr unless -o says otherwise. */
static int open_unpaged(struct destination *to, const struct output *output, struct error *err)
{
	if (destination_open(to, err) < 0)
		return -1;
	if (!to->is_named && output->type == &syscalls_output)
		to->out =
			(struct writer){.fd = STDERR_FILENO, .color = color_wanted(STDERR_FILENO)};
	return 0;
}

static int show_live(struct session *session, struct destination *to)
{
	const struct pipeline *pipeline = &session->pipeline;
	struct output *output = session->output;
	struct error err, lack;

	if (open_unpaged(to, output, &err) < 0)
		return fail(&err);
	output->keeps_stdout &= !to->is_file;
	session_start(session, &to->out);
	bool failed = view_run_live(session, &err) < 0;
	bool has_events = output->stage.sink.taken;

	/* That the command happened to do nothing of the kind is no failure of kft's. */
	if (has_events || (!failed && !pipeline->source->never_traced)) {
		if (output_check(output, &lack) == 0)
			session_finish(session);
		else if (has_events)
			note("%s", lack.message);
	}
	if (!to->out.error)
		session_explain(session);
	int status = failed ? fail(&err) : view_command_status(session);

	return destination_close(to) ?: status;
}

int view_check_filters(const struct session *session)
{
	struct error err;

	progress_end();
	session_tell_notes(session);
	if (session_check(session, &err) == 0)
		return 0;
	session_warn_of_damage(session);
	return fail(&err);
}

int view_check_damage(const struct session *session)
{
	struct error err;

	return session_check_damage(session, &err) < 0 ? fail(&err) : 0;
}

/* Diagnostics wait until the pager has ended, so that it does not hide them. */
static int stream_recording(struct session *session, struct destination *to)
{
	struct output *output = session->output;
	struct error err;

	if (session_run_first_pass(session, &err) < 0 ||
	    (output->type == &syscalls_output ? open_unpaged(to, output, &err)
					      : destination_open_paged(to, &err)) < 0)
		return fail(&err);
	session_start(session, &to->out);
	session_run(session, &err);
	session_finish(session);
	bool is_cut_short = to->out.error;
	int status = destination_close(to);

	if (is_cut_short)
		return status;
	if (output_check(output, &err) < 0)
		return fail(&err);
	if ((status = view_check_filters(session)))
		return status;
	session_explain(session);
	return view_check_damage(session);
}

/* The file is opened only once there is something for it, so a refusal leaves it as it was. */
static int sum_up_recording(struct session *session, struct destination *to)
{
	struct output *output = session->output;
	struct error err;

	session->activity = "reading";
	session_start(session, &to->out);
	session_run(session, &err);
	int status = view_check_filters(session);

	if (status)
		return status;
	bool is_lacking = output_check(output, &err) < 0;

	if (!is_lacking && destination_open_paged(to, &err) < 0)
		return fail(&err);
	if (!is_lacking) {
		session_finish(session);
		status = destination_close(to);
	}
	if (output->type != &header_output)
		session_explain(session);
	status = view_check_damage(session) ?: status;
	return is_lacking && output->stage.sink.taken ? fail(&err) : status;
}

int view_check_terminal(const struct session *session, const char *path, struct error *err)
{
	const char *name = session->output->type->name;
	bool is_diff = session->output->type == &diff_output;

	if (!session->output->keeps_stdout || path || session->spec->dry_run ||
	    !isatty(STDOUT_FILENO))
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "%s makes a web page, which a terminal cannot show",
		   is_diff ? "--flame" : name);
	return error_hint(err, "give -o %s.html; the view '%s' has the same figures as text", name,
			  is_diff ? name : "tree");
}

int view_show(const struct syntax *syntax, struct spec *spec, const struct output_type *type,
	      const char *path)
{
	AUTO(session) struct session session = {0};
	struct destination to = destination_for(path);
	struct error err;

	if (session_init(&session, spec, type, diag_print, &err) < 0)
		return options_fail(syntax, &err);
	if (view_check_terminal(&session, path, &err) < 0)
		return fail(&err);
	if (spec->input && session_open(&session, &err) < 0)
		return fail(&err);
	if (spec->input)
		output_file_add_input(&to.file, session.pipeline.source);
	if (((path || type != &syscalls_output) && output_file_check(&to.file, &err) < 0) ||
	    (!spec->input && view_open(&session, &err) < 0))
		return fail(&err);
	if (!spec->input)
		return spec->dry_run ? view_print_script(&session, &to) : show_live(&session, &to);
	return session.output->streams ? stream_recording(&session, &to)
				       : sum_up_recording(&session, &to);
}
