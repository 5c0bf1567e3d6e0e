#include "output/view/keys.h"

#include "base/errnos.h"
#include "base/suggest.h"
#include "event/call_values.h"
#include "event/frames.h"
#include "event/syscall.h"
#include "event/unknown.h"
#include "format/decoding.h"
#include "format/enum_names.h"
#include "format/filter.h"
#include "format/own.h"
#include "output/view/values.h"
#include "syscall/print.h"

/* It names a field even if a built-in key has the same name. */
#define FIELD_PREFIX "fields."
#define REST "[other]"

enum builtin {
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_CPU,
	KEY_CGROUP,
	KEY_FUNC,
	KEY_EVENT,
	KEY_CALLER,
	KEY_RETVAL,
	KEY_ERROR,
	KEY_DURATION,
};

const struct word key_words[] = {
	[KEY_COMM] = {"comm", "the task's name"},
	[KEY_PID] = {"pid", "its process"},
	[KEY_TID] = {"tid", "its thread"},
	[KEY_CPU] = {"cpu", NULL},
	[KEY_CGROUP] = {"cgroup", "the path of its cgroup"},
	[KEY_FUNC] = {"func", "the function or system call"},
	[KEY_EVENT] = {"event", NULL},
	[KEY_CALLER] = {"caller", "the function that called it"},
	[KEY_RETVAL] = {"retval", "its return value"},
	[KEY_ERROR] = {"error", "the name of its error"},
	[KEY_DURATION] = {"duration", "its nanoseconds"},
	{0},
};

/* What a key is in the events of one format. */
struct key_field {
	const struct field *field; /* or NULL */
	struct enum_names names;
};

static const struct datum missing = {.kind = DATUM_NULL};

#define SEPARATORS ", \t\r\n"

/* A cast's spaces are part of its key, which a recording stores as one line. */
static void split_keys(struct strings *names, const char *list)
{
	while (*(list += strspn(list, SEPARATORS))) {
		size_t len =
			strcspn(list, "(") < strcspn(list, SEPARATORS) ? operand_length(list) : 0;

		len += strcspn(list + len, SEPARATORS);
		vec_push(names, str_ndup(list, len));
		for (char *space = *vec_last(names); (space = strpbrk(space, "\t\r\n"));)
			*space = ' ';
		list += len;
	}
}

int keys_add(struct keys *keys, const char *list, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	split_keys(&names, list);
	if (!names.len) {
		error_fill(err, EINVAL, STATUS_USAGE, "no key is given");
		return hint_choices(key_words, err);
	}
	vec_each(name, &names) {
		if (strings_has(&keys->names, *name))
			continue;
		if (keys->names.len == MAX_KEYS) {
			error_fill(err, E2BIG, STATUS_USAGE, "there are more than %d keys",
				   MAX_KEYS);
			return error_hint(err, "leave some out");
		}
		strings_add(&keys->names, *name);
		const char *kept = *vec_last(&keys->names);

		keys->at[keys->names.len - 1] = (struct key){
			word_index(key_words, kept),
			.field =
				kept + (str_starts(kept, FIELD_PREFIX) ? strlen(FIELD_PREFIX) : 0)};
	}
	return 0;
}

int set_keys(const struct option_spec *option, const char *text, struct error *err)
{
	return keys_add(option->target, text, err);
}

/* More than a parameter's name, which the graph's own arguments serve. */
static bool is_probe_argument(const struct key *key)
{
	return key->builtin < 0 && strpbrk(key->field, ">.:$%[(@");
}

