#include "probe/cast.h"

#include "base/suggest.h"
#include "btf/btf.h"
#include "format/print/types.h"
#include "probe/locals.h"

struct wanted {
	const char *keyword; /* empty for a typedef */
	const char *name;
};

static const char *const keywords[] = {"struct", "union", "enum", ""};

static const char *keyword_of(const struct btf_type *type)
{
	if (btf_is_struct(type))
		return "struct";
	if (btf_is_union(type))
		return "union";
	if (btf_is_any_enum(type))
		return "enum";
	return btf_is_typedef(type) ? "" : NULL;
}

/* NULL if a cast cannot name the type with that keyword. */
static const char *name_under(const struct btf *btf, uint32_t id, const char *keyword)
{
	const struct btf_type *type = btf_type_at(btf, id);

	return type->name_off && keyword_of(type) && str_eq(keyword_of(type), keyword)
		       ? btf_string(btf, type->name_off)
		       : NULL;
}

/* The first of a module's own types, which follow those of the core kernel. */
static uint32_t first_id(const struct btf *btf)
{
	return btf_base(btf) ? btf_count(btf_base(btf)) : 1;
}

/* BTF can hold one definition several times, if its members' types were only declared in some. */
static bool same_layout(struct ktype a, struct ktype b)
{
	AUTO(kmembers) struct kmembers left = {0};
	AUTO(kmembers) struct kmembers right = {0};

	ktype_members(&left, a);
	ktype_members(&right, b);
	if (ktype_info(a).size != ktype_info(b).size || left.len != right.len)
		return false;
	for (size_t i = 0; i < left.len; i++)
		if (left.at[i].offset != right.at[i].offset ||
		    !str_eq(left.at[i].name, right.at[i].name))
			return false;
	return true;
}

/* False if it meets a definition that differs from `found`. */
static bool search(struct ktype *found, const struct btf *btf, const struct wanted *wanted)
{
	if (!btf)
		return true;
	for (uint32_t id = first_id(btf), count = btf_count(btf); id < count; id++) {
		const char *name = name_under(btf, id, wanted->keyword);

		if (!name || !str_eq(name, wanted->name))
			continue;
		if (found->btf && !same_layout(*found, (struct ktype){btf, id}))
			return false;
		if (!found->btf)
			*found = (struct ktype){btf, id};
	}
	return true;
}

static bool search_scope(struct ktype *found, const struct type_scope *scope,
			 const struct wanted *wanted)
{
	bool is_unique = search(found, scope->own, wanted);

	if (found->btf || scope->is_user)
		return is_unique;
	is_unique = search(found, kernel_types_btf(scope->kernel, NULL), wanted);
	if (found->btf)
		return is_unique;
	kernel_types_load_modules(scope->kernel);
	vec_each(unit, scope->kernel)
		is_unique &= !unit->module || search(found, unit->btf, wanted);
	return is_unique;
}

/* GCC and clang spell C's own types differently, so these are found by size and sign. */
static bool find_builtin(struct ktype *type, const struct type_scope *scope, const char *name)
{
	const struct machine machine = {.long_size = scope->is_32_bit ? 4 : sizeof(long)};
	const struct btf *btf = kernel_types_btf(scope->kernel, NULL);
	struct c_type wanted;

	*type = (struct ktype){btf, 0};
	if (!btf || str_eq(name, "void"))
		return btf;
	if (!c_type_find(name, strlen(name), &machine, &wanted))
		return false;
	for (type->id = 1; type->id < btf_count(btf); type->id++) {
		if (!btf_is_int(btf_type_at(btf, type->id)))
			continue;
		struct ktype_info info = ktype_info(*type);

		if (str_eq(name, "char") ? info.class == KTYPE_CHAR
					 : info.class == KTYPE_INT && info.size == wanted.size &&
						   info.is_signed == wanted.is_signed)
			return true;
	}
	return false;
}

static int no_type(const struct type_scope *scope, const char *name, const struct wanted *wanted,
		   struct error *err)
{
	AUTO(strings) struct strings names = {0};
	struct suggest near = {.typed = wanted->name};

	if (scope->is_user ? !scope->own : !kernel_types_btf(scope->kernel, NULL)) {
		error_fill(err, ENODATA, STATUS_FAILURE, "a cast to '%s' needs %s", name,
			   scope->is_user ? "the program's debug information"
					  : "BTF, which this kernel lacks");
		return error_hint(err, "read at an offset instead, as in +8(ARG):u32");
	}
	error_fill(err, ENOENT, STATUS_FAILURE, "no type '%s' in %s", name,
		   scope->is_user ? "the program" : "the kernel or its loaded modules");
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		struct ktype other = {0};

		search_scope(&other, scope, &(struct wanted){keywords[i], wanted->name});
		if (other.btf)
			return error_hint(err, "did you mean '%s%s%s'?", keywords[i],
					  *keywords[i] ? " " : "", wanted->name);
	}
	cast_list_types(&names, scope,
			*wanted->keyword || !scope->is_user ? wanted->keyword : "struct", "");
	vec_each(each, &names)
		suggest_offer(&near, *each);
	if (suggest_hint(&near, err) || scope->is_user)
		return -1;
	return error_hint(err, "if it is a module's type, load the module first");
}

