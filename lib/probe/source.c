#include "probe/source.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/suggest.h"
#include "elf/binary_match.h"
#include "kernel/debug_info.h"

/* The module whose function `name` is, or NULL. The core kernel comes first. */
static char *module_of(const char *name)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, "/proc/kallsyms");
	AUTO(mem) char *in_core = str_format(" %s\n", name);
	AUTO(mem) char *in_module = str_format(" %s\t[", name);
	const char *at = text && !strstr(text, in_core) ? strstr(text, in_module) : NULL;

	if (!at)
		return NULL;
	at += strlen(in_module);
	return str_ndup(at, strcspn(at, "]"));
}

struct debuginfo *source_open(const struct probe_request *request, const struct probe_spec *spec,
			      struct error *err)
{
	if (request->binary)
		return debuginfo_open_program(request->binary, err);
	const char *named = spec->module ?: request->module;
	AUTO(mem) char *module = named ? str_dup(named) : NULL;

	if (!module && !request->vmlinux && spec->function && !spec->is_file)
		module = module_of(spec->function);
	for (char *dash = module; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return kernel_debuginfo_open(module, request->vmlinux, err);
}

static void add_function(struct source_points *functions, struct source_point *start)
{
	vec_each(known, functions) {
		if (!source_same_function(&known->instance, &start->instance))
			continue;
		if (start->instance.addr == start->function.addr)
			*known = *start;
		return;
	}
	vec_push(functions, *start);
}

/* The symbols find a function without a walk of all the DWARF, and know C++ and Rust names. */
static void find_by_symbol(struct source_points *functions, struct debuginfo *info,
			   const char *name)
{
	AUTO(binary_match) struct binary_match match = {0};
	struct source_point start;
	struct error ignored;
	uint64_t pc;

	if (info->binary.path && binary_has_function(&info->binary, name) &&
	    binary_match(&info->binary, name, &match, &ignored) == 0)
		vec_each(symbol, &match)
			if (binary_address(&info->binary, (*symbol)->offset, &pc) &&
			    source_point_at(info, pc, &start))
				add_function(functions, &start);
	for (int i = 1, count = info->object ? dwfl_module_getsymtab(info->object) : 0; i < count;
	     i++) {
		GElf_Sym symbol;
		const char *own =
			dwfl_module_getsym_info(info->object, i, &symbol, &pc, NULL, NULL, NULL);

		if (own && str_eq(own, name) && source_point_at(info, pc - info->bias, &start))
			add_function(functions, &start);
	}
}

static void offer_name(Dwarf_Die *function, Dwarf_Die *instance, void *near)
{
	(void)function;
	if (dwarf_diename(instance))
		suggest_offer(near, dwarf_diename(instance));
}

int source_functions(struct source_points *functions, struct debuginfo *info,
		     const struct probe_spec *spec, struct error *err)
{
	AUTO(source_points) struct source_points starts = {0};
	struct suggest near = {.typed = spec->function};

	find_by_symbol(functions, info, spec->function);
	if (!functions->len)
		source_find_named(info, spec->function, &starts);
	vec_each(start, &starts)
		add_function(functions, start);
	if (functions->len)
		return 0;
	error_fill(err, ENOENT, STATUS_FAILURE, "the debug information of %s has no function '%s'",
		   info->path, spec->function);
	scopes_walk(&info->scopes, offer_name, &near);
	suggest_hint(&near, err);
	return spec_error_at(spec, spec->function_at, err);
}

int source_file_lines(struct source_points *lines, struct debuginfo *info,
		      const struct probe_spec *spec, struct error *err)
{
	AUTO(strings) struct strings files = {0};
	struct suggest near = {.typed = basename(spec->function)};

	source_find_lines(info, &(struct line_query){.file = spec->function}, lines);
	if (lines->len)
		return 0;
	(void)spec_refuse(spec, spec->function_at, err, "%s has no code from a file '%s'",
			  info->path, spec->function);
	source_list_files(info, &files);
	if (near.typed != spec->function && strings_has(&files, near.typed))
		return error_hint(err, "did you mean '%s'?", near.typed);
	vec_each(file, &files)
		suggest_offer(&near, *file);
	suggest_hint(&near, err);
	return -1;
}

/* `lines` are those that have code, and the spec counts from `origin`. */
static int no_line(const struct source_points *lines, int origin, const struct probe_spec *spec,
		   struct error *err)
{
	int before = -1, after = -1;

	vec_each(point, lines) {
		int line = point->line - origin;

		if (line < (int)spec->line)
			before = line;
		else if (after < 0)
			after = line;
	}
	(void)spec_refuse(spec, spec->offset_at, err, "no code starts at line %u of '%s'",
			  spec->line, spec->function);
	if (before >= 0 && after >= 0)
		error_add_hint(err, "the nearest lines with code are %d and %d", before, after);
	else if (lines->len)
		error_add_hint(err, "the nearest line with code is %d", MAX(before, after));
	if (!spec->is_file)
		error_add_hint(err, "FUNC:LINE counts from the function's first line, which is 0");
	return error_hint(err, "'kft probe lines' lists them");
}

int source_place(struct source_points *points, struct debuginfo *info,
		 const struct probe_spec *spec, struct error *err)
{
	AUTO(source_points) struct source_points functions = {0};
	AUTO(source_points) struct source_points lines = {0};

	if (spec->is_file) {
		source_find_lines(info,
				  &(struct line_query){spec->function, .line = (int)spec->line},
				  points);
		if (points->len)
			return 0;
		return source_file_lines(&lines, info, spec, err) < 0
			       ? -1
			       : no_line(&lines, 0, spec, err);
	}
	if (source_functions(&functions, info, spec, err) < 0)
		return -1;
	vec_each(function, &functions) {
		const struct line_query query = {.function = &function->instance,
						 .line = source_first_line(&function->instance) +
							 (int)spec->line};

		if (spec->line)
			source_find_lines(info, &query, points);
		else
			source_find_instances(info, &function->instance, points);
	}
	if (points->len)
		return 0;
	Dwarf_Die *first = &functions.at[0].instance;

	source_find_lines(info, &(struct line_query){.function = first}, &lines);
	return no_line(&lines, source_first_line(first), spec, err);
}

char *source_point_spell(struct source_point *point)
{
	AUTO(mem) char *outer = die_function_name(&point->function);
	AUTO(mem) char *inner = die_function_name(&point->instance);
	int64_t offset = (int64_t)(point->pc - die_entry(&point->function));

	if (point->instance.addr == point->function.addr)
		return str_format("%s%+" PRId64, outer ?: "?", offset);
	return str_format("%s (inlined at %s%+" PRId64 ")", inner ?: "?", outer ?: "?", offset);
}
