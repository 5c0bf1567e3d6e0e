/* The table `stacks`: a row for each frame, from the innermost of the kernel's to the program's. */
#include "api/table/rows.h"
#include "event/frames.h"
#include "event/unknown.h"
#include "output/view/user_frames.h"

enum {
	AT_STACK = AT_OWN,
	AT_DEPTH,
	AT_SPACE,
	AT_ADDRESS,
	AT_FUNC,
	AT_MODULE,
	AT_SOURCE,
	AT_LINE,
	AT_INLINED,
	AT_CUT,
};

static const struct table_column columns[] = {
	EVENT_COLUMNS,
	TABLE_COLUMN(AT_STACK, "stack", INT64),
	TABLE_COLUMN(AT_DEPTH, "depth", INT32),
	TABLE_COLUMN(AT_SPACE, "space", TEXT),
	TABLE_COLUMN(AT_ADDRESS, "address", UINT64),
	TABLE_COLUMN(AT_FUNC, "func", TEXT),
	TABLE_COLUMN(AT_MODULE, "module", TEXT),
	TABLE_COLUMN(AT_SOURCE, "source", TEXT),
	TABLE_COLUMN(AT_LINE, "line", INT32),
	TABLE_COLUMN(AT_INLINED, "inlined", BOOL),
	TABLE_COLUMN(AT_CUT, "cut", BOOL),
	{0},
};

/* What the frames of one stack share. */
struct walk {
	struct rows *rows;
	const struct shown_event *shown;
	const char *space;
	bool is_cut;
	size_t depth;
};

static void end_frame(struct walk *walk, bool is_inlined)
{
	struct vector **at = walk->rows->at;

	rows_put_event(walk->rows, walk->shown);
	put_stack_number(at[AT_STACK], walk->shown);
	vector_put_number(at[AT_DEPTH], walk->depth++);
	vector_put_string(at[AT_SPACE], walk->space);
	vector_put_bool(at[AT_INLINED], is_inlined);
	vector_put_bool(at[AT_CUT], walk->is_cut);
	rows_end(walk->rows);
}

static void put_kernel_frames(struct walk *walk, const struct stack *stack)
{
	struct names *names = walk->rows->view.names;
	struct vector **at = walk->rows->at;

	walk->space = "kernel";
	walk->is_cut = kernel_stack_is_cut(names, stack);
	for (size_t i = tracer_frames(names, walk->shown->event); i < stack->depth; i++) {
		const struct name *name = names_get(names, stack->frames[i]);

		if (is_return_hook(names, stack->frames[i]))
			continue;
		if (!is_stand_in_address(stack->frames[i]))
			vector_put_number(at[AT_ADDRESS], stack->frames[i]);
		if (name->known)
			vector_put_text(at[AT_FUNC], name->text, name->len);
		if (name->module)
			vector_put_text(at[AT_MODULE], name->module, strlen(name->module));
		end_frame(walk, false);
	}
}

/* Each inlined call is a row, and gives the line of the row after it. */
static void put_user_frame(struct walk *walk, const struct user_frame *frame)
{
	struct vector **at = walk->rows->at;

	for (size_t i = 0; i <= frame->inlined_count; i++) {
		const char *source = i ? frame->inlined[i - 1].source : frame->source;
		bool is_inlined = i < frame->inlined_count;

		vector_put_number(at[AT_ADDRESS], frame->addr);
		vector_put_string(at[AT_FUNC], is_inlined ? frame->inlined[i].func : frame->func);
		vector_put_string(at[AT_MODULE], frame->file);
		vector_put_string(at[AT_SOURCE], source);
		if (source)
			vector_put_number(at[AT_LINE],
					  i ? frame->inlined[i - 1].line : frame->line);
		end_frame(walk, is_inlined);
	}
}

static void put_user_frames(struct walk *walk)
{
	const struct stack *bare = walk->shown->user_stack, *unwound = walk->shown->unwound_stack;

	walk->space = "user";
	walk->is_cut = false;
	for (size_t i = 0; bare && i < bare->depth; i++)
		put_user_frame(walk, &(struct user_frame){.addr = bare->frames[i]});
	if (bare || !unwound || !unwound->user_end)
		return;
	walk->is_cut = unwound->user_end != USER_STACK_WHOLE;
	for (size_t i = 0; i < unwound->user_depth; i++)
		put_user_frame(walk, user_frame_at(&walk->rows->view, unwound, i));
	/* So that a lost stack shows. */
	if (walk->is_cut && !unwound->user_depth)
		end_frame(walk, false);
}

static void on_event(void *self, const struct event *event)
{
	struct shown_event shown;
	struct walk walk = {.rows = self, .shown = &shown};

	if (!trace_json_shows(self, event, &shown))
		return;
	if (shown.kernel_stack)
		put_kernel_frames(&walk, shown.kernel_stack);
	put_user_frames(&walk);
}

const struct table_type stacks_table = {
	.name = "stacks",
	.output = TABLE_OUTPUT(.size = sizeof(struct rows), .event = on_event),
	.columns = columns,
};
