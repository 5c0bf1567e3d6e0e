#include "probe/locals.h"

#include <dwarf.h>
#include <inttypes.h>

#include "arch/arch.h"
#include "base/suggest.h"
#include "probe/decode.h"
#include "probe/source.h"
#include "probe/source_sites.h"

struct ktype locals_type(struct debuginfo *info, Dwarf_Die *die)
{
	uint32_t id = dwarf_btf_type_of(&info->types, die);

	return (struct ktype){info->types.btf, id};
}

const struct btf *locals_types_for(struct debuginfo *info, struct source_point *point,
				   const char *type_name)
{
	const char *space = strrchr(type_name, ' ');

	dwarf_btf_find(&info->types, &info->scopes, point && point->pc ? &point->function : NULL,
		       space ? space + 1 : type_name);
	return info->types.btf;
}

void locals_complete_type(struct debuginfo *info, struct ktype type)
{
	struct ktype_info outer = ktype_info(type);

	if (outer.class == KTYPE_POINTER)
		type = outer.target;
	if (type.btf == info->types.btf && ktype_info(type).class == KTYPE_OPAQUE) {
		AUTO(mem) char *name = str_dup(ktype_bare_name(type));

		locals_types_for(info, NULL, name);
	}
}

const char *location_obstacle(const struct debuginfo *info, const struct location *location)
{
	switch (location->base) {
	case LOCATION_OPTIMISED_OUT:
		return "optimised out";
	case LOCATION_COMPUTED:
		return "optimised out (a debugger could compute it)";
	case LOCATION_THREAD_LOCAL:
		return "thread-local, which a probe cannot read";
	case LOCATION_NOT_STORED:
		return "not stored until after the prologue";
	case LOCATION_NOT_SET:
		return "a local variable that is not set yet; probe a line, as FUNC:LINE";
	case LOCATION_REGISTER:
		return location_register(info, location->number)
			       ? NULL
			       : "in a floating-point or vector register, which a probe cannot read";
	default:
		return NULL;
	}
}

bool locals_await_prologue(struct debuginfo *info, struct source_point *point,
			   const struct probe_spec *spec)
{
	AUTO(variables) struct variables variables = {0};

	variables_at(point, &variables);
	vec_each(variable, &variables)
		vec_each(arg, spec)
			if ((arg->root == ROOT_PARAMS
				     ? variable->is_parameter
				     : arg->root == ROOT_PARAMETER &&
					       str_eq(arg->word, variable->name)) &&
			    variable_locate(info, point, variable, 0).base == LOCATION_NOT_STORED)
				return true;
	return false;
}

static int check_described(const struct scope *scope, struct error *err)
{
	const struct site *site = scope->sites->at;

	if (site->point.pc)
		return 0;
	error_fill(err, EUNAVAILABLE, STATUS_FAILURE,
		   "the debug information of %s does not describe '%s'",
		   scope->sites->debuginfo->path, site->name);
	return error_hint(err, "build its file with -g, or write $argN");
}

static int no_arguments_at_return(struct error *err)
{
	error_fill(err, ENOTSUP, STATUS_FAILURE,
		   "user probes do not keep a function's arguments until it returns");
	return error_hint(err, "read variables with a second probe, on the entry or on a line");
}

int locals_parameters(struct scope *scope, struct strings *names, struct error *err)
{
	AUTO(variables) struct variables variables = {0};

	if (check_described(scope, err) < 0)
		return -1;
	if (scope->spec->is_return)
		return no_arguments_at_return(err);
	variables_at(&scope->sites->at[0].point, &variables);
	vec_each(variable, &variables)
		if (variable->is_parameter)
			strings_add(names, variable->name);
	return 0;
}

void locals_add_names(struct scope *scope, struct strings *names)
{
	AUTO(variables) struct variables variables = {0};
	struct source_point *point = &scope->sites->at[0].point;

	if (point->pc && !point->is_start)
		variables_at(point, &variables);
	vec_each(variable, &variables)
		if (variable->is_local)
			strings_add(names, variable->name);
}

