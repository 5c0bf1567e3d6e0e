#include "output/record/dat_write.h"

#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "output/record/dat_parts.h"
#include "source/input.h"

/* A section's description is an offset into this string table. */
static const char descriptions[] = "kft";

struct range {
	uint64_t at, len;
	uint32_t checksum;
};

struct dat_writer {
	struct stream_writer *stream;
	struct buf head;    /* the file's contents before the first buffer */
	struct buf options; /* the options added so far */
	struct {
		VEC(struct range);
	} ranges;
};

static void put(const struct dat_writer *dat, struct buf *out, uint64_t value, size_t size)
{
	dat_put(dat->stream, out, value, size);
}

static void put_section_head(const struct dat_writer *dat, struct buf *out, enum dat_id id,
			     bool compressed, uint64_t size)
{
	put(dat, out, id, 2);
	put(dat, out, compressed ? DAT_COMPRESSED : 0, 2);
	put(dat, out, 0, 4);
	put(dat, out, size, 8);
}

static void put_number_option(struct dat_writer *dat, enum dat_id id, uint64_t value, size_t size)
{
	char bytes[sizeof(value)];

	machine_put(dat->stream->machine, bytes, size, value);
	dat_put_option(dat->stream, &dat->options, id, bytes, size);
}

/* Compresses a part into a section that an option points at. */
static void put_section(struct dat_writer *dat, enum dat_id id, const struct buf *comms)
{
	AUTO(buf) struct buf content = {0};
	AUTO(buf) struct buf packed = {0};

	dat_put_part(dat->stream, &content, id, comms);
	stream_compress(dat->stream, &packed, content.data, content.len);
	put_number_option(dat, id, dat->head.len, 8);
	put_section_head(dat, &dat->head, id, true, 8 + packed.len);
	put(dat, &dat->head, packed.len, 4);
	put(dat, &dat->head, content.len, 4);
	buf_add(&dat->head, packed.data, packed.len);
}

static bool has_chunks(const struct written_cpu_buffer *cpu_buffer)
{
	return cpu_buffer && cpu_buffer->chunks.len;
}

/* The size that the buffer option stores, which excludes the leading chunk count. */
static uint64_t cpu_buffer_size(const struct written_cpu_buffer *cpu_buffer)
{
	uint64_t size = 0;

	vec_each(chunk, &cpu_buffer->chunks)
		size += 8 + chunk->packed_size;
	return size;
}

/* Adds the option for a buffer whose section starts at `at`, and returns the section's end. */
static uint64_t put_buffer_option(struct dat_writer *dat, const struct written_buffer *buffer,
				  uint64_t at)
{
	AUTO(buf) struct buf option = {0};
	size_t cpus = 0;

	vec_each(cpu_buffer, buffer)
		cpus += has_chunks(*cpu_buffer);
	put(dat, &option, at, 8);
	dat_put_string(&option, dat_buffer_name(dat->stream, buffer));
	dat_put_string(&option, dat_buffer_clock(buffer));
	put(dat, &option, dat->stream->machine->page_size, 4);
	put(dat, &option, cpus, 4);
	at += DAT_SECTION_HEAD_SIZE;
	vec_each(cpu_buffer, buffer) {
		if (!has_chunks(*cpu_buffer))
			continue;
		put(dat, &option, (uint64_t)(*cpu_buffer)->cpu_buffer.cpu, 4);
		put(dat, &option, at, 8);
		put(dat, &option, cpu_buffer_size(*cpu_buffer), 8);
		at += 4 + cpu_buffer_size(*cpu_buffer);
	}
	dat_put_option(dat->stream, &dat->options, DAT_BUFFER, option.data, option.len);
	return at;
}

/* Ends the head. The options' size does not depend on the offsets and sizes that they hold. */
static void put_options(struct dat_writer *dat, uint64_t first_buffer)
{
	uint64_t at = first_buffer;

	dat_buffers_each(buffer, dat->stream)
		at = put_buffer_option(dat, buffer, at);
	put_number_option(dat, DAT_OPTIONS, 0, 8);
	put_section_head(dat, &dat->head, DAT_OPTIONS, false, dat->options.len);
	buf_add(&dat->head, dat->options.data, dat->options.len);
	put_section_head(dat, &dat->head, DAT_STRINGS, false, sizeof(descriptions));
	dat_put_string(&dat->head, descriptions);
}

/* Writes bytes that are no chunk at `at`, records their checksum, and empties `bytes`. */
static int write_checksummed(struct dat_writer *dat, int fd, struct buf *bytes, uint64_t at)
{
	size_t len = bytes->len;

	vec_push(&dat->ranges, (struct range){at, len, checksum(bytes->data, len)});
	bytes->len = 0;
	return lseek(fd, (off_t)at, SEEK_SET) < 0 ? -1 : fd_write_all(fd, bytes->data, len);
}

