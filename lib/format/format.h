/* Event formats: the layout of each kind of record, and how to print it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "format/machine.h"

#define FORMAT_MAX_TEXT (256U << 10)
#define FORMAT_MAX_FIELDS 512U
#define FORMAT_MAX_ID 0xffff /* a record has 16 bits for it */

enum field_place {
	FIELD_FIXED,	/* `size` bytes at `offset` */
	FIELD_DATA_LOC, /* at `offset`: a 16-bit length and an offset from the record's start */
	FIELD_REL_LOC,	/* the same, with the offset counted from the field's end */
	FIELD_TRAILING, /* from `offset` to the record's end */
};

enum field_kind {
	FIELD_NUMBER,
	FIELD_ADDRESS,
	FIELD_STRING,
	FIELD_ARRAY,   /* of numbers, each `element_size` bytes */
	FIELD_CPUMASK, /* an array of longs with a bit for each CPU */
	FIELD_STRINGS, /* a probe's array of strings: a fixed array of FIELD_DATA_LOC words */
};

/* See decoding.h. */
enum decoding {
	DECODE_NONE,
	DECODE_BIG_ENDIAN,
	DECODE_IPV4,
	DECODE_IPV6,
	DECODE_MAC,
	DECODE_ERRNO,
	DECODE_SIGNED_BITS,
	DECODE_UNSIGNED_BITS,
};

struct field {
	const char *name;
	const char *type; /* as the kernel spells it, with an array's brackets */
	enum field_place place;
	enum field_kind kind;
	uint32_t offset;
	uint32_t size;
	uint32_t element_size;
	bool is_signed;
	uint8_t bits; /* if not 0, its number is only that many low bits */
	enum decoding decoding;
};

struct format {
	int id;
	const char *system;
	const char *name;
	const char *text; /* the format file, as it was given */
	const struct machine *machine;
	const struct field *fields; /* the common_ ones come first */
	size_t field_count;
	size_t common_count;
	struct printer *printer; /* private */
};

/* A set of formats, all from one machine. It owns them. One thread may use it at a time. */
struct formats;

struct formats *formats_new(const struct machine *machine);
/* A recording names its architecture later than the rest of its machine. */
void formats_set_arch(struct formats *formats, const struct arch *arch);
void formats_free(struct formats *formats);
/* Parses and adds a format file. If its id is already known, returns the earlier format. */
const struct format *formats_add(struct formats *formats, const char *system, const char *text,
				 size_t len, struct error *err);
const struct format *formats_by_id(const struct formats *formats, int id);
const struct format *formats_by_name(const struct formats *formats, const char *system,
				     const char *name);
/* Adds the text of printk_formats: the constant strings that records point at. */
void formats_add_strings(struct formats *formats, const char *text);
/* True if any format added so far needs printk_formats to print its records. */
bool formats_need_strings(const struct formats *formats);

const struct field *format_field(const struct format *format, const char *name);

/* A record's payload. No function here reads past `size`, whatever the payload claims. */
struct payload {
	const struct format *format;
	const unsigned char *data;
	uint32_t size;
};

/* Sign-extended if the field is signed; 0 if `field` is NULL or lies outside the record. */
static inline uint64_t payload_number(const struct payload *payload, const struct field *field)
{
	if (!field || !payload->format || (uint64_t)field->offset + field->size > payload->size)
		return 0;
	return machine_number(payload->format->machine, payload->data + field->offset, field->size,
			      field->is_signed);
}

/* The same, by the field's name. */
static inline uint64_t payload_named(const struct payload *payload, const char *field)
{
	return payload_number(payload, format_field(payload->format, field));
}

/* The unsigned number at that offset; 0 if it lies outside the record. */
static inline uint64_t payload_number_at(const struct payload *payload, uint32_t at, uint32_t size)
{
	return payload_number(payload, &(struct field){.offset = at, .size = size});
}

/* The bytes of any field, truncated to the record. A string ends at its first NUL. */
const char *payload_bytes(const struct payload *payload, const struct field *field, size_t *len);
/* Like payload_bytes(), but a string is not cut at a NUL. */
const char *payload_raw(const struct payload *payload, const struct field *field, size_t *len);

/* Element `index` of a FIELD_STRINGS field, as a string field of its own. */
struct field field_string_at(const struct field *field, uint32_t index);

/* Whether printing its events may look up a kernel symbol. */
bool format_names_code(const struct format *format);
/*
 * Lists the offsets of the longs that print as functions, in room for one for each field. Returns
 * false, and lists none, if the format can name any other address.
 */
bool format_code_offsets(const struct format *format, uint32_t *offsets, size_t *count);

/* Resolves kernel addresses. `find` returns NULL for an unknown one; `module` may be left NULL. */
struct symbolizer {
	const char *(*find)(void *context, uint64_t addr, uint64_t *offset, const char **module);
	void *context;
};

/*
 * After this, any thread can print the format's events. It returns false if libtraceevent prints
 * them: they must then be printed in order, for the output to be the same on every run.
 */
bool format_prepare(const struct format *format);
/* What `trace-cmd report -N` prints after the event's name, made safe for a terminal. */
void payload_print(struct buf *out, const struct payload *payload,
		   const struct symbolizer *symbols);
/* The fields after the common ones, as a JSON object with its braces. */
void payload_json(struct buf *out, const struct payload *payload, const struct symbolizer *symbols);
/* Appends `,"names":{...}` with the values that have a name or a decoded form, if there are any. */
void payload_names_json(struct buf *out, const struct payload *payload);
/* The same fields as payload_json(), for an object that has a list. */
struct object;
void payload_list(struct object *object, const struct payload *payload,
		  const struct symbolizer *symbols);
/* One of them. An array becomes text, in `scratch`. */
struct datum payload_datum(const struct payload *payload, const struct field *field,
			   const struct symbolizer *symbols, struct buf *scratch);
