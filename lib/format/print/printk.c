#include "format/print/printk.h"

#include "format/print/limits.h"

/* Unpacks what the kernel's vbin_printf() packed. */
struct unpacker {
	const struct machine *machine;
	struct bytes bytes;
	size_t at;
	bool ran_out;
};

static uint64_t take_number(struct unpacker *unpacker, size_t size)
{
	size_t align = MIN(size, sizeof(uint32_t));
	size_t at = (unpacker->at + align - 1) / align * align;

	unpacker->ran_out |= at + size > unpacker->bytes.len;
	if (unpacker->ran_out)
		return 0;
	unpacker->at = at + size;
	return machine_number(unpacker->machine, unpacker->bytes.at + at, size, false);
}

static void print_string(struct buf *out, struct unpacker *unpacker,
			 const struct conversion *conversion)
{
	size_t start = out->len;

	unpacker->ran_out |= unpacker->at >= unpacker->bytes.len;
	if (unpacker->ran_out)
		return;
	const char *text = (const char *)unpacker->bytes.at + unpacker->at;
	size_t len = strnlen(text, unpacker->bytes.len - unpacker->at);

	unpacker->at += len + 1;
	conversion_text(out, conversion, text, len);
	if (conversion->kind == 's')
		conversion_pad(out, conversion, start);
}

static void print_argument(struct buf *out, const struct print_context *context,
			   struct unpacker *unpacker, struct conversion *conversion)
{
	if (conversion->width_is_argument)
		conversion_set_width(conversion, (int64_t)take_number(unpacker, C_INT.size));
	if (conversion->precision_is_argument)
		conversion_set_precision(conversion, (int64_t)take_number(unpacker, C_INT.size));
	/* An extension of %p that follows the pointer is formatted when the record is made. */
	if (conversion->kind == 's' ||
	    (conversion->kind == 'p' && !strchr("SsFfxKe", conversion->extension[0])))
		print_string(out, unpacker, conversion);
	else if (conversion->kind == 'p')
		pointer_print(out, conversion, context,
			      take_number(unpacker, conversion->type.size));
	else
		conversion_integer(out, conversion, take_number(unpacker, conversion->type.size));
}

void printk_print(struct buf *out, const struct print_context *context, const char *layout,
		  struct bytes arguments)
{
	struct unpacker unpacker = {context->payload->format->machine, arguments, 0, false};
	size_t start = out->len;

	while (out->len - start <= PRINT_MAX_OUTPUT) {
		size_t len = strcspn(layout, "%");
		struct conversion conversion;

		literal_print(out, layout, len - (len && !layout[len] && layout[len - 1] == '\n'));
		if (!layout[len])
			return;
		size_t mark = out->len;

		layout = conversion_parse(layout + len + 1, unpacker.machine, &conversion);
		if (layout && conversion.kind == '%')
			buf_putc(out, '%');
		else if (layout)
			print_argument(out, context, &unpacker, &conversion);
		if (!layout || unpacker.ran_out) {
			out->len = mark;
			buf_puts(out, PRINT_UNKNOWN);
			return;
		}
	}
}
