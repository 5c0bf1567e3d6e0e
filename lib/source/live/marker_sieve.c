#include "source/live/marker_sieve.h"

#include "event/marker.h"
#include "format/print/printer.h"

/* Tasks get their names later than this. */
static bool tests_comm(const struct expr *expr)
{
	for (const struct expr *operand = expr->operands; operand; operand = operand->next)
		if (tests_comm(operand))
			return true;
	return !expr->operands && !expr->field && expr->value == EXPR_STRING;
}

int marker_sieve_init(struct marker_sieve *sieve, const struct kernel *kernel,
		      const struct spec *spec, const struct resolved_spec *resolved,
		      struct buf *strings, struct error *err)
{
	if (!resolved->markers.on)
		return 0;
	*sieve = (struct marker_sieve){kernel, &spec->target.cpus, .strings = strings};
	if (!resolved->markers.filter)
		return 0;
	sieve->filter = expr_parse(resolved->markers.filter,
				   formats_by_name(kernel->formats, "ftrace", "print"), err);
	if (!sieve->filter || eval_check(sieve->filter, err) < 0)
		return -1;
	if (!tests_comm(sieve->filter))
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "bad filter: " MARKER_EVENT " has no task's name");
	return error_hint(err, "--comm chooses tasks by name");
}

/* A module that was loaded during the run has added its formats to the kernel's list. */
static void learn_string(struct marker_sieve *sieve, const struct payload *payload)
{
	uint64_t addr = payload_named(payload, "fmt") ?: payload_named(payload, "str");
	struct printer *printer = payload->format->printer;

	if (printer_string(printer, addr) || map_get(&sieve->sought, addr))
		return;
	map_put(&sieve->sought, addr, sieve);
	AUTO(mem) char *text = file_read(sieve->kernel->fs.fd, "printk_formats");
	size_t known = sieve->strings->len;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line && !printer_string(printer, strtoull(line, NULL, 16)))
			buf_printf(sieve->strings, "%s\n", line);
	formats_add_strings(sieve->kernel->formats, buf_str(sieve->strings) + known);
}

static bool is_wanted(struct marker_sieve *sieve, const struct payload *payload, int cpu,
		      struct names *names)
{
	bool is_printk = is_printk_format(payload->format);

	if (!payload->format || (!is_printk && !is_marker_format(payload->format)))
		return true;
	if (sieve->cpus->len && !ints_has(sieve->cpus, cpu))
		return false;
	if (is_printk && !sieve->filter)
		learn_string(sieve, payload);
	if (is_printk || !sieve->filter)
		return !sieve->filter;
	return eval_holds(sieve->filter, &(struct event){.at.cpu = cpu, .payload = *payload},
			  &(struct eval_machine){names, *vec_last(&sieve->kernel->cpus)});
}

void marker_sieve_page(struct marker_sieve *sieve, struct page *page, int cpu, struct names *names)
{
	if (!sieve->kernel)
		return;
	const struct machine *machine = &sieve->kernel->machine;
	struct page_reader reader = page_reader_of(machine, page);
	AUTO(mem) struct page *kept = NULL;
	struct page_writer writer = {0};
	bool was_wanted = true, has_dropped = false;

	if (sieve->filter || sieve->cpus->len) {
		kept = page_new_unset(machine);
		page_begin(machine, &writer, kept->data, reader.ts);
	}
	while (page_step_native(machine, &reader) > 0) {
		int type = (int)machine_number(machine, reader.data + COMMON_TYPE, 2, false);
		const struct payload payload = {formats_by_id(sieve->kernel->formats, type),
						reader.data, reader.size};
		bool is_stack = payload.format && str_eq(payload.format->name, "kernel_stack");

		was_wanted = is_stack ? was_wanted : is_wanted(sieve, &payload, cpu, names);
		has_dropped |= !was_wanted;
		/* The page is no longer than it was, so only a clock that went back can fail. */
		if (kept && was_wanted &&
		    !page_put(machine, &writer, reader.ts, reader.data, reader.size))
			return;
	}
	if (kept && has_dropped)
		memcpy(page->data, kept->data, machine->page_size);
}

void marker_sieve_release(struct marker_sieve *sieve)
{
	if (sieve->filter)
		expr_free(sieve->filter);
	map_release(&sieve->sought);
}
