#include "probe/value.h"

#include "btf/btf.h"
#include "probe/decode.h"

#define WORD ((int64_t)sizeof(long))

struct ktype ktype_pointer_to(struct ktype target)
{
	const struct btf *btf = target.btf;

	for (uint32_t id = 1, count = btf_count(btf); id < count; id++) {
		const struct btf_type *type = btf_type_at(btf, id);

		if (!btf_is_ptr(type))
			continue;
		while (btf_is_mod(btf_type_at(btf, type->type)))
			type = btf_type_at(btf, type->type);
		if (type->type == target.id)
			return (struct ktype){btf, id};
	}
	return target.id ? ktype_pointer_to((struct ktype){btf, 0}) : target;
}

void value_release(struct value *value)
{
	probe_field_release(&value->field);
}

static struct ktype_info info_of(const struct value *value)
{
	if (value->pointee.btf)
		return (struct ktype_info){KTYPE_POINTER, value->is_in_32_bit_program ? 4 : WORD,
					   .target = value->pointee};
	return value->type.btf ? ktype_info(value->type) : (struct ktype_info){0};
}

static bool is_aggregate(const struct value *value)
{
	enum ktype_class class = info_of(value).class;

	return class == KTYPE_STRUCT || class == KTYPE_ARRAY;
}

static int select_part(struct value *value, int64_t offset, struct error *err);

/* Dereferences the value at `offset`. */
static int dereference(struct value *value, int64_t offset, bool is_user, struct error *err)
{
	struct probe_field *field = &value->field;

	if (value->is_address) {
		value->is_address = false;
		return select_part(value, offset, err);
	}
	if (value->member.bit_size)
		return error_set(err, EINVAL, "a bit-field is not an address");
	if (value->is_in_32_bit_program && value->is_in_memory)
		return error_set(err, ENOTSUP,
				 "the kernel cannot follow a 32-bit program's pointer in memory");
	if (field->load_count == FIELD_MAX_LOADS)
		return error_set(err, E2BIG, "an argument can follow at most %d pointers",
				 FIELD_MAX_LOADS);
	value->points_to_user |= is_user || info_of(value).is_user;
	field->loads[field->load_count++] = (struct load){offset, value->points_to_user};
	value->is_in_memory = true;
	value->is_stack_word = false;
	return 0;
}

/* Selects the part of the value that starts at `offset`. */
static int select_part(struct value *value, int64_t offset, struct error *err)
{
	struct probe_field *field = &value->field;

	int64_t skipped = MIN(MAX(offset, 0), value->root_offset);

	offset -= skipped;
	value->root_offset -= skipped;
	if (value->is_in_memory) {
		int64_t *sum = &field->loads[field->load_count - 1].offset;

		*sum += offset;
		if (*sum > INT32_MAX || *sum < -INT32_MAX)
			return error_set(err, ERANGE, "the offset does not fit in 32 bits");
		return 0;
	}
	if (!offset)
		return 0;
	if (!value->slot || offset % WORD) {
		error_fill(err, ENOTSUP, STATUS_FAILURE,
			   "the struct is passed in registers, and this member does not start one");
		return error_hint(err, "take the bits of a register, as in $arg1:b32@32/64");
	}
	value->slot += (unsigned int)(offset / WORD);
	free(field->root);
	field->root = str_format("$arg%u", value->slot);
	return 0;
}

static int take(struct value *value, const struct kmember *member, struct error *err)
{
	if ((member->is_through_pointer ? dereference(value, member->offset, false, err)
					: select_part(value, member->offset, err)) < 0)
		return -1;
	value->type = member->type;
	value->pointee = (struct ktype){0};
	value->member = *member;
	return 0;
}

/* As in C, an array decays to its address. A nested struct does too. */
static int load(struct value *value, int64_t offset, bool is_user, struct error *err)
{
	if (is_aggregate(value) && value->is_in_memory)
		return select_part(value, offset, err);
	return dereference(value, offset, is_user, err);
}

int value_retype(struct value *value, struct ktype type, struct ktype pointee, bool is_user,
		 struct error *err)
{
	uint32_t size = value->type.btf ? info_of(value).size : 0;

	value->is_address |= is_aggregate(value);
	value->points_to_user |= is_user || info_of(value).is_user;
	value->type = type;
	value->pointee = pointee;
	value->member.name = NULL;
	value->usual = (struct field_type){0};
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ && value->field.load_count &&
	    !value->is_address && size > info_of(value).size)
		return select_part(value, size - info_of(value).size, err);
	return 0;
}

/* Steps through a pointer of which only the target's type is known. */
static int through_cast(struct kmember *member, const struct value *value,
			const struct spec_step *step, struct error *err)
{
	struct ktype_info target = ktype_info(value->pointee);

	if (step->kind == STEP_DOT) {
		error_fill(err, EINVAL, STATUS_FAILURE, "the cast gives a pointer");
		return error_hint(err, "write '->%s'", step->member);
	}
	if (step->kind == STEP_ARROW && target.class != KTYPE_STRUCT)
		return ktype_arrow(member, value->type, step->member, err);
	if (step->kind == STEP_INDEX && !target.size)
		return error_set(err, EINVAL, "what the cast points to has no known size");
	*member = (struct kmember){.type = value->pointee, .offset = step->number * target.size};
	if (step->kind == STEP_ARROW && ktype_dot(member, value->pointee, step->member, err) < 0)
		return -1;
	if (member->offset > INT32_MAX || member->offset < -INT32_MAX)
		return error_set(err, ERANGE, "the offset does not fit in 32 bits");
	member->is_through_pointer = true;
	return 0;
}