/* `name` is such as "struct sock", "__be16" or "unsigned long", with single spaces. */
static int find_type(struct ktype *type, const struct type_scope *scope, const char *name,
		     struct error *err)
{
	const char *space = strchr(name, ' ');
	AUTO(mem)
	char *keyword = str_starts(name, "class ")
				? str_dup("struct")
				: str_ndup(name, space ? (size_t)(space - name) : 0);
	bool is_tagged =
		str_eq(keyword, "struct") || str_eq(keyword, "union") || str_eq(keyword, "enum");
	const struct wanted wanted = {is_tagged ? keyword : "",
				      space && is_tagged ? space + 1 : name};
	/* A typedef such as __be16 says more than its size and sign, so it is looked for first. */
	bool may_be_typedef = !space && strpbrk(name, "_0123456789");

	if (!is_tagged && !may_be_typedef && find_builtin(type, scope, name))
		return 0;
	*type = (struct ktype){0};
	bool is_unique = search_scope(type, scope, &wanted);

	/* C++ and Rust need no keyword. */
	for (size_t i = 0; scope->is_user && !is_tagged && !type->btf && *keywords[i]; i++)
		is_unique = search_scope(type, scope, &(struct wanted){keywords[i], name});
	if (!is_unique) {
		error_fill(err, ENOTUNIQ, STATUS_FAILURE,
			   "several types are named '%s', and they differ", name);
		return error_hint(err, "read at an offset instead, as in +8(ARG):u32");
	}
	if (type->btf || (may_be_typedef && find_builtin(type, scope, name)))
		return 0;
	return no_type(scope, name, &wanted, err);
}

void cast_list_types(struct strings *names, const struct type_scope *scope, const char *keyword,
		     const char *start)
{
	if (scope->is_user) {
		if (scope->debuginfo)
			dwarf_btf_list(names, &scope->debuginfo->scopes, keyword, start);
		return;
	}
	kernel_types_load_modules(scope->kernel);
	vec_each(unit, scope->kernel) {
		const struct btf *btf = unit->btf;

		for (uint32_t id = btf ? first_id(btf) : 0; btf && id < btf_count(btf); id++) {
			const char *name = name_under(btf, id, keyword);

			if (name && str_starts(name, start))
				strings_add(names, name);
		}
	}
	strings_sort_unique(names);
}

/* The kernel only fetches, so a cast can drop bytes of a value but cannot make any. */
static int check_source(const struct value *value, struct ktype_info to, struct error *err)
{
	struct ktype_info from = value->type.btf ? ktype_info(value->type) : (struct ktype_info){0};

	if (value->usual.kind == TYPE_STRING || value->member.bit_size)
		return error_set(err, EINVAL, "a %s cannot be cast",
				 value->member.bit_size ? "bit-field" : "string");
	if (!to.size || to.class == KTYPE_STRUCT || to.class == KTYPE_ARRAY) {
		error_fill(err, EINVAL, STATUS_FAILURE, "a cast is to a number or a pointer");
		return error_hint(err, "put a * after the type");
	}
	if (!value->type.btf || value->pointee.btf || from.class == KTYPE_POINTER)
		return 0;
	AUTO(mem) char *spelt = ktype_spell(value->type, NULL);

	if (from.class == KTYPE_STRUCT || from.class == KTYPE_ARRAY)
		return value->is_in_memory && to.class == KTYPE_POINTER
			       ? 0
			       : error_set(err, EINVAL, "'%s' is not a number", spelt);
	if (from.size < to.size)
		return error_set(err, EINVAL, "'%s' has %u bytes, and a cast cannot widen it to %u",
				 spelt, from.size, to.size);
	return 0;
}

static int value_cast(struct value *value, const struct spec_step *cast,
		      const struct type_scope *scope, struct error *err)
{
	struct ktype type, pointee = {0};

	if (find_type(&type, scope, cast->type_name, err) < 0)
		return -1;
	for (int64_t stars = cast->number; stars; stars--) {
		pointee = type;
		type = ktype_pointer_to(type);
	}
	struct ktype_info to = ktype_info(type);

	if (pointee.btf) {
		to.class = KTYPE_POINTER;
		to.size = scope->is_32_bit ? 4 : sizeof(long);
	}
	if (check_source(value, to, err) < 0)
		return -1;
	return value_retype(value, type, pointee, cast->is_user, err);
}

int value_apply(struct value *value, const struct spec_step *step, const struct type_scope *scope,
		struct error *err)
{
	struct type_scope loaded = *scope;

	if (step->kind != STEP_CAST) {
		if (scope->debuginfo && value->type.btf)
			locals_complete_type(scope->debuginfo, value->type);
		return value_step(value, step, err);
	}
	if (scope->debuginfo)
		loaded.own = locals_types_for(scope->debuginfo, scope->point, step->type_name);
	return value_cast(value, step, &loaded, err);
}
