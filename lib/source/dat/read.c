/* Reads a trace.dat of version 6 or 7, from kft or from trace-cmd. */
#include <zstd.h>

#include "base/escape.h"
#include "kernel/code_maps.h"
#include "source/dat/reader.h"

static int bad_header(const struct dat_cursor *header, struct error *err)
{
	error_fill(err, EBADMSG, STATUS_FAILURE, "its header is %s at byte %" PRIu64,
		   header->end - header->at < DAT_MAGIC_SIZE ? "cut short" : "damaged",
		   header->end - header->at < DAT_MAGIC_SIZE ? header->end : header->at);
	return error_hint(err,
			  "no event can be read without it: copy the file again, or record again");
}

static int unsupported(const char *what, const char *word, struct error *err)
{
	AUTO(buf) struct buf safe = {0};

	escape_text_str(&safe, word);
	error_fill(err, ENOTSUP, STATUS_FAILURE, "its %s is '%s'", what, buf_str(&safe));
	return error_hint(err, "kft reads versions 6 and 7, plain or with zlib or zstd");
}

static int read_header(struct dat_reader *reader, struct dat_cursor *header, struct error *err)
{
	const char *magic = dat_take(header, DAT_MAGIC_SIZE);

	if (magic && memcmp(magic, DAT_MAGIC, DAT_MAGIC_SIZE) != 0)
		return bad_header(header, err);
	const char *version = dat_take_string(header);

	if (!header->failed && !str_eq(version, "6") && !str_eq(version, "7"))
		return unsupported("version", version, err);
	reader->version = version[0] - '0';
	reader->machine.big_endian = dat_take_number(header, 1);
	reader->machine.long_size = (uint32_t)dat_take_number(header, 1);
	reader->machine.page_size = (uint32_t)dat_take_number(header, 4);
	if (header->failed || !is_page_size(reader->machine.page_size))
		return bad_header(header, err);
	return 0;
}

static int read_v6(struct dat_reader *reader, struct dat_cursor *header, struct error *err)
{
	if (dat_read_catalog(reader, header, err) < 0)
		return -1;
	dat_read_v6_buffers(reader, header);
	return 0;
}

static int read_v7(struct dat_reader *reader, struct dat_cursor *header, struct error *err)
{
	struct recording *recording = reader->recording;
	const char *packing = dat_take_string(header);
	AUTO(buf) struct buf metadata = {0};

	if (str_eq(packing, "zstd"))
		reader->compression = COMPRESSION_ZSTD;
	else if (str_eq(packing, "zlib"))
		reader->compression = COMPRESSION_ZLIB;
	else if (!header->failed && !str_eq(packing, "none"))
		return unsupported("compression", packing, err);
	dat_take_string(header); /* the compression library's version */
	uint64_t options = dat_take_number(header, 8);

	if (header->failed)
		return bad_header(header, err);
	bool has_own = reader->by_kft = dat_check_kft_section(reader, header->at, &metadata);
	bool whole = dat_read_v7_options(reader, options);

	if (whole && !reader->buffers.len && !reader->has_text)
		recording_damaged(recording, "its options list no buffer: it was never finished");
	if (!whole || !reader->buffers.len)
		dat_salvage(reader, header->at);
	if (reader->by_kft && !has_own)
		recording_damaged(recording,
				  "kft wrote it, and its section at byte %" PRIu64 " is gone",
				  header->at);
	if (dat_read_catalog(reader, NULL, err) < 0)
		return -1;
	return catalog_add(&recording->catalog, PART_METADATA, buf_str(&metadata), metadata.len,
			   err);
}

/* Synthesizes the metadata for a file without a DAT_KFT section. */
static int synthesize_metadata(struct dat_reader *reader, struct error *err)
{
	struct recording *recording = reader->recording;
	AUTO(buf) struct buf metadata = {0};
	int last_cpu = reader->cpus && reader->cpus <= MAX_CPUS ? (int)reader->cpus - 1 : 0;

	vec_each(cpu_buffer, &reader->cpu_buffers)
		last_cpu = MAX(last_cpu, cpu_buffer->cpu);
	recording->catalog.metadata.is_dated = reader->is_dated;
	buf_printf(&metadata, "last-cpu %d\n", last_cpu);
	if (reader->kernel) {
		buf_puts(&metadata, "kernel ");
		escape_text_str(&metadata, reader->kernel);
	}
	recording->catalog.has_all_symbols = true;
	code_maps_add_symbols(&recording->catalog.metadata.kernel_maps,
			      &recording->catalog.symbols);
	return catalog_add(&recording->catalog, PART_METADATA, metadata.data, metadata.len, err);
}

static void add_notes(const struct dat_reader *reader)
{
	struct recording *recording = reader->recording;
	bool counts_ticks = false;

	vec_each(cpu_buffer, &reader->cpu_buffers)
		counts_ticks |= cpu_buffer->buffer->instance.counts_ticks;
	if (reader->has_text)
		strings_add(&recording->source.notes,
			    "one of its buffers is a latency tracer's text, which is left out");
	if (counts_ticks)
		strings_add(
			&recording->source.notes,
			"its clock does not count nanoseconds, so times are that clock's ticks");
	if (recording->catalog.metadata.interrupted)
		strings_addf(&recording->source.notes,
			     "%s was made from an interrupted recording, so its end is missing",
			     recording->source.name);
}

static void free_zstd(void *reader)
{
	ZSTD_freeDCtx(((struct dat_reader *)reader)->zstd);
}

static int open_dat(struct recording *recording, struct error *err)
{
	struct dat_reader *reader = recording->reader = mem_zalloc(sizeof(*reader));

	*reader = (struct dat_reader){.recording = recording, .zstd = ZSTD_createDCtx()};
	if (!reader->zstd)
		mem_exhausted();
	mem_set_finalizer(reader, free_zstd);
	if (input_make_seekable(&recording->input, err) < 0)
		return -1;
	AUTO(dat_cursor) struct dat_cursor header = dat_cursor_at(reader, 0, "header");

	if (read_header(reader, &header, err) < 0 ||
	    (reader->version == 6 ? read_v6 : read_v7)(reader, &header, err) < 0)
		return -1;
	dat_finish_cpu_buffers(reader);
	if (reader->has_text && !reader->cpu_buffers.len) {
		error_fill(err, ENOTSUP, STATUS_FAILURE,
			   "it has the text of a latency tracer, and no events");
		return error_hint(err, "'trace-cmd report' prints that text");
	}
	add_notes(reader);
	return reader->by_kft ? 0 : synthesize_metadata(reader, err);
}

/* The merge pulls pages on demand, so all of them are available from the start. */
static uint64_t feed(struct recording *recording, struct merge *merge)
{
	struct dat_reader *reader = recording->reader;

	vec_each(cpu_buffer, &reader->cpu_buffers)
		dat_cpu_buffer_start(cpu_buffer, merge);
	return UINT64_MAX;
}

static void close_dat(struct recording *recording)
{
	struct dat_reader *reader = recording->reader;

	dat_readahead_release(reader);
	dat_release_cpu_buffers(reader);
	dat_clock_release(&reader->clock);
	ZSTD_freeDCtx(reader->zstd);
	buf_release(&reader->packed);
	free(reader->kernel);
	mem_release(&recording->reader);
}

const struct recording_form dat_form = {DAT_MAGIC, DAT_MAGIC_SIZE, open_dat, feed,
					.close = close_dat};