static bool is_member(struct debuginfo *info, struct variables *variables, const char *name)
{
	struct kmember member;
	struct error ignored;

	vec_each(known, variables)
		if (str_eq(known->name, "this"))
			return ktype_arrow(&member, locals_type(info, &known->die), name,
					   &ignored) == 0;
	return false;
}

int locals_find(struct variable *variable, struct debuginfo *info, struct source_point *point,
		const char *name, struct error *err)
{
	AUTO(variables) struct variables variables = {0};
	AUTO(strings) struct strings names = {0};
	struct suggest near = {.typed = name};

	variables_at(point, &variables);
	vec_each(known, &variables) {
		*variable = *known;
		if (str_eq(known->name, name))
			return 0;
		suggest_offer(&near, known->name);
		strings_add(&names, known->name);
	}
	/* In a method, a member hides a global. */
	size_t globals = is_member(info, &variables, name)
				 ? 0
				 : variable_find_global(info, point, name, variable);

	if (globals == 1)
		return 0;
	if (globals) {
		error_fill(err, ENOTUNIQ, STATUS_FAILURE,
			   "%zu namespaces or classes have a variable '%s'", globals, name);
		return error_hint(err, "read it through a pointer, or at its @ADDRESS");
	}
	AUTO(mem) char *place = source_point_spell(point);
	AUTO(mem) char *list = strings_join(&names, ", ");

	error_fill(err, EUNAVAILABLE, STATUS_FAILURE, "no variable '%s' is in scope at %s", name,
		   place);
	if (strings_has(&names, "this"))
		error_add_hint(err, "a member is written this->%s", name);
	suggest_hint(&near, err);
	return error_hint(err, "there %s %s", names.len == 1 ? "is" : "are",
			  names.len ? list : "none");
}

/*
 * Follows an argument's steps by their types, and completes each struct on the way. Returns the
 * offset in the variable itself that they select. Errors are left for the real evaluation.
 */
static int64_t preview_steps(struct debuginfo *info, struct ktype type, const struct spec_arg *arg)
{
	bool is_inside = true;
	struct kmember member;
	struct error ignored;
	int64_t offset = 0;

	vec_each(step, arg) {
		enum ktype_class class = ktype_info(type).class;

		if (step->kind == STEP_LOAD && is_inside &&
		    (class == KTYPE_STRUCT || class == KTYPE_ARRAY))
			return offset + step->number;
		if (step->kind == STEP_LOAD || step->kind == STEP_CAST)
			break;
		locals_complete_type(info, type);
		if ((step->kind == STEP_INDEX ? ktype_index(&member, type, step->number, &ignored)
		     : step->kind == STEP_DOT
			     ? ktype_dot(&member, type, step->member, &ignored)
			     : ktype_arrow(&member, type, step->member, &ignored)) < 0)
			break;
		is_inside &= !member.is_through_pointer;
		offset += is_inside ? member.offset : 0;
		type = member.type;
	}
	return offset;
}

/* An offset from the probe's own address holds under ASLR. 6.1 reads @+OFFSET in a wrong place. */
static int set_program_address(struct value *value, struct scope *scope, struct location *location,
			       const char *name, struct error *err)
{
	int64_t offset = (int64_t)(location->number + (uint64_t)location->loads[0] -
				   scope->sites->at[0].point.pc);

	if (!host_arch->probe_pc || offset > INT32_MAX || offset < -INT32_MAX)
		return error_set(err, ERANGE, "a probe here cannot reach '%s'", name);
	value->field.root = str_format("%%%s", host_arch->probe_pc);
	location->loads[0] = offset;
	return 0;
}

