/* Describes a place by DWARF: its parameters and locals, and where each is. */
#include "probe/describe.h"
#include "probe/locals.h"
#include "probe/source.h"

static struct location locate(struct debuginfo *info, struct source_point point, const char *name)
{
	AUTO(variables) struct variables variables = {0};
	struct location location = {.base = LOCATION_OPTIMISED_OUT};

	variables_at(&point, &variables);
	vec_each(variable, &variables) {
		if (!str_eq(variable->name, name))
			continue;
		location = variable_locate(info, &point, variable, 0);
		if (location.base != LOCATION_NOT_STORED)
			continue;
		point.pc = source_prologue_end(&point.function) ?: point.pc;
		location = variable_locate(info, &point, variable, 0);
	}
	return location;
}

static char *describe_location(struct subject *subject, const char *name)
{
	struct debuginfo *info = subject->debuginfo;
	struct location location = {0};
	size_t readable = 0;

	vec_each(point, &subject->points) {
		location = locate(info, *point, name);
		readable += !location_obstacle(info, &location);
	}
	if (!readable)
		return str_dup(location_obstacle(info, &location));
	if (subject->points.len > 1)
		return str_format("at %zu of %zu places", readable, subject->points.len);
	if (location.load_count)
		return str_dup("in memory");
	if (location.base == LOCATION_REGISTER)
		return str_format("%%%s", location_register(info, location.number));
	return str_dup("a constant");
}

static void add_variables(struct subject *subject)
{
	AUTO(variables) struct variables variables = {0};
	struct debuginfo *info = subject->debuginfo;
	struct source_point *point = subject->points.at;
	uint32_t prototype = dwarf_btf_prototype(&info->types, &point->instance);

	subject->function.prototype = (struct ktype){info->types.btf, prototype};
	subject->function.result = locals_type(info, &point->instance);
	variables_at(point, &variables);
	vec_each(variable, &variables) {
		if (variable_locate(info, point, variable, 0).base == LOCATION_NOT_SET)
			continue;
		vec_push(&subject->locations, describe_location(subject, variable->name));
		vec_push(&subject->function, (struct kparameter){
						     .name = variable->name,
						     .type = locals_type(info, &variable->die),
						     .is_local = !variable->is_parameter,
						     .location = *vec_last(&subject->locations),
					     });
	}
}

static int find_points(struct subject *subject, const struct probe_spec *spec, struct error *err)
{
	struct source_points *points = &subject->points;

	if (spec->has_line)
		return source_place(points, subject->debuginfo, spec, err);
	if (source_functions(points, subject->debuginfo, spec, err) < 0)
		return -1;
	struct source_point first = points->at[0];

	if (points->len > 1)
		strings_addf(&subject->notes,
			     "'%s' stands for %zu functions, and this is the first", spec->function,
			     points->len);
	points->len = 0;
	if (first.instance.addr != first.function.addr)
		source_find_instances(subject->debuginfo, &first.instance, points);
	else if (!spec->offset ||
		 (source_point_at(subject->debuginfo, first.pc + spec->offset, &first) &&
		  first.function.addr == points->at[0].function.addr))
		vec_push(points, first);
	if (points->len)
		return 0;
	return spec_refuse(spec, spec->offset_at, err, "the offset is outside '%s'",
			   spec->function);
}

int subject_find_source(struct subject *subject, const struct probe_request *request,
			struct error *err)
{
	AUTO(probe_spec) struct probe_spec spec = {0};

	if (probe_spec_parse(&spec, request->spec, request->binary, err) < 0)
		return -1;
	if (!spec.function)
		return error_usage(err, "name a function or a line, not an address");
	subject->debuginfo = source_open(request, &spec, err);
	if (!subject->debuginfo || find_points(subject, &spec, err) < 0)
		return -1;
	subject->name =
		die_function_name(&subject->points.at[0].instance) ?: str_dup(spec.function);
	subject->module = subject->debuginfo->module ? str_dup(subject->debuginfo->module) : NULL;
	subject->is_user = request->binary;
	subject->is_inside =
		spec.has_line || spec.offset ||
		subject->points.at[0].instance.addr != subject->points.at[0].function.addr;
	subject->has_types = true;
	add_variables(subject);
	return 0;
}
