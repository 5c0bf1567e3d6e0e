/* Gives $cpu its value where the kernel's probes cannot: the CPU of the buffer that has the hit. */
#pragma once

#include "format/format.h"
#include "format/page.h"

/* Writes `cpu` into every field of the page's records that is declared as CPU_FIELD_TYPE. */
void cpu_fields_fill(const struct formats *formats, const struct machine *machine,
		     struct page *page, int cpu);
