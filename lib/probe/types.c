#include "probe/types.h"

#include <inttypes.h>

#include "arch/arch.h"
#include "base/buf.h"
#include "base/suggest.h"
#include "btf/btf.h"
#include "kernel/features.h"

#define WORD sizeof(long)

static const struct btf_type *raw(struct ktype type)
{
	return btf_type_at(type.btf, type.id);
}

static struct ktype sibling(struct ktype type, uint32_t id)
{
	return (struct ktype){type.btf, id};
}

static const char *name_of(struct ktype type)
{
	return btf_string(type.btf, raw(type)->name_off);
}

static bool is_alias(struct ktype type)
{
	return btf_is_mod(raw(type)) || btf_is_typedef(raw(type));
}

/* The id of the only struct or union with that name, or 0. */
static uint32_t find_definition(const struct btf *btf, const char *name)
{
	uint32_t found = 0, count = btf_count(btf);

	for (struct ktype type = {btf, 1}; type.id < count; type.id++) {
		if (!btf_is_composite(raw(type)) || !str_eq(name_of(type), name))
			continue;
		if (found)
			return 0;
		found = type.id;
	}
	return found;
}

/* Skips typedefs and qualifiers, and resolves a forward declaration to its definition. */
static struct ktype strip(struct ktype type)
{
	while (is_alias(type))
		type.id = raw(type)->type;
	uint32_t definition = btf_is_fwd(raw(type)) ? find_definition(type.btf, name_of(type)) : 0;

	return definition ? sibling(type, definition) : type;
}

const char *ktype_bare_name(struct ktype type)
{
	return name_of(strip(type));
}

static bool is_tagged_user(struct ktype type)
{
	for (; is_alias(type); type.id = raw(type)->type)
		if (btf_is_type_tag(raw(type)) && str_eq(name_of(type), "user"))
			return true;
	return false;
}

static enum ktype_class class_of(struct ktype type)
{
	switch (btf_kind(raw(type))) {
	case BTF_KIND_INT:
		if (btf_int_encoding(raw(type)) & BTF_INT_BOOL)
			return KTYPE_BOOL;
		return str_eq(name_of(type), "char") ? KTYPE_CHAR : KTYPE_INT;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return KTYPE_ENUM;
	case BTF_KIND_PTR:
		return KTYPE_POINTER;
	case BTF_KIND_ARRAY:
		return KTYPE_ARRAY;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return KTYPE_STRUCT;
	case BTF_KIND_FWD:
		return KTYPE_OPAQUE;
	case BTF_KIND_FUNC_PROTO:
		return KTYPE_FUNCTION;
	case BTF_KIND_FLOAT:
		return KTYPE_FLOAT;
	default:
		return KTYPE_VOID;
	}
}

struct ktype_info ktype_info(struct ktype type)
{
	type = strip(type);
	const struct btf_type *self = raw(type);
	int64_t size = btf_size_of(type.btf, type.id);
	struct ktype_info info = {.class = class_of(type), .size = (uint32_t)MAX(size, 0)};

	if (btf_is_int(self)) {
		info.is_signed = btf_int_encoding(self) & BTF_INT_SIGNED;
	} else if (btf_is_any_enum(self)) {
		info.is_signed = btf_kflag(self);
	} else if (btf_is_ptr(self)) {
		info.target = sibling(type, self->type);
		info.is_user = is_tagged_user(info.target);
	} else if (btf_is_array(self)) {
		info.target = sibling(type, btf_array(self)->type);
		info.count = btf_array(self)->nelems;
	}
	return info;
}

static const char *keyword_of(const struct btf_type *type)
{
	if (btf_is_any_enum(type))
		return "enum ";
	if (btf_is_union(type) || (btf_is_fwd(type) && btf_kflag(type)))
		return "union ";
	return btf_is_struct(type) || btf_is_fwd(type) ? "struct " : "";
}

