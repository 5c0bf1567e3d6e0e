#include "elf/dwarf_btf.h"

#include <dwarf.h>

#include "btf/build.h"

#define MAX_DIMENSIONS 16
#define MAX_MEMBERS BTF_MAX_VLEN
#define MAX_NESTING 16

/* A struct is added with void members, whose types are filled in later. That breaks cycles. */
struct pending_member {
	uint32_t holder, index;
	Dwarf_Die die;
};

struct conversion {
	VEC(struct pending_member);
	struct dwarf_btf *types;
	struct btf *btf;
	int depth;
};

struct member {
	Dwarf_Die die;
	const char *name;
	uint64_t bit_offset;
};

struct parameter {
	const char *name;
	int type;
};

struct members {
	VEC(struct member);
	size_t visited;
};

static uint32_t convert(struct conversion *to, Dwarf_Die *die);

static uint32_t id_or_void(int result)
{
	return (uint32_t)MAX(result, 0);
}

static int target_of(struct conversion *to, Dwarf_Die *die)
{
	Dwarf_Die target;

	return die_reference(die, DW_AT_type, &target) ? (int)convert(to, &target) : 0;
}

static int add_base(struct conversion *to, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	size_t size = die_number(die, DW_AT_byte_size, 0);

	switch (die_number(die, DW_AT_encoding, 0)) {
	case DW_ATE_float:
	case DW_ATE_complex_float:
		return btf_add_float(to->btf, name, size);
	case DW_ATE_boolean:
		return btf_add_int(to->btf, name, size, BTF_INT_BOOL);
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return btf_add_int(to->btf, name, size, BTF_INT_SIGNED);
	default:
		return btf_add_int(to->btf, name, size, 0);
	}
}

static bool has_signed_values(Dwarf_Die *die)
{
	Dwarf_Die base;

	if (die_reference(die, DW_AT_type, &base) && !dwarf_peel_type(&base, &base))
		die = &base;
	uint64_t encoding = die_number(die, DW_AT_encoding, DW_ATE_signed);

	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static int add_enum(struct conversion *to, Dwarf_Die *die)
{
	uint32_t size = (uint32_t)die_number(die, DW_AT_byte_size, 4);
	bool is_signed = has_signed_values(die);
	int id = btf_add_enum(to->btf, dwarf_diename(die), size, is_signed);
	size_t count = 0;

	if (id < 0)
		return id;
	die_each_child(child, die)
		if (dwarf_tag(child) == DW_TAG_enumerator && ++count <= MAX_MEMBERS)
			btf_add_enum_value(to->btf, dwarf_diename(child),
					   die_number(child, DW_AT_const_value, 0));
	return id;
}

static int add_array(struct conversion *to, Dwarf_Die *die)
{
	uint32_t counts[MAX_DIMENSIONS];
	size_t dimensions = 0;
	int id = target_of(to, die);

	die_each_child(child, die) {
		uint64_t last = die_number(child, DW_AT_upper_bound, UINT64_MAX);

		if (dwarf_tag(child) == DW_TAG_subrange_type && dimensions < MAX_DIMENSIONS)
			counts[dimensions++] = (uint32_t)die_number(child, DW_AT_count, last + 1);
	}
	while (dimensions && id > 0)
		id = btf_add_array(to->btf, id, counts[--dimensions]);
	return id;
}

static int add_prototype(struct conversion *to, Dwarf_Die *die)
{
	struct {
		VEC(struct parameter);
	} parameters = {0};
	int result = target_of(to, die);

	die_each_child(child, die) {
		int tag = dwarf_tag(child);

		if ((tag == DW_TAG_formal_parameter || tag == DW_TAG_unspecified_parameters) &&
		    parameters.len < MAX_MEMBERS)
			vec_push(&parameters,
				 (struct parameter){dwarf_diename(child), target_of(to, child)});
	}
	int id = btf_add_func_proto(to->btf, result);

	vec_each(parameter, &parameters)
		btf_add_func_param(to->btf, parameter->name, parameter->type);
	vec_free(&parameters);
	return id;
}

/* False for a virtual base, whose place is known only at run time. */
static bool member_position(Dwarf_Die *die, uint64_t *bits)
{
	uint64_t bytes = dwarf_hasattr(die, DW_AT_data_member_location)
				 ? die_number(die, DW_AT_data_member_location, UINT64_MAX)
				 : 0;
	Dwarf_Attribute attribute;
	Dwarf_Sword from_top;

	*bits = die_number(die, DW_AT_data_bit_offset, bytes * 8);
	/* Before DWARF 5, a bit-field is counted from the most significant bit of its unit. */
	if (!dwarf_formsdata(dwarf_attr(die, DW_AT_bit_offset, &attribute), &from_top))
		*bits += __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
				 ? (uint64_t)from_top
				 : die_number(die, DW_AT_byte_size, 0) * 8 - (uint64_t)from_top -
					   die_number(die, DW_AT_bit_size, 0);
	return bytes != UINT64_MAX;
}

/* Lists the members of anonymous members and of base classes in their place. */
static void list_members(struct members *members, Dwarf_Die *holder, uint64_t base, int depth)
{
	size_t first = members->len, inherited = first;

	die_each_child(child, holder) {
		int tag = dwarf_tag(child);
		const char *name = dwarf_diename(child);
		uint64_t bits;
		Dwarf_Die type;

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(child, DW_AT_declaration) || !member_position(child, &bits) ||
		    ++members->visited > MAX_MEMBERS)
			continue;
		if (name && *name) {
			for (size_t i = first; i < inherited; i++)
				if (members->at[i].name && str_eq(members->at[i].name, name))
					members->at[i].name = NULL;
			vec_push(members, (struct member){*child, name, base + bits});
		} else if (depth < MAX_NESTING && die_reference(child, DW_AT_type, &type) &&
			   !dwarf_peel_type(&type, &type)) {
			Dwarf_Die defined;

			if (die_reference(&type, DW_AT_signature, &defined))
				type = defined;
			list_members(members, &type, base + bits, depth + 1);
			inherited = tag == DW_TAG_inheritance ? members->len : inherited;
		}
	}
}

