#include "format/filter_number.h"

#include <inttypes.h>

#include "format/decoding.h"
#include "format/print/printer.h"

static uint64_t all_bits(struct c_type type)
{
	return c_convert(UINT64_MAX, (struct c_type){type.size, false});
}

static uint64_t top_bit(struct c_type type)
{
	return all_bits(type) / 2 + 1;
}

static bool fits(uint64_t number, bool negative, struct c_type type)
{
	return c_convert(number, type) == number &&
	       negative == (type.is_signed && (int64_t)number < 0);
}

struct c_type field_printed_type(const struct format *format, const struct field *field)
{
	const struct field_plan *plan = &printer_plans(format->printer)[field - format->fields];

	if (plan->printed.size)
		return plan->printed;
	return plan->type.size ? plan->type
			       : (struct c_type){(uint8_t)field->size, field->is_signed};
}

/* Tests for any of the bits, or else for none of them. */
static void put_test(struct buf *out, const char *name, bool any, uint64_t bits)
{
	buf_printf(out, any ? "%s&0x%" PRIx64 : "!(%s&0x%" PRIx64 ")", name, bits);
}

static void put_constant(struct buf *out, const char *name, bool value)
{
	buf_printf(out, "%s(%s&0x0)", value ? "!" : "", name);
}

/* A filter cannot mask a field before it compares, so the low bits are tested one by one. */
static void put_low_equal(struct buf *out, const char *name, uint64_t number, struct c_type type)
{
	uint64_t zeros = ~number & all_bits(type);
	size_t start = out->len;

	if (zeros)
		put_test(out, name, false, zeros);
	for (uint64_t ones = number & all_bits(type); ones; ones &= ones - 1) {
		buf_puts(out, out->len > start ? "&&" : "");
		put_test(out, name, true, ones & -ones);
	}
}

/* The bits of a field that are its number. */
struct bits {
	uint64_t top;
	bool is_signed;
	const struct format *format; /* for a field that may have another byte order */
};

static uint64_t as_stored(const struct field *field, struct bits bits, uint64_t mask)
{
	return bits.format ? field_host_order(bits.format, field, mask) : mask;
}

/* The highest bit in which the field differs from the number decides. */
static void put_low_less(struct buf *out, const struct field *field, uint64_t number,
			 struct bits bits)
{
	const char *name = field->name;
	uint64_t inverted = bits.is_signed ? bits.top : 0, zeros = 0;
	uint64_t left = (number ^ inverted) & (bits.top * 2 - 1);
	int open = 0;

	if (!left)
		put_constant(out, name, false);
	for (uint64_t bit = bits.top; left; bit >>= 1) {
		if (!(left & bit) && bit == inverted) {
			put_test(out, name, true, as_stored(field, bits, bit));
			buf_puts(out, "&&(");
			open++;
		} else if (!(left & bit)) {
			zeros |= bit;
		} else {
			if (zeros) {
				put_test(out, name, false, as_stored(field, bits, zeros));
				buf_puts(out, "&&(");
				open++;
			}
			put_test(out, name, bit == inverted, as_stored(field, bits, bit));
			zeros = 0;
			left &= ~bit;
			buf_puts(out, left ? "||" : "");
		}
	}
	buf_fill(out, ')', open);
}

/* The field is stored with the right width, but with the opposite signedness. */
static void put_other_less(struct buf *out, const char *name, uint64_t number, struct c_type type)
{
	bool is_upper = number & top_bit(type);

	/* The kernel refuses the top bit as a mask for a signed field of 64 bits. */
	if (type.is_signed)
		put_test(out, name, true, top_bit(type));
	else
		buf_printf(out, "%s>=0x0", name);
	if (!type.is_signed && number == top_bit(type))
		return;
	buf_printf(out, "%s%s<0x%" PRIx64, is_upper == type.is_signed ? "&&" : "||", name,
		   number & all_bits(type));
}

static void put_less(struct buf *out, const struct expr *expr, struct c_type type, bool or_equal)
{
	const char *name = expr->field->name;

	if (or_equal && expr->number == (type.is_signed ? top_bit(type) - 1 : all_bits(type)))
		put_constant(out, name, true);
	else if (type.size < expr->field->size)
		put_low_less(out, expr->field, expr->number + or_equal,
			     (struct bits){top_bit(type), type.is_signed, NULL});
	else
		put_other_less(out, name, expr->number + or_equal, type);
}

