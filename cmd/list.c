/* kft list */
#include "base/pattern.h"
#include "base/table.h"
#include "cmd/cli/options.h"
#include "cmd/cli/pager.h"
#include "cmd/cmd.h"
#include "cmd/list_fields.h"
#include "kernel/events.h"
#include "kernel/functions.h"
#include "syscall/numbers.h"

#define MODULE_MARK ":mod:"
#define MAX_COLUMNS 3

enum {
	LIST_FUNCTIONS,
	LIST_EVENTS,
	LIST_TRACERS,
	LIST_SYSCALLS,
};

static int find_functions(const struct tracefs *fs, const char *pattern, struct strings *names,
			  struct error *err)
{
	AUTO(functions) struct functions all = {0};
	AUTO(function_match) struct function_match match = {0};

	if (functions_load(&all, fs, err) < 0 ||
	    functions_match(&all, NULL, pattern, &match, err) < 0)
		return -1;
	if (match.note)
		note("%s", match.note);
	vec_each(found, &match) {
		if ((*found)->module)
			strings_addf(names, "%s" MODULE_MARK "%s", (*found)->name,
				     (*found)->module);
		else
			strings_add(names, (*found)->name);
	}
	return 0;
}

static int find_tracers(const struct tracefs *fs, const char *pattern, struct strings *names,
			struct error *err)
{
	AUTO(strings) struct strings all = {0};

	if (tracers_list(fs, &all, err) < 0)
		return -1;
	vec_each(name, &all)
		if (glob_matches(pattern, *name))
			strings_add(names, *name);
	if (names->len)
		return 0;
	AUTO(mem) char *known = strings_join(&all, ", ");
	error_fill(err, ENOENT, STATUS_FAILURE, "no tracer matches '%s'", pattern);
	return error_hint(err, "this kernel has: %s", known);
}

static int find_syscalls(const struct tracefs *fs, const char *pattern, struct strings *names,
			 struct error *err)
{
	AUTO(syscall_set) struct syscall_set set = {0};

	(void)fs;
	if (!str_eq(pattern, "*") && syscall_set_add(&set, pattern, err) < 0)
		return -1;
	for (int is_32 = 0; is_32 <= 1; is_32++) {
		struct syscall_numbers numbers = syscall_numbers(is_32);

		vec_each(call, &numbers)
			if (syscall_set_has(&set, call->name))
				strings_add(names, call->name);
		vec_free(&numbers);
	}
	return 0;
}

/* Text shows each name whole, as options take it. JSON and CSV have its parts. */
static const struct listing {
	int (*find)(const struct tracefs *fs, const char *pattern, struct strings *names,
		    struct error *err);
	const char *separator; /* between the parts, if there can be two */
	bool with_whole;       /* the whole name comes before them */
	struct column columns[MAX_COLUMNS + 1];
	bool is_built_in; /* so it needs no tracefs */
} listings[] = {
	[LIST_FUNCTIONS] = {find_functions, MODULE_MARK, false,
			    .columns = {{.key = "func"}, {.key = "module"}}},
	[LIST_EVENTS] = {events_select, ":", true,
			 .columns = {{.key = "event"}, {.key = "system"}, {.key = "name"}}},
	[LIST_TRACERS] = {find_tracers, NULL, false, .columns = {{.key = "tracer"}}},
	[LIST_SYSCALLS] = {find_syscalls, NULL, false, {{.key = "syscall"}}, .is_built_in = true},
};

static int add_row(struct table *table, const struct listing *listing, const char *name)
{
	const char *mark = listing->separator ? strstr(name, listing->separator) : NULL;
	AUTO(mem) char *first = mark ? str_ndup(name, (size_t)(mark - name)) : NULL;
	const union cell cells[MAX_COLUMNS] = {
		{name}, {first ?: name}, {mark ? mark + strlen(listing->separator) : NULL}};

	return table_add(table,
			 table->format == TABLE_TEXT || listing->with_whole ? cells : cells + 1);
}

static int list(const struct listing *listing, const char *pattern, enum table_format format)
{
	static const struct column name_only[] = {{.key = "name"}, {0}};
	AUTO(tracefs) struct tracefs fs = TRACEFS_INIT;
	AUTO(strings) struct strings names = {0};
	struct error err;

	if ((!listing->is_built_in && tracefs_open(&fs, globals.tracefs, &err) < 0) ||
	    listing->find(&fs, pattern ?: "*", &names, &err) < 0)
		return fail(&err);
	strings_sort_unique(&names);

	struct writer out = pager_open();
	AUTO(table)
	struct table table = {
		.columns = format == TABLE_TEXT ? name_only : listing->columns,
		.format = format,
		.out = &out,
	};

	vec_each(name, &names)
		if (add_row(&table, listing, *name) < 0)
			break;
	table_finish(&table);
	return pager_close(&out);
}

int list_functions(const char *pattern, bool json)
{
	return list(&listings[LIST_FUNCTIONS], pattern, json ? TABLE_JSON : TABLE_TEXT);
}

int cmd_list(int argc, char **argv)
{
	static const struct word verbs[] = {
		[LIST_FUNCTIONS] = {"funcs", "kernel functions that can be traced"},
		[LIST_EVENTS] = {"events", "tracepoints and probes"},
		[LIST_TRACERS] = {"tracers", "the kernel's tracers"},
		[LIST_SYSCALLS] = {"syscalls", "system calls, by name or class"},
		{0},
	};
	static const enum completion patterns[] = {
		[LIST_FUNCTIONS] = COMPLETE_FUNCTION,
		[LIST_EVENTS] = COMPLETE_EVENT,
		[LIST_TRACERS] = COMPLETE_TRACER,
		[LIST_SYSCALLS] = COMPLETE_SYSCALL,
	};
	enum table_format format = TABLE_TEXT;
	bool with_fields = false;
	const struct option_spec options[] = {
		OPT_FLAG(0, "fields", &with_fields, "with events: show each field and its type"),
		TABLE_OPTIONS(&format),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "list",
		.usage =
			(const char *const[]){
				"funcs|events|tracers|syscalls [--json | --csv] [PATTERN]",
				"events --fields [--json | --csv] [PATTERN]", NULL},
		.options = options,
		.verbs = verbs,
		.verb_required = true,
		.verb_arguments = patterns,
		.max_arguments = 1,
	};
	struct arguments rest;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (with_fields && rest.verb == LIST_EVENTS)
		return list_fields(rest.argv[0] ?: "*", format);
	if (with_fields) {
		struct error err;

		error_fill(&err, EINVAL, STATUS_USAGE, "--fields is only for 'kft list events'");
		return fail(&err);
	}
	return list(&listings[rest.verb], rest.argv[0], format);
}
