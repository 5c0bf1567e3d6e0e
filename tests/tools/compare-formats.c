/*
 * compare-formats DIR [KNOWN]: prints seeded records of every event format under DIR/events with
 * both kft and libtraceevent. DIR is tracefs or a copy of it, and is only read. The output is
 *
 *	by-field EVENT: REASON           for a print format that kft does not compile
 *	no-reference EVENT               for one that only libtraceevent cannot parse
 *	differs EVENT                    then both texts, for the first record that differs
 *	formats N compiled N same N
 *
 * Each line of the file KNOWN has a glob of events, then a regular expression for the part of
 * their text that may differ. With --time for KNOWN, it gives both sides' nanoseconds instead.
 */
#include <event-parse.h>
#include <fnmatch.h>
#include <glob.h>
#include <regex.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/file.h"
#include "format-file.h"
#include "format/print/printer.h"
#include "format/print/types.h"

#define RECORDS 16
#define TIMED_RECORDS 2000
#define RECORD_SIZE 8192
#define DYNAMIC_SIZE 32
#define FUNCTION_AT 0x81000000UL
#define STRING_AT 0x82000000UL
#define STRING "a constant"

struct sample {
	unsigned char data[RECORD_SIZE];
	uint32_t size;
	unsigned short seed[3];
};

struct run {
	bool timed;
	struct strings known;
	size_t formats, compiled, same;
};

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	(void)context;
	*module = NULL;
	*offset = addr - FUNCTION_AT;
	return *offset < 0x1000 ? "a_function" : NULL;
}

static char *resolve_symbol(void *context, unsigned long long *addr, char **module)
{
	uint64_t offset;
	const char *name = find_symbol(context, *addr, &offset, (const char **)module);

	*addr -= offset;
	return (char *)name;
}

static uint64_t below(struct sample *sample, uint64_t limit)
{
	return (uint64_t)nrand48(sample->seed) % limit;
}

static void put_number(unsigned char *at, size_t size, uint64_t value)
{
	memcpy(at, (const char *)&value + (HOST_BIG_ENDIAN ? sizeof(value) - size : 0), size);
}

/*
 * Never zero, by which libtraceevent divides, and never negative: it does not extend a sign, so
 * the unit tests hold negative values to the C compiler's answers instead.
 */
static uint64_t pick_number(struct sample *sample, const struct field *field)
{
	if (field->kind == FIELD_ADDRESS && strstr(field->type, "char"))
		return STRING_AT;
	/* libtraceevent reads as far as a length says. */
	if (strstr(field->name, "len") || strstr(field->name, "num"))
		return 1 + below(sample, 4);
	if (field->kind == FIELD_ADDRESS || (field->size == sizeof(long) && !below(sample, 4)))
		return FUNCTION_AT + below(sample, 0x2000);
	if (field->size == 1 || below(sample, 2))
		return 1 + below(sample, 4);
	return 1 + below(sample, field->size == 2 ? 0x7fff : 0xfffff);
}

static void fill_array(struct sample *sample, const struct field *field, unsigned char *at,
		       size_t size)
{
	bool text = field->kind == FIELD_STRING;
	size_t len = text && size ? below(sample, size) : size;

	for (size_t i = 0; i < len; i++)
		at[i] = (unsigned char)(text ? 'a' + below(sample, 26) : ' ' + below(sample, 60));
	if (size == 28) /* a struct sockaddr_in6 */
		put_number(at, 2, below(sample, 2) ? 2 : 10);
}

static void fill_field(struct sample *sample, const struct field *field)
{
	unsigned char *at = sample->data + field->offset;

	if (field->kind == FIELD_NUMBER || field->kind == FIELD_ADDRESS) {
		put_number(at, field->size, pick_number(sample, field));
	} else if (field->place == FIELD_FIXED) {
		fill_array(sample, field, at, field->size);
	} else {
		uint32_t from = field->place == FIELD_REL_LOC ? field->offset + field->size : 0;

		if (field->place != FIELD_TRAILING) {
			put_number(at, 4, DYNAMIC_SIZE << 16 | (sample->size - from));
			at = sample->data + sample->size;
		}
		fill_array(sample, field, at, DYNAMIC_SIZE);
		sample->size += DYNAMIC_SIZE;
	}
}

static struct payload make_record(struct sample *sample, const struct format *format)
{
	const struct field *last = &format->fields[format->field_count - 1];

	memset(sample->data, 0, sizeof(sample->data));
	sample->size = last->offset + last->size;
	if (sample->size + format->field_count * DYNAMIC_SIZE > RECORD_SIZE)
		abort();
	put_number(sample->data, 2, (uint64_t)format->id);
	for (size_t i = format->common_count; i < format->field_count; i++)
		fill_field(sample, &format->fields[i]);
	return (struct payload){format, sample->data, sample->size};
}

static void print_ours(struct buf *text, const struct payload *payload)
{
	text->len = 0;
	payload_print(text, payload, &(struct symbolizer){find_symbol, NULL});
}

static void print_theirs(struct trace_seq *text, struct tep_handle *tep,
			 const struct payload *payload)
{
	struct tep_record record = {.data = (void *)payload->data, .size = (int)payload->size};

	trace_seq_reset(text);
	tep_print_event(tep, text, &record, "%s", TEP_PRINT_INFO);
	/* As trace-cmd does. */
	text->len -= text->len && text->buffer[text->len - 1] == '\n';
	trace_seq_terminate(text);
}

