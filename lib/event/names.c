#include "event/names.h"

#include <stdlib.h>

/* Replaces every character that would need escaping in a terminal or in JSON with '?'. */
static void add_sanitized(struct buf *out, const char *text)
{
	for (; *text; text++)
		buf_putc(out, *text <= ' ' || *text > '~' || strchr("\"\\", *text) ? '?' : *text);
	buf_putc(out, '\0');
}

struct name *names_add(struct names *names, uint64_t addr)
{
	const struct symbolizer *symbols = &names->source.symbols;
	AUTO(buf) struct buf text = {0};
	const char *module = NULL;
	uint64_t offset = 0;
	const char *symbol = symbols->find(symbols->context, addr, &offset, &module);

	if (!symbol)
		buf_hex(&text, addr);
	add_sanitized(&text, symbol ? symbol : "");
	size_t len = text.len - 1;

	add_sanitized(&text, module ? module : "");
	struct name *name = mem_zalloc(sizeof(*name) + text.len);
	const char *copy = memcpy(name + 1, text.data, text.len);

	*name = (struct name){.text = copy,
			      .len = len,
			      .module = symbol && module ? copy + len + 1 : NULL,
			      .offset = offset,
			      .known = symbol != NULL};
	map_put(&names->by_addr, addr, name);
	return name;
}

const struct prototype *names_prototype(struct names *names, struct name *function)
{
	const struct name_source *source = &names->source;

	if (!function->asked_prototype && function->known && source->prototype) {
		function->prototype = mem_zalloc(sizeof(*function->prototype));
		if (!source->prototype(source->symbols.context, function->text, function->module,
				       function->prototype))
			mem_release(&function->prototype);
	}
	function->asked_prototype = true;
	return function->prototype;
}

void names_release(struct names *names)
{
	map_each(slot, &names->by_addr)
		free(((struct name *)slot->value)->prototype);
	map_release_values(&names->by_addr);
	names->releases++;
}
