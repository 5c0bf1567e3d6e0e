#include "probe/describe.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/suggest.h"
#include "btf/btf.h"
#include "kernel/modules.h"
#include "probe/locals.h"
#include "probe/syscall.h"
#include "probe/tracepoint.h"
#include "probe/value.h"

const struct probe_variable probe_variables[] = {
	{"$retval", NULL, "the result, with %return", NEEDS_RETURN | NEEDS_RESULT},
	{"$params", NULL, "every parameter", NEEDS_PARAMETERS},
	{"$argN", "unsigned long", "the Nth argument word, from 1", NEEDS_ENTRY},
	{"$current", "struct task_struct *", "the running task", 0},
	{"$cpu", "unsigned int", "the CPU's number", 0},
	{"$comm", "char[16]", "the task's name", 0},
	{"$stack", "void *", "the stack pointer", 0},
	{"$stackN", "unsigned long", "the Nth word of the stack, from 0", 0},
	{0},
};

bool subject_has_variable(const struct subject *subject, const struct probe_variable *variable)
{
	unsigned int has = 0;

	if (!subject->is_inside)
		has |= NEEDS_ENTRY;
	if (subject->is_return && !subject->is_inside)
		has |= NEEDS_RETURN;
	if (!subject->has_types || ktype_info(subject->function.result).class != KTYPE_VOID)
		has |= NEEDS_RESULT;
	if (subject->function.len)
		has |= NEEDS_PARAMETERS;
	return !(variable->needs & ~has);
}

void describe_functions(struct functions *all)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, "/proc/kallsyms");
	struct buf lines = {0};

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *type = strchr(line, ' ');

		if (!type || !type[1] || !strchr("tTW", type[1]) || type[2] != ' ')
			continue;
		const char *name = type + 3;

		if (str_starts(name, "__pfx_") || strstr(name, ".cold"))
			continue;
		buf_puts(&lines, name);
		buf_putc(&lines, '\n');
	}
	functions_parse(all, buf_detach(&lines));
}

static bool load_types(struct subject *subject, const char *name)
{
	subject->has_types = kfunction_find(&subject->function, &subject->types, name,
					    subject->module, &subject->untyped) == 0;
	return subject->has_types;
}

/* Loads the system call's own parameters. Its entry point takes only a struct pt_regs. */
static int load_syscall_types(struct subject *subject, struct error *err)
{
	AUTO(syscall_parameters) struct syscall_parameters parameters = {0};

	subject->prober = (struct prober){.kernel = &subject->kernel, .types = &subject->types};
	if (kernel_open(&subject->kernel, subject->tracefs_dir, err) < 0 ||
	    syscall_parameters_find(&parameters, &subject->prober, subject->name, err) < 0)
		return -1;
	const struct btf *btf = kernel_types_btf(&subject->types, NULL);
	int32_t result = MAX(btf_find(btf, "long int"), btf_find(btf, "long"));

	subject->function.result = (struct ktype){btf, (uint32_t)MAX(result, 0)};
	vec_each(parameter, &parameters)
		vec_push(&subject->function,
			 (struct kparameter){.name = parameter->name, .type = parameter->type});
	return 0;
}

static void note_others(struct subject *subject, const struct function_match *match)
{
	AUTO(strings) struct strings copies = {0};
	AUTO(strings) struct strings modules = {0};

	vec_each(found, match) {
		const struct function *function = *found;

		if (!str_eq(function->module ?: "", subject->module ?: ""))
			strings_add(&modules, function->module);
		else if (strchr(function->name, '.'))
			strings_add(&copies, function->name);
	}
	strings_sort_unique(&copies);
	strings_sort_unique(&modules);
	AUTO(mem) char *copy_list = strings_join(&copies, ", ");
	AUTO(mem) char *module_list = strings_join(&modules, ", ");

	if (copies.len)
		strings_addf(&subject->notes,
			     "the compiler made a copy that may take other parameters: %s",
			     copy_list);
	if (modules.len)
		strings_addf(&subject->notes, "--module chooses another of this name, in %s",
			     module_list);
}