static int add_struct(struct conversion *to, Dwarf_Die *die)
{
	bool is_union = dwarf_tag(die) == DW_TAG_union_type;
	struct members members = {0};
	uint32_t count = 0;

	if (dwarf_hasattr(die, DW_AT_declaration))
		return btf_add_fwd(to->btf, dwarf_diename(die), is_union);
	list_members(&members, die, 0, 0);
	int id = (is_union ? btf_add_union : btf_add_struct)(
		to->btf, dwarf_diename(die), (uint32_t)die_number(die, DW_AT_byte_size, 0));

	vec_each(member, &members) {
		uint64_t bit_size = die_number(&member->die, DW_AT_bit_size, 0);

		if (id > 0 && member->name && member->bit_offset <= UINT32_MAX && bit_size <= 64 &&
		    !btf_add_field(to->btf, member->name, 0, (uint32_t)member->bit_offset,
				   (uint32_t)bit_size))
			vec_push(to, (struct pending_member){(uint32_t)id, count++, member->die});
	}
	vec_free(&members);
	return id;
}

static int add_type(struct conversion *to, Dwarf_Die *die)
{
	Dwarf_Die definition;

	if (die_reference(die, DW_AT_signature, &definition))
		return (int)convert(to, &definition);
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return add_base(to, die);
	case DW_TAG_enumeration_type:
		return add_enum(to, die);
	case DW_TAG_array_type:
		return add_array(to, die);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return add_struct(to, die);
	case DW_TAG_subroutine_type:
	case DW_TAG_subprogram:
		return add_prototype(to, die);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return btf_add_ptr(to->btf, target_of(to, die));
	case DW_TAG_typedef:
		return btf_add_reference(to->btf, BTF_KIND_TYPEDEF, dwarf_diename(die),
					 target_of(to, die));
	case DW_TAG_const_type:
		return btf_add_reference(to->btf, BTF_KIND_CONST, NULL, target_of(to, die));
	case DW_TAG_volatile_type:
		return btf_add_reference(to->btf, BTF_KIND_VOLATILE, NULL, target_of(to, die));
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return target_of(to, die);
	default:
		return 0;
	}
}

static uint32_t convert(struct conversion *to, Dwarf_Die *die)
{
	uint32_t *id = map_get(&to->types->ids, (uintptr_t)die->addr);

	if (id || to->depth == MAX_DIE_DEPTH)
		return id ? *id : 0;
	/* The id is void meanwhile, so a damaged type that refers to itself ends there. */
	id = mem_zalloc(sizeof(*id));
	map_put(&to->types->ids, (uintptr_t)die->addr, id);
	to->depth++;
	*id = id_or_void(add_type(to, die));
	to->depth--;
	return *id;
}

static struct btf_member *member_at(struct btf *btf, uint32_t holder, uint32_t index)
{
	return &btf_members(btf_type_at(btf, holder))[index];
}

