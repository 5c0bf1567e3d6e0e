/* An event's fields. Only objects and arrays are printed, and only when one is asked for. */
#include "api/event.h"
#include "api/json.h"

struct request {
	struct kft_event *event;
	const char *name;
	bool as_text;
	struct datum datum; /* the answer; its text ends with a NUL */
};

static void load_fields(struct kft_event *event, bool with_nested)
{
	struct queue *queue = event->queue;
	struct object_members *fields = &queue->fields;
	struct object object = {&queue->view.out->buf, fields, .skips_nested = !with_nested};
	size_t kept = 0;

	fields->len = object.out->len = 0;
	trace_json_describe(&queue->view, event->shown, &object);
	/* Old kernels give some events two fields of one name. As in JSON, the last one counts. */
	vec_each(field, fields) {
		const char *name = queue_string(queue, field->name);
		size_t at = 0;

		while (at < kept &&
		       (*fields->at[at].name != *name || !str_eq(fields->at[at].name, name)))
			at++;
		fields->at[at] = (struct object_member){name, field->datum};
		kept += at == kept;
	}
	fields->len = kept;
	event->has_fields = true;
	event->has_nested = with_nested;
}

static void load_plain_fields(void *event)
{
	load_fields(event, false);
}

static bool has_fields(struct kft_event *event)
{
	return event->has_fields || mem_scope_run(event->queue->scope, load_plain_fields, event);
}

const char *kft_field_name(struct kft_event *event, size_t index)
{
	const struct object_members *fields = &event->queue->fields;

	return has_fields(event) && index < fields->len ? fields->at[index].name : NULL;
}

/* `path` is empty, or starts with a dot. */
static struct datum read_nested(struct queue *queue, const char *at, const char *path)
{
	for (size_t len; at && *path++; path += len)
		at = json_child(at, path, len = strcspn(path, "./"), &queue->quoted);
	if (!at || *at == 'n')
		return (struct datum){.kind = DATUM_NULL};
	if (*at == 't' || *at == 'f')
		return NUMBER_DATUM(DATUM_BOOL, *at == 't');
	if (*at == '-')
		return NUMBER_DATUM(DATUM_SIGNED, strtoll(at, NULL, 10));
	if (!strchr("\"{[", *at))
		return NUMBER_DATUM(DATUM_UNSIGNED, strtoull(at, NULL, 10));
	if (*at == '"')
		json_unquote(&queue->text, at);
	else
		json_spread(&queue->text, at, &queue->quoted);
	return (struct datum){DATUM_TEXT, .text = queue_result(queue, &queue->text)};
}

static void look_up(void *context)
{
	struct request *request = context;
	struct queue *queue = request->event->queue;
	size_t len = strcspn(request->name, "./"), at = 0;
	struct datum datum;

	while (at < queue->fields.len &&
	       (strncmp(queue->fields.at[at].name, request->name, len) != 0 ||
		queue->fields.at[at].name[len]))
		at++;
	if (at == queue->fields.len)
		return;
	if (queue->fields.at[at].datum.kind == DATUM_NESTED && !request->event->has_nested)
		load_fields(request->event, true);
	datum = queue->fields.at[at].datum;
	if (datum.kind == DATUM_NESTED)
		datum = read_nested(queue, buf_str(&queue->view.out->buf) + datum.number,
				    request->name + len);
	else if (request->name[len])
		return;
	else if (datum.kind == DATUM_WORD || datum.kind == DATUM_TEXT)
		datum = (struct datum){DATUM_TEXT,
				       .text = queue_text(queue, datum.text, datum.len)};
	if (request->as_text && datum.kind != DATUM_NULL && datum.kind != DATUM_TEXT) {
		datum_print(&queue->text, datum, false);
		datum = (struct datum){DATUM_TEXT, .text = queue_result(queue, &queue->text)};
	}
	request->datum = datum;
}

/* DATUM_NULL if there is none. */
static struct datum field(struct kft_event *event, const char *name, bool as_text)
{
	struct request request = {event, name, .as_text = as_text};

	if (has_fields(event))
		mem_scope_run(event->queue->scope, look_up, &request);
	return request.datum;
}

/* An address within an object or an array is a string. */
static bool read_unsigned(struct datum datum, uint64_t *value)
{
	char *end;

	if (datum.kind == DATUM_NULL || (datum.kind == DATUM_SIGNED && (int64_t)datum.number < 0))
		return false;
	if (datum.kind != DATUM_TEXT) {
		*value = datum.number;
		return true;
	}
	if (!str_starts(datum.text, "0x"))
		return false;
	errno = 0;
	*value = strtoull(datum.text, &end, 16);
	return !*end && !errno;
}

bool kft_field_unsigned(struct kft_event *event, const char *name, uint64_t *value)
{
	return read_unsigned(field(event, name, false), value);
}

bool kft_field_signed(struct kft_event *event, const char *name, int64_t *value)
{
	struct datum datum = field(event, name, false);
	uint64_t number = datum.kind == DATUM_SIGNED ? datum.number : 0;
	bool fits = datum.kind == DATUM_SIGNED ||
		    (read_unsigned(datum, &number) && number <= INT64_MAX);

	*value = (int64_t)number;
	return fits;
}

const char *kft_field_text(struct kft_event *event, const char *name)
{
	struct datum datum = field(event, name, true);

	return datum.kind == DATUM_TEXT ? datum.text : NULL;
}
