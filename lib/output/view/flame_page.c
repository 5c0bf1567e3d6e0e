#include "output/view/flame_page.h"

#include <inttypes.h>

#include "base/escape.h"
#include "stage/filter_text.h"

#define PART(file) ".incbin \"lib/output/view/flame/" file "\"\n"
#define EMBED(name, parts)        \
	extern const char name[]; \
	__asm__(".pushsection .rodata\n" #name ":\n" parts ".byte 0\n.popsection")

EMBED(flame_markup, PART("page.html"));
EMBED(flame_style, PART("style.css"));
/* clang-format off */
EMBED(flame_script, PART("trees.js") PART("words.js") PART("header.js") PART("search.js")
		    PART("captions.js") PART("colours.js") PART("graph.js") PART("table.js")
		    PART("address.js") PART("page.js"));
/* clang-format on */

/* JSON that cannot end the element that it is in, nor open a comment. */
static void add_string(struct buf *out, const char *before, const char *text)
{
	AUTO(buf) struct buf json = {0};

	escape_json_str(&json, text ?: "");
	buf_puts(out, before);
	for (const char *c = buf_str(&json); *c; c++) {
		if (*c == '<')
			buf_puts(out, "\\u003c");
		else
			buf_putc(out, *c);
	}
}

static const char *weight_of(const struct path_view *view, const struct path_view *before)
{
	const struct path_tree *tree = view->tree;

	if (tree->is_timed)
		return tree->of_stacks ? "off-cpu" : "calls";
	return tree->samples == tree->root.total &&
			       (!before || before->tree->samples == before->tree->root.total)
		       ? "samples"
		       : "stacks";
}

static void print_trace(struct buf *out, const struct path_view *view)
{
	const struct source *source = output_source(view);
	const struct trace_metadata *metadata = source->metadata;
	bool has_span = !(metadata->display.lacks & LACKS_CALL_TIMES) && view->last > view->first;

	add_string(out, "{\"command\":", metadata->command);
	/* A page is the same from a file and from a pipe, where the command can name it. */
	add_string(out, ",\"file\":", metadata->command && !view->is_compared ? "" : source->name);
	add_string(out, ",\"kernel\":", metadata->kernel);
	buf_printf(out,
		   ",\"isCopy\":%d,\"hz\":%d,\"samples\":%" PRIu64 ",\"tasks\":%" PRIu64
		   ",\"span\":%" PRIu64 "}",
		   metadata->is_filtered_copy, metadata->sample_hz, view->tree->samples,
		   metadata->display.lacks & LACKS_TASKS ? 0 : view->tasks,
		   has_span ? view->last - view->first : 0);
}

static void print_labels(struct writer *out, const struct labels *labels)
{
	vec_each(label, labels) {
		add_string(&out->buf, label == labels->at ? "[" : ",\n[", (*label)->text);
		add_string(&out->buf, ",", label_kind_name((*label)->kind));
		add_string(&out->buf, ",", (*label)->module);
		buf_putc(&out->buf, ']');
		writer_step(out);
	}
}

static void print_paths(struct writer *out, const struct path_tree *tree)
{
	buf_putc(&out->buf, '[');
	path_each(path, &tree->root)
	{
		const uint64_t numbers[] = {path->label->id, path->depth, path->count, path->self,
					    path->cut};

		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
			buf_fill(&out->buf, ',', i || path != tree->root.child);
			buf_u64(&out->buf, numbers[i]);
		}
		buf_putc(&out->buf, '\n');
		writer_step(out);
	}
	buf_putc(&out->buf, ']');
}

/* trees.js describes it. */
static void print_data(const struct path_view *view, const struct path_view *before)
{
	const struct output *output = &view->output;
	const struct spec *spec = output->stage.pipeline->spec;
	/* A live run's filters are in its command. */
	AUTO(mem) char *filters = spec->input ? filter_text(spec) : NULL;
	struct writer *out = output->out;

	add_string(&out->buf, "{\"weight\":", weight_of(view, before));
	add_string(&out->buf, ",\"filters\":", filters);
	add_string(&out->buf, ",\"gaps\":", output->gaps);
	buf_puts(&out->buf, ",\n\"trace\":");
	print_trace(&out->buf, view);
	buf_puts(&out->buf, ",\n\"labels\":[");
	print_labels(out, output->labeller.labels);
	buf_puts(&out->buf, "],\n\"paths\":");
	print_paths(out, view->tree);
	if (before) {
		buf_puts(&out->buf, ",\n\"traceBefore\":");
		print_trace(&out->buf, before);
		buf_puts(&out->buf, ",\n\"pathsBefore\":");
		print_paths(out, before->tree);
	}
	buf_putc(&out->buf, '}');
}

void flame_page_print(const struct path_view *view, const struct path_view *before)
{
	struct buf *out = &view->output.out->buf;

	buf_printf(out, "%s<style>\n%s</style>\n<script id=\"data\" type=\"application/json\">",
		   flame_markup, flame_style);
	print_data(view, before);
	buf_printf(out, "</script>\n<script>\n'use strict';\n%s</script>\n", flame_script);
}
