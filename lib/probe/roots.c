#include "probe/roots.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "probe/abi.h"
#include "probe/locals.h"
#include "probe/tracepoint.h"
#include "probe/usdt.h"

#define WITHOUT_TYPES                                                                    \
	"these need no types: $argN, $retval, %%REG, $stackN, @SYMBOL, $comm, $cpu and " \
	"+OFFSET(ARG), also of $current, each with a :TYPE"

void scope_release(struct scope *scope)
{
	kfunction_release(&scope->function);
	syscall_parameters_release(&scope->syscall);
}

/* BTF lists a function under only one of its aliases, and a clone under its original's name. */
static int find_function(struct kfunction *function, struct prober *prober, const struct site *site,
			 struct error *err)
{
	const struct symbols *symbols = &prober->kernel->symbols;
	AUTO(mem) char *name = str_ndup(site->name, strcspn(site->name, "."));
	struct error ignored;

	if (kfunction_find(function, prober->types, name, site->module, err) == 0)
		return 0;
	if (err->code != ENOENT || prober_load_symbols(prober, &ignored) < 0)
		return -1;
	const struct symbol *symbol = symbols_by_name(symbols, site->name);

	/* Do not use the prototype of a different function with the same name. */
	if (!symbol || !str_ends(site->place, site->name) || !symbol->module != !site->module)
		return -1;
	vec_each(alias, symbols)
		if (alias->addr == symbol->addr &&
		    !kfunction_find(function, prober->types, alias->name, site->module, &ignored))
			return 0;
	return -1;
}

static int load_prototype(struct scope *scope, struct error *err)
{
	const struct sites *sites = scope->sites;

	if (scope->has_prototype)
		return 0;
	if (sites->tracepoint)
		return tracepoint_prototype(&scope->function, scope->prober->types, sites->function,
					    sites->at[0].module, err);
	vec_each(site, sites) {
		AUTO(kfunction) struct kfunction other = {0};
		struct kfunction *into = site == sites->at ? &scope->function : &other;

		kfunction_release(into);
		if (find_function(into, scope->prober, site, err) < 0)
			return -1;
		AUTO(mem) char *first = ktype_spell(scope->function.prototype, NULL);
		AUTO(mem) char *own = ktype_spell(into->prototype, NULL);

		if (!str_eq(first, own))
			return error_set(err, ENOTUNIQ,
					 "several functions are named '%s', and their types differ",
					 sites->function);
	}
	if (sites_originals(sites) > 1)
		strings_addf(scope->notes,
			     "BTF has one prototype for the functions named '%s', and it is taken "
			     "to hold for each",
			     sites->function);
	scope->has_prototype = true;
	return 0;
}

/* Registers hold the arguments only at the first instruction. */
static int check_arguments_live(struct scope *scope, struct error *err)
{
	const struct sites *sites = scope->sites;

	if (sites->is_inside) {
		error_fill(err, EINVAL, STATUS_FAILURE,
			   "past a function's start, its arguments may be anywhere");
		return error_hint(err, "find the place in the disassembly; write %%REG or $stackN");
	}
	if (scope->spec->is_return &&
	    (sites->binary || !kernel_has(scope->prober->kernel, FEATURE_ARGS_AT_RETURN))) {
		error_fill(err, ENOTSUP, STATUS_FAILURE,
			   "%s do not keep a function's arguments until it returns",
			   sites->binary ? "user probes" : "this kernel's probes");
		if (!sites->binary)
			feature_hint(FEATURE_ARGS_AT_RETURN, err);
		return error_hint(err, "read them with a second probe, on the entry");
	}
	if (!sites->binary &&
	    kernel_require(scope->prober->kernel, FEATURE_ARGS, "read a parameter", err) < 0)
		return error_hint(err, "write %%REG");
	return 0;
}

static int load_parameters(struct scope *scope, struct error *err)
{
	const struct sites *sites = scope->sites;

	if (scope->reads_parameters)
		return 0;
	if (check_arguments_live(scope, err) < 0)
		return -1;
	if (!sites_originals(sites)) {
		error_fill(err, ENOTSUP, STATUS_FAILURE,
			   "%s is the compiler's copy, and may not take the source's parameters",
			   sites->at[0].name);
		return error_hint(err, "check the disassembly, and write $argN or %%REG");
	}
	if ((sites->is_syscall
		     ? syscall_parameters_find(&scope->syscall, scope->prober, sites->function, err)
		     : load_prototype(scope, err)) < 0)
		return error_hint(err, WITHOUT_TYPES);
	scope->reads_parameters = true;
	return 0;
}

int scope_parameters(struct scope *scope, struct strings *names, struct error *err)
{
	if (scope->sites->debuginfo)
		return locals_parameters(scope, names, err);
	if (load_parameters(scope, err) < 0)
		return -1;
	vec_each(parameter, &scope->syscall)
		strings_add(names, parameter->name);
	vec_each(parameter, &scope->function)
		if (*parameter->name)
			strings_add(names, parameter->name);
	return 0;
}

