/* Writes trace.dat version 6: the header, then each buffer's CPU list and uncompressed pages. */
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "output/record/dat_parts.h"
#include "output/record/dat_write.h"
#include "source/input.h"

static uint64_t cpu_buffer_size(const struct written_cpu_buffer *cpu_buffer)
{
	uint64_t size = 0;

	for (size_t i = 0; cpu_buffer && i < cpu_buffer->chunks.len; i++)
		size += cpu_buffer->chunks.at[i].size;
	return size;
}

/* Readers mmap the pages, so they must be page-aligned. `out` will be written at offset `at`. */
static void put_cpu_list(const struct stream_writer *stream, struct buf *out,
			 const struct written_buffer *buffer, uint64_t at)
{
	AUTO(mem) char *clock = str_format("[%s]\n", dat_buffer_clock(buffer));
	uint64_t page = stream->machine->page_size;

	dat_put_string(out, "flyrecord");
	uint64_t end = at + out->len + 16 * stream->cpus + 8 + strlen(clock);
	uint64_t padding = (page - end % page) % page, next = end + padding;

	for (size_t cpu = 0; cpu < stream->cpus; cpu++) {
		uint64_t size = cpu < buffer->len ? cpu_buffer_size(buffer->at[cpu]) : 0;

		dat_put(stream, out, next, 8);
		dat_put(stream, out, size, 8);
		next += size;
	}
	dat_put_sized(stream, out, 8, clock, strlen(clock));
	buf_fill(out, 0, (ptrdiff_t)padding);
}

static int decompress_cpu_buffer(const struct stream_writer *stream, int fd,
				 const struct written_cpu_buffer *cpu_buffer)
{
	AUTO(buf) struct buf packed = {0};
	AUTO(buf) struct buf pages = {0};
	const struct input input = {.fd = stream->out.fd};
	struct error err;

	vec_each(chunk, &cpu_buffer->chunks) {
		errno = EIO;
		if (input_read_at(&input, chunk->at, chunk->packed_size, &packed, &err) < 0 ||
		    ZSTD_decompress(buf_reserve(&pages, chunk->size), chunk->size, packed.data,
				    packed.len) != chunk->size ||
		    fd_write_all(fd, pages.data, chunk->size) < 0)
			return -1;
	}
	return 0;
}

/* Writes `before`, the list and the pages at `*at`, which it advances. */
static int write_buffer(const struct stream_writer *stream, int fd, struct buf *before,
			const struct written_buffer *buffer, uint64_t *at)
{
	put_cpu_list(stream, before, buffer, *at);
	if (fd_write_all(fd, before->data, before->len) < 0)
		return -1;
	*at += before->len;
	before->len = 0;
	vec_each(cpu_buffer, buffer) {
		if (*cpu_buffer && decompress_cpu_buffer(stream, fd, *cpu_buffer) < 0)
			return -1;
		*at += cpu_buffer_size(*cpu_buffer);
	}
	return 0;
}

/* Old readers warn about unknown options, so kft's metadata is appended to the writer's name. */
static void put_options(const struct stream_writer *stream, struct buf *out, const char *kernel)
{
	AUTO(buf) struct buf writer = {0};

	dat_put_string(&writer, DAT_KFT_WRITER KFT_VERSION);
	buf_add(&writer, stream->metadata.text.data, stream->metadata.text.len);
	dat_put(stream, out, stream->cpus, 4);
	dat_put_string(out, "options  ");
	dat_put_option(stream, out, DAT_TRACECLOCK, "", 0);
	dat_put_option(stream, out, DAT_UNAME, kernel, strlen(kernel) + 1);
	dat_put_option(stream, out, DAT_VERSION, writer.data, writer.len);
}

static int write_offset(const struct stream_writer *stream, int fd, size_t place, uint64_t offset)
{
	char bytes[sizeof(offset)];

	machine_put(stream->machine, bytes, sizeof(bytes), offset);
	errno = EIO;
	return pwrite(fd, bytes, sizeof(bytes), (off_t)place) == sizeof(bytes) ? 0 : -1;
}

int64_t dat_write_v6(int fd, struct stream_writer *stream, const struct buf *comms,
		     const char *kernel)
{
	const struct written_buffer *top = &stream->buffers.at[BUFFER_MAIN];
	AUTO(mem) size_t *places = mem_zalloc(stream->buffers.len * sizeof(*places));
	AUTO(buf) struct buf head = {0};
	uint64_t size = 0;

	dat_put_start(stream, &head, "6");
	for (enum dat_id id = DAT_HEADER_INFO; id <= DAT_CMDLINES; id++)
		dat_put_part(stream, &head, id, comms);
	put_options(stream, &head, kernel);
	dat_buffers_each(buffer, stream) {
		AUTO(buf) struct buf option = {0};

		if (buffer == top)
			continue;
		dat_put(stream, &option, 0, 8);
		dat_put_string(&option, dat_buffer_name(stream, buffer));
		dat_put_option(stream, &head, DAT_BUFFER, option.data, option.len);
		places[buffer - stream->buffers.at] = head.len - option.len;
	}
	dat_put(stream, &head, DAT_OPTIONS, 2);
	if (write_buffer(stream, fd, &head, top, &size) < 0)
		return -1;
	dat_buffers_each(buffer, stream)
		if (buffer != top &&
		    (write_offset(stream, fd, places[buffer - stream->buffers.at], size) < 0 ||
		     write_buffer(stream, fd, &head, buffer, &size) < 0))
			return -1;
	return (int64_t)size;
}
