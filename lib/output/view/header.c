/* kft report --header: what a recording says of itself. */
#include "base/escape.h"
#include "output/output.h"

#define LABEL_WIDTH 12

/* Lines of a label and a value, or the members of one JSON object. */
struct sheet {
	struct buf *out;
	bool json;
	bool started;
};

static void put_key(struct sheet *sheet, const char *key)
{
	if (sheet->json)
		buf_printf(sheet->out, "%c\"%s\":", sheet->started ? ',' : '{', key);
	else
		buf_printf(sheet->out, "%s%-*s", sheet->started ? "\n" : "", LABEL_WIDTH, key);
	sheet->started = true;
}

/* What the recording does not say is left out. */
static void put_text(struct sheet *sheet, const char *key, const char *text)
{
	if (!text)
		return;
	put_key(sheet, key);
	(sheet->json ? escape_json_str : escape_text_str)(sheet->out, text);
}

static void put_number(struct sheet *sheet, const char *key, uint64_t number)
{
	put_key(sheet, key);
	buf_u64(sheet->out, number);
}

static void put_probes(struct sheet *sheet, const struct strings *probes)
{
	if (!sheet->json) {
		vec_each(probe, probes)
			put_text(sheet, "probe", *probe);
		return;
	}
	put_key(sheet, "probes");
	buf_putc(sheet->out, '[');
	vec_each(probe, probes) {
		buf_puts(sheet->out, probe == probes->at ? "" : ",");
		escape_json_str(sheet->out, *probe);
	}
	buf_putc(sheet->out, ']');
}

/* A stream has its totals at its end, so only that is read through. */
static bool start(void *self)
{
	((struct stage *)self)->pipeline->is_done = !str_eq(output_source(self)->form, "stream");
	return true;
}

static void finish(void *self)
{
	const struct output *output = self;
	const struct source *source = output_source(self);
	const struct machine *machine = source->machine;
	const struct trace_metadata *metadata = source->metadata;
	struct sheet sheet = {.out = &output->out->buf, .json = output->format == TABLE_JSON};

	put_text(&sheet, "form", source->form);
	put_text(&sheet, "command", metadata->command);
	put_text(&sheet, "kernel", metadata->kernel);
	put_text(&sheet, "byte_order", machine->big_endian ? "big" : "little");
	put_number(&sheet, "word_size", machine->long_size);
	put_number(&sheet, "page_size", machine->page_size);
	put_probes(&sheet, &metadata->probes);
	/* Only kft writes totals, and only in a recording that it has ended. */
	if (metadata->events || metadata->lost || (metadata->command && !source->faults)) {
		put_number(&sheet, "events", metadata->events);
		put_number(&sheet, metadata->overwrite ? "overwritten" : "lost", metadata->lost);
	}
	buf_puts(sheet.out, sheet.json ? "}\n" : "\n");
}

const struct output_type header_output = {
	.stage = {.size = sizeof(struct output), .start = start, .event = stage_ignore},
	.name = "header",
	.has_json = true,
	.takes_records = true,
	.finish = finish,
};
