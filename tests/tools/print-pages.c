/*
 * print-pages FORMAT... <PAGES: prints "EVENT: TEXT" for each record of a copy of trace_pipe_raw
 * that has one of these formats. libtraceevent splits the pages, so only kft's printing is tested.
 */
#include <kbuffer.h>

#include "format-file.h"

static void print_page(struct buf *out, const struct formats *formats, struct kbuffer *page)
{
	unsigned long long time;

	for (const unsigned char *data = kbuffer_read_event(page, &time); data;
	     data = kbuffer_next_event(page, &time)) {
		int id = (int)machine_number(&this_machine, data, 2, false);
		struct payload payload = {formats_by_id(formats, id), data,
					  (uint32_t)kbuffer_event_size(page)};

		if (!payload.format)
			continue;
		buf_printf(out, "%s: ", payload.format->name);
		payload_print(out, &payload, NULL);
		buf_putc(out, '\n');
	}
}

int main(int argc, char **argv)
{
	struct formats *formats = formats_new(&this_machine);
	struct kbuffer *page = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
	AUTO(mem) void *bytes = mem_zalloc(this_machine.page_size);
	AUTO(buf) struct buf out = {0};

	for (int i = 1; i < argc; i++)
		format_file_add(formats, argv[i]);
	while (fread(bytes, this_machine.page_size, 1, stdin) &&
	       !kbuffer_load_subbuffer(page, bytes))
		print_page(&out, formats, page);
	fputs(buf_str(&out), stdout);
	kbuffer_free(page);
	formats_free(formats);
	return 0;
}
