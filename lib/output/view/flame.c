/* The flame view: the paths as folded lines, or as a page that draws them. */
#include "output/view/flame_page.h"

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

static void finish(void *self)
{
	const struct flame *flame = self;

	if (flame->folded)
		print_folded(flame->view.output.out, flame->view.tree);
	else
		flame_page_print(&flame->view, NULL);
}

static void explain(void *self)
{
	const struct path_tree *tree = ((struct path_view *)self)->tree;

	if (tree && tree->cut && !tree->root.total)
		((struct stage *)self)
			->pipeline
			->say(DIAG_NOTE,
			      "there is no time to draw: the calls are cut, with an entry or an exit that was not seen");
}

static const struct option_spec options[] = {
	PATH_OPTIONS,
	OFF_CPU_OPTIONS,
	OPT_MEMBER_FLAG(0, "folded", struct flame, folded, "flame: print folded lines, not a page"),
	OPT_END(),
};

const struct output_type flame_output = {
	.stage = {PATH_VIEW_STAGE, .size = sizeof(struct flame), .options = options,
		  .check = path_view_check, .explain = explain},
	.name = "flame",
	.help = "a flame graph, as a web page",
	.group = OUTPUT_VIEW,
	.prepare = prepare,
	.accepts = path_view_accepts,
	.finish = finish,
};
