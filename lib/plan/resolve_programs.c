/* Puts uprobes on the functions of programs that -G and -T name after -x. */
#include "base/dict.h"
#include "base/pattern.h"
#include "plan/resolved_spec.h"
#include "probe/calls.h"
#include "probe/returns.h"
#include "spec/patterns.h"

/* Each takes the kernel a few milliseconds to add and to remove. */
#define MAX_PROGRAM_FUNCTIONS 1000

struct chooser {
	struct resolved_spec *resolved;
	struct kernel *kernel;
	const struct spec *spec;
	struct strings programs; /* those that are traced */
	struct dict places;	 /* of the functions that have their probes */
};

static struct probe *add_probe(struct chooser *chooser, struct probe_request request,
			       const char *prefix, const char *arguments, bool at_return,
			       struct error *err)
{
	struct resolved_spec *resolved = chooser->resolved;
	AUTO(mem)
	char *text = str_format("%s%zu=f%s%s", prefix, resolved->probes.len,
				at_return ? "%return" : "", arguments);

	request.spec = text;
	if (resolve_own_probe(resolved, chooser->kernel, &request,
			      at_return ? PROBE_FOR_RETURNS : PROBE_FOR_ENTRIES, err) < 0)
		return NULL;
	return &vec_last(&resolved->probes)->probe;
}

/* Of a glob's functions, those that are not safe to time are left out, and not refused. */
static int drop_unsafe(struct chooser *chooser, struct probe *returns, const char *pattern,
		       struct dict *dropped, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if (chooser->spec->programs.unsafe_returns)
		return 0;
	if (!is_glob(pattern) ||
	    !probe_drop_unsafe_returns(returns, &chooser->programs, dropped, &names)) {
		if (probe_check_return(returns, &chooser->programs, err) == 0)
			return 0;
		return error_hint(err, "'count' and a plain trace with -T need only the entry");
	}
	strings_sort_unique(&names);
	AUTO(mem)
	char *note = str_format(
		"'%s' leaves out %s%s%.0zu%s, where a return probe could crash the program; see --unsafe-returns",
		pattern, names.at[0], names.len > 1 ? " and " : "", names.len - 1,
		names.len > 1 ? " more" : "");

	resolved_spec_add_note(chooser->resolved, note);
	return 0;
}

/* Removes the probes from `first` on that have no site left. */
static void drop_empty(struct resolved_spec *resolved, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < resolved->probes.len; i++) {
		if (probe_site_count(&resolved->probes.at[i].probe))
			resolved->probes.at[kept++] = resolved->probes.at[i];
		else
			probe_release(&resolved->probes.at[i].probe);
	}
	resolved->probes.len = kept;
}

static int add_functions(struct chooser *chooser, const struct probe_request *place,
			 enum function_list list, struct error *err)
{
	struct resolved_spec *resolved = chooser->resolved;
	const struct spec *spec = chooser->spec;
	bool is_timed = spec->programs.is_timed;
	const char *prefix = !is_timed		  ? OWN_CALL_PROBE
			     : list == LIST_GRAPH ? OWN_ROOT_PROBE
						  : OWN_ENTER_PROBE;
	AUTO(call_arguments) struct call_arguments arguments = {0};
	size_t first = resolved->probes.len;
	struct probe *probe;

	if (call_arguments_for(&arguments, place, spec->graph.retval, err) < 0)
		return -1;
	if (is_timed && (!(probe = add_probe(chooser, *place, OWN_LEAVE_PROBE, arguments.at_return,
					     true, err)) ||
			 drop_unsafe(chooser, probe, place->function, &chooser->places, err) < 0))
		return -1;
	if (!add_probe(chooser, *place, prefix, arguments.at_entry, false, err))
		return -1;
	/* That a glob selects many functions and their clones needs no note. */
	for (size_t i = first; !is_glob(place->function) && i < resolved->probes.len; i++)
		vec_each(note, &resolved->probes.at[i].probe.notes)
			resolved_spec_add_note(resolved, *note);
	size_t entries = resolved->probes.len - 1;

	if (spec_probes_roots(spec) && (list == LIST_GRAPH || !spec->functions[LIST_GRAPH].len) &&
	    resolve_where_at(resolved, chooser->kernel, spec, place, err) < 0)
		return -1;
	probe_drop_functions(&resolved->probes.at[first].probe, &chooser->places);
	for (size_t i = first + 1; i < resolved->probes.len; i++)
		probe_keep_functions(&resolved->probes.at[i].probe,
				     &resolved->probes.at[first].probe);
	probe_list_functions(&resolved->probes.at[entries].probe, &chooser->places);
	drop_empty(resolved, first);
	if (chooser->places.len <= MAX_PROGRAM_FUNCTIONS)
		return 0;
	error_fill(err, E2BIG, STATUS_FAILURE, "that would need probes on %zu functions",
		   chooser->places.len);
	return error_hint(err, "narrow '%s' to at most %d", place->function, MAX_PROGRAM_FUNCTIONS);
}

static int add_item(struct chooser *chooser, const char *item, enum function_list list,
		    struct error *err)
{
	const char *binary = pattern_program(item);
	AUTO(mem) char *function = str_ndup(item, strcspn(item, "\n"));
	AUTO(mem) char *path = NULL;

	if (!binary)
		return 0;
	if (str_starts(function, "usdt:")) {
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' is a marker, and not a function",
			   function);
		return error_hint(err, "write --probe %s", function);
	}
	if (resolve_targets_binary(chooser->resolved, &chooser->spec->target, binary, &path, err) <
	    0)
		return -1;
	if (add_functions(chooser,
			  &(struct probe_request){.binary = path ?: binary, .function = function},
			  list, err) == 0)
		return 0;
	if (err->code == ENOENT && strstr(err->message, " function") && !strpbrk(function, ":.") &&
	    !strstr(err->hint, "qualified"))
		error_add_hint(err, "a kernel function goes before -x");
	return -1;
}

int resolve_programs(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		     struct error *err)
{
	/* A function that both lists have is a root. */
	static const enum function_list order[] = {LIST_GRAPH, LIST_TRACE};
	struct chooser chooser = {resolved, kernel, spec, .programs = {0}};
	int result = 0;

	list_target_programs(&spec->target, &chooser.programs);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		vec_each(item, &spec->functions[order[i]])
			result = result ?: add_item(&chooser, *item, order[i], err);
	resolved->filter.has_program_calls = spec->programs.is_timed;
	resolved->filter.has_program_roots = patterns_in_programs(&spec->functions[LIST_GRAPH]);
	strings_release(&chooser.programs);
	dict_release(&chooser.places);
	return result;
}