static int no_parameter(struct scope *scope, const char *name, struct error *err)
{
	static const char *const variables[] = {"$retval", "$cpu", "$current", "$comm", "$params"};
	AUTO(strings) struct strings names = {0};
	struct suggest near = {.typed = name};

	scope_parameters(scope, &names, err);
	vec_each(known, &names)
		suggest_offer(&near, *known);
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		suggest_offer(&near, variables[i]);
	AUTO(mem) char *list = strings_join(&names, ", ");

	error_fill(err, ENOENT, STATUS_FAILURE, "'%s' has no parameter '%s'",
		   scope->sites->function, name);
	suggest_hint(&near, err);
	return error_hint(err, "it has %s; a local variable needs a line, as FUNC:LINE",
			  names.len ? list : "none");
}

static void set_slot(struct value *value, unsigned int slot)
{
	value->slot = slot;
	value->field.root = str_format("$arg%u", slot);
}

static int resolve_parameter(struct value *value, struct scope *scope, const char *name,
			     struct error *err)
{
	if (load_parameters(scope, err) < 0)
		return -1;
	vec_each(parameter, &scope->syscall) {
		if (!str_eq(parameter->name, name))
			continue;
		set_slot(value, 1);
		value->field.loads[value->field.load_count++].offset = parameter->offset;
		value->type = parameter->type;
		value->is_in_memory = value->points_to_user = true;
		return 0;
	}
	vec_each(parameter, &scope->function) {
		if (!str_eq(parameter->name, name))
			continue;
		if (!parameter->slot)
			return error_set(err, ENOTSUP, "kft does not know where '%s' is passed",
					 name);
		set_slot(value, parameter->slot);
		value->type = parameter->type;
		return 0;
	}
	return no_parameter(scope, name, err);
}

static bool takes_member(const struct spec_arg *arg)
{
	return spec_arg_takes_member(arg);
}

/* A plain $argN is the raw register. Only access to a member needs the prototype. */
static int resolve_numbered(struct value *value, struct scope *scope, const struct spec_arg *arg,
			    struct error *err)
{
	if (scope->sites->is_marker)
		return usdt_argument(value, scope, arg, err);
	if (check_arguments_live(scope, err) < 0)
		return -1;
	if (scope->sites->binary) {
		if (abi_user_argument(&value->field, arg->number, scope->sites->is_32_bit,
				      scope->sites->at->convention, err) < 0)
			return -1;
		value->is_in_memory = value->field.load_count;
		value->is_stack_word = true;
		return 0;
	}
	set_slot(value, (unsigned int)arg->number);
	if (!takes_member(arg))
		return 0;
	if (load_parameters(scope, err) < 0)
		return -1;
	vec_each(parameter, &scope->function)
		if (parameter->slot == arg->number)
			value->type = parameter->type;
	return 0;
}

static int resolve_result(struct value *value, struct scope *scope, const struct spec_arg *arg,
			  struct error *err)
{
	const char *function = scope->sites->function;

	if (scope->sites->is_go)
		return abi_go_result(&value->field, scope->sites->at->convention, err);
	value->field.root = str_dup("$retval");
	if (scope->sites->is_syscall)
		value->usual = (struct field_type){.kind = TYPE_SIGNED, .size = sizeof(long)};
	if (scope->sites->debuginfo)
		return locals_type_result(value, scope, arg, err);
	if (scope->sites->is_syscall || scope->sites->binary)
		return 0;
	if (load_prototype(scope, err) < 0) {
		if (takes_member(arg))
			return error_hint(err, WITHOUT_TYPES);
		if (!arg->type.kind && !arg->len)
			strings_addf(
				scope->notes,
				"%s, so $retval is the whole register; an int needs $retval:s32",
				err->message);
		return 0;
	}
	struct ktype_info info = ktype_info(scope->function.result);

	if (info.class == KTYPE_VOID)
		return error_set(err, EINVAL, "'%s' returns void", function);
	if (info.size <= 2 * sizeof(long))
		value->type = scope->function.result;
	else if (!arg->type.kind && !arg->len)
		return error_set(err, ENOTSUP, "'%s' returns a struct through memory", function);
	return 0;
}

static int resolve_cpu(struct value *value, struct scope *scope)
{
	value->field.source = SOURCE_CPU;
	value->usual = (struct field_type){.kind = TYPE_UNSIGNED, .size = 4};
	if (!scope->sites->binary && kernel_has(scope->prober->kernel, FEATURE_PER_CPU) &&
	    symbols_by_name(&scope->prober->kernel->symbols, "cpu_number"))
		value->field.root = str_dup("this_cpu_read(@cpu_number)");
	return 0;
}