static char *format_parameters(struct ktype prototype)
{
	AUTO(strings) struct strings list = {0};

	for (size_t i = 0; i < btf_vlen(raw(prototype)); i++) {
		const struct btf_param *param = &btf_params(raw(prototype))[i];
		AUTO(mem)
		char *text = ktype_spell(sibling(prototype, param->type),
					 btf_string(prototype.btf, param->name_off));

		strings_add(&list, param->type ? text : "...");
	}
	return list.len ? strings_join(&list, ", ") : str_dup("void");
}

/* Adds an array's or a function's suffix to the declarator `inner`. */
static char *format_suffix(struct ktype type, const char *inner)
{
	const char *open = *inner == '*' ? "(" : "", *close = *inner == '*' ? ")" : "";

	if (btf_is_func_proto(raw(type))) {
		AUTO(mem) char *parameters = format_parameters(type);

		return str_format("%s%s%s(%s)", open, inner, close, parameters);
	}
	return str_format("%s%s%s[%.0u]", open, inner, close, btf_array(raw(type))->nelems);
}

char *ktype_spell(struct ktype type, const char *name)
{
	AUTO(mem) char *inner = str_dup(name ? name : "");
	bool is_const = false, is_volatile = false;

	for (;;) {
		const struct btf_type *self = raw(type);
		char *outer = NULL;

		is_const |= btf_is_const(self);
		is_volatile |= btf_is_volatile(self);
		if (btf_is_ptr(self)) {
			outer = str_format("*%s%s%s", is_const ? "const " : "",
					   is_volatile ? "volatile " : "", inner);
			is_const = is_volatile = false;
		} else if (btf_is_array(self) || btf_is_func_proto(self)) {
			outer = format_suffix(type, str_trim(inner));
		} else if (btf_is_type_tag(self) && *inner == '*') {
			outer = str_format("__%s %s", name_of(type), inner);
		} else if (!btf_is_mod(self)) {
			break;
		}
		if (outer) {
			free(inner);
			inner = outer;
		}
		type.id = btf_is_array(self) ? btf_array(self)->type : self->type;
	}
	const char *base = !type.id ? "void" : *name_of(type) ? name_of(type) : "{...}";

	return str_format("%s%s%s%s%s%s", is_const ? "const " : "", is_volatile ? "volatile " : "",
			  keyword_of(raw(type)), base, *inner && *inner != '[' ? " " : "",
			  str_trim(inner));
}

static int no_btf(const char *module, struct error *err)
{
	if (module)
		error_fill(err, ENODATA, STATUS_FAILURE,
			   "module '%s' has no type information (BTF)", module);
	else
		error_fill(err, ENODATA, STATUS_FAILURE,
			   "this kernel has no type information (BTF)");
	return feature_hint(module ? FEATURE_MODULE_BTF : FEATURE_BTF, err);
}

int ktype_find_struct(struct ktype *type, struct kernel_types *types, const char *name,
		      const char *module, struct error *err)
{
	const struct btf *btf = kernel_types_btf(types, module);

	if (!btf)
		return no_btf(module, err);
	int32_t id = btf_find_kind(btf, name, BTF_KIND_STRUCT);

	if (id < 0)
		return error_set(err, ENOENT, "the kernel's BTF has no struct %s", name);
	*type = (struct ktype){btf, (uint32_t)id};
	return 0;
}

static unsigned int words_of(struct ktype type)
{
	return (unsigned int)((ktype_info(type).size + WORD - 1) / WORD);
}

/* The System V x86-64 convention. After the last register, $argN continues on the stack. */
static void assign_sysv_slots(struct kfunction *function)
{
	const unsigned int registers = host_arch->kernel_arguments;
	/* A large result is written through a hidden first parameter. */
	unsigned int used = words_of(function->result) > 2, stacked = 0;

	vec_each(parameter, function) {
		unsigned int words = words_of(parameter->type);

		if (!words)
			continue;
		parameter->is_on_stack = words > 2 || used + words > registers;
		parameter->slot = 1 + (parameter->is_on_stack ? registers + stacked : used);
		*(parameter->is_on_stack ? &stacked : &used) += words;
	}
}