static int no_tracepoint(const char *system, const char *name, struct error *err)
{
	AUTO(functions) struct functions all = {0};
	struct suggest near = {.typed = name};

	describe_functions(&all);
	vec_each(function, &all)
		if (str_starts(function->name, TRACEPOINT_ITERATOR))
			suggest_offer(&near, function->name + strlen(TRACEPOINT_ITERATOR));
	error_fill(err, ENOENT, STATUS_FAILURE,
		   "BTF describes no tracepoint '%s', and no module '%s' is loaded", name, system);
	suggest_hint(&near, err);
	return -1;
}

int subject_find(struct subject *subject, const char *name, const char *module, struct error *err)
{
	AUTO(mem) char *pattern = str_format("%s%s%s", name, module ? ":mod:" : "", module ?: "");
	AUTO(functions) struct functions all = {0};
	AUTO(function_match) struct function_match match = {0};

	if (strpbrk(name, "*?[") || !*name) {
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' is not the name of one function", name);
		return error_hint(err, "find one with kft probe funcs");
	}
	if (tracepoint_describe(&subject->function, &subject->types, name)) {
		subject->name = str_dup(name);
		subject->is_tracepoint = subject->has_types = true;
		return 0;
	}
	const char *colon = strchr(name, ':');

	if (colon && colon > name && !strchr(colon + 1, ':') && !module) {
		AUTO(mem) char *owner = str_ndup(name, (size_t)(colon - name));

		return module_is_loaded(owner) ? subject_find(subject, colon + 1, owner, err)
					       : no_tracepoint(owner, colon + 1, err);
	}
	describe_functions(&all);
	if (functions_match(&all, NULL, pattern, &match, err) < 0)
		return -1;
	/* The core kernel's symbols come before those of modules. */
	const struct function *first = match.at[0];

	subject->is_syscall = str_starts(name, "sys_") && !str_starts(first->name, name);
	subject->name = str_ndup(name, strcspn(name, ".:"));
	subject->module = first->module ? str_dup(first->module) : NULL;
	note_others(subject, &match);
	if (subject->is_syscall)
		subject->has_types = load_syscall_types(subject, &subject->untyped) == 0;
	else
		load_types(subject, subject->name);
	return 0;
}

int subject_find_types(struct subject *subject, const char *name, const char *module,
		       struct error *err)
{
	if (module || str_starts(name, "sys_") || !load_types(subject, name))
		return subject_find(subject, name, module, err);
	subject->name = str_dup(name);
	return 0;
}

char *subject_spell(const struct subject *subject, const char *name)
{
	AUTO(strings) struct strings parameters = {0};

	if (!subject->is_syscall && !subject->is_tracepoint)
		return ktype_spell(subject->function.prototype, name);
	vec_each(parameter, &subject->function)
		vec_push(&parameters, ktype_spell(parameter->type, parameter->name));
	AUTO(mem) char *list = strings_join(&parameters, ", ");

	return str_format("%s %s(%s)", subject->is_syscall ? "long" : "void", name ?: "",
			  parameters.len ? list : "void");
}

void subject_release(struct subject *subject)
{
	if (subject->prober.kernel)
		kernel_release(&subject->kernel);
	mem_release(&subject->name);
	mem_release(&subject->module);
	strings_release(&subject->notes);
	kfunction_release(&subject->function);
	strings_release(&subject->locations);
	source_points_release(&subject->points);
	debuginfo_free(subject->debuginfo);
	kernel_types_release(&subject->types);
}

static int find_root(struct subject *subject, const char *name, struct ktype *type,
		     struct error *err)
{
	struct suggest near = {.typed = name};