int value_step(struct value *value, const struct spec_step *step, struct error *err)
{
	struct kmember member;
	int result;

	if (value->usual.kind == TYPE_STRING)
		return error_set(err, EINVAL, "a string has no members, and is not an address");
	if (step->kind == STEP_LOAD) {
		result = load(value, step->number, step->is_user, err);
		value->type = value->pointee = (struct ktype){0};
		value->usual = (struct field_type){0};
		return result;
	}
	if (!value->type.btf) {
		error_fill(err, EINVAL, STATUS_FAILURE,
			   "the type of what comes before is not known");
		return error_hint(
			err,
			"members are of a kernel function's parameters, its $retval "
			"or $current; elsewhere write ((struct NAME *)ARG)->MEMBER or +OFFSET(ARG):TYPE");
	}
	if (value->pointee.btf)
		result = through_cast(&member, value, step, err);
	else if (step->kind == STEP_INDEX)
		result = ktype_index(&member, value->type, step->number, err);
	else if (step->kind == STEP_DOT)
		result = ktype_dot(&member, value->type, step->member, err);
	else
		result = ktype_arrow(&member, value->type, step->member, err);
	return result < 0 ? -1 : take(value, &member, err);
}

/* TYPE_NONE if it is not a number that a probe can hold. */
static struct field_type number_type(struct ktype_info info)
{
	struct field_type type = {.kind = info.is_signed ? TYPE_SIGNED : TYPE_UNSIGNED,
				  .size = info.size};

	if (info.class == KTYPE_POINTER || info.class == KTYPE_FLOAT)
		type.kind = TYPE_HEX;
	if (!info.size || info.size > 8 || info.class == KTYPE_ARRAY || info.class == KTYPE_STRUCT)
		type = (struct field_type){0};
	return type;
}

/* Unwraps a struct that holds only a number, such as atomic_t or kuid_t. */
static int unwrap(struct value *value, struct error *err)
{
	while (info_of(value).class == KTYPE_STRUCT && !decode_address_type(value->type).kind) {
		AUTO(kmembers) struct kmembers members = {0};

		ktype_members(&members, value->type);
		if (members.len != 1)
			break;
		if (take(value, &members.at[0], err) < 0)
			return -1;
	}
	return 0;
}

static int no_default_type(const struct value *value, struct error *err)
{
	AUTO(mem) char *spelt = ktype_spell(value->type, NULL);
	AUTO(kmembers) struct kmembers members = {0};

	error_fill(err, EINVAL, STATUS_FAILURE, "a field cannot hold a whole '%s'", spelt);
	ktype_members(&members, value->type);
	if (members.len)
		return error_hint(err, "name a member, such as .%s", members.at[0].name);
	if (info_of(value).class != KTYPE_ARRAY)
		return error_hint(err, "give a part of it a type, as in ARG:x64");
	return error_hint(err, "take an element, or up to %d with a type such as :x8[16]",
			  FIELD_MAX_COUNT);
}

static int default_type(struct value *value, struct field_type *type, struct error *err)
{
	if (!value->type.btf) {
		uint32_t word = value->is_in_32_bit_program ? 4 : WORD;

		*type = value->usual.kind ? value->usual
					  : (struct field_type){.kind = TYPE_HEX, .size = word};
		return 0;
	}
	if (unwrap(value, err) < 0)
		return -1;
	struct ktype_info info = info_of(value);

	*type = info.class == KTYPE_STRUCT ? decode_address_type(value->type) : number_type(info);
	if (value->member.bit_size) {
		*type = (struct field_type){.kind = TYPE_BITS,
					    .size = value->member.unit_size,
					    .bit_size = value->member.bit_size,
					    .bit_offset = value->member.bit_offset};
	} else if (info.class == KTYPE_ARRAY && ktype_info(info.target).class == KTYPE_CHAR) {
		type->kind = TYPE_STRING;
	} else if (info.class == KTYPE_ARRAY && info.count && info.count <= FIELD_MAX_COUNT) {
		*type = number_type(ktype_info(info.target));
		type->count = info.count;
	}
	return type->kind ? 0 : no_default_type(value, err);
}

/* Implements %pd and %pD with BTF, because older kernels lack them. */
static int load_dentry_name(struct value *value, struct field_type *type, struct prober *prober,
			    struct error *err)
{
	static const char *const path[] = {"f_path", "dentry", "d_name", "name"};
	bool is_file = type->kind == TYPE_FILE_NAME;
	struct ktype holder;
	struct kmember member;