void keys_prepare(const struct keys *keys, struct spec *spec)
{
	bool has_roots = spec->functions[LIST_GRAPH].len || spec->functions[LIST_TRACE].len;

	spec->wants_cgroups |= strings_has(&keys->names, "cgroup");
	if (spec->input || spec->events.len || spec->tracer == TRACER_NONE)
		return;
	for (const struct key *key = keys->at; key < keys->at + keys->names.len; key++) {
		/* The graph has no arguments for a program's function. */
		bool is_probed =
			is_probe_argument(key) || (key->builtin < 0 && spec_traces_programs(spec));

		spec->graph.retval |= key->builtin == KEY_RETVAL || key->builtin == KEY_ERROR;
		spec->graph.args |= key->builtin < 0 && !is_probed;
		if (has_roots && is_probed && !strings_has(&spec->probed_keys, key->field))
			strings_add(&spec->probed_keys, key->field);
		spec->graph.given |=
			spec->graph.retval || spec->graph.args || key->builtin == KEY_DURATION;
	}
	/* Only the function tracer gives callers for nothing. */
	spec->kernel_stacks |= strings_has(&keys->names, "caller") &&
			       (spec->graph.given || spec->tracer == TRACER_GRAPH);
}

void keys_ask_for_tallies(const struct keys *keys, const struct output *view, struct spec *spec,
			  enum tally_kind kind)
{
	struct tally_request *tally = &spec->tally;

	tally->kind = kind;
	tally->interval = view->interval.length;
	for (const struct key *key = keys->at; key < keys->at + keys->names.len; key++) {
		if (key->builtin == KEY_COMM)
			tally->by_comm = true;
		else if (key->builtin == KEY_PID)
			tally->by_pid = true;
		else if (key->builtin == KEY_TID)
			tally->by_tid = true;
		else if (key->builtin == KEY_CPU)
			tally->by_cpu = true;
		else if (key->builtin != KEY_FUNC && key->builtin != KEY_EVENT)
			tally->obstacle = "a key of --by needs them";
	}
}

static bool is_syscall_entry(const struct format *format)
{
	struct signature signature;

	return is_syscall_record(format) && signature_read(&signature, format);
}

static void offer_fields(struct suggest *near, const struct format *format)
{
	/* A system call's first field is its number. */
	for (size_t i = format->common_count + is_syscall_record(format); i < format->field_count;
	     i++)
		suggest_offer(near, format->fields[i].name);
}

static int refuse(const struct key *key, struct suggest *near, struct error *err)
{
	error_fill(err, EINVAL, STATUS_USAGE, "no event or call here has the key '%s'", key->field);
	if (key->builtin == KEY_RETVAL || key->builtin == KEY_ERROR)
		return error_hint(err, "record with --graph-opts retval, or a %%return probe");
	if (key->builtin == KEY_CGROUP)
		return error_hint(
			err,
			"'kft record' keeps tasks' cgroups, on a host that has those of version 2");
	if (is_probe_argument(key))
		return error_hint(
			err,
			"it needs a root function, and the same --by in 'kft record --for VIEW'");
	if (key->builtin == KEY_CALLER)
		return error_hint(err, "record with --call-graph");
	for (const struct word *word = key_words; key->builtin < 0 && word->name; word++)
		suggest_offer(near, word->name);
	if (suggest_hint(near, err))
		return -1;
	return error_hint(
		err, "a key is comm, pid, tid, cpu, cgroup, func, event, caller, retval, error, "
		     "duration, an event's field or a call's argument");
}

int keys_accept(const struct keys *keys, const struct output *view, struct error *err)
{
	const struct spec *spec = view->stage.pipeline->spec;

	/* A recording may bring formats later, and a function's arguments have none. */
	if (spec->input || spec->graph.args)
		return 0;
	for (const struct key *key = keys->at; key < keys->at + keys->names.len; key++) {
		struct suggest near = {.typed = key->field};
		bool is_known = key->builtin >= 0 || strings_has(&spec->probed_keys, key->field);

		/* A probe has its format only once it is in place. */
		vec_each(event, &spec->events)
			is_known |= event->probe.spec && strstr(event->probe.spec, key->field);
		for (int id = 0; !is_known && id <= UINT16_MAX; id++) {
			const struct format *format =
				formats_by_id(output_source(view)->formats, id);

			if (!format ||
			    (str_eq(format->system, OWN_SYSTEM) && !is_syscall_entry(format)))
				continue;
			is_known = format_field(format, key->field);
			offer_fields(&near, format);
		}
		if (!is_known)
			return refuse(key, &near, err);
	}
	return 0;
}

