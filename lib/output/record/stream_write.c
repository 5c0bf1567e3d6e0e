#include "output/record/stream_write.h"

#include <zstd.h>

/* Level 1 compresses a graph 13:1 at about 1 GB/s. Higher levels gain little and are too slow. */
#define ZSTD_LEVEL 1
/* This many bytes of pages between two syncs are a flood. */
#define FLOOD_SIZE ((size_t)1 << 20)

void stream_writer_init(struct stream_writer *writer, const struct machine *machine, int fd,
			bool keeps_index)
{
	*writer = (struct stream_writer){.machine = machine,
					 .out.fd = fd,
					 .keeps_index = keeps_index,
					 .cpus = 1,
					 .zstd = ZSTD_createCCtx()};
	while (writer->buffers.len <= BUFFER_MAIN)
		vec_push(&writer->buffers, (struct written_buffer){0});
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
	buf_add(&writer->out.buf, STREAM_MAGIC, STREAM_MAGIC_SIZE);
	size_t start = frame_begin(&writer->out.buf, FRAME_MACHINE);

	put_little_endian(&writer->out.buf, STREAM_VERSION, 4);
	put_little_endian(&writer->out.buf, machine->big_endian, 4);
	put_little_endian(&writer->out.buf, machine->long_size, 4);
	put_little_endian(&writer->out.buf, machine->page_size, 4);
	frame_end(&writer->out.buf, start);
}

static void release_buffer(struct written_buffer *buffer)
{
	vec_each(cpu_buffer, buffer) {
		if (!*cpu_buffer)
			continue;
		buf_release(&(*cpu_buffer)->pages);
		vec_free(&(*cpu_buffer)->chunks);
		free(*cpu_buffer);
	}
	vec_free(buffer);
}

void stream_writer_release(struct stream_writer *writer)
{
	vec_each(buffer, &writer->buffers)
		release_buffer(buffer);
	vec_free(&writer->buffers);
	vec_free(&writer->formats);
	buf_release(&writer->metadata.text);
	buf_release(&writer->symbols.text);
	buf_release(&writer->strings.text);
	writer_release(&writer->out);
	ZSTD_freeCCtx(writer->zstd);
}

void stream_compress(struct stream_writer *writer, struct buf *out, const void *bytes, size_t len)
{
	size_t room = ZSTD_compressBound(len);
	size_t packed = ZSTD_compress2(writer->zstd, buf_reserve(out, room), room, bytes, len);

	/* The output buffer is large enough, so the only possible error is out of memory. */
	if (ZSTD_isError(packed))
		writer->out.error = ENOMEM;
	else
		out->len += packed;
}

static void flush(struct stream_writer *writer)
{
	writer->size += writer->out.buf.len;
	writer_flush(&writer->out);
}

static void put_text(struct stream_writer *writer, enum frame_type type, struct written_text *text)
{
	for (size_t left; (left = text->text.len - text->written);) {
		const char *start = text->text.data + text->written;
		const char *line_end =
			left > FRAME_LIMIT ? memrchr(start, '\n', FRAME_LIMIT) : NULL;
		size_t len = line_end ? (size_t)(line_end + 1 - start) : MIN(left, FRAME_LIMIT);

		frame_put(&writer->out.buf, type, start, len);
		text->written += len;
	}
}

static void put_catalog(struct stream_writer *writer)
{
	put_text(writer, FRAME_METADATA, &writer->metadata);
	put_text(writer, FRAME_SYMBOLS, &writer->symbols);
	put_text(writer, FRAME_STRINGS, &writer->strings);
	while (writer->formats_written < writer->formats.len) {
		const struct format *format = writer->formats.at[writer->formats_written++];
		size_t start = frame_begin(&writer->out.buf, FRAME_FORMAT);

		buf_add(&writer->out.buf, format->system, strlen(format->system) + 1);
		buf_puts(&writer->out.buf, format->text);
		frame_end(&writer->out.buf, start);
	}
}

