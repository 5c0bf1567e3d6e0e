#include "output/record/dat_parts.h"

void dat_put(const struct stream_writer *stream, struct buf *out, uint64_t value, size_t size)
{
	machine_put(stream->machine, buf_reserve(out, size), size, value);
	out->len += size;
}

void dat_put_string(struct buf *out, const char *text)
{
	buf_add(out, text, strlen(text) + 1);
}

void dat_put_sized(const struct stream_writer *stream, struct buf *out, size_t size_size,
		   const char *bytes, size_t len)
{
	dat_put(stream, out, len, size_size);
	buf_add(out, bytes ?: "", len);
}

void dat_put_option(const struct stream_writer *stream, struct buf *out, enum dat_id id,
		    const void *bytes, size_t len)
{
	dat_put(stream, out, id, 2);
	dat_put_sized(stream, out, 4, bytes, len);
}

void dat_put_start(const struct stream_writer *stream, struct buf *out, const char *version)
{
	buf_add(out, DAT_MAGIC, DAT_MAGIC_SIZE);
	dat_put_string(out, version);
	dat_put(stream, out, stream->machine->big_endian, 1);
	dat_put(stream, out, stream->machine->long_size, 1);
	dat_put(stream, out, stream->machine->page_size, 4);
}

/* Writes header_page and header_event, with the exact text that readers search for. */
static void put_header_info(const struct stream_writer *stream, struct buf *out)
{
	static const char event[] =
		"# compressed entry header\n"
		"\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n\tarray       :   32 bits\n\n"
		"\tpadding     : type == 29\n\ttime_extend : type == 30\n\ttime_stamp : type == 31\n"
		"\tdata max type_len  == 28\n";
	const struct machine *machine = stream->machine;
	uint32_t data = 8 + machine->long_size;
	AUTO(mem)
	char *page = str_format("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				"\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
				"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				"\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
				machine->long_size, data, machine->page_size - data);

	dat_put_string(out, "header_page");
	dat_put_sized(stream, out, 8, page, strlen(page));
	dat_put_string(out, "header_event");
	dat_put_sized(stream, out, 8, event, strlen(event));
}

static void put_system(const struct stream_writer *stream, struct buf *out, const char *system)
{
	size_t count = 0;

	vec_each(format, &stream->formats)
		count += str_eq((*format)->system, system);
	dat_put(stream, out, count, 4);
	vec_each(format, &stream->formats)
		if (str_eq((*format)->system, system))
			dat_put_sized(stream, out, 8, (*format)->text, strlen((*format)->text));
}

static void put_systems(const struct stream_writer *stream, struct buf *out)
{
	AUTO(strings) struct strings systems = {0};

	vec_each(format, &stream->formats)
		if (!str_eq((*format)->system, "ftrace"))
			strings_add(&systems, (*format)->system);
	strings_sort_unique(&systems);
	dat_put(stream, out, systems.len, 4);
	vec_each(system, &systems) {
		dat_put_string(out, *system);
		put_system(stream, out, *system);
	}
}

void dat_put_part(const struct stream_writer *stream, struct buf *out, enum dat_id id,
		  const struct buf *comms)
{
	if (id == DAT_HEADER_INFO)
		put_header_info(stream, out);
	else if (id == DAT_FTRACE_EVENTS)
		put_system(stream, out, "ftrace");
	else if (id == DAT_EVENT_FORMATS)
		put_systems(stream, out);
	else if (id == DAT_KALLSYMS)
		dat_put_sized(stream, out, 4, stream->symbols.text.data, stream->symbols.text.len);
	else if (id == DAT_PRINTK)
		dat_put_sized(stream, out, 4, stream->strings.text.data, stream->strings.text.len);
	else
		dat_put_sized(stream, out, 8, comms->data, comms->len);
}

const struct written_buffer *dat_next_buffer(const struct stream_writer *stream,
					     const struct written_buffer *after)
{
	for (size_t i = after ? (size_t)(after - stream->buffers.at) + 1 : 0;
	     i < stream->buffers.len; i++)
		if (i == BUFFER_MAIN || stream->buffers.at[i].len)
			return &stream->buffers.at[i];
	return NULL;
}

const char *dat_buffer_name(const struct stream_writer *stream, const struct written_buffer *buffer)
{
	const char *name =
		buffer->instance && !stream->is_single_buffer ? buffer->instance->name : "";

	if (buffer == &stream->buffers.at[BUFFER_OWN])
		return DAT_OWN_BUFFER;
	/* Rename an instance called "kft", because readers would hide its events. */
	return str_eq(name, DAT_OWN_BUFFER) ? DAT_OWN_BUFFER "-instance" : name;
}

/* Timestamps are written unchanged, so the clock name only needs to convey their unit. */
const char *dat_buffer_clock(const struct written_buffer *buffer)
{
	return !buffer->instance ? "mono" : buffer->instance->counts_ticks ? "counter" : "local";
}
