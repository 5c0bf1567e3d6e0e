/*
 * made-up-flame KIND: prints the flame page of a trace that no workload could make.
 *
 *	named TEXT	four stacks, in which a task, a frame, a file and the command are all TEXT
 *	wide		100,000 functions, f1 to f100000, of which fN takes N ns
 *	bushy		111,110 paths of ten callees at each of five levels, with 1 us in each
 */
#include <err.h>
#include <unistd.h>

#include "output/output.h"

#define WIDE 100000
#define BUSHY_CALLEES 10
#define BUSHY_LEVELS 5

struct trace {
	struct sink *sink;
	struct task task;
	struct user_frame frames[2];
	char symbol[32];
};

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	struct trace *trace = context;
	AUTO(mem) char *name = str_format("f%u", (unsigned int)addr);

	*offset = 0;
	*module = NULL;
	return memcpy(trace->symbol, name, strlen(name) + 1);
}

static const struct user_frame *find_frame(void *context, uint32_t number)
{
	return &((struct trace *)context)->frames[number];
}

static void send(struct trace *trace, struct event event, uint64_t func)
{
	struct call call = {.func = func};

	if (!trace->sink)
		abort();
	event.task = &trace->task;
	event.call = &call;
	event.comm = trace->task.comm;
	sink_take(trace->sink, &event);
}

/* TEXT > main > TEXT > f1 three times, and then f2 in place of f1. */
static void make_named(struct trace *trace, const char *text)
{
	AUTO(mem) struct stack *stack = mem_zalloc(sizeof(*stack) + 2 * sizeof(uint64_t));

	memcpy(trace->task.comm, text, strnlen(text, sizeof(trace->task.comm) - 1));
	trace->frames[0] = (struct user_frame){.func = text, .file = text};
	trace->frames[1] = (struct user_frame){.func = "main"};
	stack->user_depth = 2;
	stack->frames[1] = 1;
	for (int i = 0; i < 4; i++)
		send(trace, (struct event){.kind = EVENT_FUNCTION, .stack = stack}, i < 3 ? 1 : 2);
}

static void make_wide(struct trace *trace)
{
	for (uint64_t func = 1; func <= WIDE; func++) {
		send(trace, (struct event){.kind = EVENT_ENTER}, func);
		send(trace, (struct event){.kind = EVENT_LEAVE, .duration = func}, func);
	}
}

static uint64_t make_bushy(struct trace *trace, uint64_t level)
{
	uint64_t all = 0;

	for (uint64_t i = 1; level < BUSHY_LEVELS && i <= BUSHY_CALLEES; i++) {
		send(trace, (struct event){.kind = EVENT_ENTER}, level * BUSHY_CALLEES + i);
		uint64_t took = NS_PER_US + make_bushy(trace, level + 1);

		send(trace, (struct event){.kind = EVENT_LEAVE, .duration = took},
		     level * BUSHY_CALLEES + i);
		all += took;
	}
	return all;
}

int main(int argc, char **argv)
{
	static struct slot slot;
	static struct trace trace = {.task = {.comm = "t", .slots = &slot}};
	static struct trace_metadata metadata;
	static struct source source = {
		.metadata = &metadata,
		.names.source = {.symbols = {find_symbol, &trace}, .user_frame = find_frame}};
	struct spec spec = SPEC_INIT;
	struct pipeline pipeline = {.spec = &spec, .source = &source};
	AUTO(writer) struct writer out = {.fd = STDOUT_FILENO};
	char *text = argc == 3 ? argv[2] : NULL;
	struct error error;
	struct output *flame = output_new(&flame_output, &pipeline, &spec, &error);

	if (!flame)
		return 1;
	output_start(flame, &out);
	trace.sink = &flame->stage.sink;
	if (text && str_eq(argv[1], "named"))
		make_named(&trace, text);
	else if (argc == 2 && str_eq(argv[1], "wide"))
		make_wide(&trace);
	else if (argc == 2 && str_eq(argv[1], "bushy"))
		make_bushy(&trace, 0);
	if (output_check(flame, &error) < 0)
		errx(2, "usage: made-up-flame named TEXT | wide | bushy");
	flame->gaps = metadata.command = metadata.kernel = text;
	flame_output.finish(flame);
	output_free(flame);
	return writer_flush(&out) < 0;
}
