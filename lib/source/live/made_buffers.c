#include "source/live/made_buffers.h"

void made_buffers_begin(struct made_buffers *buffers, const struct machine *machine,
			struct batch *batch, size_t *cpu_buffers)
{
	buffers->machine = machine;
	buffers->batch = batch;
	buffers->cpu_buffers = cpu_buffers;
	vec_each(buffer, buffers)
		buffer->writer = (struct page_writer){0};
}

static struct made_buffer *add_page(struct made_buffers *buffers, size_t index,
				    struct cpu_buffer kind, struct page *page)
{
	while (buffers->len <= index)
		vec_push(buffers, (struct made_buffer){0});
	struct made_buffer *buffer = &buffers->at[index];

	if (!buffer->number) {
		buffer->number = (*buffers->cpu_buffers)++;
		vec_push(&buffers->batch->new_cpu_buffers, kind);
	}
	vec_push(&buffers->batch->pages, (struct cpu_buffer_page){buffer->number, page});
	buffers->batch->bytes += buffers->machine->page_size;
	buffer->writer = (struct page_writer){0};
	return buffer;
}

void made_buffer_put(struct made_buffers *buffers, size_t index, struct cpu_buffer kind,
		     uint64_t ts, const void *record, size_t size)
{
	if (index < buffers->len &&
	    page_put(buffers->machine, &buffers->at[index].writer, ts, record, (uint32_t)size))
		return;
	struct page *page = page_new(buffers->machine, ts);
	struct made_buffer *buffer = add_page(buffers, index, kind, page);

	page_begin(buffers->machine, &buffer->writer, page->data, ts);
	page_put(buffers->machine, &buffer->writer, ts, record, (uint32_t)size);
}

void made_buffer_lose(struct made_buffers *buffers, size_t index, struct cpu_buffer kind,
		      uint64_t ts, uint64_t lost)
{
	add_page(buffers, index, kind, page_new_loss(buffers->machine, ts, lost));
}
