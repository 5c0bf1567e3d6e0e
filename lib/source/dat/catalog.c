/* Reads a trace.dat's formats, symbols and other metadata. The layout is the same in v6 and v7. */
#include "source/dat/reader.h"

static char *take_header_text(struct dat_cursor *cursor, const char *name)
{
	if (!str_eq(dat_take_string(cursor), name))
		dat_cursor_fail(cursor);
	uint64_t len = dat_take_number(cursor, 8);
	const char *text = dat_take(cursor, len);

	return text ? str_ndup(text, (size_t)len) : str_dup("");
}

/* The file header gives user space's sizeof(long), which may differ from the kernel's. */
static int read_page_layout(struct dat_cursor *cursor, struct error *err)
{
	AUTO(mem) char *page = take_header_text(cursor, "header_page");

	free(take_header_text(cursor, "header_event"));
	const char *commit = strstr(page, " commit;");
	const char *size = commit ? strstr(commit, "size:") : NULL;

	if (size)
		cursor->reader->machine.long_size = (uint32_t)strtoul(size + 5, NULL, 10);
	if (!cursor->failed && !*page) {
		error_fill(err, ENOTSUP, STATUS_FAILURE,
			   "it does not describe its pages, as before Linux 2.6.30");
		return error_hint(err, "read it with 'trace-cmd report'");
	}
	return 0;
}

static void read_system(struct dat_cursor *cursor, const char *system)
{
	struct recording *recording = cursor->reader->recording;

	for (uint64_t left = dat_take_number(cursor, 4); left && !cursor->failed; left--) {
		uint64_t len = dat_take_number(cursor, 8);
		const char *text = dat_take(cursor, len);
		struct error err;

		/* A format that does not parse matters only if an event needs it. */
		if (text && len &&
		    catalog_add_format(&recording->catalog, system, text, (size_t)len, &err) < 0 &&
		    err.code == EFBIG)
			dat_cursor_fail(cursor);
	}
}

static void read_tracer_formats(struct dat_cursor *cursor)
{
	read_system(cursor, "ftrace");
}

static void read_event_formats(struct dat_cursor *cursor)
{
	for (uint64_t left = dat_take_number(cursor, 4); left && !cursor->failed; left--) {
		AUTO(mem) char *system = str_dup(dat_take_string(cursor));

		read_system(cursor, system);
	}
}

static void read_text(struct dat_cursor *cursor, enum catalog_part part, size_t size_size)
{
	struct recording *recording = cursor->reader->recording;
	uint64_t len = dat_take_number(cursor, size_size);
	const char *text = dat_take(cursor, len);
	struct error err;

	if (text && catalog_add(&recording->catalog, part, text, (size_t)len, &err) < 0)
		recording_damaged(recording, "%s", err.message);
}

/* Listed in the order in which version 6 stores them. */
static const struct part {
	const char *what;
	void (*read)(struct dat_cursor *cursor); /* NULL for a plain text part */
	size_t size_size;
	enum dat_id id;
	enum catalog_part text;
} parts[] = {
	{"tracer formats", read_tracer_formats, .id = DAT_FTRACE_EVENTS},
	{"event formats", read_event_formats, .id = DAT_EVENT_FORMATS},
	{"symbols", NULL, 4, DAT_KALLSYMS, PART_SYMBOLS},
	{"printk formats", NULL, 4, DAT_PRINTK, PART_STRINGS},
	{"task names", NULL, 8, DAT_CMDLINES, PART_COMMS},
};

/* Returns a part's cursor: `row` in version 6, or its section, opened in `own`. NULL if absent. */
static struct dat_cursor *find_part(struct dat_reader *reader, struct dat_cursor *row,
				    struct dat_cursor *own, enum dat_id id, const char *what)
{
	if (row) {
		row->what = what;
		return row;
	}
	if (!reader->sections[id])
		return NULL;
	dat_cursor_release(own);
	*own = dat_section_open(reader, reader->sections[id], id, what);
	return own;
}

int dat_read_catalog(struct dat_reader *reader, struct dat_cursor *row, struct error *err)
{
	AUTO(dat_cursor) struct dat_cursor own = {0};
	struct dat_cursor *cursor = find_part(reader, row, &own, DAT_HEADER_INFO, "page layout");

	if ((cursor && read_page_layout(cursor, err) < 0) ||
	    catalog_init(&reader->recording->catalog, &reader->machine, err) < 0)
		return -1;
	for (const struct part *part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		cursor = find_part(reader, row, &own, part->id, part->what);
		if (cursor && part->read)
			part->read(cursor);
		else if (cursor)
			read_text(cursor, part->text, part->size_size);
	}
	return 0;
}