/* In every other convention, the leading one-word parameters take one register each. */
static void assign_leading_slots(struct kfunction *function)
{
	unsigned int used = 0;

	if (words_of(function->result) > 1)
		return;
	vec_each(parameter, function) {
		if (words_of(parameter->type) != 1 || used == host_arch->kernel_arguments)
			return;
		parameter->slot = ++used;
	}
}

int kfunction_find(struct kfunction *function, struct kernel_types *types, const char *name,
		   const char *module, struct error *err)
{
	const struct btf *btf = kernel_types_btf(types, module);
	const struct btf_type *found = kernel_types_function(types, name, module);

	*function = (struct kfunction){0};
	if (!btf)
		return no_btf(module, err);
	if (!found)
		return error_set(err, ENOENT, "the kernel's BTF does not describe '%s'", name);
	if (!btf_is_func(found))
		return error_set(err, ENOTUNIQ,
				 "several functions are named '%s', and their types differ", name);
	function->prototype = (struct ktype){btf, found->type};
	const struct btf_type *prototype = raw(function->prototype);

	function->result = (struct ktype){btf, prototype->type};
	for (size_t i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *param = &btf_params(prototype)[i];

		function->is_variadic = !param->type;
		if (param->type)
			vec_push(function, (struct kparameter){
						   .name = btf_string(btf, param->name_off),
						   .type = {btf, param->type},
					   });
	}
	(host_arch->is_sysv_x86 ? assign_sysv_slots : assign_leading_slots)(function);
	return 0;
}

void kfunction_release(struct kfunction *function)
{
	vec_free(function);
}

/* Chooses the storage unit of a bit-field: its own type, unless the struct is packed. */
static void place_bits(struct kmember *member, uint64_t position)
{
	uint32_t unit = MIN(MAX(ktype_info(member->type).size, 1), 8);
	uint64_t start = position / 8 / unit * unit;

	if (position + member->bit_size > (start + unit) * 8) {
		start = position / 8;
		unit = 8;
	}
	member->offset = (int64_t)start;
	member->unit_size = unit;
	member->bit_offset = (uint32_t)(position - start * 8);
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		member->bit_offset = unit * 8 - member->bit_offset - member->bit_size;
}

static void add_members(struct kmembers *members, struct ktype type, uint64_t base,
			bool is_through_pointer)
{
	type = strip(type);
	const struct btf_type *self = raw(type);

	for (uint32_t i = 0; btf_is_composite(self) && i < btf_vlen(self); i++) {
		uint64_t position = base + btf_member_bit_offset(self, i);
		struct kmember member = {
			.name = btf_string(type.btf, btf_members(self)[i].name_off),
			.type = sibling(type, btf_members(self)[i].type),
			.is_through_pointer = is_through_pointer,
			.offset = (int64_t)(position / 8),
			.bit_size = btf_member_bitfield_size(self, i),
		};

		if (member.bit_size)
			place_bits(&member, position);
		if (*member.name)
			vec_push(members, member);
		else
			add_members(members, member.type, position, is_through_pointer);
	}
}

void ktype_members(struct kmembers *members, struct ktype type)
{
	struct ktype_info info = ktype_info(type);
	bool is_pointer = info.class == KTYPE_POINTER;

	add_members(members, is_pointer ? info.target : type, 0, is_pointer);
}

void kmembers_release(struct kmembers *members)
{
	vec_free(members);
}

/* Between kernel versions, a member often moves into a nested struct. */
static void hint_nested(const struct kmembers *members, const char *name, struct error *err)
{
	vec_each(outer, members) {
		AUTO(kmembers) struct kmembers inner = {0};

		add_members(&inner, outer->type, 0, false);
		vec_each(member, &inner)
			if (str_eq(member->name, name))
				error_add_hint(err, "did you mean '%s.%s'?", outer->name, name);
	}
}

