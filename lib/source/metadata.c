/* Writes and reads the metadata as lines of text. Its keys are part of the file format. */
#include <inttypes.h>

#include "base/escape.h"
#include "source/catalog.h"

enum key_type {
	KEY_TEXT,
	KEY_LIST,
	KEY_FLAG,
	KEY_INT,
	KEY_U64,
	KEY_TOTAL
};

#define KERNEL_MAP "kernel-map"

#define KEY(name, type, member)                                           \
	{                                                                 \
		name, KEY_##type, offsetof(struct trace_metadata, member) \
	}

static const struct key {
	const char *name;
	enum key_type type;
	size_t at;
} keys[] = {
	KEY("command", TEXT, command),
	KEY("kernel", TEXT, kernel),
	KEY("probe", LIST, probes),
	KEY("root", LIST, filter.roots),
	KEY("program-calls", FLAG, filter.has_program_calls),
	KEY("program-roots", FLAG, filter.has_program_roots),
	KEY("skip", LIST, filter.skips),
	KEY("stacked", LIST, filter.stacked),
	KEY("hide-probes", FLAG, filter.hide_probes),
	KEY("depth", INT, filter.depth),
	KEY("threshold", U64, filter.threshold),
	KEY("noirqs", FLAG, filter.no_interrupts),
	KEY("slow", FLAG, filter.calltree.slow),
	KEY("slower-than", U64, filter.calltree.slower_than),
	KEY("errors", FLAG, filter.calltree.errors),
	KEY("where", TEXT, filter.where),
	KEY("probed-key", LIST, filter.probed_keys),
	KEY("only-matches", FLAG, only_matches),
	KEY(METADATA_LATE_JOINS, FLAG, has_late_joins),
	KEY("timed", FLAG, filter.timed),
	KEY("waits", INT, filter.waits),
	KEY("sample-hz", INT, sample_hz),
	KEY("explained", FLAG, explained.on),
	KEY("explained-top", INT, explained.top),
	KEY("explained-above", U64, explained.threshold),
	KEY("hidden", LIST, filter.hidden),
	KEY("filtered-copy", FLAG, is_filtered_copy),
	KEY("single-buffer", FLAG, is_single_buffer),
	KEY("between", LIST, between),
	KEY("last-cpu", INT, display.last_cpu),
	KEY("show-times", FLAG, display.show_times),
	KEY("show-flags", FLAG, display.show_flags),
	KEY("show-lines", FLAG, display.show_lines),
	KEY("show-tasks", FLAG, display.show_tasks),
	KEY("show-mappings", FLAG, display.show_mappings),
	KEY("show-ns-tids", FLAG, display.show_ns_tids),
	KEY("show-args", FLAG, display.show_args),
	KEY("show-retval", FLAG, display.show_retval),
	KEY("retval-hex", FLAG, display.retval_hex),
	KEY("lacks", INT, display.lacks),
	KEY("overwrite", FLAG, overwrite),
	KEY(METADATA_MODULES_MOVED, FLAG, modules_moved),
	KEY(METADATA_OVERRUN, FLAG, is_overrun),
	KEY(METADATA_INTERRUPTED, FLAG, interrupted),
	KEY("dated", FLAG, is_dated),
	KEY("date-offset", U64, date_offset),
	KEY(KERNEL_MAP, LIST, kernel_maps),
	KEY("events", TOTAL, events),
	KEY("lost", TOTAL, lost),
	KEY("until", TOTAL, until),
};

/* By `enum` value. */
static const char value_kinds[] = "vsubp";

void metadata_release(struct trace_metadata *metadata)
{
	for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++)
		if (key->type == KEY_LIST)
			strings_release((struct strings *)((char *)metadata + key->at));
}

static void write_text(struct buf *out, const char *key, const char *text)
{
	buf_printf(out, "%s ", key);
	escape_text_str(out, text);
	buf_putc(out, '\n');
}

static void write_keys(struct buf *out, const struct trace_metadata *metadata, bool totals)
{
	for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		const void *value = (const char *)metadata + key->at;

		if (totals != (key->type == KEY_TOTAL))
			continue;
		if (key->type == KEY_TEXT && *(char *const *)value)
			write_text(out, key->name, *(char *const *)value);
		if (key->type == KEY_LIST)
			vec_each(item, (const struct strings *)value)
				write_text(out, key->name, *item);
		if (key->type == KEY_FLAG && *(const bool *)value)
			write_text(out, key->name, "1");
		if (key->type == KEY_INT)
			buf_printf(out, "%s %d\n", key->name, *(const int *)value);
		if (key->type == KEY_U64 || key->type == KEY_TOTAL)
			buf_printf(out, "%s %" PRIu64 "\n", key->name, *(const uint64_t *)value);
	}
}

void metadata_write(struct buf *out, const struct trace_metadata *metadata)
{
	write_keys(out, metadata, false);
}

void metadata_write_totals(struct buf *out, const struct trace_metadata *metadata)
{
	write_keys(out, metadata, true);
}

void metadata_write_kernel_map(struct buf *out, const char *map)
{
	write_text(out, KERNEL_MAP, map);
}