static int resolve_current(struct value *value, struct scope *scope, const struct spec_arg *arg,
			   struct error *err)
{
	value->field.source = SOURCE_CURRENT;
	value->points_to_user = value->is_in_32_bit_program = false;
	if (!scope->sites->binary && kernel_has(scope->prober->kernel, FEATURE_NATIVE_CURRENT))
		value->field.root = str_dup("$current");
	if (!takes_member(arg))
		return 0;
	if (ktype_find_struct(&value->type, scope->prober->types, "task_struct", NULL, err) < 0)
		return error_hint(err, WITHOUT_TYPES);
	value->type = ktype_pointer_to(value->type);
	return 0;
}

static int resolve_symbol(struct value *value, struct scope *scope, const struct spec_arg *arg,
			  struct error *err)
{
	const struct symbols *symbols = &scope->prober->kernel->symbols;
	struct suggest near = {.typed = arg->word};
	size_t count = 0;

	if (scope->sites->binary) {
		error_fill(err, ENOTSUP, STATUS_FAILURE, "a user probe cannot read by symbol");
		return error_hint(err, "write @ADDRESS, or @+OFFSET from the start of the file");
	}
	vec_each(symbol, symbols)
		count += symbol->name[0] == arg->word[0] && str_eq(symbol->name, arg->word);
	if (count > 1) {
		error_fill(err, ENOTUNIQ, STATUS_FAILURE, "%zu symbols are named '%s'", count,
			   arg->word);
		return error_hint(err, "find the one in /proc/kallsyms, and write @0xADDRESS");
	}
	if (!count) {
		vec_each(symbol, symbols)
			suggest_offer(&near, symbol->name);
		error_fill(err, ENOENT, STATUS_FAILURE, "the kernel has no symbol '%s'", arg->word);
		suggest_hint(&near, err);
		return -1;
	}
	value->field.root = arg->offset ? str_format("@%s%+" PRId64, arg->word, arg->offset)
					: str_format("@%s", arg->word);
	value->field.source = SOURCE_GLOBAL;
	value->is_in_memory = true;
	return 0;
}

static int resolve_register(struct value *value, const char *typed, struct error *err)
{
	AUTO(mem) char *name = abi_register(typed, err);

	if (!name)
		return -1;
	value->field.root = str_format("%%%s", name);
	return 0;
}

static void resolve_stack_slot(struct value *value, uint64_t slot)
{
	struct probe_field *field = &value->field;

	if (!value->is_in_32_bit_program) {
		field->root = str_format("$stack%" PRIu64, slot);
		return;
	}
	/* The kernel's $stackN counts 64-bit words, which is wrong for a 32-bit program. */
	field->root = str_dup("$stack");
	field->loads[field->load_count++] = (struct load){(int64_t)slot * 4, true};
	value->is_in_memory = value->is_stack_word = true;
}

static void resolve_constant(struct value *value, const struct spec_arg *arg)
{
	struct probe_field *field = &value->field;

	field->source = SOURCE_GLOBAL;
	if (arg->root == ROOT_COMM || arg->root == ROOT_TEXT) {
		field->root = arg->word ? str_format("\\\"%s\"", arg->word) : str_dup("$comm");
		value->usual.kind = TYPE_STRING;
		return;
	}
	field->root = str_format("\\0x%" PRIx64, arg->number);
	if (arg->root == ROOT_ADDRESS) {
		field->loads[field->load_count++].is_user = value->points_to_user;
		value->is_in_memory = true;
	}
}

int root_resolve(struct value *value, struct scope *scope, const struct spec_arg *arg,
		 struct error *err)
{
	value->points_to_user = scope->sites->binary;
	value->is_in_32_bit_program = scope->sites->is_32_bit;
	switch (arg->root) {
	case ROOT_PARAMETER:
		return scope->sites->debuginfo ? locals_resolve(value, scope, arg, err)
					       : resolve_parameter(value, scope, arg->word, err);
	case ROOT_ARG:
		return resolve_numbered(value, scope, arg, err);
	case ROOT_RETVAL:
		return resolve_result(value, scope, arg, err);
	case ROOT_CPU:
		return resolve_cpu(value, scope);
	case ROOT_CURRENT:
		return resolve_current(value, scope, arg, err);
	case ROOT_SYMBOL:
		return resolve_symbol(value, scope, arg, err);
	case ROOT_REGISTER:
		return resolve_register(value, arg->word, err);
	case ROOT_STACK:
		value->field.root = str_dup("$stack");
		return 0;
	case ROOT_STACK_SLOT:
		resolve_stack_slot(value, arg->number);
		return 0;
	case ROOT_FILE_OFFSET:
		if (!scope->sites->binary)
			return error_set(err, EINVAL, "@+OFFSET is for a place in a binary");
		value->field.root = str_format("@+0x%" PRIx64, arg->number);
		value->is_in_memory = true;
		return 0;
	default:
		resolve_constant(value, arg);
		return 0;
	}
}
