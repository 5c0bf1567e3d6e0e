#include "source/live/graph_records.h"

#include "base/vec.h"
#include "format/record.h"

struct entries {
	VEC(struct call_edge); /* outermost first */
};

static size_t end_of(const struct field *field)
{
	return field ? (size_t)field->offset + field->size : 0;
}

/* It ends with the last field that is filled in, so it has no arguments. */
static size_t record_size(const struct graph_layout *layout)
{
	return MAX(MAX(end_of(layout->func), end_of(layout->depth)),
		   MAX(end_of(layout->began), end_of(layout->ended)));
}

int graph_records_init(struct graph_records *graph, const struct formats *formats,
		       struct error *err)
{
	for (int is_exit = 0; is_exit < 2; is_exit++) {
		const struct format *format = formats_by_name(
			formats, "ftrace", is_exit ? "funcgraph_exit" : "funcgraph_entry");
		struct graph_layout *layout = &graph->layouts[is_exit];

		if (format)
			*layout = (struct graph_layout){
				format, format_field(format, "func"), format_field(format, "depth"),
				format_field(format, "calltime"), format_field(format, "rettime")};
		if (!layout->func || record_size(layout) > GRAPH_RECORD_SIZE)
			return error_set(err, ENOTSUP,
					 "kft cannot write this kernel's graph records");
	}
	return 0;
}

/* Whether an entry shows that an open call has ended, although its exit was skipped or lost. */
static bool has_ended(const struct call_edge *open, const struct call_edge *entry)
{
	return entry->is_root || open->frame == entry->frame ||
	       context_level(open->flags) > context_level(entry->flags);
}

static void put_field(const struct graph_layout *layout, const struct field *field,
		      unsigned char *record, uint64_t value)
{
	if (field)
		machine_put(layout->format->machine, record + field->offset, field->size, value);
}

size_t graph_records_make(struct graph_records *graph, const struct call_edge *edge, uint64_t func,
			  unsigned char record[GRAPH_RECORD_SIZE])
{
	const struct graph_layout *layout = &graph->layouts[edge->is_exit];
	struct entries *open = map_get(&graph->tasks, edge->task);
	size_t depth = 0;

	while (open && depth < open->len &&
	       !(edge->is_exit ? open->at[depth].frame == edge->frame
			       : has_ended(&open->at[depth], edge)))
		depth++;
	if (edge->is_exit && (!open || depth == open->len))
		return 0;
	if (!open)
		map_put(&graph->tasks, edge->task, open = mem_zalloc(sizeof(*open)));
	memset(record, 0, GRAPH_RECORD_SIZE);
	machine_put(layout->format->machine, record + COMMON_TYPE, 2, (uint64_t)layout->format->id);
	machine_put(layout->format->machine, record + COMMON_PID, 4, (uint32_t)edge->tid);
	record[COMMON_FLAGS] = edge->flags;
	put_field(layout, layout->func, record, func);
	put_field(layout, layout->depth, record, depth);
	put_field(layout, layout->began, record, edge->is_exit ? open->at[depth].ts : edge->ts);
	put_field(layout, layout->ended, record, edge->ts);
	open->len = depth;
	if (!edge->is_exit)
		vec_push(open, *edge);
	if (!open->len) {
		map_remove(&graph->tasks, edge->task);
		vec_free(open);
		free(open);
	}
	return record_size(layout);
}

void graph_records_release(struct graph_records *graph)
{
	map_each(slot, &graph->tasks)
		vec_free((struct entries *)slot->value);
	map_release_values(&graph->tasks);
}
