#include "stage/stage.h"

#include "spec/options.h"

/* The table of stages, in the order of the chain. */
/* clang-format off */
#define STAGES(row)                                                                      \
	/* What the run that made the trace asked for, and the kernel could not do. */   \
	row(history) row(time_split) row(target) row(stored_functions) row(defer)        \
	row(stored_where)                                                                \
	/* The selectors, and the stage that drops what they exclude. */                 \
	row(functions) row(events) row(pid) row(cgroup) row(cpu) row(comm)               \
	row(time_range) row(trigger) row(cut)                                            \
	/* These hold a tree of calls until its root has returned. */                    \
	row(where) row(slow) row(errors)                                                 \
	/* This one puts explanations in place of the events. */                         \
	row(slowest)                                                                     \
	row(stop)
/* clang-format on */

#define DECLARE(name) extern const struct stage_type name##_stage;
#define ADDRESS(name) &name##_stage,

STAGES(DECLARE)
const struct stage_type *const stage_types[] = {STAGES(ADDRESS) NULL};

static void select_event(void *self, const struct event *event)
{
	const struct stage_type *type = ((struct stage *)self)->type;

	if (event->kind == EVENT_LOST || type->selects(self, event)) {
		stage_pass(self, event);
		return;
	}
	struct event excluded = *event;

	excluded.excluded |= type->reason;
	stage_pass(self, &excluded);
}

void stage_ignore(void *self, const struct event *event)
{
	(void)self, (void)event;
}

void *stage_new(const struct stage_type *type, struct pipeline *pipeline, struct error *err)
{
	struct stage *stage = mem_zalloc(type->size ?: sizeof(*stage));

	*stage = (struct stage){
		{type->event ?: select_event, type->task_size, type->call_size, 0, 0},
		type,
		pipeline,
		NULL,
		false};
	vec_each(setting, &pipeline->spec->settings) {
		const struct option_spec *row = option_find(type->options, setting->name);

		if (!row)
			continue;
		struct option_spec option = *row;

		option.target = (char *)stage + row->offset;
		if (option.set(&option, setting->text, err) < 0) {
			error_add_prefix(err, "--%s", row->name);
			stage_free(stage);
			return NULL;
		}
	}
	return stage;
}

void stage_free(struct stage *stage)
{
	if (stage && stage->type->release)
		stage->type->release(stage);
	free(stage);
}

void stage_add_options(const struct stage_type *type, struct options *table, struct spec *spec)
{
	options_each(row, type->options) {
		struct option_spec option = *row;

		option.set = set_later;
		option.target = spec;
		if (!option_find(table->at, row->name))
			options_add(table, option);
	}
}

bool stages_have_settings(const struct spec *spec)
{
	for (const struct stage_type *const *type = stage_types; *type; type++)
		vec_each(setting, &spec->settings)
			if (option_find((*type)->options, setting->name))
				return true;
	return false;
}

bool stages_filter(const struct spec *spec)
{
	const struct target *target = &spec->target;

	return stages_have_settings(spec) || spec_filters_functions(spec) || spec->events.len ||
	       target->pids.len || target->tids.len || target->cgroup || target->cpus.len ||
	       spec->from || spec->to != UINT64_MAX || calltree_is_filtered(&spec->calltree) ||
	       spec->where || spec_stops(spec);
}
