/* Packs records into pages, for each CPU of each instance. */
#include "base/escape.h"
#include "source/text/reader.h"

static const struct instance *instance_of(struct text_reader *reader, struct span name)
{
	bool is_main = !span_len(name);
	struct dict_entry *entry =
		dict_add(&reader->instances, is_main ? "" : name.at, span_len(name));
	struct buf label = {0};

	if (entry->value)
		return entry->value;
	struct instance *instance = entry->value = mem_zalloc(sizeof(*instance));

	escape_text_str(&label, entry->key);
	buf_puts(&label, is_main ? "" : ": ");
	*instance = (struct instance){entry->key, buf_detach(&label),
				      is_main ? 0 : (uint16_t)reader->instances.len,
				      reader->has & HAS_TICKS};
	if (reader->instances.len >= MAX_INSTANCES)
		reader->excess = "instances";
	return instance;
}

void text_label_instances(struct text_reader *reader)
{
	size_t width = 0;

	vec_each(entry, &reader->instances)
		width = MAX(width, strlen(((struct instance *)(*entry)->value)->label));
	vec_each(entry, &reader->instances) {
		struct instance *instance = (*entry)->value;
		char *label = str_format("%*s", (int)width, instance->label);

		free(instance->label);
		instance->label = label;
		instance->counts_ticks = reader->has & HAS_TICKS;
	}
}

static __attribute__((noinline)) struct text_buffer *
add_buffer(struct text_reader *reader, const struct instance *instance, int cpu, uint64_t key)
{
	if (reader->buffers.len > MAX_TEXT_BUFFERS) {
		reader->excess = "CPUs and instances";
		return NULL;
	}
	struct text_buffer *buffer = mem_zalloc(sizeof(*buffer));

	buffer->cpu_buffer =
		(struct cpu_buffer){.cpu = MAX(cpu, 0), .internal = cpu < 0, .instance = instance};
	map_put(&reader->buffers, key, buffer);
	return buffer;
}

struct text_buffer *text_buffer(struct text_reader *reader, struct span name, int cpu)
{
	const struct instance *instance = span_len(name) ? instance_of(reader, name) : NULL;
	uint64_t key = (uint64_t)(instance ? instance->number : 0) << 32 | (uint32_t)cpu;

	return map_get(&reader->buffers, key)
		       ?: add_buffer(reader, instance ?: instance_of(reader, name), cpu, key);
}

static void push(struct text_reader *reader, struct text_buffer *buffer, struct page *page)
{
	struct merge *merge = reader->recording->source.merge;

	if (!buffer->is_merged)
		buffer->number = merge_add_cpu_buffer(merge, buffer->cpu_buffer);
	buffer->is_merged = true;
	merge_push(merge, buffer->number, page);
}

static void end_page(struct text_reader *reader, struct text_buffer *buffer)
{
	const struct machine *machine = &reader->recording->catalog.machine;

	if (!buffer->page.len)
		return;
	struct page *page = page_of_records(machine, &buffer->page);

	buffer->page.len = buffer->last.end = 0;
	page_set_time(machine, page, buffer->start);
	push(reader, buffer, page);
}

static __attribute__((noinline)) void begin_page(struct text_reader *reader,
						 struct text_buffer *buffer, uint64_t ts)
{
	end_page(reader, buffer);
	buffer->start = buffer->ts = ts;
	if (!buffer->is_listed)
		vec_push(&reader->filled, buffer);
	buffer->is_listed = true;
}

void text_put(struct text_reader *reader, struct text_buffer *buffer, uint64_t ts, const void *data,
	      size_t size)
{
	uint32_t words = (uint32_t)(size + 3) / 4, head[2] = {0, (words + 1) * 4};
	bool is_long = words > RECORD_MAX_WORDS;
	size_t total = (size_t)4 * (1 + is_long + words);
	uint16_t type;

	memcpy(&type, data, sizeof(type));
	if (type < TYPE_FIRST_EVENT && !reader->has_format[type])
		text_add_tracer_format(reader, type);
	if (!text_has_room(buffer, ts, total))
		begin_page(reader, buffer, ts);
	char *at = buf_reserve(&buffer->page, total + sizeof(head));

	head[0] = text_record_head(is_long ? 0 : words, (uint32_t)(ts - buffer->ts));
	memcpy(at, head, sizeof(head));
	memset(mempcpy(at + (size_t)4 * (1 + is_long), data, size), 0, 4);
	buffer->last.len_before = buffer->page.len;
	buffer->last.ts_before = buffer->ts;
	buffer->last.at = buffer->page.len + (size_t)4 * (1 + is_long);
	buffer->last.size = size;
	buffer->last.end = buffer->page.len += total;
	buffer->ts = ts;
	reader->latest = MAX(reader->latest, ts);
}

bool text_ends_with_event(const struct text_buffer *buffer, int tid, uint64_t ts)
{
	struct text_common last;

	if (!buffer->last.end || buffer->last.end != buffer->page.len || buffer->ts != ts)
		return false;
	memcpy(&last, buffer->page.data + buffer->last.at, sizeof(last));
	return last.tid == tid && (last.type == TYPE_FUNCTION || last.type == TYPE_PRINT ||
				   last.type >= TYPE_FIRST_EVENT);
}

void text_put_before_last(struct text_reader *reader, struct text_buffer *buffer, const void *data,
			  size_t size)
{
	struct buf *last = &reader->record;
	uint64_t ts = buffer->ts;

	last->len = 0;
	buf_add(last, buffer->page.data + buffer->last.at, buffer->last.size);
	buffer->page.len = buffer->last.len_before;
	buffer->ts = buffer->last.ts_before;
	text_put(reader, buffer, ts, data, size);
	text_put(reader, buffer, ts, last->data, last->len);
}

void text_put_loss(struct text_reader *reader, struct text_loss loss, uint64_t ts)
{
	const struct machine *machine = &reader->recording->catalog.machine;
	AUTO(buf) struct buf nothing = {0};
	struct page *page = page_of_records(machine, &nothing);

	end_page(reader, loss.buffer);
	page_set_time(machine, page, ts);
	page->follows_loss = true;
	page->lost = loss.count;
	push(reader, loss.buffer, page);
	loss.buffer->losses++;
	reader->latest = MAX(reader->latest, ts);
}

void text_flush(struct text_reader *reader)
{
	vec_each(buffer, &reader->filled) {
		end_page(reader, *buffer);
		(*buffer)->is_listed = false;
	}
	reader->filled.len = 0;
}

void text_release_buffers(struct text_reader *reader)
{
	map_each(slot, &reader->buffers) {
		struct text_buffer *buffer = slot->value;

		buf_release(&buffer->page);
		buf_release(&buffer->stack.addresses);
		buf_release(&buffer->stack.unwound);
	}
	map_release_values(&reader->buffers);
	vec_each(entry, &reader->instances)
		free(((struct instance *)(*entry)->value)->label);
	dict_release_values(&reader->instances);
	vec_free(&reader->filled);
}
