#include "model/usual_calls.h"

/* Sets `*offset` if the format has the field. False if the shortcut would misread it. */
static bool place(struct usual_layout *layout, const char *name, uint32_t size, uint32_t *offset)
{
	const struct field *field = format_field(layout->format, name);

	if (!field)
		return true;
	*offset = field->offset;
	if (field->offset < COMMON_SIZE || field->offset > UINT16_MAX)
		return false;
	layout->size = MAX(layout->size, field->offset + (size ? field->size : 0));
	/* Newer kernels give the depth a long, whose low half is enough. */
	return !size || field->size == size || (field->size == 8 && !HOST_BIG_ENDIAN);
}

struct usual_layout usual_layout_of(const struct format *format, enum event_kind kind)
{
	struct usual_layout layout = {.format = format, .is_leave = kind == EVENT_LEAVE};
	bool fits = (kind == EVENT_ENTER || kind == EVENT_LEAVE) &&
		    format->machine->big_endian == HOST_BIG_ENDIAN &&
		    format->machine->long_size == 8 && place(&layout, "func", 8, &layout.func) &&
		    place(&layout, "retaddr", 8, &layout.caller) &&
		    place(&layout, "depth", 4, &layout.depth) &&
		    place(&layout, "args", 0, &layout.args) &&
		    place(&layout, "calltime", 8, &layout.began) &&
		    place(&layout, "rettime", 8, &layout.ended) &&
		    place(&layout, "retval", 8, &layout.retval) &&
		    place(&layout, "overrun", 4, &layout.too_deep);
	bool has_enough = layout.func && layout.depth &&
			  (!layout.is_leave || (layout.began && layout.ended && layout.too_deep));

	return fits && has_enough ? layout : (struct usual_layout){0};
}
