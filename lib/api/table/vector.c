#include "api/table/vector.h"

#include <ctype.h>

#include "api/json.h"
#include "base/escape.h"

struct vector *vector_add_child(struct vector *parent, const char *name, enum vector_type type)
{
	struct vector *child = mem_zalloc(sizeof(*child));

	child->name = name;
	child->type = type;
	vec_push(&parent->children, child);
	return child;
}

static void extend_bits(struct buf *bits, size_t count, bool value)
{
	buf_fill(bits, value ? '\xff' : 0, (ptrdiff_t)((count + 7) / 8 - bits->len));
}

static void flip_bit(struct buf *bits, size_t index)
{
	((unsigned char *)bits->data)[index / 8] ^= (unsigned char)(1U << index % 8);
}

void vector_put_bool(struct vector *vector, bool value)
{
	if (!vector)
		return;
	extend_bits(&vector->values, ++vector->len, false);
	if (value)
		flip_bit(&vector->values, vector->len - 1);
}

void vector_put_list(struct vector *vector)
{
	vector_put_offset(vector, vector->children.at[0]->len);
	vector->len++;
}

void vector_put_null(struct vector *vector)
{
	if (vector->type == VECTOR_BOOL)
		vector_put_bool(vector, false);
	else if (vector->type == VECTOR_TEXT)
		vector_put_text(vector, "", 0);
	else if (vector->type == VECTOR_LIST)
		vector_put_list(vector);
	else
		vector_put_number(vector, 0);
	extend_bits(&vector->validity, vector->len, true);
	flip_bit(&vector->validity, vector->len - 1);
	vector->nulls++;
}

static bool looks_escaped(const char *at, const char *end)
{
	return end - at >= 4 && at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
	       isxdigit((unsigned char)at[3]);
}

/* JSON's rule, with one more that makes it reversible. */
static void escape_unusual(struct buf *out, const char *bytes, const char *end)
{
	AUTO(buf) struct buf marked = {0};
	AUTO(buf) struct buf quoted = {0};

	for (; bytes < end; bytes++) {
		buf_putc(&marked, *bytes);
		if (looks_escaped(bytes, end))
			buf_puts(&marked, "x5c");
	}
	escape_json(&quoted, marked.data, marked.len);
	json_unquote(out, buf_str(&quoted));
}

void vector_escape(struct buf *out, const char *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if ((unsigned char)bytes[i] >= 0x80 || bytes[i] == '\\') {
			escape_unusual(out, bytes, bytes + len);
			return;
		}
	}
	buf_add(out, bytes, len);
}

void vector_put_bytes(struct vector *vector, const char *bytes, size_t len)
{
	if (!vector)
		return;
	vector_put_offset(vector, vector->text.len);
	vector_escape(&vector->text, bytes, len);
	vector->len++;
}

void vector_seal(struct vector *vector)
{
	if (vector->type == VECTOR_TEXT) {
		vector_put_offset(vector, vector->text.len);
		buf_reserve(&vector->text, 0);
	} else if (vector->type == VECTOR_LIST) {
		vector_put_offset(vector, vector->children.at[0]->len);
	}
	if (vector->type != VECTOR_STRUCT)
		buf_reserve(&vector->values, 0);
	if (vector->nulls)
		extend_bits(&vector->validity, vector->len, true);
	vec_each(child, &vector->children)
		vector_seal(*child);
}
