#include "kernel/btf.h"

#include <unistd.h>

#include "base/file.h"
#include "base/symbols.h"
#include "btf/btf.h"

#define BTF_DIR "/sys/kernel/btf/"

bool kernel_has_btf(void)
{
	return access(BTF_DIR "vmlinux", R_OK) == 0;
}

struct btf *kernel_btf_load(void)
{
	return btf_from_file(BTF_DIR "vmlinux", NULL);
}

/* Maps a name to its function type, or to void if functions with that name differ in type. */
static void index_functions(struct btf_unit *unit, const struct btf *base)
{
	const struct btf *btf = unit->btf;

	for (uint32_t id = base ? btf_count(base) : 1; id < btf_count(btf); id++) {
		const struct btf_type *type = btf_type_at(btf, id);

		if (!btf_is_func(type))
			continue;
		const char *name = btf_string(btf, type->name_off);
		const struct btf_type *earlier = dict_get(&unit->functions, name);

		if (earlier && earlier->type != type->type)
			type = btf_type_at(btf, 0);
		dict_put(&unit->functions, name, (void *)type);
	}
}

void kernel_types_add(struct kernel_types *types, const char *module, struct btf *btf)
{
	struct btf_unit unit = {.module = module ? str_dup(module) : NULL, .btf = btf};

	if (btf)
		index_functions(&unit, btf_base(btf));
	vec_push(types, unit);
}

static const struct btf_unit *load_unit(struct kernel_types *types, const char *module,
					struct btf *base)
{
	AUTO(mem) char *path = str_format(BTF_DIR "%s", module ? module : "vmlinux");

	kernel_types_add(types, module, base || !module ? btf_from_file(path, base) : NULL);
	return vec_last(types);
}

static const struct btf_unit *unit_of(struct kernel_types *types, const char *module)
{
	if (!types->len)
		load_unit(types, NULL, NULL);
	vec_each(unit, types)
		if (!module || (unit->module && str_eq(unit->module, module)))
			return unit;
	return load_unit(types, module, types->at[0].btf);
}

const struct btf *kernel_types_btf(struct kernel_types *types, const char *module)
{
	return unit_of(types, module)->btf;
}

void kernel_types_load_modules(struct kernel_types *types)
{
	AUTO(strings) struct strings names = {0};

	if (!unit_of(types, NULL)->btf || types->has_modules)
		return;
	types->has_modules = true;
	dir_list(AT_FDCWD, BTF_DIR, &names);
	vec_each(name, &names)
		if (!str_eq(*name, "vmlinux"))
			unit_of(types, *name);
}

const struct btf_type *kernel_types_function(struct kernel_types *types, const char *function,
					     const char *module)
{
	const struct dict_entry *entry = dict_find(&unit_of(types, module)->functions, function,
						   symbol_plain_length(function));

	return entry ? entry->value : NULL;
}

/* False for a type that is not passed in one register. */
static bool register_type(const struct btf *btf, uint32_t id, struct value_type *value)
{
	const struct btf_type *type = btf_type_at(btf, id);

	while (btf_is_mod(type) || btf_is_typedef(type))
		type = btf_type_at(btf, type->type);
	*value = (struct value_type){VALUE_POINTER, 0};
	if (btf_is_void(type))
		value->kind = VALUE_VOID;
	if (btf_is_void(type) || btf_is_ptr(type))
		return true;
	value->size = type->size;
	if (btf_is_any_enum(type))
		value->kind = btf_kflag(type) ? VALUE_SIGNED : VALUE_UNSIGNED;
	else if (btf_is_int(type))
		value->kind = btf_int_encoding(type) & BTF_INT_BOOL	? VALUE_BOOL
			      : btf_int_encoding(type) & BTF_INT_SIGNED ? VALUE_SIGNED
									: VALUE_UNSIGNED;
	return type->size && type->size <= sizeof(long);
}

bool kernel_types_prototype(struct kernel_types *types, const char *function, const char *module,
			    struct prototype *prototype)
{
	const struct btf_unit *unit = unit_of(types, module);
	const struct btf_type *type = kernel_types_function(types, function, module);

	if (!type || !btf_is_func(type))
		return false;
	type = btf_type_at(unit->btf, type->type);
	*prototype = (struct prototype){0};
	/* A large result is written through a hidden first parameter. */
	bool plain = register_type(unit->btf, type->type, &prototype->result);

	for (size_t i = 0; plain && i < MIN(btf_vlen(type), MAX_ARGS); i++) {
		const struct btf_param *param = &btf_params(type)[i];
		struct parameter *parameter = &prototype->parameters[i];

		parameter->name = btf_string(unit->btf, param->name_off);
		plain = param->type && register_type(unit->btf, param->type, &parameter->type);
		prototype->count += plain;
	}
	prototype->has_more = prototype->count < btf_vlen(type);
	return true;
}

void kernel_types_release(struct kernel_types *types)
{
	/* Module BTF refers to the core kernel's BTF, so that is freed last. */
	for (size_t i = types->len; i--;) {
		btf_destroy(types->at[i].btf);
		free(types->at[i].module);
		dict_release(&types->at[i].functions);
	}
	vec_free(types);
}
