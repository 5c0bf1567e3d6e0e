#include "output/record/recorder_names.h"

#include <inttypes.h>

static void add_symbol(struct recorder *recorder, uint64_t addr, const char *name,
		       const char *module)
{
	struct buf *text = &recorder->stream.symbols.text;

	if (map_get(&recorder->symbols, addr))
		return;
	map_put(&recorder->symbols, addr, recorder);
	buf_printf(text, "%016" PRIx64 " t ", addr);
	/* An address with no name is named after itself, or a reader would use its neighbour's. */
	if (name)
		buf_puts(text, name);
	else
		buf_hex(text, addr);
	if (module)
		buf_printf(text, "\t[%s]", module);
	buf_putc(text, '\n');
}

static void add_prototype(struct recorder *recorder, const char *name, const char *module)
{
	const struct name_source *source = &recorder->output.names->source;
	const struct display_options *view = &recorder->metadata.display;
	struct prototype prototype;

	if (!(view->show_args || view->show_retval) || !source->prototype ||
	    !source->prototype(source->symbols.context, name, module, &prototype))
		return;
	AUTO(mem) char *full = module ? str_format("%s:mod:%s", name, module) : str_dup(name);

	metadata_write_prototype(&recorder->stream.metadata.text, full, &prototype);
}

static __attribute__((noinline)) void note_new_address(struct recorder *recorder, uint64_t addr)
{
	const struct symbolizer *symbols = &recorder->output.names->source.symbols;
	const char *module = NULL;
	uint64_t offset = 0;
	const char *name = symbols->find(symbols->context, addr, &offset, &module);

	map_put(&recorder->addresses, addr, str_dup(name ?: ""));
	if (name && !map_get(&recorder->symbols, addr - offset))
		add_prototype(recorder, name, module);
	add_symbol(recorder, name ? addr - offset : addr, name, name ? module : NULL);
}

static void note_address(struct recorder *recorder, uint64_t addr)
{
	if (addr && !map_get(&recorder->addresses, addr))
		note_new_address(recorder, addr);
}

static const char *note_printed_address(void *context, uint64_t addr, uint64_t *offset,
					const char **module)
{
	(void)module;
	*offset = 0;
	note_address(context, addr);
	return "";
}

bool recorder_has_stale_name(const struct recorder *recorder)
{
	const struct symbolizer *symbols = &recorder->output.names->source.symbols;

	map_each(slot, &recorder->addresses) {
		const char *before = slot->value, *module = NULL;
		uint64_t offset;
		const char *now = symbols->find(symbols->context, slot->key, &offset, &module);

		if (now && *before && !str_eq(now, before))
			return true;
	}
	return false;
}

void recorder_start_names(struct recorder *recorder)
{
	recorder->noting = (struct symbolizer){note_printed_address, recorder};
	/* libtraceevent finds an address only if some symbol lies above it. */
	add_symbol(recorder, UINT64_MAX, NULL, NULL);
}

static const struct noted_type *note_format(struct recorder *recorder, const struct format *format)
{
	struct noted_type *type = map_get(&recorder->types, (uint64_t)format->id);

	if (type)
		return type;
	type = mem_zalloc(sizeof(*type) + format->field_count * sizeof(*type->code_offsets));
	type->format = format;
	type->is_stack = own_has_stack(format) ||
			 (str_eq(format->system, "ftrace") && str_ends(format->name, "_stack"));
	type->names_code = format_names_code(format);
	type->computes_code = type->names_code &&
			      !format_code_offsets(format, type->code_offsets, &type->code_count);
	map_put(&recorder->types, (uint64_t)format->id, type);
	vec_push(&recorder->stream.formats, format);
	return type;
}

void recorder_add_format(struct recorder *recorder, const struct format *format)
{
	note_format(recorder, format);
}

static __attribute__((noinline)) void note_printed(struct recorder *recorder,
						   const struct payload *payload)
{
	recorder->scratch.len = 0;
	payload_print(&recorder->scratch, payload, &recorder->noting);
	payload_json(&recorder->scratch, payload, &recorder->noting);
}

void recorder_note_code(struct recorder *recorder, const struct noted_type *type,
			const unsigned char *data, uint32_t size)
{
	const struct machine *machine = &recorder->machine;

	if (type->computes_code)
		note_printed(recorder, &(struct payload){type->format, data, size});
	for (size_t i = 0; i < type->code_count; i++)
		if (type->code_offsets[i] + machine->long_size <= size)
			note_address(recorder, machine_number(machine, data + type->code_offsets[i],
							      machine->long_size, false));
}

void recorder_note_names(struct recorder *recorder, const struct event *event)
{
	const struct format *format = event->payload.format;
	const struct noted_type *type = format ? note_format(recorder, format) : NULL;

	if (event->call) {
		note_address(recorder, event->call->func);
		note_address(recorder, event->call->caller);
	} else if (format && format->id == OWN_TYPE_MARK) {
		struct own_mark mark;

		own_mark_read(&event->payload, &mark);
		for (size_t i = 0; i < 2 && (mark.kind == MARK_ENTER || mark.kind == MARK_CUT); i++)
			note_address(recorder, mark.values[i]);
	} else if (type && type->names_code) {
		recorder_note_code(recorder, type, event->payload.data, event->payload.size);
	}
	for (size_t i = 0; event->stack && i < event->stack->depth; i++)
		note_address(recorder, event->stack->frames[i]);
}
