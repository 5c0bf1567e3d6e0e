/* A field of a probe's event: how its value is fetched and what type it has, in tracefs's terms. */
#pragma once

#include "base/vec.h"
#include "format/format.h"

/* The kernel's limits. */
#define PROBE_MAX_NAME 63
#define PROBE_MAX_LINE 4093
#define PROBE_MAX_FIELDS 128
#define PROBE_MAX_BYTES 3072
#define FIELD_MAX_NAME 32
#define FIELD_MAX_TEXT 63
#define FIELD_MAX_COUNT 64
/* A fetch has 16 instructions, of which its start and its store take up to 5. */
#define FIELD_MAX_LOADS 11

struct field_type {
	enum type_kind {
		TYPE_NONE,
		TYPE_UNSIGNED,
		TYPE_SIGNED,
		TYPE_HEX,
		TYPE_BITS,
		TYPE_CHAR,
		TYPE_SYMBOL,
		TYPE_STRING,
		TYPE_USTRING,
		TYPE_SYMSTR,
		TYPE_DENTRY_NAME,
		TYPE_FILE_NAME,
	} kind;
	uint32_t size;	/* of a number, in bytes */
	uint32_t count; /* of an array, or 0 */
	uint32_t bit_size, bit_offset;
	enum decoding decoding; /* kft does this; the kernel sees only the rest */
};

/* The types that are a plain name. The last row's name is NULL. */
extern const struct named_type {
	const char *name;
	struct field_type type;
} named_types[];

/* TYPE_NONE if there is none of that name. */
struct field_type field_type_named(const char *name);
/* As the kernel takes it. */
void field_type_spell(struct buf *out, const struct field_type *type);
/* True if the kernel reads this type from an address, and does not convert a value. */
bool field_type_needs_address(const struct field_type *type);
bool field_type_is_text(const struct field_type *type);
/* The bytes that the type takes in the fixed part of a record. */
uint32_t field_type_bytes(const struct field_type *type);

struct probe_field {
	char *name;
	enum {
		SOURCE_HIT,    /* such as a register; only the probe itself can read it */
		SOURCE_GLOBAL, /* a chained event can read it too */
		SOURCE_CPU,
		SOURCE_CURRENT,
	} source;
	char *root; /* such as "$arg1"; NULL if it is emulated */
	struct load {
		int64_t offset;
		bool is_user;
	} loads[FIELD_MAX_LOADS];
	size_t load_count;
	struct field_type type;
	char *enum_type, *names; /* "enum NAME" and its table for __print_symbolic, or NULL */
	size_t name_count;
	size_t at; /* its position in the spec */
};

struct probe_fields {
	VEC(struct probe_field);
};

/* "+8(ROOT):u32" */
void probe_field_spell(struct buf *out, const struct probe_field *field, const char *root);
void probe_field_release(struct probe_field *field);
void probe_fields_release(struct probe_fields *fields);