/* In damaged DWARF, a struct's only member can be that struct, which has no end. */
static bool wraps_itself(struct btf *btf, uint32_t id)
{
	for (int depth = 0; depth < MAX_DIE_DEPTH; depth++) {
		const struct btf_type *type = btf_type_at(btf, id);

		if (btf_is_mod(type) || btf_is_typedef(type))
			id = type->type;
		else if (btf_is_composite(type) && btf_vlen(type) == 1)
			id = btf_members(type)->type;
		else
			return false;
	}
	return true;
}

static uint32_t convert_all(struct dwarf_btf *types, Dwarf_Die *die)
{
	if (!types->btf)
		types->btf = btf_create(NULL, types->is_32_bit ? 4 : 8);
	struct conversion to = {.types = types, .btf = types->btf};
	uint32_t id = die ? convert(&to, die) : 0;

	while (to.len) {
		struct pending_member member = to.at[--to.len];
		uint32_t type = (uint32_t)target_of(&to, &member.die);

		member_at(to.btf, member.holder, member.index)->type = type;
		if (wraps_itself(to.btf, member.holder))
			member_at(to.btf, member.holder, member.index)->type = 0;
	}
	vec_free(&to);
	return id;
}

uint32_t dwarf_btf_type_of(struct dwarf_btf *types, Dwarf_Die *die)
{
	Dwarf_Die type;

	return convert_all(types, die_reference(die, DW_AT_type, &type) ? &type : NULL);
}

uint32_t dwarf_btf_prototype(struct dwarf_btf *types, Dwarf_Die *function)
{
	Dwarf_Die origin;

	/* An instance may leave parameters out, or list them in another order. */
	return convert_all(types, die_reference(function, DW_AT_abstract_origin, &origin)
					  ? &origin
					  : function);
}

typedef void definition_visitor(Dwarf_Die *die, const char *name, void *context);

static void walk_types(Dwarf_Die *parent, definition_visitor *visit, void *context, int depth)
{
	die_each_child(child, parent) {
		int tag = dwarf_tag(child);

		if (tag == DW_TAG_namespace && depth < MAX_NESTING)
			walk_types(child, visit, context, depth + 1);
		if ((tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
		     tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
		     tag == DW_TAG_typedef) &&
		    dwarf_diename(child))
			visit(child, dwarf_diename(child), context);
	}
}

struct search {
	struct dwarf_btf *types;
	const char *name;
	struct map seen; /* every unit has its own copy of a header's type */
};

static void convert_if_wanted(Dwarf_Die *die, const char *name, void *context)
{
	struct search *search = context;
	Dwarf_Die type;

	if (!str_eq(name, search->name) || dwarf_peel_type(die, &type) ||
	    dwarf_hasattr(&type, DW_AT_declaration))
		return;
	uint64_t key = die_number(&type, DW_AT_byte_size, 0) << 32 ^
		       die_number(die, DW_AT_decl_line, 0) << 8 ^ (uint64_t)dwarf_tag(die);

	for (const char *file = basename(die_file(die, DW_AT_decl_file) ?: ""); *file; file++)
		key = key * 31 + (unsigned char)*file;
	if (map_get(&search->seen, key))
		return;
	map_put(&search->seen, key, die);
	convert_all(search->types, die);
}

void dwarf_btf_find(struct dwarf_btf *types, struct scopes *scopes, Dwarf_Die *near,
		    const char *name)
{
	struct search search = {types, name, .seen = {0}};
	Dwarf_Die own;

	convert_all(types, NULL);
	if (near && dwarf_diecu(near, &own, NULL, NULL))
		walk_types(&own, convert_if_wanted, &search, 0);
	if (!search.seen.len)
		vec_each(unit, scopes_units(scopes))
			walk_types(unit, convert_if_wanted, &search, 0);
	map_release(&search.seen);
}

struct listing {
	struct strings *names;
	const char *keyword, *start;
};

static void list_if_wanted(Dwarf_Die *die, const char *name, void *context)
{
	const struct listing *listing = context;
	int tag = dwarf_tag(die);
	const char *keyword = tag == DW_TAG_union_type	       ? "union"
			      : tag == DW_TAG_enumeration_type ? "enum"
							       : "struct";

	if (tag != DW_TAG_typedef && str_eq(keyword, listing->keyword) &&
	    str_starts(name, listing->start))
		strings_add(listing->names, name);
}

void dwarf_btf_list(struct strings *names, struct scopes *scopes, const char *keyword,
		    const char *start)
{
	vec_each(unit, scopes_units(scopes))
		walk_types(unit, list_if_wanted, &(struct listing){names, keyword, start}, 0);
	strings_sort_unique(names);
}

void dwarf_btf_release(struct dwarf_btf *types)
{
	btf_destroy(types->btf);
	types->btf = NULL;
	map_release_values(&types->ids);
}
