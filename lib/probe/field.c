#include "probe/field.h"

#include <inttypes.h>

const struct named_type named_types[] = {
	{"u8", {.kind = TYPE_UNSIGNED, .size = 1}},
	{"u16", {.kind = TYPE_UNSIGNED, .size = 2}},
	{"u32", {.kind = TYPE_UNSIGNED, .size = 4}},
	{"u64", {.kind = TYPE_UNSIGNED, .size = 8}},
	{"s8", {.kind = TYPE_SIGNED, .size = 1}},
	{"s16", {.kind = TYPE_SIGNED, .size = 2}},
	{"s32", {.kind = TYPE_SIGNED, .size = 4}},
	{"s64", {.kind = TYPE_SIGNED, .size = 8}},
	{"x8", {.kind = TYPE_HEX, .size = 1}},
	{"x16", {.kind = TYPE_HEX, .size = 2}},
	{"x32", {.kind = TYPE_HEX, .size = 4}},
	{"x64", {.kind = TYPE_HEX, .size = 8}},
	/* perf probe's types, which take their size from the value. */
	{"u", {.kind = TYPE_UNSIGNED}},
	{"s", {.kind = TYPE_SIGNED}},
	{"x", {.kind = TYPE_HEX}},
	{"char", {.kind = TYPE_CHAR, .size = 1}},
	{"symbol", {.kind = TYPE_SYMBOL, .size = sizeof(long)}},
	{"string", {.kind = TYPE_STRING}},
	{"ustring", {.kind = TYPE_USTRING}},
	{"symstr", {.kind = TYPE_SYMSTR}},
	{"%pd", {.kind = TYPE_DENTRY_NAME}},
	{"%pD", {.kind = TYPE_FILE_NAME}},
	{"be16", {.kind = TYPE_UNSIGNED, .size = 2, .decoding = DECODE_BIG_ENDIAN}},
	{"be32", {.kind = TYPE_UNSIGNED, .size = 4, .decoding = DECODE_BIG_ENDIAN}},
	{"be64", {.kind = TYPE_UNSIGNED, .size = 8, .decoding = DECODE_BIG_ENDIAN}},
	{"ipv4", {.kind = TYPE_UNSIGNED, .size = 4, .decoding = DECODE_IPV4}},
	{"ipv6", {.kind = TYPE_UNSIGNED, .size = 1, .count = 16, .decoding = DECODE_IPV6}},
	{"mac", {.kind = TYPE_UNSIGNED, .size = 1, .count = 6, .decoding = DECODE_MAC}},
	{"errno", {.kind = TYPE_SIGNED, .decoding = DECODE_ERRNO}},
	{0},
};

struct field_type field_type_named(const char *name)
{
	const struct named_type *row = named_types;

	while (row->name && !str_eq(row->name, name))
		row++;
	return row->type;
}

void field_type_spell(struct buf *out, const struct field_type *type)
{
	if (type->kind == TYPE_BITS)
		buf_printf(out, "b%u@%u/%u", type->bit_size, type->bit_offset, type->size * 8);
	for (const struct named_type *row = named_types; row->name; row++)
		if (row->type.kind == type->kind && row->type.size == type->size &&
		    !row->type.decoding)
			buf_puts(out, row->name);
	if (type->count)
		buf_printf(out, "[%u]", type->count);
}

bool field_type_needs_address(const struct field_type *type)
{
	return type->count || type->kind == TYPE_STRING || type->kind == TYPE_USTRING;
}

bool field_type_is_text(const struct field_type *type)
{
	return type->kind >= TYPE_STRING;
}

uint32_t field_type_bytes(const struct field_type *type)
{
	return (field_type_is_text(type) ? 4 : type->size) * MAX(type->count, 1);
}

void probe_field_spell(struct buf *out, const struct probe_field *field, const char *root)
{
	for (size_t i = field->load_count; i--;) {
		const struct load *load = &field->loads[i];

		buf_printf(out, "%c%s%" PRId64 "(", load->offset < 0 ? '-' : '+',
			   load->is_user ? "u" : "", imaxabs(load->offset));
	}
	buf_puts(out, root);
	buf_fill(out, ')', (ptrdiff_t)field->load_count);
	buf_putc(out, ':');
	field_type_spell(out, &field->type);
}

void probe_field_release(struct probe_field *field)
{
	mem_release(&field->name);
	mem_release(&field->root);
	mem_release(&field->enum_type);
	mem_release(&field->names);
}

void probe_fields_release(struct probe_fields *fields)
{
	vec_each(field, fields)
		probe_field_release(field);
	vec_free(fields);
}
