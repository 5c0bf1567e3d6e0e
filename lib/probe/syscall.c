#include "probe/syscall.h"

#include "arch/arch.h"
#include "btf/btf.h"
#include "kernel/events.h"
#include "probe/value.h"

/* Types whose name in GCC's BTF differs from their name in the source. */
static const char *const gcc_names[][2] = {
	{"unsigned", "unsigned int"},
	{"long", "long int"},
	{"unsigned long", "long unsigned int"},
};

/* Gives 0, which is void, for a type that the kernel lacks. */
static uint32_t find_named(const struct btf *btf, const char *name)
{
	int32_t id = -1;

	if (str_starts(name, "struct "))
		id = btf_find_kind(btf, strchr(name, ' ') + 1, BTF_KIND_STRUCT);
	else if (str_starts(name, "union "))
		id = btf_find_kind(btf, strchr(name, ' ') + 1, BTF_KIND_UNION);
	else if (str_starts(name, "enum "))
		id = btf_find_kind(btf, "int", BTF_KIND_INT);
	else
		id = btf_find(btf, name);
	for (size_t i = 0; id < 0 && i < ARRAY_SIZE(gcc_names); i++)
		if (str_eq(name, gcc_names[i][0]))
			id = btf_find(btf, gcc_names[i][1]);
	return (uint32_t)MAX(id, 0);
}

/* `text` is such as "const char *const *". */
static struct ktype find_type(const struct btf *btf, const char *text)
{
	text += str_starts(text, "const ") ? strlen("const ") : 0;
	AUTO(mem) char *base = str_ndup(text, strcspn(text, "*"));
	struct ktype type = {btf, find_named(btf, str_trim(base))};

	for (const char *star = strchr(text, '*'); star; star = strchr(star + 1, '*'))
		type = ktype_pointer_to(type);
	return type.id ? type : ktype_pointer_to(type);
}

int syscall_parameters_find(struct syscall_parameters *parameters, struct prober *prober,
			    const char *name, struct error *err)
{
	struct kernel *kernel = prober->kernel;
	AUTO(mem) char *event = str_format("syscalls:sys_enter_%s", name + strlen("sys_"));
	const struct format *format =
		event_format_load(&kernel->fs, event, NULL, kernel->formats, err);
	struct ktype registers;

	if (!format)
		return error_set(err, ENOENT, "this kernel has no event %s to name the parameters",
				 event);
	if (ktype_find_struct(&registers, prober->types, "pt_regs", NULL, err) < 0)
		return -1;
	for (size_t i = format->common_count; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];
		const struct saved_register *saved = &host_arch->syscall_arguments[parameters->len];
		struct kmember member;

		if (str_starts(field->name, "__"))
			continue;
		if (parameters->len == ARRAY_SIZE(host_arch->syscall_arguments) || !saved->member)
			return error_set(err, ENOTSUP,
					 "kft does not know a system call's registers on this "
					 "architecture");
		if (ktype_dot(&member, registers, saved->member, err) < 0)
			return -1;
		vec_push(parameters,
			 (struct syscall_parameter){
				 field->name, find_type(registers.btf, field->type),
				 member.offset + saved->index * (uint32_t)sizeof(long)});
	}
	return 0;
}

void syscall_parameters_release(struct syscall_parameters *parameters)
{
	vec_free(parameters);
}
