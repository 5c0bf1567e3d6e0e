/* pprof's profile.proto, with gzip: a sample for each path of calls, and for each stack. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#include "aggregate/paths.h"
#include "base/escape.h"
#include "output/export/export.h"

/* The numbers of the fields, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_COMMENT = 13,

	ANY_ID = 1,
	TYPE_NAME = 1,
	TYPE_UNIT = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

#define THE_MAPPING 1
#define FLUSH_SIZE ((size_t)64 << 10)

struct pprof {
	struct exporter exporter;
	struct paths paths;
	const struct path_tree *calls, *stacks; /* once it has ended; NULL for one that is empty */
	uint64_t first, last;

	gzFile file;
	uint64_t strings; /* how many have been written */
	struct buf message, inner;
	struct dict inlined; /* the locations with inlined calls, by their lines */
};

static void put_varint(struct buf *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buf_putc(out, (char)(value | 0x80));
	buf_putc(out, (char)value);
}

static void put_number(struct buf *out, unsigned int field, uint64_t value)
{
	put_varint(out, field << 3);
	put_varint(out, MIN(value, INT64_MAX));
}

/* Empties `bytes`. */
static void put_bytes(struct buf *out, unsigned int field, struct buf *bytes)
{
	put_varint(out, field << 3 | 2);
	put_varint(out, bytes->len);
	buf_add(out, buf_str(bytes), bytes->len);
	bytes->len = 0;
}

static void flush(struct pprof *pprof)
{
	struct writer *out = pprof->exporter.output.out;

	if (!out->error && out->buf.len &&
	    !gzwrite(pprof->file, out->buf.data, (unsigned int)out->buf.len))
		out->error = errno ?: EIO;
	out->buf.len = 0;
}

static void end_message(struct pprof *pprof, unsigned int field)
{
	put_bytes(&pprof->exporter.output.out->buf, field, &pprof->message);
	if (pprof->exporter.output.out->buf.len >= FLUSH_SIZE)
		flush(pprof);
}

/* Gives its index. A message's fields may come in any order, so the table grows as it is needed. */
static uint64_t add_string(struct pprof *pprof, const char *text)
{
	escape_text_str(&pprof->inner, text);
	put_bytes(&pprof->exporter.output.out->buf, PROFILE_STRING, &pprof->inner);
	return pprof->strings++;
}

static void put_type(struct pprof *pprof, const char *name, const char *unit)
{
	put_number(&pprof->message, TYPE_NAME, add_string(pprof, name));
	put_number(&pprof->message, TYPE_UNIT, add_string(pprof, unit));
	end_message(pprof, PROFILE_SAMPLE_TYPE);
}

static void put_comment(struct pprof *pprof, const char *text)
{
	uint64_t index = add_string(pprof, text);

	put_number(&pprof->exporter.output.out->buf, PROFILE_COMMENT, index);
}

static void put_comments(struct pprof *pprof)
{
	const struct source *source = output_source(pprof);
	const struct model *model = output_model(pprof);
	AUTO(mem) char *lost = str_format("incomplete: lost %" PRIu64 " events", model->lost);

	if (source->metadata->command)
		put_comment(pprof, source->metadata->command);
	if (model->lost)
		put_comment(pprof, lost);
	if (model->uncounted_losses || source->incomplete || source->unread_lines ||
	    source->metadata->is_overrun)
		put_comment(pprof, "incomplete: an unknown number of events is missing");
}

static void put_head(struct pprof *pprof)
{
	const struct trace_metadata *metadata = output_source(pprof)->metadata;

	add_string(pprof, "");
	/* pprof shows the last unless it is asked for another. */
	if (pprof->calls) {
		put_type(pprof, "calls", "count");
		put_type(pprof, "time", "nanoseconds");
	}
	if (pprof->stacks)
		put_type(pprof, "stacks", "count");
	/* This tells pprof not to look for programs to take names from. */
	put_number(&pprof->message, ANY_ID, THE_MAPPING);
	put_number(&pprof->message, MAPPING_FILE, add_string(pprof, "kernel"));
	put_number(&pprof->message, MAPPING_HAS_FUNCTIONS, 1);
	end_message(pprof, PROFILE_MAPPING);
	if (metadata->is_dated || metadata->date_offset)
		put_number(&pprof->exporter.output.out->buf, PROFILE_TIME,
			   pprof->first + metadata->date_offset);
	if (!(metadata->display.lacks & LACKS_CALL_TIMES))
		put_number(&pprof->exporter.output.out->buf, PROFILE_DURATION,
			   pprof->last - pprof->first);
	put_comments(pprof);
}

/* As a function and as its one location, with the same id. */
static void put_label(struct pprof *pprof, const struct label *label)
{
	put_number(&pprof->message, ANY_ID, label->id + 1);
	put_number(&pprof->message, FUNCTION_NAME, add_string(pprof, label->text));
	if (label->module)
		put_number(&pprof->message, FUNCTION_FILE, add_string(pprof, label->module));
	end_message(pprof, PROFILE_FUNCTION);
	put_number(&pprof->message, ANY_ID, label->id + 1);
	put_number(&pprof->message, LOCATION_MAPPING, THE_MAPPING);
	put_number(&pprof->inner, LINE_FUNCTION, label->id + 1);
	put_bytes(&pprof->message, LOCATION_LINE, &pprof->inner);
	end_message(pprof, PROFILE_LOCATION);
}

