#include "source/live/cpu_fields.h"

#include "format/decoding.h"
#include "format/record.h"

void cpu_fields_fill(const struct formats *formats, const struct machine *machine,
		     struct page *page, int cpu)
{
	struct page_reader at;

	for (page_open(machine, page, &at); page_step(machine, &at) > 0;) {
		if (at.size < COMMON_SIZE)
			continue;
		const struct format *format = formats_by_id(
			formats, (int)machine_number(machine, at.data + COMMON_TYPE, 2, false));

		for (size_t i = 0; format && i < format->field_count; i++) {
			const struct field *field = &format->fields[i];

			if (field_holds_cpu(field) && field->offset + field->size <= at.size)
				machine_put(machine, at.data + field->offset, field->size,
					    (uint64_t)cpu);
		}
	}
}