static int set_kernel_address(struct value *value, struct scope *scope,
			      const struct location *location, const char *name, struct error *err)
{
	struct debuginfo *info = scope->sites->debuginfo;
	size_t section = debuginfo_section_at(info, location->number);
	uint64_t address =
		source_kernel_address(info, &scope->prober->kernel->symbols, location->number);

	if (section && section == debuginfo_section_named(info, ".data..percpu"))
		return error_set(err, ENOTSUP, "'%s' is per-CPU, which a probe cannot read", name);
	if (!address)
		return error_set(err, ENOENT, "kallsyms does not say where '%s' is", name);
	value->field.root = str_format("\\0x%" PRIx64, address);
	value->field.source = SOURCE_GLOBAL;
	return 0;
}

static int set_location(struct value *value, struct scope *scope, struct location location,
			const char *name, struct error *err)
{
	struct probe_field *field = &value->field;

	value->is_in_memory = location.load_count;
	value->root_offset = (int64_t)location.start;
	if (location.base == LOCATION_REGISTER) {
		field->root = str_format(
			"%%%s", location_register(scope->sites->debuginfo, location.number));
	} else if (location.base == LOCATION_CONSTANT) {
		field->root = str_format("\\0x%" PRIx64, location.number);
		field->source = SOURCE_GLOBAL;
	} else if (scope->sites->binary) {
		if (set_program_address(value, scope, &location, name, err) < 0)
			return -1;
	} else if (set_kernel_address(value, scope, &location, name, err) < 0) {
		return -1;
	}
	for (size_t i = 0; i < location.load_count; i++)
		field->loads[field->load_count++] =
			(struct load){location.loads[i], value->points_to_user};
	return 0;
}

int locals_resolve(struct value *value, struct scope *scope, const struct spec_arg *arg,
		   struct error *err)
{
	struct debuginfo *info = scope->sites->debuginfo;
	struct source_point *point = &scope->sites->at[0].point;
	struct variable variable;

	if (check_described(scope, err) < 0 ||
	    locals_find(&variable, info, point, arg->word, err) < 0)
		return -1;
	value->type = locals_type(info, &variable.die);
	int64_t offset = preview_steps(info, value->type, arg);
	struct location location =
		variable_locate(info, point, &variable, (uint64_t)MAX(offset, 0));
	const char *obstacle = location_obstacle(info, &location);

	if (scope->spec->is_return)
		return no_arguments_at_return(err);
	if (obstacle) {
		AUTO(mem) char *place = source_point_spell(point);

		error_fill(err, EUNAVAILABLE, STATUS_FAILURE, "at %s, '%s' is %s", place, arg->word,
			   obstacle);
		return error_hint(err, "'kft probe vars' shows what can be read at a place");
	}
	return set_location(value, scope, location, arg->word, err);
}

int locals_type_result(struct value *value, struct scope *scope, const struct spec_arg *arg,
		       struct error *err)
{
	struct debuginfo *info = scope->sites->debuginfo;
	struct source_point *point = &scope->sites->at[0].point;

	if (!point->pc)
		return 0;
	struct ktype type = locals_type(info, &point->function);
	struct ktype_info result = ktype_info(type);

	if (result.class == KTYPE_FLOAT || result.class == KTYPE_VOID)
		strings_addf(scope->notes, "$retval is not a result of '%s', which returns %s",
			     scope->sites->function,
			     result.class == KTYPE_VOID ? "nothing"
							: "in a floating-point register");
	/* A plain $retval records the whole register, as without DWARF, and is decoded. */
	if (!spec_arg_takes_member(arg)) {
		if (!arg->len && !arg->type.kind) {
			decode_result(&value->field, type, info->is_32_bit ? 4 : sizeof(long));
			value->usual = value->field.type;
		}
		return 0;
	}
	if (result.class == KTYPE_VOID || result.class == KTYPE_FLOAT ||
	    result.class == KTYPE_STRUCT)
		return arg->len && arg->at[0].kind == STEP_DOT
			       ? error_set(err, ENOTSUP,
					   "kft does not know where '%s' returns a struct",
					   scope->sites->function)
			       : 0;
	preview_steps(info, type, arg);
	value->type = type;
	return 0;
}