/*
 * Gives the location of a frame with inlined calls, and moves `step` from the innermost of them to
 * the frame's function. Such a location has a line for each, and its id comes after the labels'.
 */
static uint64_t inlined_location(struct pprof *pprof, const struct path **step)
{
	AUTO(buf) struct buf lines = {0};

	for (;; *step = (*step)->parent) {
		put_number(&pprof->inner, LINE_FUNCTION, (*step)->label->id + 1);
		put_bytes(&lines, LOCATION_LINE, &pprof->inner);
		if ((*step)->label->kind != LABEL_INLINED || !(*step)->parent->label)
			break;
	}
	struct dict_entry *entry = dict_add(&pprof->inlined, lines.data, lines.len);
	uint64_t *id = entry->value;

	if (!id) {
		entry->value = id = mem_zalloc(sizeof(*id));
		*id = pprof->exporter.output.labels.len + pprof->inlined.len;
		put_number(&pprof->message, ANY_ID, *id);
		put_number(&pprof->message, LOCATION_MAPPING, THE_MAPPING);
		buf_add(&pprof->message, lines.data, lines.len);
		end_message(pprof, PROFILE_LOCATION);
	}
	return *id;
}

static void put_samples(struct pprof *pprof, const struct path_tree *tree)
{
	AUTO(buf) struct buf locations = {0};

	path_each(path, &tree->root)
	{
		uint64_t calls = tree->is_timed ? path->count : 0;

		if (!path->self && !calls)
			continue;
		for (const struct path *step = path; step->label; step = step->parent)
			put_varint(&locations, step->label->kind == LABEL_INLINED
						       ? inlined_location(pprof, &step)
						       : step->label->id + 1);
		put_bytes(&pprof->message, SAMPLE_LOCATIONS, &locations);
		if (pprof->calls) {
			put_varint(&pprof->inner, calls);
			put_varint(&pprof->inner, tree->is_timed ? MIN(path->self, INT64_MAX) : 0);
		}
		if (pprof->stacks)
			put_varint(&pprof->inner, tree->is_timed ? 0 : path->self);
		put_bytes(&pprof->message, SAMPLE_VALUES, &pprof->inner);
		end_message(pprof, PROFILE_SAMPLE);
	}
}

static int check(void *self, struct error *err)
{
	struct pprof *pprof = self;

	pprof->calls = paths_finish(&pprof->paths, PATHS_OF_CALLS, err);
	pprof->stacks = paths_finish(&pprof->paths, PATHS_OF_STACKS, err);
	return paths_finish(&pprof->paths, PATHS_EITHER, err) ? 0 : -1;
}

static void finish(void *self)
{
	struct exporter *exporter = self;
	struct pprof *pprof = self;
	int fd = fcntl(exporter->output.out->fd, F_DUPFD_CLOEXEC, 0);

	if (!(pprof->file = gzdopen(fd, "wb"))) {
		exporter->output.out->error = errno;
		fd_release(&fd);
		return;
	}
	put_head(pprof);
	vec_each(label, &exporter->output.labels)
		put_label(pprof, *label);
	if (pprof->calls)
		put_samples(pprof, pprof->calls);
	if (pprof->stacks)
		put_samples(pprof, pprof->stacks);
	flush(pprof);
	if (gzclose(pprof->file) != Z_OK && !exporter->output.out->error)
		exporter->output.out->error = errno ?: EIO;
}

static void on_event(void *self, const struct event *event)
{
	struct pprof *pprof = self;

	if (!event->task)
		return;
	pprof->first = MIN(pprof->first, event->at.ts);
	pprof->last = MAX(pprof->last, event->at.ts);
	pprof->exporter.output.written += event->kind == EVENT_ENTER ||
					  event->kind == EVENT_LEAVE || event->stack ||
					  event->user_stack;
	paths_take(&pprof->paths, event);
}

static void release(void *self)
{
	struct pprof *pprof = self;

	paths_release(&pprof->paths);
	buf_release(&pprof->message);
	buf_release(&pprof->inner);
	dict_release_values(&pprof->inlined);
	exporter_release(&pprof->exporter);
}

static bool start(void *self)
{
	struct pprof *pprof = self;

	exporter_start(self);
	paths_init(&pprof->paths, self, &pprof->exporter.output.labeller, false);
	pprof->first = UINT64_MAX;
	return true;
}

const struct output_type pprof_output = {
	.stage = {.size = sizeof(struct pprof),
		  .call_size = sizeof(struct open_call),
		  .start = start,
		  .event = on_event,
		  .check = check,
		  .release = release},
	.name = "to-pprof",
	.help = "a profile of calls or stacks, for pprof",
	.group = OUTPUT_EXPORT,
	.is_binary = true,
	.finish = finish,
};
