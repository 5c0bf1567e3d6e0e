/* The flame view: the paths as folded lines, or as the data of a page that draws them. */
#include "base/escape.h"
#include "output/view/aggregate.h"

#define EMBED(name, file)                                                          \
	extern const char name[];                                                  \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n" \
		".popsection")

EMBED(flame_markup, "lib/output/view/flame/page.html");
EMBED(flame_style, "lib/output/view/flame/style.css");
EMBED(flame_script, "lib/output/view/flame/script.js");

struct flame {
	struct path_view view;
	bool folded;
};

static int prepare(void *self, struct spec *spec, struct error *err)
{
	struct flame *flame = self;

	flame->view.by_task = true;
	flame->view.output.keeps_stdout = !flame->folded;
	return path_view_prepare(self, spec, err);
}

static void print_folded(struct writer *out, const struct path_tree *tree)
{
	path_each(path, &tree->root)
	{
		if (!path->self)
			continue;
		path_print_folded(&out->buf, path);
		buf_putc(&out->buf, ' ');
		buf_u64(&out->buf, path->self);
		buf_putc(&out->buf, '\n');
		if (writer_step(out) < 0)
			return;
	}
}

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

/* script.js describes it. */
static void print_data(const struct path_view *view)
{
	const struct output *output = &view->output;
	const struct labels *labels = &output->labels;
	struct writer *out = output->out;

	buf_printf(&out->buf, "{\"timed\":%s", view->tree->is_timed ? "true" : "false");
	add_string(&out->buf, ",\"command\":", output_source(output)->metadata->command);
	add_string(&out->buf, ",\"kernel\":", output_source(output)->metadata->kernel);
	add_string(&out->buf, ",\"gaps\":", output->gaps);
	buf_puts(&out->buf, ",\n\"labels\":[");
	vec_each(label, labels) {
		add_string(&out->buf, label == labels->at ? "[" : ",\n[", (*label)->text);
		add_string(&out->buf, ",", label_kind_name((*label)->kind));
		add_string(&out->buf, ",", (*label)->module);
		buf_putc(&out->buf, ']');
		writer_step(out);
	}
	buf_puts(&out->buf, "],\n\"paths\":");
	path_each(path, &view->tree->root)
	{
		const uint64_t numbers[] = {path->label->id, path->depth, path->count, path->self,
					    path->cut};

		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
			buf_putc(&out->buf, !i && path == view->tree->root.child ? '[' : ',');
			buf_u64(&out->buf, numbers[i]);
		}
		buf_putc(&out->buf, '\n');
		writer_step(out);
	}
	buf_puts(&out->buf, "]}");
}

static void finish(void *self)
{
	const struct output *output = self;
	const struct path_view *view = self;
	struct buf *out = &output->out->buf;

	if (((struct flame *)self)->folded) {
		print_folded(output->out, view->tree);
		return;
	}
	buf_printf(out, "%s<style>\n%s</style>\n<script id=\"data\" type=\"application/json\">",
		   flame_markup, flame_style);
	print_data(view);
	buf_printf(out, "</script>\n<script>\n%s</script>\n", flame_script);
}

static const struct option_spec options[] = {
	PATH_OPTIONS,
	OFF_CPU_OPTIONS,
	OPT_MEMBER_FLAG(0, "folded", struct flame, folded, "flame: print folded lines, not a page"),
	OPT_END(),
};

const struct output_type flame_output = {
	.stage = {PATH_VIEW_STAGE, .size = sizeof(struct flame), .options = options,
		  .check = path_view_check},
	.name = "flame",
	.help = "a flame graph, as a web page",
	.group = OUTPUT_VIEW,
	.prepare = prepare,
	.accepts = path_view_accepts,
	.finish = finish,
};
