/* Parses a trace.dat's options, and the buffers that they list. */
#include "source/dat/reader.h"

#define V6_TAG_SIZE 10
/* trace-cmd writes a few option sections, plus one per buffer. */
#define OPTION_SECTIONS_LIMIT 8192
#define MAX_OPTION_NOTES 8

static char *take_text(struct dat_cursor *option)
{
	size_t len = (size_t)(option->end - option->at);

	return str_ndup(dat_take(option, len) ?: "", len);
}

static void read_buffer(struct dat_reader *reader, struct dat_cursor *option)
{
	uint64_t at = dat_take_number(option, 8);
	const char *name = dat_take_string(option);
	struct dat_buffer *buffer = option->failed ? NULL : dat_add_buffer(reader, name, at);

	if (!buffer || reader->version == 6)
		return;
	buffer->instance.counts_ticks = clock_counts_ticks(dat_take_string(option));
	buffer->page_size = (uint32_t)dat_take_number(option, 4);
	for (uint64_t left = dat_take_number(option, 4); left && !option->failed; left--) {
		uint64_t cpu = dat_take_number(option, 4), start = dat_take_number(option, 8);
		uint64_t size = dat_take_number(option, 8);

		if (!option->failed)
			dat_add_cpu_buffer(reader, buffer, cpu, start, size);
	}
	AUTO(dat_cursor) struct dat_cursor head = dat_cursor_at(reader, at, "events");
	struct dat_section section = dat_take_section_head(&head);

	if (section.id != DAT_BUFFER)
		dat_cursor_fail(&head);
	buffer->compressed =
		reader->compression != COMPRESSION_NONE && (section.compressed || head.failed);
}

static void read_text_option(struct dat_reader *reader, enum dat_id id, struct dat_cursor *option)
{
	AUTO(mem) char *text = take_text(option);

	reader->has_clock_option |= id == DAT_TRACECLOCK;
	reader->is_dated |= id == DAT_DATE;
	if (id == DAT_TRACECLOCK)
		reader->counts_ticks = clock_counts_ticks(text);
	else
		reader->clock.offset += strtoull(text, NULL, 0) * (id == DAT_DATE ? NS_PER_US : 1);
}

/* Version 6 has no sections, so kft's metadata follows the NUL after the writer's name. */
static void read_writer(struct dat_reader *reader, struct dat_cursor *option)
{
	size_t len = (size_t)(option->end - option->at);
	const char *text = dat_take(option, len);
	size_t name = text ? strnlen(text, len) : 0;
	struct error err;

	if (name < strlen(DAT_KFT_WRITER) || !str_starts(text, DAT_KFT_WRITER))
		return;
	reader->by_kft = true;
	if (reader->version == 6 && name < len &&
	    catalog_add(&reader->recording->catalog, PART_METADATA, text + name + 1, len - name - 1,
			&err) < 0)
		recording_damaged(reader->recording, "%s", err.message);
}

static void read_option(struct dat_reader *reader, enum dat_id id, struct dat_cursor *option)
{
	switch (id) {
	case DAT_DATE:
	case DAT_OFFSET:
	case DAT_TRACECLOCK:
		read_text_option(reader, id, option);
		break;
	case DAT_VERSION:
		read_writer(reader, option);
		break;
	case DAT_UNAME:
		free(reader->kernel);
		reader->kernel = take_text(option);
		break;
	case DAT_BUFFER:
		read_buffer(reader, option);
		break;
	case DAT_BUFFER_TEXT:
		reader->has_text = true;
		break;
	case DAT_CPUCOUNT:
		reader->cpus = (uint32_t)dat_take_number(option, 4);
		break;
	case DAT_TIME_SHIFT:
		dat_clock_read_shift(&reader->clock, option);
		break;
	case DAT_TSC2NSEC:
		dat_clock_read_ticks(&reader->clock, option);
		break;
	case DAT_HEADER_INFO ... DAT_CMDLINES:
		reader->sections[id] = dat_take_number(option, 8);
		break;
	default:
		break;
	}
}

/* Forks of trace-cmd gave other meanings to IDs that were free at the time. */
static bool has_known_layout(const struct dat_reader *reader, enum dat_id id,
			     const struct dat_cursor *option)
{
	uint64_t size = option->end;

	switch (id) {
	case DAT_CPUCOUNT:
		return size == 4;
	case DAT_TSC2NSEC:
		return size == 16;
	case DAT_HEADER_INFO ... DAT_CMDLINES:
		return size == 8;
	case DAT_BUFFER_TEXT:
		return reader->version > 6;
	case DAT_BUFFER:
		return reader->version > 6 ||
		       (size > 8 && strnlen(option->memory + 8, size - 8) == size - 9);
	case DAT_TIME_SHIFT:
		return reader->version > 6 || dat_clock_is_shift(*option);
	default:
		return true;
	}
}