static int find_member(struct kmember *member, struct ktype from, struct ktype holder,
		       const char *name, struct error *err)
{
	AUTO(kmembers) struct kmembers members = {0};
	AUTO(mem) char *spelt = ktype_spell(holder, NULL);
	struct suggest suggest = {.typed = name};
	enum ktype_class class = ktype_info(holder).class;

	if (class == KTYPE_OPAQUE || class == KTYPE_VOID) {
		error_fill(err, EINVAL, STATUS_FAILURE, "the members of '%s' are not known", spelt);
		return error_hint(
			err,
			"cast it, as in ((struct NAME *)ARG)->%s, or read at an offset, as in +8(ARG):u32",
			name);
	}
	if (class != KTYPE_STRUCT)
		return error_set(err, EINVAL, "'%s' has no members", spelt);
	ktype_members(&members, from);
	vec_each(candidate, &members) {
		if (str_eq(candidate->name, name)) {
			*member = *candidate;
			return 0;
		}
		suggest_offer(&suggest, candidate->name);
	}
	error_fill(err, ENOENT, STATUS_FAILURE, "'%s' has no member '%s'", spelt, name);
	hint_nested(&members, name, err);
	suggest_hint(&suggest, err);
	return -1;
}

/* Fails, and suggests the operator that fits `type`. */
static int wrong_operator(struct ktype type, const char *what, const char *right, const char *name,
			  struct error *err)
{
	AUTO(mem) char *spelt = ktype_spell(type, NULL);

	error_fill(err, EINVAL, STATUS_FAILURE, "'%s' is %s", spelt, what);
	return error_hint(err, "write '%s%s'", right, name);
}

int ktype_arrow(struct kmember *member, struct ktype from, const char *name, struct error *err)
{
	struct ktype_info info = ktype_info(from);

	if (info.class == KTYPE_STRUCT)
		return wrong_operator(from, "not a pointer", ".", name, err);
	if (info.class == KTYPE_ARRAY)
		return wrong_operator(from, "an array", "[0]", "", err);
	return find_member(member, from, info.class == KTYPE_POINTER ? info.target : from, name,
			   err);
}

int ktype_dot(struct kmember *member, struct ktype from, const char *name, struct error *err)
{
	enum ktype_class class = ktype_info(from).class;

	if (class == KTYPE_POINTER)
		return wrong_operator(from, "a pointer", "->", name, err);
	if (class == KTYPE_ARRAY)
		return wrong_operator(from, "an array", "[0]", "", err);
	return find_member(member, from, from, name, err);
}

int ktype_index(struct kmember *member, struct ktype from, int64_t index, struct error *err)
{
	AUTO(mem) char *spelt = ktype_spell(from, NULL);
	struct ktype_info info = ktype_info(from);

	if (info.class != KTYPE_ARRAY && info.class != KTYPE_POINTER)
		return error_set(err, EINVAL, "'%s' is neither an array nor a pointer", spelt);
	int64_t size = ktype_info(info.target).size;

	if (!size)
		return error_set(err, EINVAL, "the elements of '%s' have no known size", spelt);
	/* A probe's offsets are ints. Older kernels declare a flexible array with one element. */
	int64_t last = info.count > 1 ? (int64_t)info.count - 1 : INT32_MAX / size;
	int64_t first = info.class == KTYPE_ARRAY ? 0 : -last;

	if (index < first || index > last)
		return error_set(err, ERANGE,
				 "index %" PRId64 " is outside '%s', which has %" PRId64
				 " to %" PRId64,
				 index, spelt, first, last);
	*member = (struct kmember){
		.type = info.target,
		.is_through_pointer = info.class == KTYPE_POINTER,
		.offset = index * size,
	};
	return 0;
}