int keys_check(const struct keys *keys, struct error *err)
{
	for (const struct key *key = keys->at; key < keys->at + keys->names.len; key++) {
		struct suggest near = {.typed = key->field};

		if (key->is_met)
			continue;
		map_each(slot, &keys->formats)
			offer_fields(&near, slot->value);
		return refuse(key, &near, err);
	}
	return 0;
}

static struct datum text_datum(const char *text)
{
	return text ? (struct datum){DATUM_TEXT, .text = text, strlen(text)} : missing;
}

static struct datum function_datum(const struct output *view, uint64_t addr)
{
	return addr ? WORD_DATUM(names_get(view->names, addr)->text) : missing;
}

static struct datum named_field(struct keys *keys, const struct output *view,
				const struct event *event, const char *name)
{
	const struct field *field = event->payload.format && !event->call
					    ? format_field(event->payload.format, name)
					    : NULL;

	return field ? payload_datum(&event->payload, field, &view->names->source.symbols,
				     &keys->scratch)
		     : missing;
}

static struct datum caller_of(struct keys *keys, const struct output *view,
			      const struct event *event)
{
	const struct stack *stack = event->call ? event->call->stack : event->stack;
	struct event traced = *event;

	if (event->call && event->call->caller)
		return function_datum(view, event->call->caller);
	if (!(traced.stack = stack))
		return named_field(keys, view, event, "__probe_ret_ip");
	/* The first frame that is not the tracer's is the traced function itself. */
	for (size_t i = tracer_frames(view->names, &traced) + 1; i < stack->depth; i++)
		if (!is_return_hook(view->names, stack->frames[i]))
			return function_datum(view, stack->frames[i]);
	return missing;
}

/* `error` gets the name of the value if that is an errno. */
static struct datum result_of(struct keys *keys, const struct output *view,
			      const struct event *event, const char **error)
{
	struct datum result = missing;

	if (event->kind == EVENT_LEAVE)
		return has_result(view, event) ? result_datum(view, event, true, error) : missing;
	if (!event->syscall)
		result = named_field(keys, view, event, "ret");
	else if (event->syscall->state == SYSCALL_RETURNED)
		result = NUMBER_DATUM(DATUM_SIGNED, event->syscall->ret);
	if (result.kind == DATUM_SIGNED && -result.number <= MAX_ERRNO)
		*error = errno_name((int)-result.number);
	return result;
}

static struct datum duration_of(const struct event *event)
{
	if (event->kind == EVENT_LEAVE && !event->exit_lost)
		return NUMBER_DATUM(DATUM_UNSIGNED, event->duration);
	return event->syscall && syscall_has_duration(event->syscall)
		       ? NUMBER_DATUM(DATUM_UNSIGNED, event->syscall->duration)
		       : missing;
}

static struct datum builtin_value(struct keys *keys, struct key *key, const struct output *view,
				  const struct event *event)
{
	const char *error = NULL;

	switch ((enum builtin)key->builtin) {
	case KEY_COMM:
		return (struct datum){DATUM_TEXT, .text = event->comm,
				      strnlen(event->comm, COMM_SIZE)};
	case KEY_PID:
		key->is_met = true;
		return event->task->pid || !event->task->tid
			       ? NUMBER_DATUM(DATUM_SIGNED, event->task->pid)
			       : missing;
	case KEY_TID:
		return is_unknown_tid(event->task->tid)
			       ? missing
			       : NUMBER_DATUM(DATUM_SIGNED, event->task->tid);
	case KEY_CPU:
		return NUMBER_DATUM(DATUM_SIGNED, event->at.cpu);
	case KEY_CGROUP:
		return text_datum(event->task->cgroup);
	case KEY_FUNC:
		if (event->syscall)
			return text_datum(event->syscall->signature->name);
		return event->call ? function_datum(view, event->call->func) : missing;
	case KEY_EVENT:
		return event->call || event->syscall
			       ? missing
			       : WORD_DATUM(
					 label_of_event((struct labeller *)&view->labeller, event)
						 ->text);
	case KEY_CALLER:
		return caller_of(keys, view, event);
	case KEY_RETVAL:
		return result_of(keys, view, event, &error);
	case KEY_ERROR:
		key->is_met |= result_of(keys, view, event, &error).kind != DATUM_NULL;
		return text_datum(error);
	case KEY_DURATION:
		return duration_of(event);
	}
	return missing;
}

