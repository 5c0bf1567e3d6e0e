#include "output/export/ctf_streams.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "output/export/ctf_record.h"

#define PACKET_MAGIC "\xc1\x1f\xfc\xc1"
#define PACKET_HEAD_SIZE 52
#define CPU_ID_SIZE 4 /* it ends the head */
#define PACKET_SIZE ((size_t)60 << 10)
#define LATE_LIMIT ((size_t)12 << 20)

struct ctf_stream {
	int cpu;
	int number;		 /* among its CPU's, from 0 */
	struct ctf_stream *next; /* for what is too late for this one */
	struct buf packet;	 /* empty, or room for the head and then events */
	uint64_t first, last;
	uint64_t lost;
	bool has_file;
};

struct ctf_late {
	uint64_t ts;
	uint32_t at, len;
	int cpu;
};

void ctf_streams_declare(const struct ctf_streams *streams, struct buf *out, const char *clock)
{
	buf_printf(
		out,
		"\ntrace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = le;\n"
		"\tpacket.header := struct {\n"
		"\t\tinteger { size = 32; align = 8; base = 16; } magic;\n"
		"\t\tinteger { size = 32; align = 8; } stream_id;\n"
		"\t};\n};\n"
		"%s"
		"\nstream {\n\tid = 0;\n"
		"\tpacket.context := struct {\n"
		"\t\tinteger { size = 64; align = 8; map = clock.perf_clock.value; } timestamp_begin;\n"
		"\t\tinteger { size = 64; align = 8; map = clock.perf_clock.value; } timestamp_end;\n"
		"\t\tinteger { size = 64; align = 8; } content_size;\n"
		"\t\tinteger { size = 64; align = 8; } packet_size;\n"
		"\t\tinteger { size = 64; align = 8; } events_discarded;\n"
		"%s"
		"\t};\n"
		"\tevent.header := struct {\n"
		"\t\tinteger { size = 32; align = 8; } id;\n"
		"\t\tinteger { size = 64; align = 8; map = clock.perf_clock.value; } timestamp;\n"
		"\t};\n};\n",
		clock,
		streams->lacks_cpus ? "" : "\t\tinteger { size = 32; align = 8; } cpu_id;\n");
}

