#include "btf/build.h"

#define MAX_BIT_FIELD_OFFSET 0xffffff

static bool is_named(const char *name)
{
	return name && *name;
}

static bool is_size(size_t size, size_t most)
{
	return size && size <= most && !(size & (size - 1));
}

static uint32_t add_string(struct btf *btf, const char *text)
{
	uint32_t offset = btf->first_string + (uint32_t)btf->strings.len;

	if (!is_named(text))
		return 0;
	buf_add(&btf->strings, text, strlen(text) + 1);
	return offset;
}

static int add_type(struct btf *btf, enum btf_kind kind, bool flag, const char *name,
		    uint32_t size_or_type)
{
	const struct btf_type type = {add_string(btf, name),
				      (uint32_t)kind << 24 | (flag ? BTF_KIND_FLAG : 0),
				      {size_or_type}};

	vec_push(&btf->offsets, (uint32_t)btf->types.len);
	buf_add(&btf->types, &type, sizeof(type));
	return (int)btf_count(btf) - 1;
}

static struct btf_type *last_type(const struct btf *btf)
{
	return btf_type_at(btf, btf_count(btf) - 1);
}

static int add_item(struct btf *btf, const void *item, size_t size)
{
	if (btf_vlen(last_type(btf)) == BTF_MAX_VLEN)
		return -1;
	last_type(btf)->info++;
	buf_add(&btf->types, item, size);
	return 0;
}

int btf_add_int(struct btf *btf, const char *name, size_t size, uint32_t encoding)
{
	if (!is_named(name) || !is_size(size, 16))
		return -1;
	int id = add_type(btf, BTF_KIND_INT, false, name, (uint32_t)size);
	uint32_t details = encoding << 24 | (uint32_t)size * 8;

	buf_add(&btf->types, &details, sizeof(details));
	return id;
}

int btf_add_float(struct btf *btf, const char *name, size_t size)
{
	if (!is_named(name) || !(is_size(size, 16) || size == 12))
		return -1;
	return add_type(btf, BTF_KIND_FLOAT, false, name, (uint32_t)size);
}

int btf_add_reference(struct btf *btf, enum btf_kind kind, const char *name, int target)
{
	bool needs_name =
		kind == BTF_KIND_TYPEDEF || kind == BTF_KIND_TYPE_TAG || kind == BTF_KIND_FUNC;

	if (target < 0 || needs_name != is_named(name))
		return -1;
	return add_type(btf, kind, false, name, (uint32_t)target);
}

int btf_add_array(struct btf *btf, int element, uint32_t count)
{
	if (element < 0)
		return -1;
	int id = add_type(btf, BTF_KIND_ARRAY, false, NULL, 0);
	const struct btf_array array = {.type = (uint32_t)element, .nelems = count};

	buf_add(&btf->types, &array, sizeof(array));
	return id;
}

int btf_add_fwd(struct btf *btf, const char *name, bool is_union)
{
	return is_named(name) ? add_type(btf, BTF_KIND_FWD, is_union, name, 0) : -1;
}

int btf_add_struct(struct btf *btf, const char *name, uint32_t size)
{
	return add_type(btf, BTF_KIND_STRUCT, false, name, size);
}

int btf_add_union(struct btf *btf, const char *name, uint32_t size)
{
	return add_type(btf, BTF_KIND_UNION, false, name, size);
}

int btf_add_field(struct btf *btf, const char *name, int type, uint32_t bit_offset,
		  uint32_t bit_size)
{
	/* One bit-field makes every offset in the struct share its word with a size. */
	bool has_sizes = bit_size || btf_kflag(last_type(btf));

	if (type < 0 || bit_size > UINT8_MAX || (!bit_size && bit_offset % 8) ||
	    (has_sizes && bit_offset > MAX_BIT_FIELD_OFFSET))
		return -1;
	const struct btf_member member = {add_string(btf, name), (uint32_t)type,
					  bit_size << 24 | bit_offset};

	last_type(btf)->info |= has_sizes ? BTF_KIND_FLAG : 0;
	return add_item(btf, &member, sizeof(member));
}

int btf_add_enum(struct btf *btf, const char *name, uint32_t size, bool is_signed)
{
	if (!is_size(size, 8))
		return -1;
	return add_type(btf, size == 8 ? BTF_KIND_ENUM64 : BTF_KIND_ENUM, is_signed, name, size);
}

int btf_add_enum_value(struct btf *btf, const char *name, uint64_t value)
{
	if (!is_named(name))
		return -1;
	/* The narrow form is the start of the wide one. */
	const struct btf_enum64 wide = {add_string(btf, name), (uint32_t)value,
					(uint32_t)(value >> 32)};

	if (btf_is_enum64(last_type(btf)))
		return add_item(btf, &wide, sizeof(wide));
	return add_item(btf, &wide, sizeof(struct btf_enum));
}

int btf_add_func_proto(struct btf *btf, int result)
{
	return result < 0 ? -1 : add_type(btf, BTF_KIND_FUNC_PROTO, false, NULL, (uint32_t)result);
}

int btf_add_func_param(struct btf *btf, const char *name, int type)
{
	if (type < 0)
		return -1;
	const struct btf_param parameter = {add_string(btf, name), (uint32_t)type};

	return add_item(btf, &parameter, sizeof(parameter));
}
