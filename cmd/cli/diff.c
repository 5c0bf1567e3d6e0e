#include "cmd/cli/diff.h"

#include "cmd/cli/destination.h"
#include "cmd/cmd.h"
#include "output/view/diff.h"

/* A name that only one recording has is just what a diff is for. */
static int check_filters(const struct session *before, const struct session *after)
{
	struct error err;

	if (before->pipeline.is_done)
		return view_check_filters(before);
	return after->pipeline.is_done || session_check(before, &err) < 0
		       ? view_check_filters(after)
		       : 0;
}

static char *gaps_of(struct session *const *sides)
{
	AUTO(strings) struct strings all = {0};

	for (size_t i = 0; i < 2; i++) {
		AUTO(mem) char *gaps = session_gaps(sides[i]);

		if (gaps)
			strings_addf(&all, "in %s, %s", sides[i]->pipeline.source->name, gaps);
	}
	return all.len ? strings_join(&all, "; ") : NULL;
}

int diff_show(const struct syntax *syntax, const struct spec *spec, char *const *inputs,
	      const char *path)
{
	struct spec specs[] = {*spec, *spec};
	AUTO(session) struct session before = {0};
	AUTO(session) struct session after = {0};
	struct session *const sides[] = {&before, &after};
	struct destination to = destination_for(path);
	struct error err;

	for (size_t i = 0; i < 2; i++) {
		specs[i].input = inputs[i];
		if (session_init(sides[i], &specs[i], &diff_output, diag_print, &err) < 0)
			return options_fail(syntax, &err);
		if (view_check_terminal(sides[i], path, &err) < 0 ||
		    session_open(sides[i], &err) < 0)
			return fail(&err);
		output_file_add_input(&to.file, sides[i]->pipeline.source);
	}
	if (output_file_check(&to.file, &err) < 0)
		return fail(&err);
	diff_pair(before.output, after.output);
	for (size_t i = 0; i < 2; i++) {
		sides[i]->activity = "reading";
		session_start(sides[i], &to.out);
		session_run(sides[i], &err);
	}
	progress_end();
	AUTO(mem) char *gaps = gaps_of(sides);
	int status = check_filters(&before, &after);

	if (status)
		return status;
	bool failed = output_check(after.output, &err) < 0 || destination_open_paged(&to, &err) < 0;

	if (!failed) {
		after.output->gaps = gaps;
		session_finish(&after);
		status = destination_close(&to);
	}
	if (gaps && !failed)
		warn("the diff is incomplete: %s", gaps);
	status = view_check_damage(&before) ?: status;
	status = view_check_damage(&after) ?: status;
	return failed ? fail(&err) : status;
}