/* No file stays open, since a machine may have more CPUs than a process may have descriptors. */
static void append(struct ctf_streams *streams, const char *name, const struct buf *bytes)
{
	if (streams->error)
		return;
	int fd = openat(streams->folder, name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

	if (fd < 0 || fd_write_all(fd, bytes->data, bytes->len) < 0)
		streams->error = errno;
	if (fd >= 0 && close(fd) < 0)
		streams->error = streams->error ?: errno;
}

static size_t head_size(const struct ctf_streams *streams)
{
	return PACKET_HEAD_SIZE - (streams->lacks_cpus ? CPU_ID_SIZE : 0);
}

static void begin_packet(const struct ctf_streams *streams, struct ctf_stream *stream, uint64_t ts)
{
	buf_fill(&stream->packet, 0, (ptrdiff_t)head_size(streams));
	stream->first = stream->last = ts;
}

static void end_packet(struct ctf_streams *streams, struct ctf_stream *stream)
{
	AUTO(buf) struct buf head = {0};
	AUTO(buf) struct buf name = {0};

	if (!stream->packet.len)
		return;
	buf_puts(&head, PACKET_MAGIC);
	ctf_put(&head, 4, 0);
	ctf_put(&head, 8, stream->first);
	ctf_put(&head, 8, stream->last);
	ctf_put(&head, 8, 8 * (uint64_t)stream->packet.len);
	ctf_put(&head, 8, 8 * (uint64_t)stream->packet.len);
	ctf_put(&head, 8, stream->lost);
	ctf_put(&head, CPU_ID_SIZE, (uint64_t)stream->cpu);
	memcpy(stream->packet.data, head.data, head_size(streams));
	buf_printf(&name, CTF_STREAM_PREFIX "%d", stream->cpu);
	if (stream->number)
		buf_printf(&name, ".%d", stream->number);
	append(streams, buf_str(&name), &stream->packet);
	stream->packet.len = 0;
	stream->has_file = true;
}

static void put_event(struct ctf_streams *streams, struct ctf_stream *stream, uint64_t ts,
		      const char *bytes, size_t len)
{
	if (!stream->packet.len)
		begin_packet(streams, stream, ts);
	buf_add(&stream->packet, bytes, len);
	stream->last = ts;
	if (stream->packet.len >= PACKET_SIZE)
		end_packet(streams, stream);
}

static struct ctf_stream *stream_new(int cpu, int number)
{
	struct ctf_stream *stream = mem_zalloc(sizeof(*stream));

	stream->cpu = cpu;
	stream->number = number;
	return stream;
}

static struct ctf_stream *first_stream(struct ctf_streams *streams, int cpu)
{
	while (streams->by_cpu.len <= (size_t)cpu)
		vec_push(&streams->by_cpu, NULL);
	return streams->by_cpu.at[cpu] ?: (streams->by_cpu.at[cpu] = stream_new(cpu, 0));
}

static int compare_late(const void *left, const void *right)
{
	const struct ctf_late *a = left, *b = right;

	return a->ts != b->ts ? (a->ts > b->ts) - (a->ts < b->ts)
			      : (a->at > b->at) - (a->at < b->at);
}

/* Since they are sorted, this adds at most one stream to a CPU. */
static void put_late(struct ctf_streams *streams)
{
	vec_sort(&streams->late, compare_late);
	vec_each(late, &streams->late) {
		struct ctf_stream *stream = first_stream(streams, late->cpu);

		while (late->ts < stream->last)
			stream = stream->next
					 ?: (stream->next =
						     stream_new(late->cpu, stream->number + 1));
		put_event(streams, stream, late->ts, streams->late_bytes.data + late->at,
			  late->len);
	}
	streams->late.len = streams->late_bytes.len = 0;
	vec_each(first, &streams->by_cpu) {
		for (struct ctf_stream *stream = *first; stream; stream = stream->next) {
			end_packet(streams, stream);
			buf_release(&stream->packet);
		}
	}
}

void ctf_streams_add(struct ctf_streams *streams, int cpu, uint64_t ts, const struct buf *event)
{
	struct ctf_stream *stream = first_stream(streams, cpu);

	if (ts >= stream->last) {
		put_event(streams, stream, ts, event->data, event->len);
		return;
	}
	vec_push(&streams->late, (struct ctf_late){ts, (uint32_t)streams->late_bytes.len,
						   (uint32_t)event->len, cpu});
	buf_add(&streams->late_bytes, event->data, event->len);
	if (streams->late_bytes.len + streams->late.len * sizeof(*streams->late.at) >=
	    (streams->late_limit ?: LATE_LIMIT))
		put_late(streams);
}

/* Readers take the difference between two packets' totals, so a loss needs a packet before it. */
void ctf_streams_lose(struct ctf_streams *streams, int cpu, uint64_t ts, uint64_t count)
{
	struct ctf_stream *stream = first_stream(streams, cpu);

	ts = MAX(ts, stream->last);
	if (!stream->has_file && !stream->packet.len)
		begin_packet(streams, stream, ts);
	end_packet(streams, stream);
	/* They place it between the two packets' ends, which an empty one keeps close. */
	stream->lost += count;
	begin_packet(streams, stream, ts);
	end_packet(streams, stream);
}

void ctf_streams_finish(struct ctf_streams *streams, const struct buf *metadata)
{
	put_late(streams);
	append(streams, CTF_METADATA, metadata);
}

void ctf_streams_release(struct ctf_streams *streams)
{
	vec_each(first, &streams->by_cpu) {
		for (struct ctf_stream *stream = *first, *next; stream; stream = next) {
			next = stream->next;
			buf_release(&stream->packet);
			free(stream);
		}
	}
	vec_free(&streams->by_cpu);
	vec_free(&streams->late);
	buf_release(&streams->late_bytes);
}

bool ctf_owns(int folder, const char *name)
{
	bool is_stream = str_starts(name, CTF_STREAM_PREFIX);
	char start[sizeof(CTF_METADATA_START)] = "";

	if (!is_stream && !str_eq(name, CTF_METADATA))
		return false;
	if (is_stream && name[strspn(name + strlen(CTF_STREAM_PREFIX), "0123456789.") +
			      strlen(CTF_STREAM_PREFIX)])
		return false;
	AUTO(fd) int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	ssize_t len = fd < 0 ? -1 : pread(fd, start, sizeof(start) - 1, 0);

	/* perf leaves an empty file for a CPU that had no events. */
	return is_stream ? !len || str_starts(start, PACKET_MAGIC)
			 : str_eq(start, CTF_METADATA_START);
}
