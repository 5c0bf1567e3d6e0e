#include "cmd/browse/reading.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/cli/trace_options.h"
#include "cmd/cmd.h"
#include "session/filters.h"
#include "source/recording.h"

/* Whose session is running. A diag_fn has no context. */
static struct reading *speaker;

static PRINTF(2, 3) void keep_note(enum diag_level level, const char *format, ...)
{
	struct buf text = {0};
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	vec_push(&speaker->notes, (struct reading_note){level, buf_detach(&text)});
}

int browsed_file_keep(struct browsed_file *file, struct error *err)
{
	bool is_stdin = str_eq(file->path, "-");
	struct stat about;

	/* recording_open() knows what to say of anything else. */
	if (is_stdin ? isatty(STDIN_FILENO)
		     : stat(file->path, &about) < 0 || !S_ISFIFO(about.st_mode))
		return 0;
	struct input input = {.fd = is_stdin ? dup(STDIN_FILENO) : open(file->path, O_RDONLY),
			      .size = UINT64_MAX};

	if (input.fd < 0)
		return error_errno(err, "cannot read %s", file->path);
	if (fstat(input.fd, &about) == 0 && S_ISREG(about.st_mode))
		input.size = (uint64_t)about.st_size;
	file->name = str_dup(is_stdin ? "the input" : file->path);
	diag_print(DIAG_PROGRESS, "waiting for the end of %s", file->name);
	int result = input_make_seekable(&input, err);

	progress_end();
	buf_release(&input.ahead);
	file->fd = input.fd;
	return result;
}

void browsed_file_release(struct browsed_file *file)
{
	fd_release(&file->fd);
	free(file->name);
}

static int open_source(struct session *session, struct browsed_file *file, struct error *err)
{
	if (file->fd < 0) {
		if (session_open(session, err) < 0)
			return -1;
		file->name = str_dup(session->pipeline.source->name);
		file->fd = dup(recording_fd(session->pipeline.source));
		return 0;
	}
	/* A duplicate would share its offset with the other readings. */
	AUTO(mem) char *link = str_format("/proc/self/fd/%d", file->fd);
	AUTO(fd) int fd = open(link, O_RDONLY);

	if (fd < 0)
		return error_errno(err, "cannot open %s again, as %s", file->name, link);
	return session_adopt(session, recording_open_fd(fd, file->name, err), err);
}

static struct syntax syntax_of(const struct reading *reading)
{
	return (struct syntax){.name = "report browse", .options = reading->options.at};
}

struct reading *reading_new(struct browsed_file *file, const struct output_type *type,
			    const struct strings *words, struct error *err)
{
	struct reading *reading = speaker = mem_zalloc(sizeof(*reading));
	struct spec *spec = &reading->spec;

	*spec = SPEC_INIT;
	spec->input = file->path;
	reading->out.fd = -1;
	vec_each(word, words)
		strings_add(&reading->words, *word);
	filters_add_recorded(&reading->options, spec);
	options_add(&reading->options, SHOW_OPTIONS(spec));
	stage_add_options(&type->stage, &reading->options, spec);
	const struct syntax syntax = syntax_of(reading);

	if (options_set(&syntax, &reading->words, err) < 0 ||
	    session_init(&reading->session, spec, type, keep_note, err) < 0 ||
	    open_source(&reading->session, file, err) < 0) {
		reading_free(reading);
		return NULL;
	}
	session_start(&reading->session, &reading->out);
	return reading;
}

void reading_free(struct reading *reading)
{
	if (!reading)
		return;
	writer_release(&reading->out);
	session_release(&reading->session);
	vec_each(each, &reading->notes)
		free(each->text);
	vec_free(&reading->notes);
	spec_release(&reading->spec);
	options_release(&reading->options);
	strings_release(&reading->words);
	free(reading);
}

void reading_fail(struct reading *reading, const struct error *err)
{
	reading->is_done = reading->has_failed = true;
	reading->failure = *err;
}

void reading_step(struct reading *reading)
{
	struct session *session = &reading->session;
	struct error err;

	speaker = reading;
	if (session_step(session))
		return;
	reading->is_done = true;
	session_tell_notes(session);
	if (session_check(session, &err) < 0 || output_check(session->output, &err) < 0) {
		session_warn_of_damage(session);
		reading_fail(reading, &err);
		return;
	}
	session_finish(session);
	session_explain(session);
	if (session_check_damage(session, &err) < 0)
		reading_fail(reading, &err);
}

void reading_copy_options(const struct reading *reading, const char *except, struct strings *words)
{
	const struct syntax syntax = syntax_of(reading);

	options_copy(&syntax, &reading->words, except, words);
}

void error_describe(const struct error *err, struct strings *lines)
{
	AUTO(strings) struct strings hints = {0};

	strings_split(lines, err->message, "\n");
	strings_split(&hints, err->hint, "\n");
	vec_each(line, &hints)
		strings_addf(lines, "hint: %s", *line);
}

void reading_describe(const struct reading *reading, struct strings *lines)
{
	static const char *const labels[] = {
		[DIAG_NOTE] = "", [DIAG_WARNING] = "warning: ", [DIAG_HINT] = "hint: "};

	if (reading->has_failed)
		error_describe(&reading->failure, lines);
	vec_each(each, &reading->notes)
		strings_addf(lines, "%s%s", labels[each->level], each->text);
}

void reading_print_progress(struct buf *out, const struct reading *reading)
{
	buf_puts(out, "reading: ");
	session_print_progress(out, &reading->session);
}
