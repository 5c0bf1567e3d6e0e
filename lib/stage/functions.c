/* -G, -g, -T, -N and --depth on a recording: selects the calls that the kernel would have traced.
 */
#include "base/suggest.h"
#include "stage/rules.h"
#include "stage/stage.h"

enum {
	IS_ROOT = 1 << LIST_GRAPH,
	IS_SKIPPED = 1 << LIST_NOGRAPH,
	IS_NEVER_TRACED = 1 << LIST_NOTRACE,
};

struct functions {
	struct stage stage;
	const struct spec *spec;
	struct rules rules;
	bool has_flat_calls; /* the function tracer's, which have no nesting */
};

struct place {
	int level; /* of this call or its nearest selected caller; -1 in a pruned subtree */
	bool is_selected;
};

static bool start(void *self)
{
	struct functions *functions = self;
	const struct pipeline *pipeline = functions->stage.pipeline;

	functions->spec = pipeline->spec;
	functions->rules.syscalls = true;
	for (size_t list = 0; list < LIST_COUNT; list++)
		rules_add_all(&functions->rules, &functions->spec->functions[list], 1U << list);
	/* Stored explanations have no call records, so stage/slowest.c selects them by name. */
	return spec_filters_functions(functions->spec) &&
	       (!pipeline->explains || pipeline->timeline);
}

static unsigned int marks_of(struct functions *functions, const struct call *call)
{
	return rules_match_address(&functions->rules, stage_names(functions), call->func) &
	       ~RULE_UNKNOWN_NAME;
}

static struct place place_under(const struct spec *spec, int level, unsigned int marks)
{
	/* As in the kernel, -T hooks the functions of -G and -g too, and -N overrules them all. */
	if (level < 0 || marks & IS_NEVER_TRACED || (!marks && spec->functions[LIST_TRACE].len))
		return (struct place){level, false};
	if (marks & IS_SKIPPED || (spec->graph.depth && level >= spec->graph.depth))
		return (struct place){-1, false};
	bool is_selected = level || marks & IS_ROOT || !spec->functions[LIST_GRAPH].len;

	return (struct place){level + is_selected, is_selected};
}

static bool selects(void *self, const struct event *event)
{
	struct functions *functions = self;
	const struct spec *spec = functions->spec;
	bool names_some = spec->functions[LIST_GRAPH].len || spec->functions[LIST_TRACE].len;

	if (event->kind == EVENT_PLAIN)
		return spec->events.len || !names_some;
	/* With no nesting to go by, -G and -g can only mean the functions themselves. */
	if (event->kind == EVENT_FUNCTION) {
		unsigned int marks = marks_of(functions, event->call);

		functions->has_flat_calls = true;
		return !(marks & (IS_NEVER_TRACED | IS_SKIPPED)) && (marks || !names_some);
	}
	struct place *place = sink_call(self, event->task);

	/* Where the entry was lost, only the exit says which function it is. */
	if (event->kind == EVENT_ENTER || event->call->entry_lost)
		*place = place_under(spec, sink_depth(self, event->task) > 1 ? place[-1].level : 0,
				     marks_of(functions, event->call));
	return place->is_selected;
}

static int refuse(const struct functions *functions, const struct rule *rule, struct error *err)
{
	const struct pattern *pattern = &rule->pattern;
	struct suggest name = {.typed = pattern->name}, module = {.typed = pattern->module};
	bool has_module = false;

	error_fill(err, ENOENT, STATUS_FAILURE, "no function in the recording matches '%s'",
		   rule->text);
	if (!functions->rules.by_addr.len)
		return error_hint(err, "it has no calls: record them with -G or -T");
	map_each(slot, &functions->rules.by_addr) {
		const struct name *seen = names_get(stage_names(functions), slot->key);

		if (pattern->module && seen->module)
			suggest_offer(&module, seen->module);
		if (pattern->module &&
		    !(seen->module && glob_matches(pattern->module, seen->module)))
			continue;
		has_module = true;
		suggest_offer(&name, seen->text);
		if (syscall_of_entry(seen->text))
			suggest_offer(&name, syscall_of_entry(seen->text));
	}
	if (!has_module)
		error_add_hint(err, "it has no call in a module '%s'", pattern->module);
	if (!suggest_hint(has_module ? &name : &module, err) && has_module)
		error_add_hint(err,
			       "it has only those that were traced and called: try -T '*PART*'");
	return -1;
}

static int check(void *self, struct error *err)
{
	const struct functions *functions = self;

	vec_each(rule, &functions->rules.all)
		if (!(*rule)->matched)
			return err ? refuse(functions, *rule, err) : -1;
	return 0;
}

static void explain(void *self)
{
	const struct functions *functions = self;
	diag_fn *say = functions->stage.pipeline->say;

	vec_each(rule, &functions->rules.all) {
		AUTO(mem) char *names = strings_join(&(*rule)->others, ", ");

		if ((*rule)->others.len)
			say(DIAG_NOTE, "'%s' %smatches %s in this recording", (*rule)->text,
			    (*rule)->pattern.is_glob ? "also " : "", names);
	}
	if (functions->has_flat_calls && spec_filters_nesting(functions->spec))
		say(DIAG_NOTE,
		    "the function tracer records no nesting, so -G acted as -T, -g as -N, and --depth not at all");
}

static void release(void *self)
{
	rules_release(&((struct functions *)self)->rules);
}

const struct stage_type functions_stage = {
	.size = sizeof(struct functions),
	.call_size = sizeof(struct place),
	.only_recordings = true,
	.start = start,
	.selects = selects,
	.reason = EXCLUDED_BY_NAME,
	.check = check,
	.explain = explain,
	.release = release,
};
