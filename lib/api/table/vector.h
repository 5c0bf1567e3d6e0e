/* The values of one column of a batch, in Arrow's layout. A NULL vector ignores what it is given.
 */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

enum vector_type {
	VECTOR_BOOL,
	VECTOR_INT32,
	VECTOR_INT64,
	VECTOR_UINT64,
	VECTOR_TEXT,
	VECTOR_LIST,
	VECTOR_STRUCT, /* a batch, whose children are its columns */
};

struct vector {
	const char *name;
	enum vector_type type;
	size_t len, nulls;
	struct buf validity; /* it ends at the last NULL until the vector is sealed */
	struct buf values;   /* for text or a list: where each value starts */
	struct buf text;
	struct {
		VEC(struct vector *);
	} children;
};

/* `name` must outlive it. */
struct vector *vector_add_child(struct vector *parent, const char *name, enum vector_type type);
void vector_put_null(struct vector *vector);
void vector_put_bool(struct vector *vector, bool value);
/* Any bytes. They become UTF-8 by the rule in Documentation/tables.md. */
void vector_put_bytes(struct vector *vector, const char *bytes, size_t len);
/* Appends that form of them. */
void vector_escape(struct buf *out, const char *bytes, size_t len);
/* Starts a list, which has what the child gets until the next one. */
void vector_put_list(struct vector *vector);
/* Completes its buffers and its children's. Nothing more may be put in. */
void vector_seal(struct vector *vector);

static inline void vector_put_number(struct vector *vector, uint64_t value)
{
	if (!vector)
		return;
	if (vector->type == VECTOR_INT32)
		buf_add(&vector->values, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
	else
		buf_add(&vector->values, &value, sizeof(value));
	vector->len++;
}

static inline void vector_put_offset(struct vector *vector, size_t offset)
{
	if (offset > INT32_MAX)
		mem_exhausted();
	buf_add(&vector->values, &(uint32_t){(uint32_t)offset}, sizeof(uint32_t));
}

/* Text that is UTF-8 already. */
static inline void vector_put_text(struct vector *vector, const char *text, size_t len)
{
	if (!vector)
		return;
	vector_put_offset(vector, vector->text.len);
	buf_add(&vector->text, text, len);
	vector->len++;
}

/* As vector_put_bytes(). It puts nothing for NULL. */
static inline void vector_put_string(struct vector *vector, const char *text)
{
	if (vector && text)
		vector_put_bytes(vector, text, strlen(text));
}