/* `name` is NULL for the key's own. */
static struct key_field *find_field(struct keys *keys, struct key *key, const struct format *format,
				    const char *name)
{
	struct key_field *found = map_get(&key->fields, (uintptr_t)format);

	if (found)
		return found;
	found = mem_zalloc(sizeof(*found));
	map_put(&key->fields, (uintptr_t)format, found);
	if (!name)
		map_put(&keys->formats, (uintptr_t)format, (void *)format);
	if ((found->field = format_field(format, name ?: key->field)))
		enum_names_read(&found->names, format, found->field);
	return found;
}

static struct key_value with_name(const struct key_field *found, struct datum datum)
{
	bool is_number = datum.kind == DATUM_SIGNED || datum.kind == DATUM_UNSIGNED;

	return (struct key_value){datum,
				  is_number ? enum_names_find(&found->names, datum.number) : NULL};
}

static struct key_value payload_value(struct keys *keys, struct key_field *found,
				      const struct output *view, const struct payload *payload)
{
	if (!found->field)
		return (struct key_value){0};
	const struct field *field = found->field;

	if (field->decoding && keys->is_amount)
		return (struct key_value){.datum = payload_decoded(payload, field, &keys->scratch)};
	struct datum stored =
		payload_datum(payload, field, &view->names->source.symbols, &keys->scratch);

	if (!field->decoding) {
		enum_names_learn(&found->names, payload, field, stored.number);
		return with_name(found, stored);
	}
	keys->decoded.len = 0;
	if (!payload_print_decoded(&keys->decoded, payload, field))
		return (struct key_value){.datum = stored};
	if (!field->bits)
		return (struct key_value){stored, buf_str(&keys->decoded)};
	/* The other bits of a result register must not split a row. */
	struct datum number = payload_decoded(payload, field, NULL);

	stored.number &= UINT64_MAX >> (64 - field->bits);
	return (struct key_value){stored, with_name(found, number).name ?: buf_str(&keys->decoded)};
}

/* A probe argument is that of the root, for every call in its tree. */
static struct key_value argument_of(struct keys *keys, struct key *key, const struct output *view,
				    const struct call *call)
{
	const struct strings *probed = &output_source(view)->metadata->filter.probed_keys;
	const struct payload *hit = view->stage.pipeline->root_hit;

	for (size_t i = 0; hit && i < probed->len; i++) {
		if (!str_eq(probed->at[i], key->field))
			continue;
		AUTO(mem) char *name = str_format(OWN_KEY_FIELD "%zu", i);

		return payload_value(keys, find_field(keys, key, hit->format, name), view, hit);
	}
	return (struct key_value){.datum = call_argument(view->names, call, key->field)};
}

static struct key_value field_value(struct keys *keys, struct key *key, const struct output *view,
				    const struct event *event)
{
	const struct format *format =
		event->syscall ? event->syscall->entry.format : event->payload.format;

	if (event->call)
		return argument_of(keys, key, view, event->call);
	struct key_field *found = format ? find_field(keys, key, format, NULL) : NULL;

	if (!found || !found->field)
		return (struct key_value){0};
	if (!event->syscall)
		return payload_value(keys, found, view, &event->payload);
	return with_name(found, syscall_arg_datum(event->syscall, key->field,
						  view->format != TABLE_TEXT, &keys->scratch));
}

