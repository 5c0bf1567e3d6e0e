/* Reads the stream format incrementally. */
#include <inttypes.h>
#include <zstd.h>

#include "source/recording.h"
#include "source/stream/frame.h"

/* The most page data to buffer until the next sync. kft writes a few megabytes between syncs. */
#define WAITING_LIMIT ((size_t)256 << 20)

struct stream_reader {
	struct map cpu_buffers; /* keyed by CPU and the internal flag */
	struct {
		VEC(struct stream_cpu_buffer *);
	} unmarked; /* CPU buffers that got pages since their last gap marker */
	ZSTD_DCtx *zstd;
	struct buf pages;
	uint64_t until;
	bool after_gap;
	bool ended;
};

struct stream_cpu_buffer {
	size_t number;
	bool is_unmarked;
};

/* Finds and consumes the next valid frame. Returns false at the end of the input. */
static bool next_frame(struct recording *recording, struct frame *frame,
		       const unsigned char **content)
{
	struct stream_reader *reader = recording->reader;
	struct input *input = &recording->input;
	const unsigned char *bytes;
	struct error err;

	for (bool searching = false;; searching = true) {
		ptrdiff_t got = input_peek(input, FRAME_HEAD_SIZE, &bytes, &err);
		bool has_head = got == FRAME_HEAD_SIZE && frame_read_head(bytes, frame);
		size_t size = FRAME_HEAD_SIZE + (has_head ? frame->len : 0);

		got = has_head ? input_peek(input, size, &bytes, &err) : got;
		if (got < 0)
			recording_damaged(recording, "%s", err.message);
		else if ((size_t)got < size)
			recording_damaged(recording,
					  "it ends at byte %" PRIu64 ", before the recording did",
					  input->at + (uint64_t)got);
		recording->source.ends_early = got >= 0 && (size_t)got < size;
		if (got < 0 || (size_t)got < size)
			return false;
		*content = bytes + FRAME_HEAD_SIZE;
		bool intact = has_head &&
			      frame_checksum(frame->type, *content, frame->len) == frame->checksum;

		if (!intact && !searching)
			recording_damaged(recording, "the block at byte %" PRIu64 " is damaged",
					  input->at);
		input->at += has_head ? size : 1;
		if (intact)
			return true;
		reader->after_gap = true;
	}
}

static int add_text(struct catalog *catalog, const struct frame *frame, const char *text,
		    struct error *err)
{
	size_t system = strnlen(text, frame->len);

	switch (frame->type) {
	case FRAME_METADATA:
		return catalog_add(catalog, PART_METADATA, text, frame->len, err);
	case FRAME_SYMBOLS:
		return catalog_add(catalog, PART_SYMBOLS, text, frame->len, err);
	case FRAME_STRINGS:
		return catalog_add(catalog, PART_STRINGS, text, frame->len, err);
	case FRAME_FORMAT:
		if (system == frame->len)
			return error_set(err, EBADMSG, "a format has no system");
		return catalog_add_format(catalog, text, text + system + 1, frame->len - system - 1,
					  err);
	default:
		return 0;
	}
}

static void mark_loss(struct recording *recording, struct merge *merge, size_t cpu_buffer)
{
	const struct stream_reader *reader = recording->reader;

	merge_push(merge, cpu_buffer, page_new_loss(&recording->catalog.machine, reader->until, 0));
}

/* Looks up or creates the CPU buffer for pages that are about to be pushed. */
static size_t cpu_buffer_of(struct recording *recording, struct merge *merge, int cpu,
			    bool internal)
{
	struct stream_reader *reader = recording->reader;
	uint64_t key = (uint64_t)cpu * 2 + internal;
	struct stream_cpu_buffer *cpu_buffer = map_get(&reader->cpu_buffers, key);

	if (!cpu_buffer) {
		cpu_buffer = mem_zalloc(sizeof(*cpu_buffer));
		cpu_buffer->number = merge_add_cpu_buffer(
			merge, (struct cpu_buffer){.cpu = cpu, .internal = internal});
		map_put(&reader->cpu_buffers, key, cpu_buffer);
		if (recording->source.faults && !internal)
			mark_loss(recording, merge, cpu_buffer->number);
	}
	if (!internal && !cpu_buffer->is_unmarked)
		vec_push(&reader->unmarked, cpu_buffer);
	cpu_buffer->is_unmarked = true;
	return cpu_buffer->number;
}

static int add_pages(struct recording *recording, struct merge *merge, const struct frame *frame,
		     const unsigned char *content, struct error *err)
{
	struct stream_reader *reader = recording->reader;
	const struct machine *machine = &recording->catalog.machine;

	if (frame->len < PAGES_HEAD_SIZE)
		return error_set(err, EBADMSG, "a block of events is too short");
	uint64_t cpu = little_endian(content, 4), size = little_endian(content + 8, 4);
	bool is_plain = frame->type == FRAME_PLAIN_PAGES;
	const unsigned char *stored = content + PAGES_HEAD_SIZE;
	size_t len = frame->len - PAGES_HEAD_SIZE;

	if (cpu >= MAX_CPUS || size > MAX(CHUNK_LIMIT, machine->page_size) ||
	    size % machine->page_size ||
	    (is_plain ? len
		      : ZSTD_decompressDCtx(reader->zstd, buf_reserve(&reader->pages, size), size,
					    stored, len)) != size)
		return error_set(err, EBADMSG, "a block of events cannot be unpacked");
	size_t cpu_buffer =
		cpu_buffer_of(recording, merge, (int)cpu, little_endian(content + 4, 4));
	const char *pages = is_plain ? (const char *)stored : reader->pages.data;

	for (size_t at = 0; at < size; at += machine->page_size)
		merge_push(merge, cpu_buffer, page_copy(machine, pages + at));
	return 0;
}

