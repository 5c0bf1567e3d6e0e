#include "cmd/cli/export.h"

#include <inttypes.h>
#include <signal.h>

#include "cmd/cmd.h"
#include "output/export/staging.h"

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* Static, for the handler. */
static struct staging staging = {.fd = -1};

static void discard_and_die(int signal_number)
{
	/* NOLINTBEGIN(bugprone-signal-handler): both make only system calls */
	staging_discard(&staging);
	progress_end();
	/* NOLINTEND(bugprone-signal-handler) */
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

static void catch_endings(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (signal(endings[i], discard_and_die) == SIG_IGN)
			signal(endings[i], SIG_IGN);
}

static void hold_endings(int how)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		sigaddset(&set, endings[i]);
	sigprocmask(how, &set, NULL);
}

static int open_output(const struct session *session, const char *path, bool force,
		       struct error *err)
{
	const struct output_type *type = session->output->type;
	struct staging_request wanted = {{.path = path, .is_recording = type->takes_records},
					 type->is_folder,
					 type->is_binary,
					 force};

	output_file_add_input(&wanted.file, session->pipeline.source);
	hold_endings(SIG_BLOCK);
	catch_endings();
	int result = staging_open(&staging, &wanted, err);

	hold_endings(SIG_UNBLOCK);
	return result;
}

static int publish(struct session *session)
{
	struct output *output = session->output;
	struct error err;

	if (!output->out->error && output_check(output, &err) < 0)
		return fail(&err);
	if (staging.hidden)
		diag_print(DIAG_PROGRESS, "finishing");
	if (!output->out->error)
		session_finish(session);
	progress_end();
	if (output->out->error == EPIPE)
		return 0;
	hold_endings(SIG_BLOCK);
	int result = output->out->error ? staging_failed(&staging, output->out->error, &err)
					: staging_commit(&staging, &err);

	hold_endings(SIG_UNBLOCK);
	if (result < 0)
		return fail(&err);
	if (!str_eq(staging.request.file.path, "-"))
		note("wrote %s: %" PRIu64 " events", staging.request.file.path, output->written);
	return 0;
}

static int convert(struct session *session)
{
	const struct source *source = session->pipeline.source;
	struct output *output = session->output;
	AUTO(writer) struct writer out = {.fd = staging.fd};
	AUTO(fd) int scratch = -1;
	struct error err;

	if (output->type->takes_records &&
	    (output->scratch_fd = scratch = staging_scratch(&staging, &err)) < 0)
		return fail(&err);
	if (session_run_first_pass(session, &err) < 0)
		return fail(&err);
	session->activity = "converting";
	session_start(session, &out);
	session_run(session, &err);
	int status = (out.error ? 0 : view_check_filters(session)) ?: publish(session);

	if (status || out.error)
		return status;
	session_explain(session);
	/* To finish such a recording is what was asked for. */
	if (!output->type->takes_records || !source->ends_early || source->faults > 1)
		return view_check_damage(session);
	warn("%s was interrupted, so its last events are missing", source->name);
	return 0;
}

int export_write(const struct syntax *syntax, struct spec *spec, const struct output_type *type,
		 const char *path, bool force)
{
	AUTO(session) struct session session = {0};
	struct error err;

	if (session_init(&session, spec, type, diag_print, &err) < 0)
		return options_fail(syntax, &err);
	int status =
		session_open(&session, &err) < 0 || open_output(&session, path, force, &err) < 0
			? fail(&err)
			: convert(&session);

	hold_endings(SIG_BLOCK);
	staging_release(&staging);
	hold_endings(SIG_UNBLOCK);
	return status;
}