/* Reads options up to the list terminator, of which only the ID is consumed. */
static void read_options(struct dat_reader *reader, struct dat_cursor *cursor, bool applies)
{
	for (enum dat_id id; (id = (enum dat_id)dat_take_number(cursor, 2)) != DAT_OPTIONS;) {
		struct dat_cursor option = dat_cursor_part(cursor, dat_take_number(cursor, 4));

		if (option.failed || (!applies && id != DAT_CPUCOUNT))
			continue;
		if (has_known_layout(reader, id, &option))
			read_option(reader, id, &option);
		else if (reader->by_kft || (reader->version > 6 && id >= DAT_HEADER_INFO))
			dat_cursor_fail(&option);
		else if (reader->recording->source.notes.len < MAX_OPTION_NOTES)
			strings_addf(&reader->recording->source.notes,
				     "its option %u is ignored: those %" PRIu64
				     " bytes are not in trace-cmd's layout",
				     id, option.end);
	}
}

/* The section descriptions follow the last options. They are only checked for truncation. */
static void check_tail(struct dat_reader *reader, uint64_t options)
{
	AUTO(dat_cursor) struct dat_cursor tail = dat_cursor_at(reader, options, "last section");
	uint64_t size = dat_take_section_head(&tail).size;

	if (size >= tail.end - tail.at)
		return;
	tail.at += size;
	struct dat_section next = dat_take_section_head(&tail);

	if (next.id == DAT_STRINGS)
		dat_take(&tail, next.size);
}

bool dat_read_v7_options(struct dat_reader *reader, uint64_t at)
{
	AUTO(map) struct map seen = {0};
	uint64_t last = at;

	if (!at)
		recording_damaged(reader->recording, "its writer never finished it");
	for (; at; last = at ?: last) {
		AUTO(dat_cursor)
		struct dat_cursor cursor = dat_section_open(reader, at, DAT_OPTIONS, "options");

		reader->unpacked += cursor.memory ? 0
						  : MIN(cursor.end - cursor.at,
							CATALOG_LIMIT - reader->unpacked);
		if (map_get(&seen, at) || seen.len == OPTION_SECTIONS_LIMIT ||
		    reader->unpacked == CATALOG_LIMIT)
			dat_cursor_fail(&cursor);
		map_put(&seen, at, reader);
		read_options(reader, &cursor, true);
		dat_take_number(&cursor, 4);
		at = dat_take_number(&cursor, 8);
		if (cursor.failed)
			return false;
	}
	if (last)
		check_tail(reader, last);
	return last;
}

static bool is_tag(const char *bytes, const char *tag)
{
	return bytes && memcmp(bytes, tag, V6_TAG_SIZE) == 0;
}

/* Only the main buffer's options apply to the whole file. */
static void read_v6_buffer(struct dat_reader *reader, struct dat_cursor *cursor,
			   struct dat_buffer *buffer, bool is_main)
{
	const char *tag = dat_take(cursor, V6_TAG_SIZE);

	if (is_tag(tag, "options  ")) {
		read_options(reader, cursor, is_main);
		tag = dat_take(cursor, V6_TAG_SIZE);
	}
	if (is_tag(tag, "latency  ")) {
		reader->has_text = true;
		return;
	}
	if (!is_tag(tag, "flyrecord") || reader->cpus > MAX_CPUS)
		dat_cursor_fail(cursor);
	for (uint32_t cpu = 0; cpu < reader->cpus && !cursor->failed; cpu++) {
		uint64_t at = dat_take_number(cursor, 8), size = dat_take_number(cursor, 8);

		dat_add_cpu_buffer(reader, buffer, cpu, at, size);
	}
	if (!reader->has_clock_option)
		return;
	struct dat_cursor clocks = dat_cursor_part(cursor, dat_take_number(cursor, 8));
	AUTO(mem) char *text = take_text(&clocks);

	buffer->instance.counts_ticks = clock_counts_ticks(text);
}

void dat_read_v6_buffers(struct dat_reader *reader, struct dat_cursor *cursor)
{
	cursor->what = "options";
	reader->cpus = (uint32_t)dat_take_number(cursor, 4);
	read_v6_buffer(reader, cursor, dat_add_buffer(reader, "", cursor->at), true);
	/* Each buffer must start after the previous one, so that no byte is read twice. */
	uint64_t passed = cursor->at;

	for (size_t i = 1; i < reader->buffers.len; i++) {
		struct dat_buffer *buffer = reader->buffers.at[i];
		AUTO(dat_cursor)
		struct dat_cursor list = dat_cursor_at(reader, buffer->at, "instances");

		if (buffer->at < passed)
			dat_cursor_fail(&list);
		read_v6_buffer(reader, &list, buffer, false);
		passed = list.failed && list.at == list.end ? passed : MAX(passed, list.at);
	}
}
