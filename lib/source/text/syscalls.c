/* For `kft trace`: the lines of the syscalls events, as the records that it would have made. */
#include "event/syscall.h"
#include "event/unknown.h"
#include "format/own.h"
#include "format/syscall_record.h"
#include "source/text/reader.h"

#define MAX_SYSCALL_ARGS 6U

struct syscall_with_values {
	struct syscall_record head;
	uint64_t values[MAX_SYSCALL_ARGS];
};

/* The text has no numbers, so the calls are numbered as they come. -1 if there are too many. */
static int number_of(struct text_reader *reader, struct span name)
{
	struct dict *numbers = &reader->syscall_numbers;
	const struct dict_entry *entry = dict_find(numbers, name.at, span_len(name));

	if (entry)
		return *(const int *)entry->value;
	if (numbers->len == SYSCALL_NUMBERS - 1 || span_len(name) > MAX_NAME_LEN) {
		reader->excess = "system calls";
		return -1;
	}
	int *number = mem_zalloc(sizeof(*number));

	*number = (int)numbers->len;
	dict_add(numbers, name.at, span_len(name))->value = number;
	return *number;
}

/* Nor has it types. These arguments are always ints, and the others print as bare registers. */
static const char *type_of(const struct named_value *arg)
{
	struct span name = arg->name;

	/* A few calls have a pointer of such a name. */
	if (arg->number > UINT32_MAX && arg->number < -(uint64_t)INT32_MAX)
		return "register_t";
	return span_ends(name, "fd") || span_is(name, "pid") || span_is(name, "sig") ? "int"
										     : "register_t";
}

static void declare(struct text_reader *reader, const struct line *line, int type,
		    const struct named_value *args, size_t count)
{
	AUTO(mem)
	char *name = str_format(ENTRY_PREFIX "%.*s", (int)span_len(line->name), line->name.at);
	AUTO(buf) struct buf fields = {0};

	buf_puts(&fields, "\n\tfield:int __syscall_nr;\toffset:8;\tsize:4;\tsigned:1;\n");
	for (size_t i = 0; i < count; i++)
		buf_printf(&fields, "\tfield:%s %.*s;\toffset:%zu;\tsize:8;\tsigned:0;\n",
			   type_of(&args[i]), (int)span_len(args[i].name), args[i].name.at,
			   offsetof(struct syscall_with_values, values) + i * sizeof(uint64_t));
	text_add_format(reader, OWN_SYSTEM, name, type, buf_str(&fields), "\"\"");
}

void text_put_syscall(struct text_reader *reader, const struct line *line,
		      const struct text_place *place)
{
	struct formats *formats = reader->recording->catalog.formats;
	struct values *values = &reader->values;
	int nr = number_of(reader, line->name);
	int type = line->kind == LINE_SYSCALL_EXIT ? SYSCALL_TYPE_EXIT : SYSCALL_TYPE_ENTRY + nr;
	struct syscall_with_values record = {{(uint16_t)type, line->flags, line->preempt_count,
					      place->task->tid, STAND_IN_SYSCALLS + nr,
					      RECORD_TRACEPOINT, 0},
					     {0}};
	struct error ignored;

	if (nr < 0)
		return;
	fields_parse(values, line);
	size_t first = values->len && span_is(values->at[0].name, "__syscall_nr");
	size_t count = MIN(values->len - first, MAX_SYSCALL_ARGS);

	if (!formats_by_id(formats, type) && type == SYSCALL_TYPE_EXIT)
		syscall_formats_add(formats, &ignored);
	else if (!formats_by_id(formats, type))
		declare(reader, line, type, values->at + first, count);
	for (size_t i = 0; i < count; i++)
		record.values[i] = values->at[first + i].number;
	text_put(reader, place->buffer, place->ts, &record,
		 sizeof(record.head) + count * sizeof(uint64_t));
}