static void put_pages(struct stream_writer *writer, struct written_cpu_buffer *cpu_buffer)
{
	struct buf *out = &writer->out.buf;
	bool is_plain = writer->is_flood && cpu_buffer->pages.len <= writer->plain_room;

	put_catalog(writer);
	size_t start = frame_begin(out, is_plain ? FRAME_PLAIN_PAGES : FRAME_PAGES);

	put_little_endian(out, (uint64_t)cpu_buffer->cpu_buffer.cpu, 4);
	put_little_endian(out, cpu_buffer->cpu_buffer.internal, 4);
	put_little_endian(out, cpu_buffer->pages.len, 4);
	size_t packed = out->len;

	if (is_plain) {
		buf_add(out, cpu_buffer->pages.data, cpu_buffer->pages.len);
		writer->plain_room -= cpu_buffer->pages.len;
	} else {
		stream_compress(writer, out, cpu_buffer->pages.data, cpu_buffer->pages.len);
	}
	if (writer->keeps_index)
		vec_push(&cpu_buffer->chunks,
			 (struct chunk){writer->size + packed, (uint32_t)(out->len - packed),
					(uint32_t)cpu_buffer->pages.len, is_plain});
	frame_end(out, start);
	cpu_buffer->pages.len = 0;
	cpu_buffer->writer = (struct page_writer){0};
}

static struct written_cpu_buffer *cpu_buffer_of(struct stream_writer *writer,
						const struct cpu_buffer *cpu_buffer)
{
	bool is_apart = cpu_buffer->instance && !writer->is_single_buffer;
	size_t index = cpu_buffer->internal
			       ? BUFFER_OWN
			       : BUFFER_MAIN + (is_apart ? cpu_buffer->instance->number : 0);
	size_t cpu = (size_t)cpu_buffer->cpu;

	while (writer->buffers.len <= index)
		vec_push(&writer->buffers, (struct written_buffer){0});
	struct written_buffer *buffer = &writer->buffers.at[index];

	while (buffer->len <= cpu)
		vec_push(buffer, NULL);
	if (!buffer->at[cpu]) {
		buffer->at[cpu] = mem_zalloc(sizeof(struct written_cpu_buffer));
		buffer->at[cpu]->cpu_buffer = *cpu_buffer;
		buffer->instance = cpu_buffer->instance;
		writer->cpus = MAX(writer->cpus, cpu + 1);
	}
	return buffer->at[cpu];
}

/* Returns the room for one more page. */
static unsigned char *add_page(struct stream_writer *writer, struct written_cpu_buffer *cpu_buffer)
{
	size_t size = writer->machine->page_size;

	if (cpu_buffer->pages.len && cpu_buffer->pages.len + size > CHUNK_LIMIT) {
		put_pages(writer, cpu_buffer);
		flush(writer);
	}
	char *page = buf_reserve(&cpu_buffer->pages, size);

	cpu_buffer->pages.len += size;
	writer->waiting += size;
	writer->is_flood |= writer->waiting >= FLOOD_SIZE;
	return (unsigned char *)page;
}

static void begin_page(struct stream_writer *writer, struct written_cpu_buffer *cpu_buffer,
		       uint64_t ts)
{
	page_begin(writer->machine, &cpu_buffer->writer, add_page(writer, cpu_buffer), ts);
}

void stream_write_page(struct stream_writer *writer, const struct cpu_buffer *cpu_buffer,
		       const struct page *page)
{
	struct written_cpu_buffer *written = cpu_buffer_of(writer, cpu_buffer);

	memcpy(add_page(writer, written), page->data, writer->machine->page_size);
	written->writer = (struct page_writer){0};
}

void stream_write_record(struct stream_writer *writer, const struct record *record)
{
	const struct machine *machine = writer->machine;

	if (writer->is_single_buffer && record->cpu_buffer->internal)
		return;
	struct written_cpu_buffer *cpu_buffer = cpu_buffer_of(writer, record->cpu_buffer);

	if (!record->data) {
		begin_page(writer, cpu_buffer, record->ts);
		page_put_loss(machine, &cpu_buffer->writer, record->lost);
	} else if (!page_put(machine, &cpu_buffer->writer, record->ts, record->data,
			     record->size)) {
		begin_page(writer, cpu_buffer, record->ts);
		page_put(machine, &cpu_buffer->writer, record->ts, record->data, record->size);
	}
}

static void put_waiting(struct stream_writer *writer)
{
	put_catalog(writer);
	vec_each(buffer, &writer->buffers)
		vec_each(cpu_buffer, buffer)
			if (*cpu_buffer && (*cpu_buffer)->pages.len)
				put_pages(writer, *cpu_buffer);
	writer->is_flood = writer->waiting >= FLOOD_SIZE;
	writer->waiting = 0;
}

void stream_write_sync(struct stream_writer *writer, uint64_t until)
{
	put_waiting(writer);
	size_t start = frame_begin(&writer->out.buf, FRAME_SYNC);

	put_little_endian(&writer->out.buf, until, 8);
	frame_end(&writer->out.buf, start);
	flush(writer);
}

void stream_write_end(struct stream_writer *writer)
{
	put_waiting(writer);
	frame_put(&writer->out.buf, FRAME_END, "", 0);
	flush(writer);
}