/* "prototype vfs_read s8 p0:file p0:buf u8:count", then "..." if it has more. */
void metadata_write_prototype(struct buf *out, const char *function,
			      const struct prototype *prototype)
{
	buf_printf(out, "prototype %s %c%u", function, value_kinds[prototype->result.kind],
		   prototype->result.size);
	for (size_t i = 0; i < prototype->count; i++) {
		const struct parameter *parameter = &prototype->parameters[i];

		buf_printf(out, " %c%u:%s", value_kinds[parameter->type.kind], parameter->type.size,
			   parameter->name);
	}
	buf_puts(out, prototype->has_more ? " ...\n" : "\n");
}

/* Returns what follows the type, or NULL if it is none. */
static const char *read_type(const char *word, struct value_type *type)
{
	const char *kind = word && *word ? strchr(value_kinds, *word) : NULL;
	char *end;

	if (!kind)
		return NULL;
	*type = (struct value_type){(int)(kind - value_kinds),
				    (uint32_t)strtoul(word + 1, &end, 10)};
	return end;
}

static void read_prototype(struct catalog *catalog, char *words)
{
	const char *function = strsep(&words, " ");
	struct prototype prototype = {0};

	if (!read_type(strsep(&words, " "), &prototype.result) ||
	    dict_get(&catalog->prototypes, function))
		return;
	while (words && !prototype.has_more) {
		struct value_type type;
		const char *name = read_type(strsep(&words, " "), &type);

		prototype.has_more = !name || *name != ':' || prototype.count == MAX_ARGS;
		if (!prototype.has_more)
			prototype.parameters[prototype.count++] =
				(struct parameter){name + 1, type};
	}
	dict_put(&catalog->prototypes, function,
		 memcpy(mem_zalloc(sizeof(prototype)), &prototype, sizeof(prototype)));
}

/*
 * "frame NUMBER ADDRESS OFFSET LINE", then the function, file and source, and then the function,
 * source and line of each inlined call. Each of those follows a tab.
 */
void metadata_write_frame(struct buf *out, uint32_t number, const struct user_frame *frame)
{
	const char *const texts[] = {frame->func, frame->file, frame->source};

	buf_printf(out, "frame %" PRIu32 " %" PRIx64 " %" PRIx64 " %d", number, frame->addr,
		   frame->offset, frame->line);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		buf_putc(out, '\t');
		escape_text_str(out, texts[i] ?: "");
	}
	for (size_t i = 0; i < frame->inlined_count; i++) {
		buf_putc(out, '\t');
		escape_text_str(out, frame->inlined[i].func);
		buf_putc(out, '\t');
		escape_text_str(out, frame->inlined[i].source ?: "");
		buf_printf(out, "\t%d", frame->inlined[i].line);
	}
	buf_putc(out, '\n');
}

/* The next text up to a tab, or NULL if it is empty or absent. */
static const char *next_text(char **line)
{
	const char *text = strsep(line, "\t");

	return text && *text ? text : NULL;
}

static void read_frame(struct catalog *catalog, char *line)
{
	char *numbers = strsep(&line, "\t");
	uint64_t number = strtoull(numbers, &numbers, 10);

	if (map_get(&catalog->frames, number))
		return;
	size_t tabs = 0;

	for (const char *at = line; at && (at = strchr(at, '\t')); at++)
		tabs++;
	/* The frame has three texts, and so has each call. */
	size_t count = tabs < 2 ? 0 : (tabs - 2) / 3;
	struct user_frame *frame = mem_zalloc(sizeof(*frame) + count * sizeof(*frame->inlined));
	struct inlined_call *calls = (struct inlined_call *)(frame + 1);

	frame->addr = strtoull(numbers, &numbers, 16);
	frame->offset = strtoull(numbers, &numbers, 16);
	frame->line = (int)strtol(numbers, NULL, 10);
	frame->func = next_text(&line);
	frame->file = next_text(&line);
	frame->source = next_text(&line);
	frame->inlined = calls;
	frame->inlined_count = (uint32_t)count;
	for (size_t i = 0; i < count; i++) {
		calls[i].func = next_text(&line) ?: "[unknown]";
		calls[i].source = next_text(&line);
		calls[i].line = (int)strtol(next_text(&line) ?: "", NULL, 10);
	}
	map_put(&catalog->frames, number, frame);
}

void metadata_read_line(struct catalog *catalog, char *line)
{
	const char *name = strsep(&line, " ");
	uint64_t number = line ? strtoull(line, NULL, 10) : 0;

	if (line && str_eq(name, "frame"))
		read_frame(catalog, line);
	else if (line && str_eq(name, "prototype"))
		read_prototype(catalog, line);
	else if (line && str_eq(name, "kernel"))
		formats_set_arch(catalog->formats, catalog->machine.arch = arch_of_uname(line));
	for (const struct key *key = keys; line && key < keys + ARRAY_SIZE(keys); key++) {
		void *value = (char *)&catalog->metadata + key->at;

		if (!str_eq(name, key->name))
			continue;
		if (key->type == KEY_TEXT)
			*(char **)value = line;
		else if (key->type == KEY_LIST)
			strings_add(value, line);
		else if (key->type == KEY_FLAG)
			*(bool *)value = number;
		else if (key->type == KEY_INT)
			*(int *)value = (int)MIN(number, INT32_MAX);
		else
			*(uint64_t *)value = number;
	}
}
