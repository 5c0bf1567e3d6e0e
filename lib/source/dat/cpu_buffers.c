/* Tracks a trace.dat's buffers, and the file range of each CPU's data. */
#include "base/escape.h"
#include "source/dat/reader.h"

#define MAX_CPU_BUFFERS (4 * (size_t)MAX_CPUS)

struct dat_buffer *dat_add_buffer(struct dat_reader *reader, const char *name, uint64_t at)
{
	if (reader->buffers.len == MAX_INSTANCES) {
		recording_damaged(reader->recording, "it has over %d instances", MAX_INSTANCES);
		return NULL;
	}
	struct dat_buffer *buffer = mem_zalloc(sizeof(*buffer));

	*buffer = (struct dat_buffer){
		.instance = {.name = str_dup(name),
			     .number = *name ? (uint16_t)(reader->buffers.len + 1) : 0},
		.at = at,
		.page_size = reader->machine.page_size};
	vec_push(&reader->buffers, buffer);
	return buffer;
}

void dat_add_cpu_buffer(struct dat_reader *reader, struct dat_buffer *buffer, uint64_t cpu,
			uint64_t at, uint64_t size)
{
	struct recording *recording = reader->recording;

	if (!size)
		return;
	if (reader->cpu_buffers.len == MAX_CPU_BUFFERS)
		recording_damaged(recording, "its buffers have over %zu CPUs in all",
				  MAX_CPU_BUFFERS);
	else if (cpu >= MAX_CPUS)
		recording_damaged(recording, "it claims a CPU %" PRIu64, cpu);
	else if (!is_page_size(buffer->page_size))
		recording_damaged(recording,
				  "the buffer at byte %" PRIu64 " claims a page of %u bytes",
				  buffer->at, buffer->page_size);
	else
		vec_push(&reader->cpu_buffers,
			 (struct dat_cpu_buffer){.reader = reader,
						 .buffer = buffer,
						 .cpu = (int)cpu,
						 .at = MIN(at, INT64_MAX),
						 .end = MIN(at, INT64_MAX) +
							MIN(size, INT64_MAX - 4)});
}

static int compare_cpu_buffers(const void *left, const void *right)
{
	const struct dat_cpu_buffer *a = left, *b = right;

	return a->at != b->at ? (a->at > b->at) - (a->at < b->at) : a->cpu - b->cpu;
}

/* Clips the range at `next`, the next CPU buffer. Without overlaps, work is linear in file size. */
static void clip_cpu_buffer(struct dat_cpu_buffer *cpu_buffer, uint64_t next)
{
	struct recording *recording = cpu_buffer->reader->recording;
	uint64_t size = recording->input.size;

	if (cpu_buffer->end > size)
		recording_damaged(recording,
				  "it ends at byte %" PRIu64
				  ", and the events of CPU %d go on to %" PRIu64,
				  size, cpu_buffer->cpu, cpu_buffer->end);
	else if (cpu_buffer->end > next)
		recording_damaged(recording, "the events of two CPUs overlap at byte %" PRIu64,
				  next);
	cpu_buffer->is_cut = cpu_buffer->end > MIN(size, next);
	/* Some writers include the 4-byte chunk count in the size, and some do not. */
	cpu_buffer->end += cpu_buffer->buffer->compressed ? 4 : 0;
	cpu_buffer->end = MIN(cpu_buffer->end, MIN(size, next));
	cpu_buffer->at = MIN(cpu_buffer->at, cpu_buffer->end);
}

/* Like trace-cmd, start every line with a column as wide as the longest buffer name. */
static void label_buffers(struct dat_reader *reader)
{
	size_t width = 0;

	vec_each(each, &reader->buffers) {
		struct dat_buffer *buffer = *each;

		buffer->internal = reader->by_kft && str_eq(buffer->instance.name, DAT_OWN_BUFFER);
		buffer->instance.counts_ticks &= !reader->clock.tick_scale;
		if (!buffer->internal)
			width = MAX(width, strlen(buffer->instance.name));
		reader->has_instances |= !reader->by_kft || width || buffer->instance.counts_ticks;
	}
	vec_each(buffer, &reader->buffers) {
		struct instance *instance = &(*buffer)->instance;
		struct buf label = {0};

		buf_fill(&label, ' ', (ptrdiff_t)width - (ptrdiff_t)strlen(instance->name));
		escape_text_str(&label, instance->name);
		buf_puts(&label, *instance->name ? ": " : width ? "  " : "");
		instance->label = buf_detach(&label);
	}
}

void dat_finish_cpu_buffers(struct dat_reader *reader)
{
	struct source *source = &reader->recording->source;

	vec_sort(&reader->cpu_buffers, compare_cpu_buffers);
	vec_each(cpu_buffer, &reader->cpu_buffers) {
		clip_cpu_buffer(cpu_buffer, cpu_buffer < vec_last(&reader->cpu_buffers)
						    ? cpu_buffer[1].at
						    : UINT64_MAX);
		source->largest_page = MAX(source->largest_page, cpu_buffer->buffer->page_size);
	}
	label_buffers(reader);
}

void dat_release_cpu_buffers(struct dat_reader *reader)
{
	vec_each(cpu_buffer, &reader->cpu_buffers)
		buf_release(&cpu_buffer->pages);
	vec_free(&reader->cpu_buffers);
	vec_each(buffer, &reader->buffers) {
		free((*buffer)->instance.name);
		free((*buffer)->instance.label);
		free(*buffer);
	}
	vec_free(&reader->buffers);
}