static struct key_value value_of(struct keys *keys, struct key *key, const struct output *view,
				 const struct event *event)
{
	struct key_value value = {0};

	if (key->builtin < 0 || keys->prefers_fields)
		value = field_value(keys, key, view, event);
	if (key->builtin >= 0 && value.datum.kind == DATUM_NULL)
		value.datum = builtin_value(keys, key, view, event);
	key->is_met |= value.datum.kind != DATUM_NULL;
	return value;
}

struct datum keys_amount(struct keys *keys, const struct output *view, const struct event *event)
{
	keys->is_amount = true;
	struct datum amount = value_of(keys, keys->at, view, event).datum;
	const char *error = NULL;

	if (keys->at->builtin == KEY_RETVAL)
		result_of(keys, view, event, &error);
	return error ? missing : amount;
}

static bool has_text(struct datum value)
{
	return value.kind == DATUM_TEXT || value.kind == DATUM_WORD;
}

/* An encoded value is whole words: this header, its number or text, and any name with its NUL. */
#define HEADER(kind, name_size, len) ((uint64_t)(len) << 32 | (uint64_t)(name_size) << 8 | (kind))
#define WORD sizeof(uint64_t)

static size_t padded(size_t len)
{
	return (len + WORD - 1) & ~(WORD - 1);
}

static void encode_bytes(struct buf *out, const char *bytes, size_t len)
{
	size_t end = out->len + padded(len);

	memset(buf_reserve(out, len + WORD) + (len & ~(WORD - 1)), 0, WORD);
	buf_add(out, bytes, len);
	out->len = end;
}

static void encode(struct buf *out, struct key_value key)
{
	size_t name_size = key.name ? strlen(key.name) + 1 : 0;
	uint64_t header =
		HEADER(key.datum.kind, name_size, has_text(key.datum) ? key.datum.len : 0);

	buf_add(out, &header, WORD);
	if (has_text(key.datum))
		encode_bytes(out, key.datum.text, key.datum.len);
	else
		buf_add(out, &key.datum.number, WORD);
	if (key.name)
		encode_bytes(out, key.name, name_size);
}

static uint64_t word_at(const char *at)
{
	uint64_t word;

	memcpy(&word, at, WORD);
	return word;
}

/* The dict hashes byte by byte, which takes as long as reading the event. This takes words. */
static const struct dict_entry **recent_slot(struct keys *keys)
{
	uint64_t hash = 0;

	for (size_t at = 0; at < keys->encoded.len; at += WORD)
		hash = ((hash << 23 | hash >> 41) ^ word_at(keys->encoded.data + at)) *
		       UINT64_C(0x9e3779b97f4a7c15);
	return &keys->recent[hash >> (64 - RECENT_KEY_BITS)];
}

static const struct dict_entry *add_encoded(struct keys *keys)
{
	const struct buf *key = &keys->encoded;
	struct dict_entry *entry = keys->values.len < MAX_KEY_VALUES
					   ? dict_add(&keys->values, key->data, key->len)
					   : dict_find(&keys->values, key->data, key->len);

	keys->has_rest |= !entry;
	if (entry && !entry->value)
		entry->value = (void *)keys->values.len; /* NOLINT(performance-no-int-to-ptr) */
	return entry;
}

static uint32_t number_encoded(struct keys *keys)
{
	struct buf *key = &keys->encoded;
	const struct dict_entry **recent = recent_slot(keys);

	if (!*recent || (*recent)->len != key->len ||
	    memcmp((*recent)->key, key->data, key->len) != 0)
		*recent = add_encoded(keys);
	key->len = 0;
	return *recent ? (uint32_t)((uintptr_t)(*recent)->value - 1) : KEYS_REST;
}