	if (str_eq(name, "$current")) {
		if (ktype_find_struct(type, &subject->types, "task_struct", NULL, err) < 0)
			return -1;
		*type = ktype_pointer_to(*type);
		return 0;
	}
	if (subject->is_user && !subject->debuginfo)
		return error_set(err, ENODATA, "the types of a program are not known");
	if (!subject->has_types) {
		*err = subject->untyped;
		return -1;
	}
	*type = subject->function.result;
	if (str_eq(name, "$retval") && ktype_info(*type).class == KTYPE_VOID)
		return error_set(err, ENOENT, "'%s' returns nothing", subject->name);
	if (str_eq(name, "$retval"))
		return 0;
	if (subject->debuginfo) {
		struct variable variable;

		if (locals_find(&variable, subject->debuginfo, subject->points.at, name, err) < 0)
			return -1;
		*type = locals_type(subject->debuginfo, &variable.die);
		return 0;
	}
	vec_each(parameter, &subject->function) {
		AUTO(mem) char *numbered = str_format("$arg%u", parameter->slot);

		*type = parameter->type;
		if (str_eq(name, parameter->name) || (parameter->slot && str_eq(name, numbered)))
			return 0;
		suggest_offer(&near, parameter->name);
	}
	suggest_offer(&near, "$retval");
	suggest_offer(&near, "$current");
	error_fill(err, ENOENT, STATUS_FAILURE, "'%s' has no parameter '%s'", subject->name, name);
	if (!suggest_hint(&near, err))
		error_add_hint(err, "name a parameter, $retval or $current");
	return -1;
}

struct type_scope subject_types(struct subject *subject)
{
	struct kernel_types *kernel = &subject->types;

	return (struct type_scope){
		kernel, .own = subject->module ? kernel_types_btf(kernel, subject->module) : NULL,
		.is_user = subject->is_user, .debuginfo = subject->debuginfo,
		.point = subject->points.at};
}

static int parse_argument(struct probe_spec *spec, const char *text, struct error *err)
{
	AUTO(mem) char *whole = str_format("f%%return %s", text);

	if (probe_spec_parse(spec, whole, false, err) == 0)
		return spec->len == 1 ? 0 : error_usage(err, "'%s' is not one argument", text);
	/* The caret would be under a spec that nobody typed. */
	err->message[strcspn(err->message, "\n")] = '\0';
	return error_prefix(err, "'%s'", text);
}

static int type_root(struct subject *subject, const struct spec_arg *arg, struct ktype *type,
		     struct error *err)
{
	AUTO(mem) char *numbered = str_format("$arg%" PRIu64, arg->number);

	if (arg->len && !spec_arg_takes_member(arg))
		return 0;
	if (arg->root == ROOT_RETVAL || arg->root == ROOT_CURRENT)
		return find_root(subject, arg->root == ROOT_RETVAL ? "$retval" : "$current", type,
				 err);
	if (arg->root == ROOT_PARAMETER || arg->root == ROOT_ARG)
		return find_root(subject, arg->word ?: numbered, type, err);
	return 0;
}

int subject_follow(struct subject *subject, const char *text, struct kmember *last,
		   struct kmembers *members, struct error *err)
{
	AUTO(probe_spec) struct probe_spec spec = {0};
	/* Only types matter here, so any root may as well be in memory. */
	AUTO(value) struct value value = {.is_in_memory = true, .field.load_count = 1};
	struct type_scope types = subject_types(subject);

	if (parse_argument(&spec, text, err) < 0 ||
	    type_root(subject, spec.at, &value.type, err) < 0)
		return -1;
	if (spec.at->root == ROOT_CURRENT)
		types = (struct type_scope){.kernel = types.kernel};
	vec_each(step, spec.at) {
		value.field.load_count = 1;
		if (value_apply(&value, step, &types, err) < 0)
			return -1;
	}
	if (!value.type.btf) {
		error_fill(err, EINVAL, STATUS_FAILURE, "the type of '%s' is not known", text);
		return error_hint(err, "give it one, as in (struct NAME *)ARG");
	}
	if (types.debuginfo)
		locals_complete_type(types.debuginfo, value.type);
	*last = value.member;
	last->type = value.type;
	if (!members || (value.pointee.btf && ktype_info(value.pointee).class != KTYPE_STRUCT))
		return 0;
	ktype_members(members, value.pointee.btf ? value.pointee : value.type);
	vec_each(member, members)
		member->is_through_pointer |= value.pointee.btf != NULL;
	return 0;
}