static void show(const char *who, const char *text)
{
	AUTO(buf) struct buf line = {0};

	escape_text_str(&line, text);
	printf("\t%s\t%s\n", who, buf_str(&line));
}

static void cut_matches(char *text, const char *pattern)
{
	regex_t regex;
	regmatch_t match;

	if (regcomp(&regex, pattern, REG_EXTENDED))
		abort();
	while (!regexec(&regex, text, 1, &match, 0) && match.rm_eo > match.rm_so) {
		memmove(text + match.rm_so, text + match.rm_eo, strlen(text + match.rm_eo) + 1);
		text += match.rm_so;
	}
	regfree(&regex);
}

static bool differ_as_known(const struct strings *known, const char *event, const char *a,
			    const char *b)
{
	AUTO(mem) char *a_rest = str_dup(a);
	AUTO(mem) char *b_rest = str_dup(b);

	vec_each(line, known) {
		size_t len = strcspn(*line, " ");
		AUTO(mem) char *events = str_ndup(*line, len);
		const char *pattern = *line + len + strspn(*line + len, " ");

		if (**line != '#' && !fnmatch(events, event, FNM_EXTMATCH)) {
			cut_matches(a_rest, pattern);
			cut_matches(b_rest, pattern);
		}
	}
	return str_eq(a_rest, b_rest);
}

static void compare(struct tep_handle *tep, const struct format *format, struct trace_seq *theirs,
		    struct run *run)
{
	AUTO(buf) struct buf ours = {0};
	AUTO(mem) char *event = str_format("%s:%s", format->system, format->name);
	struct sample sample = {.seed = {(unsigned short)hash_bytes(event, strlen(event))}};
	bool same = true;

	for (int i = 0; i < RECORDS; i++) {
		struct payload payload = make_record(&sample, format);

		print_ours(&ours, &payload);
		print_theirs(theirs, tep, &payload);
		if (str_eq(buf_str(&ours), theirs->buffer))
			continue;
		same = false;
		if (!differ_as_known(&run->known, event, ours.data, theirs->buffer)) {
			printf("differs %s\n", event);
			show("kft", ours.data);
			show("tep", theirs->buffer);
			break;
		}
	}
	run->same += same;
}

static void measure(struct tep_handle *tep, const struct format *format, struct trace_seq *theirs)
{
	AUTO(buf) struct buf ours = {0};
	struct sample sample = {0};
	struct payload payload = make_record(&sample, format);
	uint64_t start = monotonic_ns();

	for (int i = 0; i < TIMED_RECORDS; i++)
		print_ours(&ours, &payload);
	uint64_t middle = monotonic_ns();
	for (int i = 0; i < TIMED_RECORDS; i++)
		print_theirs(theirs, tep, &payload);
	printf("time %s:%s %.0f %.0f\n", format->system, format->name,
	       (double)(middle - start) / TIMED_RECORDS,
	       (double)(monotonic_ns() - middle) / TIMED_RECORDS);
}

static struct tep_handle *reference_new(void)
{
	struct tep_handle *tep = tep_alloc();
	enum tep_endian endian = HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN;

	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(tep, sizeof(long));
	tep_set_file_bigendian(tep, endian);
	tep_set_local_bigendian(tep, endian);
	tep_set_function_resolver(tep, resolve_symbol, NULL);
	tep_register_print_string(tep, STRING, STRING_AT);
	return tep;
}

static void check_format(const struct format *format, struct run *run)
{
	const char *failure = printer_failure(format->printer);
	struct tep_handle *tep = reference_new();
	struct tep_event *event = NULL;
	struct trace_seq theirs;
	bool parsed = !tep_parse_format(tep, &event, format->text, strlen(format->text),
					format->system) &&
		      !(event->flags & TEP_EVENT_FL_FAILED);

	run->formats++;
	run->compiled += !failure;
	trace_seq_init(&theirs);
	if (failure)
		printf("by-field %s:%s: %s%s\n", format->system, format->name, failure,
		       parsed ? " (libtraceevent parses it)" : "");
	else if (!parsed)
		printf("no-reference %s:%s\n", format->system, format->name);
	else if (run->timed)
		measure(tep, format, &theirs);
	else
		compare(tep, format, &theirs, run);
	trace_seq_destroy(&theirs);
	tep_free(tep);
}

int main(int argc, char **argv)
{
	struct run run = {.timed = argc == 3 && str_eq(argv[2], "--time")};
	AUTO(mem) char *pattern = str_format("%s/events/*/*/format", argc > 1 ? argv[1] : "");
	AUTO(mem) char *strings = str_format("0x%lx : \"%s\"\n", STRING_AT, STRING);
	AUTO(mem)
	char *known = argc == 3 && !run.timed ? file_read(AT_FDCWD, argv[2]) : str_dup("");
	glob_t paths;

	if (argc > 3 || !known || glob(pattern, 0, NULL, &paths)) {
		fputs("usage: compare-formats DIR [KNOWN|--time], with formats in DIR/events\n",
		      stderr);
		return 2;
	}
	struct formats *formats = formats_new(&this_machine);

	strings_split(&run.known, known, "\n");
	formats_add_strings(formats, strings);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		check_format(format_file_add(formats, paths.gl_pathv[i]), &run);
	printf("formats %zu compiled %zu same %zu\n", run.formats, run.compiled, run.same);
	formats_free(formats);
	strings_release(&run.known);
	globfree(&paths);
	return 0;
}
