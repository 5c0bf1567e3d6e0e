/* Errors, warnings and notes on stderr. */
#include <stdatomic.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "cmd/cmd.h"
#include "output/output_file.h"

struct label {
	const char *text;
	const char *color;
	bool on_every_line;
};

static const struct label error_label = {"kft:", COLOR_RED, false};
static const struct label warning_label = {"kft: warning:", COLOR_YELLOW, false};
static const struct label note_label = {"kft:", COLOR_BOLD, false};
static const struct label hint_label = {"hint:", COLOR_CYAN, true};

bool color_wanted(int fd)
{
	const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (globals.color != COLOR_AUTO)
		return globals.color == COLOR_ALWAYS;
	return !(no_color && *no_color) && terminal && !str_eq(terminal, "dumb") && isatty(fd);
}

/* Later lines are labelled or indented, so that quoted text cannot pass for another diagnostic. */
static void add_lines(struct writer *out, const struct label *label, const char *text)
{
	for (bool first = true; first || *text; first = false) {
		size_t len = strcspn(text, "\n");

		if (first || label->on_every_line) {
			writer_color(out, label->color);
			buf_puts(&out->buf, label->text);
			writer_color(out, COLOR_OFF);
		} else {
			buf_fill(&out->buf, ' ', (ptrdiff_t)strlen(label->text));
		}
		buf_putc(&out->buf, ' ');
		escape_text(&out->buf, text, len);
		buf_putc(&out->buf, '\n');
		text += len + (text[len] == '\n');
	}
}

#define ERASE_LINE "\r\033[K"

static _Atomic bool progress_shows;

void progress_end(void)
{
	if (atomic_exchange(&progress_shows, false))
		fd_write_all(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE));
}

static void show_progress(const char *text)
{
	AUTO(mem) char *line = str_format(ERASE_LINE "%s\r", text);
	const char *terminal = getenv("TERM");

	/* A job in the background would write over the user's prompt. */
	if (!terminal || str_eq(terminal, "dumb") || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	progress_shows = true;
	fd_write_all(STDERR_FILENO, line, strlen(line));
}

static void print(const struct label *label, const char *message, const char *advice)
{
	int saved_errno = errno;
	struct writer out = {.fd = STDERR_FILENO, .color = color_wanted(STDERR_FILENO)};

	progress_end();
	add_lines(&out, label, message);
	if (*advice)
		add_lines(&out, &hint_label, advice);
	writer_flush(&out);
	writer_release(&out);
	errno = saved_errno;
}

int fail(const struct error *err)
{
	print(&error_label, err->message, err->hint);
	return (int)err->status;
}

PRINTF(2, 3) void diag_print(enum diag_level level, const char *format, ...)
{
	static const struct label *const labels[] = {[DIAG_NOTE] = &note_label,
						     [DIAG_WARNING] = &warning_label,
						     [DIAG_HINT] = &hint_label};
	AUTO(buf) struct buf message = {0};
	va_list args;

	va_start(args, format);
	buf_vprintf(&message, format, args);
	va_end(args);
	if (level == DIAG_PROGRESS)
		show_progress(buf_str(&message));
	else
		print(labels[level], buf_str(&message), "");
}

int writer_finish(struct writer *out, const char *name)
{
	struct error err;

	if (writer_flush(out) == 0 || out->error == EPIPE)
		return 0;
	errno = out->error;
	error_fill_errno(&err, "cannot write to %s", name);
	if (err.code == EFBIG)
		output_file_hint(&err);
	return fail(&err);
}
