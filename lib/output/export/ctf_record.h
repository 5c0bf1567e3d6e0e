/*
 * One event of a CTF trace. The calls that write its fields also declare them, the first time that
 * its class is met, so the metadata cannot disagree with the data.
 */
#pragma once

#include <endian.h>

#include "base/buf.h"
#include "base/dict.h"

struct ctf_type {
	uint8_t size; /* in bytes; 0 for a string */
	bool is_signed;
	bool hex;
};

#define CTF_STRING ((struct ctf_type){0})
#define CTF_U8 ((struct ctf_type){.size = 1})
#define CTF_U16 ((struct ctf_type){.size = 2})
#define CTF_U32 ((struct ctf_type){.size = 4})
#define CTF_U64 ((struct ctf_type){.size = 8})
#define CTF_S32 ((struct ctf_type){.size = 4, .is_signed = true})
#define CTF_S64 ((struct ctf_type){.size = 8, .is_signed = true})
#define CTF_HEX ((struct ctf_type){.size = 8, .hex = true})

/* Zeros are a valid start. */
struct ctf_record {
	struct buf data;	 /* the event's header and fields */
	struct buf declarations; /* of every class so far */
	bool declaring;

	/* Private. */
	struct map classes; /* ids, by key */
	struct dict names;  /* of the class being declared: how often each was asked for */
};

void ctf_record_release(struct ctf_record *record);

/*
 * Events with one `key` must have the same fields. If this leaves `declaring` set, the class is
 * new, and ctf_name() comes next.
 */
void ctf_begin(struct ctf_record *record, uint64_t key, uint64_t ts);
void ctf_name(struct ctf_record *record, const char *name);
void ctf_end(struct ctf_record *record);

/* Declares NAME followed by SUFFIX. With a `length`, a number or a field's name, it is an array. */
void ctf_declare(struct ctf_record *record, struct ctf_type type, const char *name,
		 const char *suffix, const char *length);

/* These write a value that has been declared, such as an element of an array. */
static inline void ctf_put(struct buf *out, size_t size, uint64_t value)
{
	value = htole64(value);
	memcpy(buf_reserve(out, sizeof(value)), &value, sizeof(value));
	out->len += size;
}

void ctf_put_text(struct buf *out, const char *text, size_t len);

/* These are whole fields. */
static inline void ctf_number(struct ctf_record *record, const char *name, struct ctf_type type,
			      uint64_t value)
{
	if (record->declaring)
		ctf_declare(record, type, name, "", NULL);
	ctf_put(&record->data, type.size, value);
}

void ctf_text(struct ctf_record *record, const char *name, const char *suffix, const char *text,
	      size_t len);
/* The caller then puts `count` elements. That must not vary, unless `varies` is set. */
void ctf_list(struct ctf_record *record, const char *name, struct ctf_type type, size_t count,
	      bool varies);

static inline void ctf_string(struct ctf_record *record, const char *name, const char *text)
{
	ctf_text(record, name, "", text, strlen(text));
}

/* For the metadata. */
void ctf_write_type(struct buf *out, struct ctf_type type);
void ctf_write_quoted(struct buf *out, const char *text);
