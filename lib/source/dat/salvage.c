/*
 * trace-cmd writes the table of CPU data after the data, so truncation loses it. The data can still
 * be found by its structure. A CPU without events has no data, so CPU numbers are guessed.
 */
#include "source/dat/reader.h"

static uint64_t align(const struct dat_buffer *buffer, uint64_t at)
{
	return (at + buffer->page_size - 1) / buffer->page_size * buffer->page_size;
}

/* Returns the end offset of the chunks at the cursor. It may be past the end of the file. */
static uint64_t end_of_chunks(struct dat_cursor *cursor)
{
	for (uint64_t left = dat_take_number(cursor, 4); left; left--) {
		uint64_t len = dat_take_number(cursor, 4);

		if (!len || len + 4 > cursor->end - cursor->at)
			return cursor->end + 1;
		cursor->at += len + 4;
	}
	return cursor->failed ? cursor->end + 1 : cursor->at;
}

/* The next CPU's pages begin where the timestamp goes backwards. */
static uint64_t end_of_pages(struct dat_cursor *cursor, const struct dat_buffer *buffer)
{
	for (uint64_t last = 0; cursor->end - cursor->at >= buffer->page_size;) {
		uint64_t ts = dat_take_number(cursor, 8);

		if (cursor->failed)
			break;
		if (ts < last)
			return cursor->at - 8;
		cursor->at += buffer->page_size - 8;
		last = ts;
	}
	return cursor->end;
}

static void salvage_buffer(struct dat_reader *reader, uint64_t at, struct dat_section section,
			   uint64_t end)
{
	/* The main buffer comes first. The names of the others are lost. */
	AUTO(mem)
	char *name = reader->buffers.len ? str_format("?%zu", reader->buffers.len) : str_dup("");
	struct dat_buffer *buffer = dat_add_buffer(reader, name, at);
	AUTO(dat_cursor) struct dat_cursor cursor = dat_cursor_at(reader, at, "events");

	if (!buffer)
		return;
	buffer->compressed = section.compressed && reader->compression != COMPRESSION_NONE;
	buffer->instance.counts_ticks = reader->counts_ticks;
	cursor.end = end;
	at = align(buffer, at + DAT_SECTION_HEAD_SIZE);
	for (uint64_t cpu = 0; at < end && cpu < MAX_CPUS; cpu++) {
		cursor.at = at;
		uint64_t stop =
			buffer->compressed ? end_of_chunks(&cursor) : end_of_pages(&cursor, buffer);

		dat_add_cpu_buffer(reader, buffer, cpu, at, stop - at);
		at = align(buffer, stop);
	}
}

static bool is_listed(const struct dat_reader *reader, uint64_t at)
{
	vec_each(buffer, &reader->buffers)
		if ((*buffer)->at == at)
			return true;
	return false;
}

void dat_salvage(struct dat_reader *reader, uint64_t at)
{
	AUTO(dat_cursor) struct dat_cursor cursor = dat_cursor_at(reader, at, "sections");
	size_t listed = reader->cpu_buffers.len;

	for (int seen = 0; seen < 4 * MAX_INSTANCES; seen++) {
		uint64_t start = cursor.at;

		if (cursor.end - start < DAT_SECTION_HEAD_SIZE)
			break;
		struct dat_section section = dat_take_section_head(&cursor);

		/* The writer fills in the size last, so 0 means that the section is unfinished. */
		cursor.at += MIN(section.size ?: UINT64_MAX, cursor.end - cursor.at);
		if (section.id >= DAT_HEADER_INFO && section.id <= DAT_CMDLINES)
			reader->sections[section.id] = reader->sections[section.id] ?: start;
		/* kft does not align its CPU buffers, and writes their table before the data. */
		if (section.id == DAT_BUFFER && !reader->by_kft && !is_listed(reader, start))
			salvage_buffer(reader, start, section, cursor.at);
	}
	if (reader->cpu_buffers.len > listed)
		strings_add(
			&reader->recording->source.notes,
			"the list of its CPUs is lost, so they are numbered in the order of their data");
}
