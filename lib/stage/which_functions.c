#include "stage/which_functions.h"

#include "base/suggest.h"

void which_functions_init(struct which_functions *which, const struct query *query,
			  struct names *names)
{
	*which = (struct which_functions){.names = names, .rules.syscalls = true};
	rules_add_all(&which->rules, &query->roots, FUNCTION_ROOT);
	rules_add_all(&which->rules, &query->skips, FUNCTION_SKIP);
	rules_add_all(&which->rules, &query->only, FUNCTION_ONLY);
	rules_add_all(&which->rules, &query->never, FUNCTION_NEVER);
}

void which_functions_release(struct which_functions *which)
{
	rules_release(&which->rules);
	map_release_values(&which->marks);
}

unsigned int which_functions_marks(struct which_functions *which, uint64_t func)
{
	unsigned int *marks = map_get(&which->marks, func);

	if (marks || !func)
		return marks ? *marks : 0;
	const struct name *name = names_get(which->names, func);

	marks = mem_zalloc(sizeof(*marks));
	map_put(&which->marks, func, marks);
	return *marks = rules_match(&which->rules, name->text, name->module);
}

static int explain(const struct which_functions *which, const struct rule *rule, struct error *err)
{
	const struct pattern *pattern = &rule->pattern;
	struct suggest name = {.typed = pattern->name}, module = {.typed = pattern->module};
	bool has_module = false;

	error_fill(err, ENOENT, STATUS_FAILURE, "no function in the recording matches '%s'",
		   rule->text);
	if (!which->marks.len)
		return error_hint(err, "it has no calls: record them with -G or -T");
	map_each(slot, &which->marks) {
		const struct name *seen = names_get(which->names, slot->key);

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

bool which_functions_found(const struct which_functions *which, struct error *err)
{
	vec_each(rule, &which->rules.all) {
		if ((*rule)->matched)
			continue;
		if (err)
			explain(which, *rule, err);
		return false;
	}
	return true;
}

void which_functions_notes(const struct which_functions *which, struct strings *notes)
{
	vec_each(rule, &which->rules.all) {
		AUTO(mem) char *names = strings_join(&(*rule)->others, ", ");

		if ((*rule)->others.len)
			strings_addf(notes, "'%s' matches %s in this recording", (*rule)->text,
				     names);
	}
}
