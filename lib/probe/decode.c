#include "probe/decode.h"

#include <inttypes.h>

#include "btf/btf.h"
#include "format/decoding.h"
#include "format/print/types.h"
#include "probe/scanner.h"

/* For all the enums of a probe. These keep its format within what kft reads and compiles. */
#define MAX_NAMES 3000
#define MAX_TABLE_BYTES (FORMAT_MAX_TEXT / 2)

static const struct btf_type *raw(struct ktype type)
{
	return btf_type_at(type.btf, type.id);
}

static const char *name_of(struct ktype type)
{
	return btf_string(type.btf, raw(type)->name_off);
}

static bool is_alias(struct ktype type)
{
	return btf_is_mod(raw(type)) || btf_is_typedef(raw(type));
}

static struct ktype strip(struct ktype type)
{
	while (is_alias(type))
		type.id = raw(type)->type;
	return type;
}

struct field_type decode_address_type(struct ktype type)
{
	struct ktype_info info = ktype_info(type);

	if (info.class == KTYPE_STRUCT && info.size == 4 && str_eq(name_of(strip(type)), "in_addr"))
		return field_type_named("ipv4");
	if (info.class == KTYPE_STRUCT && info.size == 16 &&
	    str_eq(name_of(strip(type)), "in6_addr"))
		return field_type_named("ipv6");
	return (struct field_type){0};
}

static bool is_big_endian(struct ktype type)
{
	for (; is_alias(type); type.id = raw(type)->type)
		if (str_eq(name_of(type), "__be16") || str_eq(name_of(type), "__be32") ||
		    str_eq(name_of(type), "__be64"))
			return true;
	return false;
}

/* A program's names are not trusted, and these go into a print format. */
static bool is_identifier(const char *name)
{
	return *name && !name[strspn(name, NAME_CHARS)];
}

static uint64_t as_recorded(uint64_t value, const struct field_type *type)
{
	if (type->kind == TYPE_HEX && type->bit_size)
		return c_convert(value, (struct c_type){(uint8_t)(type->bit_size / 8),
							type->decoding == DECODE_SIGNED_BITS});
	if (type->kind == TYPE_BITS)
		return value & UINT64_MAX >> (64 - type->bit_size);
	return c_convert(value, (struct c_type){(uint8_t)type->size, type->kind == TYPE_SIGNED});
}

static void add_names(struct probe_field *field, struct ktype type)
{
	const struct btf_type *self = raw(type);
	struct buf table = {0};

	for (uint32_t i = 0; i < btf_vlen(self); i++) {
		const char *name =
			btf_string(type.btf, btf_is_enum(self) ? btf_enum(self)[i].name_off
							       : btf_enum64(self)[i].name_off);
		uint64_t value = btf_is_enum(self) ? (uint64_t)(int64_t)btf_enum(self)[i].val
						   : btf_enum64_value(&btf_enum64(self)[i]);
		uint64_t recorded = as_recorded(value, &field->type);

		/* Older BTF has no sign, so only the low 32 bits tell whether the value fits. */
		if (!is_identifier(name) ||
		    (field->type.kind == TYPE_BITS && !ktype_info(type).is_signed &&
		     recorded != (uint32_t)value))
			continue;
		buf_puts(&table, table.len ? ", " : "");
		buf_printf(&table,
			   field->type.kind == TYPE_SIGNED ||
					   field->type.decoding == DECODE_SIGNED_BITS
				   ? "{ %" PRId64 ", \"%s\" }"
				   : "{ %" PRIu64 ", \"%s\" }",
			   recorded, name);
		field->name_count++;
	}
	if (!table.len)
		return;
	field->names = buf_detach(&table);
	field->enum_type =
		str_format("enum %s", is_identifier(name_of(type)) ? name_of(type) : "unnamed");
}

static void decode_number(struct probe_field *field, struct ktype type)
{
	struct ktype_info info = ktype_info(type);

	if (field->type.count || field_type_is_text(&field->type))
		return;
	if (info.class == KTYPE_ENUM)
		add_names(field, strip(type));
	else if (field->type.kind == TYPE_BITS && info.is_signed)
		field->type.decoding = DECODE_SIGNED_BITS;
	else if (field->type.kind == TYPE_UNSIGNED && is_big_endian(type))
		field->type.decoding = DECODE_BIG_ENDIAN;
}

void decode_member(struct probe_field *field, struct ktype type, const char *member)
{
	/* The C library's types have no byte order, but POSIX gives these members one. */
	static const char *const rows[][2] = {
		{"sin_port", "be16"}, {"sin6_port", "be16"}, {"s_addr", "ipv4"}};

	decode_number(field, type);
	for (size_t i = 0; member && i < ARRAY_SIZE(rows); i++) {
		struct field_type named = field_type_named(rows[i][1]);

		if (str_eq(member, rows[i][0]) && field->type.kind == named.kind &&
		    field->type.size == named.size && !field->type.count)
			field->type = named;
	}
}

void decode_result(struct probe_field *field, struct ktype type, uint32_t word)
{
	struct ktype_info info = ktype_info(type);

	field->type = (struct field_type){.kind = TYPE_HEX, .size = word};
	if (info.class < KTYPE_INT || info.class > KTYPE_ENUM || !is_number_size(info.size) ||
	    info.size > word)
		return;
	if (info.is_signed || info.size < word) {
		field->type.bit_size = info.size * 8;
		field->type.decoding = info.is_signed ? DECODE_SIGNED_BITS : DECODE_UNSIGNED_BITS;
	}
	decode_number(field, type);
}

static char *declared_type(const struct field_type *type)
{
	if (decoding_has_bits(type->decoding))
		return str_format(DECODED_PREFIX "%ssigned%u",
				  type->decoding == DECODE_SIGNED_BITS ? "" : "un", type->bit_size);
	if (type->decoding == DECODE_ERRNO)
		return str_format(DECODED_PREFIX "errno%s", type->kind == TYPE_HEX ? " *" : "");
	for (const struct named_type *row = named_types; row->name; row++)
		if (row->type.decoding == type->decoding && row->type.size == type->size)
			return str_format(DECODED_PREFIX "%s", row->name);
	return NULL;
}

char *decode_list(const struct probe_fields *fields, struct strings *notes)
{
	struct buf list = {0};
	size_t names = 0;

	vec_each(field, fields) {
		AUTO(mem) char *type = field->type.decoding ? declared_type(&field->type) : NULL;

		if (type && !field->names) {
			decodings_add(&list, field->name, type, NULL);
		} else if (field->names && (names + field->name_count > MAX_NAMES ||
					    list.len + strlen(field->names) > MAX_TABLE_BYTES)) {
			strings_addf(notes,
				     "'%s' is shown as a number: the probe has too many enum names",
				     field->name);
		} else if (field->names) {
			names += field->name_count;
			decodings_add(&list, field->name, type ?: field->enum_type, field->names);
		}
	}
	return list.len ? buf_detach(&list) : NULL;
}
