#include "stage/edge_probes.h"

uint64_t probed_function(struct stage *stage, const struct event *event, const char *kind)
{
	const struct format *format = event->payload.format;
	const struct field *field = format ? format_field(format, kind) : NULL;

	/* In Go, an ordinary probe on the return instruction stands in for a return probe. */
	if (format && own_is_where_probe(format) && format_field(format, OWN_AT_RETURN))
		field = str_eq(kind, AT_RETURN) ? field ?: format_field(format, AT_ENTRY) : NULL;
	return field ? names_start_of(stage_names(stage), payload_number(&event->payload, field))
		     : 0;
}

static bool has_format(const struct held *first, const struct held *end, const struct event *event)
{
	for (; first < end; first++)
		if (first->extra->event.payload.format == event->payload.format)
			return true;
	return false;
}

/* A probe fires once for a call, so its next hit is that of a call that this stage did not get. */
void edge_probes_take(struct edge_probes *probes, struct stage *stage, const struct event *event)
{
	size_t level = context_level(event->at.flags);
	struct edge *edge = &((struct task_edges *)sink_task(stage, event->task))->at[level];
	struct holder *waiting = &probes->waiting[level];
	uint64_t entered = probed_function(stage, event, AT_ENTRY);

	if (entered) {
		struct held_tree *hits = holder_find(waiting, event->task);

		if (hits && (entered != edge->entered ||
			     has_format(hits->at, hits->at + hits->len, event))) {
			holder_end(waiting, hits);
			hits = NULL;
		}
		held_add(waiting, hits ?: holder_begin(waiting, event->task), event);
		*edge = (struct edge){.entered = entered};
	} else if (edge->shown && edge->shown == probed_function(stage, event, AT_RETURN)) {
		if (edge->first_return == event->payload.format)
			edge->shown = 0;
		else
			stage_pass(stage, event);
		edge->first_return = edge->first_return ?: event->payload.format;
	}
}

void edge_probes_end_root(struct edge_probes *probes, struct stage *stage,
			  const struct event *leave, bool is_shown)
{
	size_t level = context_level(leave->call->start.flags);
	struct edge *edge = &((struct task_edges *)sink_task(stage, leave->task))->at[level];
	struct holder *waiting = &probes->waiting[level];
	uint64_t func = is_shown ? names_start_of(stage_names(stage), leave->call->func) : 0;
	struct held_tree *hits = edge->entered ? holder_find(waiting, leave->task) : NULL;

	if (hits && func == edge->entered)
		vec_each(hit, hits)
			held_play(waiting, hits, hit, stage->next);
	if (hits)
		holder_end(waiting, hits);
	*edge = (struct edge){.shown = func};
}

static bool is_hit(struct stage *stage, const struct held *node, const struct held *call,
		   const char *kind)
{
	return node->is_event && node->level == call->level &&
	       probed_function(stage, &node->extra->event, kind) ==
		       names_start_of(stage_names(stage), call->func);
}

void edge_probes_play_inner(struct stage *stage, struct holder *holder,
			    const struct held_tree *tree, const struct held *call)
{
	const struct held *first = call, *after = held_after(tree, call), *end = after;

	while (first > tree->at && is_hit(stage, first - 1, call, AT_ENTRY) &&
	       !has_format(first, call, &first[-1].extra->event))
		first--;
	while (end < tree->at + tree->len && is_hit(stage, end, call, AT_RETURN) &&
	       !has_format(after, end, &end->extra->event))
		end++;
	for (; first < end; first = held_after(tree, first))
		held_play(holder, tree, first, stage->next);
}

void edge_probes_release(struct edge_probes *probes)
{
	for (size_t level = 0; level < CONTEXT_LEVELS; level++)
		holder_release(&probes->waiting[level]);
}
