#include "builder.h"

#include "unit.h"

#define NAME_SIZE 16

static const struct {
	const char *system, *name, *numbers, *text;
} types[] = {
	[BUILT_FUNCTION] = {"ftrace", "function", "ip parent_ip", NULL},
	[BUILT_STACK] = {"ftrace", "kernel_stack", "size caller", NULL},
	[BUILT_ENTRY] = {"ftrace", "funcgraph_entry", "func depth args", NULL},
	[BUILT_EXIT] = {"ftrace", "funcgraph_exit", "func depth calltime rettime retval overrun",
			NULL},
	[BUILT_NEWTASK] = {"task", "task_newtask", "pid clone_flags", "comm"},
	[BUILT_RENAME] = {"task", "task_rename", "pid", "newcomm"},
	[BUILT_EXEC] = {"sched", "sched_process_exec", "old_pid", NULL},
	[BUILT_DEATH] = {"sched", "sched_process_exit", "pid", "comm"},
	[BUILT_FOUND] = {"kft", "task", "pid role", "comm"},
	[BUILT_WAKING] = {"sched", "sched_waking", "pid", NULL},
	[BUILT_TICK] = {"test", "tick", "n", NULL},
	[BUILT_SWITCH] = {"sched", "sched_switch", "prev_state next_pid", NULL},
	[BUILT_WAKEUP] = {"sched", "sched_wakeup", "pid", NULL},
	[BUILT_IRQ] = {"irq", "irq_handler_entry", "irq", NULL},
	[BUILT_IRQ_END] = {"irq", "irq_handler_exit", "irq", NULL},
	[BUILT_VALUES] = {"kft", "values", "values", NULL},
	[BUILT_RETURNED] = {"kft", "returned", "__probe_func ret", NULL},
};

static void describe(struct buf *text, size_t type)
{
	AUTO(strings) struct strings numbers = {0};
	size_t offset = 8;

	strings_split(&numbers, types[type].numbers, " ");
	buf_printf(text, "name: %s\nID: %zu\nformat:\n", types[type].name, type);
	buf_puts(text, "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		       "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n");
	for (size_t i = 0; i < numbers.len; i++, offset += 8)
		buf_printf(text, "\tfield:long %s;\toffset:%zu;\tsize:8;\tsigned:1;\n",
			   numbers.at[i], offset);
	if (types[type].text)
		buf_printf(text, "\tfield:char %s[16];\toffset:%zu;\tsize:16;\tsigned:0;\n",
			   types[type].text, offset);
	buf_printf(text, "\nprint fmt: \"%s=%%ld\", REC->%s\n", numbers.at[0], numbers.at[0]);
}

struct formats *builder_formats(const struct builder *builder)
{
	struct formats *formats = formats_new(&builder->machine);
	struct error err;

	for (size_t type = 1; type < ARRAY_SIZE(types); type++) {
		AUTO(buf) struct buf text = {0};

		describe(&text, type);
		CHECK(formats_add(formats, types[type].system, buf_str(&text), text.len, &err));
	}
	return formats;
}

void builder_release(struct builder *builder)
{
	for (size_t cpu_buffer = 0; cpu_buffer < BUILDER_CPU_BUFFERS; cpu_buffer++) {
		vec_each(page, &builder->cpu_buffers[cpu_buffer])
			free(*page);
		vec_free(&builder->cpu_buffers[cpu_buffer]);
	}
}

void builder_put(const struct machine *machine, unsigned char *at, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		at[i] = (unsigned char)(value >> 8 * (machine->big_endian ? size - 1 - i : i));
}

void builder_page(struct builder *builder, size_t cpu_buffer, uint64_t ts, uint64_t lost)
{
	struct built_cpu_buffer *to = &builder->cpu_buffers[cpu_buffer];
	struct page *page = mem_zalloc(sizeof(*page) + builder->machine.page_size);

	page->follows_loss = lost != 0;
	page->lost = lost;
	builder_put(&builder->machine, page->data, 8, ts);
	vec_push(to, page);
	to->used = 0;
	to->ts = ts;
}

static void add_word(const struct machine *machine, struct built_cpu_buffer *to, uint64_t word)
{
	builder_put(machine, (*vec_last(to))->data + 8 + machine->long_size + to->used, 4, word);
	to->used += 4;
}

static void add_head(const struct machine *machine, struct built_cpu_buffer *to, uint64_t type,
		     uint64_t delta)
{
	add_word(machine, to, machine->big_endian ? type << 27 | delta : delta << 5 | type);
}

void builder_record(struct builder *builder, size_t cpu_buffer, uint64_t ts, const void *data,
		    uint32_t size)
{
	const struct machine *machine = &builder->machine;
	struct built_cpu_buffer *to = &builder->cpu_buffers[cpu_buffer];
	uint32_t header = 8 + machine->long_size;

	if (!to->len || header + to->used + 16 + size > machine->page_size)
		builder_page(builder, cpu_buffer, ts, 0);
	unsigned char *page = (*vec_last(to))->data;
	uint64_t delta = ts - to->ts;

	if (delta >> 27) {
		add_head(machine, to, 30, delta & 0x7ffffff);
		add_word(machine, to, delta >> 27);
		delta = 0;
	}
	add_head(machine, to, size > 112 ? 0 : size / 4, delta);
	if (size > 112)
		add_word(machine, to, size + 4);
	memcpy(page + header + to->used, data, size);
	to->used += size;
	to->ts = ts;
	builder_put(machine, page + 8, machine->long_size, to->used);
}

void builder_values(struct builder *builder, struct origin origin, enum built_type type,
		    const uint64_t *values, size_t count)
{
	unsigned char data[256] = {[2] = origin.flags};
	uint32_t size = 8;

	builder_put(&builder->machine, data, 2, type);
	builder_put(&builder->machine, data + 4, 4, (uint64_t)origin.tid);
	for (size_t i = 0; i < count; i++, size += 8)
		builder_put(&builder->machine, data + size, 8, values[i]);
	if (origin.name) {
		memcpy(data + size, origin.name, strnlen(origin.name, NAME_SIZE));
		size += NAME_SIZE;
	}
	builder_record(builder, origin.cpu_buffer, origin.ts, data, size);
}

void builder_push(struct builder *builder, struct merge *merge, uint64_t until)
{
	size_t size = sizeof(struct page) + builder->machine.page_size;

	for (size_t cpu_buffer = 0; cpu_buffer < BUILDER_CPU_BUFFERS; cpu_buffer++) {
		struct built_cpu_buffer *from = &builder->cpu_buffers[cpu_buffer];

		while (from->pushed < from->len &&
		       page_time(&builder->machine, from->at[from->pushed]) <= until)
			merge_push(merge, cpu_buffer,
				   memcpy(mem_zalloc(size), from->at[from->pushed++], size));
	}
}

void builder_rewind(struct builder *builder)
{
	for (size_t cpu_buffer = 0; cpu_buffer < BUILDER_CPU_BUFFERS; cpu_buffer++)
		builder->cpu_buffers[cpu_buffer].pushed = 0;
}
