#include "aggregate/enum_names.h"

#include "format/print/program.h"

static bool names_field(const struct term *term, const struct field *field)
{
	if (term->kind != TERM_SYMBOLIC)
		return false;
	for (term = term->a; term->kind == TERM_CAST;)
		term = term->a;
	return term->kind == TERM_FIELD && term->field == field;
}

void enum_names_read(struct enum_names *names, const struct format *format,
		     const struct field *field)
{
	AUTO(mem) struct field_plan *plans = fields_plan(format);
	struct program program = {0};

	program_compile(&program, format, plans);
	vec_each(step, &program.steps) {
		if (program.failure || names->by_value.len || !names_field(step->value, field))
			continue;
		names->mask = step->value->type.size < 8 ? UINT32_MAX : UINT64_MAX;
		/* As in the kernel, the first name of a value wins. */
		vec_each(name, step->value->names)
			if (!enum_names_find(names, name->value))
				map_put(&names->by_value, name->value & names->mask,
					str_dup(name->text));
	}
	program_release(&program);
}

void enum_names_release(struct enum_names *names)
{
	map_release_values(&names->by_value);
}