static char *compare_as(const struct expr *expr, struct c_type type)
{
	const char *name = expr->field->name;
	struct buf out = {0};

	buf_puts(&out,
		 expr->op == EXPR_NE || expr->op == EXPR_GT || expr->op == EXPR_GE ? "!(" : "(");
	if (expr->op == EXPR_BITS)
		buf_printf(&out, "%s&0x%" PRIx64, name, expr->number & all_bits(type));
	else if (expr->op != EXPR_EQ && expr->op != EXPR_NE)
		put_less(&out, expr, type, expr->op == EXPR_LE || expr->op == EXPR_GT);
	else if (type.size < expr->field->size)
		put_low_equal(&out, name, expr->number, type);
	else
		buf_printf(&out, "%s==0x%" PRIx64, name, expr->number & all_bits(type));
	buf_putc(&out, ')');
	return buf_detach(&out);
}

/* The number is outside the field's range, where the kernel would drop its upper bits. */
static char *compare_beyond(const struct expr *expr, bool is_below)
{
	bool asks_less = expr->op == EXPR_LT || expr->op == EXPR_LE;
	struct buf out = {0};

	put_constant(&out, expr->field->name,
		     expr->op == EXPR_NE || (expr->op != EXPR_EQ && asks_less != is_below));
	return buf_detach(&out);
}

static const char *const operators[] = {
	[EXPR_EQ] = "==", [EXPR_NE] = "!=", [EXPR_LT] = "<",   [EXPR_LE] = "<=",
	[EXPR_GT] = ">",  [EXPR_GE] = ">=", [EXPR_BITS] = "&",
};

/* For a big-endian field or one of some low bits, which the kernel holds as an unsigned number. */
static char *compare_decoded(const struct expr *expr, const struct format *format, bool negative)
{
	const struct field *field = expr->field;
	const struct bits bits = {UINT64_C(1) << ((field->bits ?: field->size * 8) - 1),
				  field->decoding == DECODE_SIGNED_BITS, format};
	uint64_t all = bits.top * 2 - 1, largest = bits.is_signed ? bits.top - 1 : all;
	bool or_equal = expr->op == EXPR_LE || expr->op == EXPR_GT;
	struct buf out = {0};

	if (expr->op != EXPR_BITS &&
	    (negative ? !bits.is_signed || -expr->number > bits.top : expr->number > largest))
		return compare_beyond(expr, negative);
	/* In a result register, the bits above the number can be anything. */
	if ((expr->op == EXPR_EQ || expr->op == EXPR_NE) && field->bits % 8 == 0 && field->bits &&
	    field->bits < field->size * 8)
		return compare_as(expr, (struct c_type){field->bits / 8, bits.is_signed});
	if (expr->op == EXPR_EQ || expr->op == EXPR_NE || expr->op == EXPR_BITS)
		return str_format("%s%s0x%" PRIx64, field->name, operators[expr->op],
				  as_stored(field, bits, expr->number & all));
	buf_puts(&out, expr->op == EXPR_GT || expr->op == EXPR_GE ? "!(" : "(");
	if (or_equal && expr->number == largest)
		put_constant(&out, field->name, true);
	else
		put_low_less(&out, field, expr->number + or_equal, bits);
	buf_putc(&out, ')');
	return buf_detach(&out);
}

char *comparison_rewrite(const struct expr *expr, const struct format *format,
			 enum notation notation)
{
	const struct c_type stored = {(uint8_t)expr->field->size, expr->field->is_signed};
	const struct c_type printed = field_printed_type(format, expr->field);
	bool negative = notation == NOTATION_NEGATIVE;
	bool is_order = expr->op >= EXPR_LT && expr->op <= EXPR_GE;

	if (notation == NOTATION_HEX)
		return NULL;
	if (field_is_big_endian(expr->field) || expr->field->bits)
		return compare_decoded(expr, format, negative);
	if (expr->op == EXPR_BITS)
		return negative && !stored.is_signed ? compare_as(expr, printed) : NULL;
	if (!fits(expr->number, negative, printed)) {
		/* JSON and %x can show the same bits with the other signedness. */
		bool are_bits = !negative && !is_order && expr->number <= all_bits(stored);

		return are_bits || fits(expr->number, negative, stored)
			       ? NULL
			       : compare_beyond(expr, negative);
	}
	if (printed.size == stored.size && (printed.is_signed == stored.is_signed ||
					    (!is_order && fits(expr->number, negative, stored))))
		return NULL;
	return compare_as(expr, printed);
}

char *comparison_spell(const struct expr *expr, const struct format *format, enum notation notation)
{
	const struct field *field = expr->field;
	/* An error in a pointer or an unsigned number is its bits. */
	bool are_bits = notation == NOTATION_NEGATIVE && !field_has_sign(field) &&
			!field_printed_type(format, field).is_signed;
	char *text = are_bits ? NULL : comparison_rewrite(expr, format, notation);

	if (text)
		return text;
	if (field->is_signed && expr->is_negative)
		return str_format("%s%s%" PRId64, field->name, operators[expr->op],
				  (int64_t)expr->number);
	return str_format("%s%s0x%" PRIx64, field->name, operators[expr->op],
			  expr->number & all_bits((struct c_type){(uint8_t)field->size, false}));
}
