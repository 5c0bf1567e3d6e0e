#include "probe/arguments.h"

#include <inttypes.h>

#include "probe/cast.h"
#include "probe/locals.h"

static const char *const reserved_names[] = {
	"common_type", "common_flags", "common_preempt_count", "common_pid",
	"common_tgid", "__probe_ip",   "__probe_ret_ip",       "__probe_func",
};

/* A member or parameter keeps its name. Other arguments are numbered, as the kernel does. */
static char *default_name(const struct spec_arg *arg, size_t position)
{
	for (size_t i = arg->len; i--;) {
		if (arg->at[i].kind == STEP_LOAD)
			return str_format("arg%zu", position);
		if (arg->at[i].member)
			return str_dup(arg->at[i].member);
	}
	if (arg->root == ROOT_PARAMETER)
		return str_dup(arg->word);
	if (arg->root == ROOT_CPU || arg->root == ROOT_CURRENT)
		return str_dup(arg->root == ROOT_CPU ? "cpu" : "current");
	return str_format("arg%" PRIu64, arg->root == ROOT_ARG ? arg->number : position);
}

static int check_name(const struct probe_fields *fields, const char *name, struct error *err)
{
	const char *fault = strlen(name) > FIELD_MAX_NAME ? "is longer than 32 characters" : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(reserved_names); i++)
		if (str_eq(name, reserved_names[i]))
			fault = "is reserved by the kernel";
	vec_each(field, fields)
		if (str_eq(name, field->name))
			fault = "is used twice";
	if (!fault)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "the field name '%s' %s", name, fault);
	return error_hint(err, "give the argument another, as NAME=ARG");
}

static struct type_scope types_for(const struct value *value, struct scope *scope)
{
	const struct sites *sites = scope->sites;
	struct type_scope types = {scope->prober->types,
				   .is_user =
					   sites->binary && value->field.source != SOURCE_CURRENT,
				   .is_32_bit = value->is_in_32_bit_program};

	if (!sites->binary && sites->at[0].module)
		types.own = kernel_types_btf(types.kernel, sites->at[0].module);
	if (value->field.source != SOURCE_CURRENT) {
		types.debuginfo = sites->debuginfo;
		types.point = &sites->at[0].point;
	}
	return types;
}

/* On failure, `at` is the position of the error in the spec. */
static int evaluate(struct value *value, struct scope *scope, const struct spec_arg *arg,
		    size_t *at, struct error *err)
{
	*at = arg->root_at;
	if (root_resolve(value, scope, arg, err) < 0)
		return -1;
	const struct type_scope types = types_for(value, scope);

	vec_each(step, arg) {
		*at = step->at;
		if (value_apply(value, step, &types, err) < 0)
			return -1;
	}
	*at = arg->type.kind ? arg->type_at : *at;
	if (scope->sites->binary && arg->type.kind >= TYPE_SYMSTR && arg->root != ROOT_CURRENT)
		return error_set(err, EINVAL, "this type is for the kernel's own addresses");
	return value_finish(value, arg->type, scope->prober, err);
}

/* Takes over the value's field. */
static int add_field(struct probe_fields *fields, struct value *value, struct scope *scope,
		     const struct spec_arg *arg, struct error *err)
{
	struct probe_field *field = &value->field;

	field->at = arg->name_at;
	field->name = arg->name ? str_dup(arg->name) : default_name(arg, fields->len + 1);
	if (check_name(fields, field->name, err) < 0)
		return spec_error_at(scope->spec, arg->name_at, err);
	vec_push(fields, *field);
	*field = (struct probe_field){0};
	return 0;
}

static int add_argument(struct probe_fields *fields, struct scope *scope,
			const struct spec_arg *arg, struct error *err)
{
	AUTO(value) struct value value = {0};
	size_t at;

	if (evaluate(&value, scope, arg, &at, err) < 0)
		return spec_error_at(scope->spec, at, err);
	return add_field(fields, &value, scope, arg, err);
}

static int add_parameters(struct probe_fields *fields, struct scope *scope,
			  const struct spec_arg *all, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if (scope_parameters(scope, &names, err) < 0)
		return spec_error_at(scope->spec, all->name_at, err);
	if (all->takes_locals)
		locals_add_names(scope, &names);
	vec_each(name, &names) {
		struct spec_arg one = {
			.root = ROOT_PARAMETER, .word = *name, .name_at = all->name_at};
		AUTO(value) struct value value = {0};
		size_t at;

		if (evaluate(&value, scope, &one, &at, err) < 0)
			strings_addf(scope->notes, "%s leaves out '%s': %s",
				     all->takes_locals ? "$vars" : "$params", *name, err->message);
		else if (add_field(fields, &value, scope, &one, err) < 0)
			return -1;
	}
	return 0;
}

/* A symstr must be the last string, because the kernel lets the next one overwrite its end. */
static int place_symstr(struct probe_fields *fields, const struct probe_spec *spec,
			struct error *err)
{
	struct probe_field *symstr = NULL;

	vec_each(field, fields) {
		if (symstr && field->type.kind == TYPE_SYMSTR) {
			(void)spec_refuse(spec, field->at, err,
					  "the kernel runs two symstr fields together");
			return error_hint(err, "write symbol for all but one");
		}
		if (symstr && field_type_is_text(&field->type)) {
			struct probe_field moved = *symstr;

			memmove(symstr, symstr + 1, (size_t)(field - symstr) * sizeof(*field));
			*field = moved;
		}
		if (field->type.kind == TYPE_SYMSTR)
			symstr = field;
	}
	return 0;
}

int arguments_resolve(struct probe_fields *fields, struct prober *prober,
		      const struct probe_spec *spec, struct sites *sites, struct strings *notes,
		      struct error *err)
{
	AUTO(scope)
	struct scope scope = {.prober = prober, .spec = spec, .sites = sites, .notes = notes};

	vec_each(arg, spec)
		if ((arg->root == ROOT_PARAMS ? add_parameters : add_argument)(fields, &scope, arg,
									       err) < 0)
			return -1;
	if (!strchr(sites->function, '.'))
		sites_note_clones(sites, scope.reads_parameters, notes);
	return place_symstr(fields, spec, err);
}
