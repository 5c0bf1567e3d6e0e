/* Generates the -h text from a command's syntax. */
#include <unistd.h>

#include "cmd/cli/scanner.h"
#include "cmd/cmd.h"

#define HELP_COLUMN 30
#define LINE_WIDTH 80

/* Appends `help`, wrapped in its own column, to the line that starts at offset `line`. */
static void add_help(struct buf *out, size_t line, const char *help)
{
	size_t column = out->len - line;

	while (help && *help) {
		size_t len = strcspn(help, " ");
		bool first = column != 0 && out->len - line == column;

		if (first ? column + 2 > HELP_COLUMN : out->len - line + 1 + len > LINE_WIDTH) {
			buf_putc(out, '\n');
			line = out->len;
			column = 0;
		}
		buf_fill(out, ' ', MAX(1, HELP_COLUMN - (ptrdiff_t)(out->len - line)));
		buf_add(out, help, len);
		help += len + strspn(help + len, " ");
	}
	buf_putc(out, '\n');
}

static void add_word(struct buf *out, int indent, const char *name, const char *help)
{
	size_t line = out->len;

	buf_fill(out, ' ', indent);
	buf_puts(out, name);
	add_help(out, line, help);
}

static void add_option(struct buf *out, const struct option_spec *option)
{
	size_t line = out->len;

	if (option->letter)
		buf_printf(out, "  -%c%s", option->letter, option->name ? ", " : "");
	else
		buf_fill(out, ' ', sizeof("  -x, ") - 1);
	if (option->name)
		buf_printf(out, "--%s", option->name);
	if (option->alias)
		buf_printf(out, ", --%s", option->alias);
	if (option->value)
		buf_printf(out,
			   option->flags & OPTION_JOINED     ? "[=%s]"
			   : option->flags & OPTION_OPTIONAL ? " [%s]"
							     : " %s",
			   option->value);
	add_help(out, line, option->help);
	for (const struct word *word = option->words; word && word->name; word++)
		if (word->help)
			add_word(out, 10, word->name, word->help);
}

static void add_options(struct buf *out, const struct syntax *syntax)
{
	options_each(option, syntax->options) {
		if (!option->set || option == syntax->options)
			buf_printf(out, "\n%s\n", option->set ? "Options" : option->help);
		if (option_is_listed(option))
			add_option(out, option);
	}
}

int usage_print(const struct syntax *syntax)
{
	AUTO(writer) struct writer out = {.fd = STDOUT_FILENO};
	AUTO(mem) char *name = str_format(syntax->name ? " %s" : "%s", syntax->name ?: "");
	AUTO(mem) char *page = syntax_command(syntax);

	for (const char *const *line = syntax->usage; line && *line; line++)
		buf_printf(&out.buf, "%s kft%s%s%s\n",
			   line == syntax->usage ? "usage:" : "   or:", name, **line ? " " : "",
			   *line);
	if (syntax->verbs || !syntax->name)
		buf_putc(&out.buf, '\n');
	for (const struct word *verb = syntax->verbs; verb && verb->name; verb++)
		add_word(&out.buf, 2, verb->name, verb->help);
	for (const struct command *command = commands; !syntax->name && command->name; command++)
		if (command->summary)
			add_word(&out.buf, 2, command->name, command->summary);
	add_options(&out.buf, syntax);
	buf_printf(&out.buf, "\n'kft help %s' shows the manual.\n", page ?: "[COMMAND]");
	return writer_finish(&out, "standard output");
}
