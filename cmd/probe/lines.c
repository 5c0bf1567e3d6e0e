/* kft probe lines */
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "cmd/cli/pager.h"
#include "cmd/cmd.h"
#include "cmd/probe/verbs.h"
#include "probe/source.h"

#define MAX_SOURCE_SIZE (64 << 20)

/* The lines of one function, or of a file. */
struct listing {
	char *function; /* NULL for a file */
	char *path;
	int origin; /* the line that a spec calls 0 */
	const struct source_point *next, *end;
	char *text; /* the whole source, or NULL if it cannot be read */
};

static void listing_release(struct listing *listing)
{
	free(listing->function);
	free(listing->path);
	free(listing->text);
}

/* The path comes from the DWARF, and may name anything, such as a FIFO. */
static char *read_source(const char *path)
{
	struct stat status;
	AUTO(fd) int fd = regular_open(AT_FDCWD, path, 0, &status);

	if (fd < 0 || status.st_size > MAX_SOURCE_SIZE)
		return NULL;
	char *text = mem_zalloc((size_t)status.st_size + 1);

	if (read(fd, text, (size_t)status.st_size) < 0)
		mem_release(&text);
	return text;
}

static void print_text(struct buf *out, int number, bool has_code, const char *text)
{
	if (has_code)
		buf_printf(out, "%6d%s", number, text && *text ? "  " : "");
	else if (text && *text)
		buf_fill(out, ' ', 8);
	for (size_t column = 0; text && *text;) {
		size_t len = strcspn(text, "\t");
		AUTO(mem) char *part = str_ndup(text, len);

		escape_text_str(out, part);
		text += len;
		column += len;
		if (*text) {
			buf_fill(out, ' ', (ptrdiff_t)(8 - column % 8));
			column += 8 - column % 8;
			text++;
		}
	}
	buf_putc(out, '\n');
}

/* Text shows the lines without code too, if it has their source. */
static void print_line(struct table *table, struct listing *listing, int line, char *text)
{
	int64_t places = 0;

	for (; listing->next < listing->end && listing->next->line == line; listing->next++)
		places++;
	if (text)
		text[strcspn(text, "\r")] = '\0';
	const union cell cells[] = {
		{listing->function},
		{listing->path},
		{.number = line},
		{.number = listing->function ? line - listing->origin : NO_NUMBER},
		{.number = places},
		{text},
	};

	if (table->format == TABLE_TEXT)
		print_text(&table->out->buf, line - listing->origin, places, text);
	else if (places)
		table_add(table, cells);
}

static void print_listing(struct table *table, struct listing *listing)
{
	struct buf *out = &table->out->buf;

	listing->text = read_source(listing->path);
	if (!listing->text)
		note("cannot read %s, so the lines have no text", listing->path);
	if (table->format == TABLE_TEXT) {
		buf_puts(out, table->started ? "\n" : "");
		table->started = true;
		if (listing->function) {
			escape_text_str(out, listing->function);
			buf_puts(out, " at ");
		}
		escape_text_str(out, listing->path);
		buf_printf(out, listing->function ? ":%d\n" : "\n", listing->origin);
	}
	char *rest = listing->text;

	for (int line = 1; rest && listing->next < listing->end; line++) {
		char *text = strsep(&rest, "\n");

		if (line >= listing->origin)
			print_line(table, listing, line, text);
	}
	while (listing->next < listing->end)
		print_line(table, listing, listing->next->line, NULL);
}

/* `function` is NULL for the lines of a file. */
static void print_lines(struct table *table, struct source_points *lines, Dwarf_Die *function)
{
	if (!lines->len)
		return;
	AUTO(listing)
	struct listing listing = {
		.function = function ? die_function_name(function) : NULL,
		.path = source_path(&lines->at[0].function, lines->at[0].file),
		.origin = function ? source_first_line(function) : 0,
		.next = lines->at,
		.end = lines->at + lines->len,
	};

	print_listing(table, &listing);
}

static int parse(struct probe_spec *spec, const struct probe_options *options, struct error *err)
{
	const char *word = options->words.at[0];
	/* A file is a place only with a line. */
	AUTO(mem) char *text = str_format("%s%s", word, spec_is_source_file(word) ? ":1" : "");

	if (probe_spec_parse(spec, text, options->binary, err) < 0)
		return -1;
	if (options->words.len > 1 || spec->len || !spec->function || spec->has_offset ||
	    spec->is_return || (spec->has_line && !spec_is_source_file(word)))
		return error_usage(err, "probe lines takes one FUNC or FILE, and nothing after it");
	if (spec->is_file)
		spec->text[strlen(spec->text) - strlen(":1")] = '\0';
	return 0;
}

static int list(struct debuginfo *info, const struct probe_spec *spec, enum table_format format)
{
	static const struct column columns[] = {
		{.key = "func"},
		{.key = "file"},
		{.key = "line", .type = COLUMN_NUMBER},
		{.key = "func_line", .type = COLUMN_NUMBER},
		{.key = "places", .type = COLUMN_NUMBER},
		{.key = "text"},
		{0},
	};
	AUTO(source_points) struct source_points found = {0};
	struct error err;

	if ((spec->is_file ? source_file_lines : source_functions)(&found, info, spec, &err) < 0)
		return fail(&err);
	struct writer out = pager_open();
	AUTO(table) struct table table = {.columns = columns, .format = format, .out = &out};

	if (spec->is_file)
		print_lines(&table, &found, NULL);
	for (size_t i = 0; !spec->is_file && i < found.len; i++) {
		AUTO(source_points) struct source_points lines = {0};
		Dwarf_Die *function = &found.at[i].instance;

		source_find_lines(info, &(struct line_query){.function = function}, &lines);
		if (!lines.len)
			warn("the debug information has no lines for '%s'", spec->function);
		print_lines(&table, &lines, function);
	}
	if (format != TABLE_TEXT)
		table_finish(&table);
	return pager_close(&out);
}

int probe_lines(const struct probe_options *options)
{
	const struct probe_request request = {
		.binary = options->binary, .module = options->module, .vmlinux = options->vmlinux};
	AUTO(probe_spec) struct probe_spec spec = {0};
	struct error err;

	if (parse(&spec, options, &err) < 0)
		return fail(&err);
	struct debuginfo *info = source_open(&request, &spec, &err);
	int status = info ? list(info, &spec, options->format) : fail(&err);

	debuginfo_free(info);
	return status;
}