FLATTEN uint32_t keys_find(struct keys *keys, const struct output *view, const struct event *event)
{
	for (size_t i = 0; i < keys->names.len; i++)
		encode(&keys->encoded, value_of(keys, &keys->at[i], view, event));
	return keys->names.len ? number_encoded(keys) : 0;
}

uint32_t keys_complete(struct keys *keys, uint32_t number, const struct output *view,
		       const struct event *event)
{
	struct key_value values[MAX_KEYS];

	if (number == KEYS_REST || !keys->names.len)
		return number;
	keys_decode(keys, number, values);
	for (size_t i = 0; i < keys->names.len; i++)
		encode(&keys->encoded, values[i].datum.kind == DATUM_NULL
					       ? value_of(keys, &keys->at[i], view, event)
					       : values[i]);
	return number_encoded(keys);
}

void keys_decode(const struct keys *keys, uint32_t number, struct key_value *values)
{
	const char *at = number < keys->values.len ? keys->values.at[number]->key : NULL;

	for (struct key_value *key = values; key < values + keys->names.len; key++) {
		struct datum *value = &key->datum;

		*key = (struct key_value){.datum = WORD_DATUM(REST)};
		if (!at)
			continue;
		uint64_t header = word_at(at);
		size_t name_size = (uint32_t)header >> 8;

		at += WORD;
		*value = (struct datum){(enum datum_kind)(header & 0xff), .text = at, header >> 32};
		if (!has_text(*value))
			value->number = word_at(at);
		at += has_text(*value) ? padded(value->len) : WORD;
		key->name = name_size ? at : NULL;
		at += padded(name_size);
	}
}

void keys_print(struct buf *out, const struct keys *keys, uint32_t number)
{
	struct key_value values[MAX_KEYS];

	keys_decode(keys, number, values);
	for (size_t i = 0; i < keys->names.len; i++) {
		buf_puts(out, i ? ", " : " (");
		escape_text_str(out, keys->names.at[i]);
		buf_putc(out, '=');
		table_print_key(out, TABLE_TEXT, values[i]);
	}
	buf_puts(out, keys->names.len ? ")" : "");
}

int keys_compare(const struct keys *keys, uint32_t a, uint32_t b)
{
	struct key_value left[MAX_KEYS], right[MAX_KEYS];
	int order = 0;

	keys_decode(keys, a, left);
	keys_decode(keys, b, right);
	for (size_t i = 0; !order && i < keys->names.len; i++) {
		const struct datum *x = &left[i].datum, *y = &right[i].datum;

		if (x->kind != y->kind)
			order = (int)x->kind - (int)y->kind;
		else if (has_text(*x))
			order = memcmp(x->text, y->text, MIN(x->len, y->len))
					?: (x->len > y->len) - (x->len < y->len);
		else if (x->number != y->number)
			order = (int64_t)x->number < (int64_t)y->number ? -1 : 1;
		else
			order = strcmp(left[i].name ?: "", right[i].name ?: "");
	}
	return order;
}

void keys_explain(const struct keys *keys, diag_fn *say)
{
	if (keys->has_rest)
		say(DIAG_NOTE,
		    "the keys have more than %d values, so the row " REST " has the rest",
		    MAX_KEY_VALUES);
}

void keys_reset(struct keys *keys)
{
	if (keys->values.len)
		memset(keys->recent, 0, sizeof(keys->recent));
	dict_release(&keys->values);
}

void keys_release(struct keys *keys)
{
	for (size_t i = 0; i < keys->names.len; i++) {
		map_each(slot, &keys->at[i].fields)
			enum_names_release(&((struct key_field *)slot->value)->names);
		map_release_values(&keys->at[i].fields);
	}
	strings_release(&keys->names);
	dict_release(&keys->values);
	map_release(&keys->formats);
	buf_release(&keys->encoded);
	buf_release(&keys->scratch);
	buf_release(&keys->decoded);
}