/* The unreadable data may have held events of any CPU buffer, so mark them all. */
static void mark_gap(struct recording *recording, struct merge *merge)
{
	struct stream_reader *reader = recording->reader;

	vec_each(cpu_buffer, &reader->unmarked) {
		mark_loss(recording, merge, (*cpu_buffer)->number);
		(*cpu_buffer)->is_unmarked = false;
	}
	reader->unmarked.len = 0;
	reader->after_gap = false;
}

static uint64_t feed(struct recording *recording, struct merge *merge)
{
	struct stream_reader *reader = recording->reader;
	const unsigned char *content;
	struct frame frame;
	struct error err;
	size_t most_pages = WAITING_LIMIT / recording->catalog.machine.page_size;

	while (!reader->ended && merge_waiting_pages(merge) <= most_pages &&
	       next_frame(recording, &frame, &content)) {
		uint64_t at = recording->input.at - frame.len - FRAME_HEAD_SIZE;

		if (reader->after_gap)
			mark_gap(recording, merge);
		reader->ended = frame.type == FRAME_END;
		if (frame.type == FRAME_SYNC && frame.len == 8)
			return reader->until = MIN(little_endian(content, 8), UINT64_MAX - 1);
		bool has_pages = frame.type == FRAME_PAGES || frame.type == FRAME_PLAIN_PAGES;
		int added = has_pages ? add_pages(recording, merge, &frame, content, &err)
				      : add_text(&recording->catalog, &frame, (const char *)content,
						 &err);

		reader->after_gap = added < 0 && has_pages;
		if (added < 0)
			recording_damaged(recording, "at byte %" PRIu64 ", %s", at, err.message);
	}
	if (reader->after_gap)
		mark_gap(recording, merge);
	/* Do not read a pipe past the end frame: a traced process may still hold it open. */
	if (reader->ended && recording->input.size != UINT64_MAX &&
	    input_peek(&recording->input, 1, &content, &err) > 0)
		recording_damaged(recording, "what follows byte %" PRIu64 " is no part of it",
				  recording->input.at);
	if (merge_waiting_pages(merge) > most_pages)
		recording_damaged(recording,
				  "by byte %" PRIu64 ", over %zu MB of events are out of order",
				  recording->input.at, WAITING_LIMIT >> 20);
	return UINT64_MAX;
}

static int read_head(struct recording *recording, enum frame_type type, size_t least,
		     struct frame *frame, const unsigned char **content, struct error *err)
{
	uint64_t at = recording->input.at;
	bool found = next_frame(recording, frame, content);

	if (found && frame->type == type && frame->len >= least)
		return 0;
	error_fill(err, EBADMSG, STATUS_FAILURE, "its header is %s at byte %" PRIu64,
		   found ? "damaged" : "cut short or damaged", at);
	return error_hint(err,
			  "no event can be read without it: copy the file again, or record again");
}

static void free_zstd(void *reader)
{
	ZSTD_freeDCtx(((struct stream_reader *)reader)->zstd);
}

static int open_stream(struct recording *recording, struct error *err)
{
	struct stream_reader *reader = recording->reader = mem_zalloc(sizeof(*reader));
	const unsigned char *content;
	struct frame frame;
	ptrdiff_t magic = input_peek(&recording->input, STREAM_MAGIC_SIZE, &content, err);

	if (magic < 0)
		return -1;
	reader->zstd = ZSTD_createDCtx();
	if (!reader->zstd)
		mem_exhausted();
	mem_set_finalizer(reader, free_zstd);
	recording->input.at += (uint64_t)magic;
	if (read_head(recording, FRAME_MACHINE, 16, &frame, &content, err) < 0)
		return -1;
	if (little_endian(content, 4) != STREAM_VERSION) {
		error_fill(err, EBADMSG, STATUS_FAILURE, "it is a stream of version %" PRIu64,
			   little_endian(content, 4));
		return error_hint(err, "read it with a newer kft");
	}
	struct machine machine = {.big_endian = little_endian(content + 4, 4),
				  .long_size = (uint32_t)little_endian(content + 8, 4),
				  .page_size = (uint32_t)little_endian(content + 12, 4)};

	if (catalog_init(&recording->catalog, &machine, err) < 0)
		return -1;
	/* The view needs the first metadata frame. If that is damaged, reread this frame later. */
	if (!next_frame(recording, &frame, &content))
		reader->ended = true;
	else if (frame.type == FRAME_METADATA)
		return add_text(&recording->catalog, &frame, (const char *)content, err);
	else
		recording->input.at -= frame.len + FRAME_HEAD_SIZE;
	return 0;
}

static void close_stream(struct recording *recording)
{
	struct stream_reader *reader = recording->reader;

	map_release_values(&reader->cpu_buffers);
	vec_free(&reader->unmarked);
	ZSTD_freeDCtx(reader->zstd);
	buf_release(&reader->pages);
	mem_release(&recording->reader);
}

const struct recording_form stream_form = {STREAM_MAGIC, STREAM_MAGIC_SIZE, open_stream, feed,
					   .close = close_stream};