static int copy_chunks(const struct dat_writer *dat, int fd, struct written_cpu_buffer *cpu_buffer)
{
	AUTO(buf) struct buf bytes = {0};
	AUTO(buf) struct buf stored = {0};
	const struct input input = {.fd = dat->stream->out.fd};
	struct error err;

	vec_each(chunk, &cpu_buffer->chunks) {
		errno = EIO;
		if (input_read_at(&input, chunk->at,
				  chunk->is_plain ? chunk->size : chunk->packed_size, &stored,
				  &err) < 0)
			return -1;
		bytes.len = 0;
		put(dat, &bytes, 0, 4);
		put(dat, &bytes, chunk->size, 4);
		if (chunk->is_plain)
			stream_compress(dat->stream, &bytes, stored.data, stored.len);
		else
			buf_add(&bytes, stored.data, stored.len);
		chunk->packed_size = (uint32_t)(bytes.len - 8);
		machine_put(dat->stream->machine, bytes.data, 4, chunk->packed_size);
		errno = ENOMEM;
		if (!chunk->packed_size || fd_write_all(fd, bytes.data, bytes.len) < 0)
			return -1;
	}
	return 0;
}

/* Writes the section at `*at`, which it advances. Its head comes last, once its size is known. */
static int write_buffer(struct dat_writer *dat, int fd, const struct written_buffer *buffer,
			uint64_t *at)
{
	AUTO(buf) struct buf bytes = {0};
	uint64_t start = *at;

	*at += DAT_SECTION_HEAD_SIZE;
	vec_each(cpu_buffer, buffer) {
		if (!has_chunks(*cpu_buffer))
			continue;
		put(dat, &bytes, (*cpu_buffer)->chunks.len, 4);
		if (write_checksummed(dat, fd, &bytes, *at) < 0 ||
		    copy_chunks(dat, fd, *cpu_buffer) < 0)
			return -1;
		*at += 4 + cpu_buffer_size(*cpu_buffer);
	}
	put_section_head(dat, &bytes, DAT_BUFFER, true, *at - start - DAT_SECTION_HEAD_SIZE);
	return write_checksummed(dat, fd, &bytes, start);
}

/* Reserves space for kft's section, which is filled in last. Returns its content's offset. */
static size_t reserve_own_section(struct dat_writer *dat)
{
	/* Ranges: before and after this section, each buffer header, and each chunk count. */
	size_t ranges = 2;

	dat_buffers_each(buffer, dat->stream) {
		ranges++;
		vec_each(cpu_buffer, buffer)
			ranges += has_chunks(*cpu_buffer);
	}
	size_t size =
		DAT_KFT_HEAD_SIZE + ranges * DAT_KFT_RANGE_SIZE + dat->stream->metadata.text.len;

	put_section_head(dat, &dat->head, DAT_KFT, false, size);
	buf_fill(&dat->head, 0, (ptrdiff_t)size);
	return dat->head.len - size;
}

static void fill_own_section(struct dat_writer *dat, size_t start, size_t end, uint64_t file_size)
{
	AUTO(buf) struct buf rest = {0};
	struct buf *head = &dat->head;
	size_t head_len = head->len;

	vec_push(&dat->ranges, (struct range){0, start, checksum(head->data, start)});
	vec_push(&dat->ranges,
		 (struct range){end, head_len - end, checksum(head->data + end, head_len - end)});
	put_little_endian(&rest, file_size, 8);
	put_little_endian(&rest, dat->ranges.len, 4);
	vec_each(range, &dat->ranges) {
		put_little_endian(&rest, range->at, 8);
		put_little_endian(&rest, range->len, 8);
		put_little_endian(&rest, range->checksum, 4);
	}
	buf_add(&rest, buf_str(&dat->stream->metadata.text), dat->stream->metadata.text.len);
	head->len = start;
	put_little_endian(head, DAT_KFT_VERSION, 4);
	put_little_endian(head, checksum(rest.data, rest.len), 4);
	buf_add(head, rest.data, rest.len);
	head->len = head_len;
}

static void dat_writer_release(struct dat_writer *dat)
{
	buf_release(&dat->head);
	buf_release(&dat->options);
	vec_free(&dat->ranges);
}

int64_t dat_write(int fd, struct stream_writer *stream, const struct buf *comms, const char *kernel)
{
	static const char writer[] = DAT_KFT_WRITER KFT_VERSION;
	AUTO(dat_writer) struct dat_writer dat = {.stream = stream};
	struct buf *head = &dat.head;

	dat_put_start(stream, head, "7");
	dat_put_string(head, "zstd");
	dat_put_string(head, ZSTD_versionString());
	size_t options_offset = head->len;

	put(&dat, head, 0, 8);
	size_t own_start = reserve_own_section(&dat), own_end = head->len;

	for (enum dat_id id = DAT_HEADER_INFO; id <= DAT_CMDLINES; id++)
		put_section(&dat, id, comms);
	machine_put(stream->machine, head->data + options_offset, 8, head->len);
	put_number_option(&dat, DAT_CPUCOUNT, stream->cpus, 4);
	dat_put_option(stream, &dat.options, DAT_UNAME, kernel, strlen(kernel) + 1);
	dat_put_option(stream, &dat.options, DAT_VERSION, writer, sizeof(writer));
	size_t head_len = head->len, options_len = dat.options.len;

	put_options(&dat, 0);
	uint64_t first_buffer = head->len, size = first_buffer;

	/* The head is written last, so that an unfinished file is not taken for a trace.dat. */
	dat_buffers_each(buffer, stream)
		if (write_buffer(&dat, fd, buffer, &size) < 0)
			return -1;
	head->len = head_len;
	dat.options.len = options_len;
	put_options(&dat, first_buffer);
	fill_own_section(&dat, own_start, own_end, size);
	if (lseek(fd, 0, SEEK_SET) < 0 || fd_write_all(fd, head->data, head->len) < 0)
		return -1;
	return (int64_t)size;
}