	if (ktype_find_struct(&holder, prober->types, is_file ? "file" : "dentry", NULL, err) < 0)
		return kernel_has(prober->kernel, FEATURE_PATH_NAMES) ? 0 : -1;
	for (size_t i = is_file ? 0 : 2; i < ARRAY_SIZE(path); i++) {
		if (ktype_dot(&member, holder, path[i], err) < 0)
			return -1;
		member.is_through_pointer = i % 2 == 0;
		if (take(value, &member, err) < 0)
			return -1;
		holder = i == 1 ? ktype_info(member.type).target : member.type;
	}
	type->kind = TYPE_STRING;
	return 0;
}

/* Makes the last load address the string or array, whether the value is it or points to it. */
static int load_address(struct value *value, const struct field_type *type, struct error *err)
{
	struct ktype_info info = info_of(value);

	if (!value->type.btf)
		return value->is_in_memory && !value->is_stack_word
			       ? 0
			       : dereference(value, 0, false, err);
	if (is_aggregate(value) && value->is_in_memory)
		return 0;
	if (info.class == KTYPE_POINTER || (info.class == KTYPE_INT && info.size == WORD)) {
		bool is_struct = info.class == KTYPE_POINTER &&
				 ktype_info(info.target).class == KTYPE_STRUCT;

		if (!is_struct || type->count)
			return dereference(value, 0, false, err);
	} else if (value->is_in_memory && (type->count || info.class == KTYPE_CHAR)) {
		return 0;
	}
	AUTO(mem) char *spelt = ktype_spell(value->type, NULL);

	error_fill(err, EINVAL, STATUS_FAILURE, "'%s' is not %s or a pointer to one", spelt,
		   type->count ? "an array" : "a string");
	return error_hint(err, "name a member, or write +0(ARG) to read there all the same");
}

static int check_wanted(const struct value *value, const struct field_type *type,
			struct prober *prober, struct error *err)
{
	if (value->usual.kind == TYPE_STRING && (type->kind != TYPE_STRING || type->count))
		return error_set(err, EINVAL, "this is a string, and takes no other type");
	if (value->member.bit_size) {
		error_fill(err, EINVAL, STATUS_FAILURE, "a bit-field has a type of its own");
		return error_hint(err, "leave the type out");
	}
	struct ktype_info info = info_of(value);

	/* A single byte may be the start of an address, and a word may point to one. */
	if (type->decoding && info.class == KTYPE_INT && info.size > 1 && info.size < WORD &&
	    info.size < field_type_bytes(type))
		return error_set(err, EINVAL, "this type takes %u bytes, and the value has %u",
				 field_type_bytes(type), info.size);
	if (type->kind == TYPE_CHAR &&
	    kernel_require(prober->kernel, FEATURE_CHAR, "read a character", err) < 0)
		return error_hint(err, "write u8, or string");
	if (type->kind == TYPE_SYMSTR &&
	    kernel_require(prober->kernel, FEATURE_SYMSTR, "read a symbol's name", err) < 0)
		return error_hint(err, "write symbol");
	return 0;
}

/* An errno has the size of its value, which is an int unless that is known. */
static int fit_errno(const struct value *value, struct field_type *wanted,
		     const struct field_type *own, struct error *err)
{
	if (own->count || field_type_is_text(own) || own->size < 2)
		return error_set(err, EINVAL, "an errno is in a number or a pointer");
	wanted->size = value->type.btf || value->usual.kind ? own->size : 4;
	if (info_of(value).class == KTYPE_POINTER && own->size == WORD)
		wanted->kind = TYPE_HEX;
	return 0;
}

int value_finish(struct value *value, struct field_type wanted, struct prober *prober,
		 struct error *err)
{
	struct field_type *type = &value->field.type;
	bool lacks_size = wanted.kind <= TYPE_HEX && !wanted.size;

	if (lacks_size && default_type(value, type, err) < 0)
		return -1;
	if (wanted.kind && check_wanted(value, &wanted, prober, err) < 0)
		return -1;
	if (wanted.decoding == DECODE_ERRNO) {
		if (fit_errno(value, &wanted, type, err) < 0)
			return -1;
	} else if (wanted.kind && lacks_size) {
		wanted.size = type->size ? type->size : 1;
		wanted.count = wanted.count ? wanted.count : type->count;
	}
	if (wanted.kind)
		*type = wanted;
	else if (value->type.btf)
		decode_member(&value->field, value->type, value->member.name);
	/* As a pointer stands for its string, it stands for its address or port. */
	if ((wanted.decoding == DECODE_IPV4 || wanted.decoding == DECODE_BIG_ENDIAN) &&
	    info_of(value).class == KTYPE_POINTER && dereference(value, 0, false, err) < 0)
		return -1;
	if (type->kind >= TYPE_DENTRY_NAME && load_dentry_name(value, type, prober, err) < 0)
		return -1;
	if (value->is_address && !field_type_needs_address(type)) {
		error_fill(err, ENOTSUP, STATUS_FAILURE,
			   "the kernel can read at a member's address, but cannot record it");
		return error_hint(err, "follow the pointer, with ->MEMBER or [INDEX]");
	}
	if (!field_type_needs_address(type) || value->usual.kind == TYPE_STRING)
		return 0;
	return load_address(value, type, err);
}
