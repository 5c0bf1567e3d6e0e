#include "aggregate/pair_keys.h"

#include "base/pattern.h"
#include "base/suggest.h"

/* The bits of sched_switch's prev_state for sleep. */
#define SLEEP_STATES 0xff

static const struct {
	const char *start, *end, *key;
} natural_keys[] = {
	{"sched:sched_wak*", "*sched_switch", "pid=next_pid"},
	{"sched:sched_waking", "*sched_wakeup", "pid"},
	{"block:block_[bir][ioq]*", "*block_[bir][ioq]*", "dev,sector"},
	{"irq:irq_handler_entry", "*irq_handler_exit", "cpu,irq"},
	{"irq:softirq_*", "*softirq_e*", "cpu,vec"},
	{"workqueue:*", "*workqueue_*", "work"},
};

int pair_keys_parse(struct pair_keys *keys, const char *text, struct error *err)
{
	AUTO(strings) struct strings parts = {0};

	strings_split(&parts, text, ",");
	vec_each(part, &parts) {
		char *end = *part, *start = str_trim(strsep(&end, "="));

		end = end ? str_trim(end) : start;
		if (!*start || !*end)
			break;
		strings_add(&keys->names[PAIR_START], start);
		strings_add(&keys->names[PAIR_END], end);
	}
	if (parts.len && keys->names[PAIR_END].len == parts.len)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' lacks a field's name", text);
	return error_hint(err, "write it like dev,sector or pid=next_pid");
}

bool pair_keys_choose(struct pair_keys *keys, const struct format *start, const char *end)
{
	AUTO(mem) char *name = str_format("%s:%s", start->system, start->name);
	struct error never;

	for (size_t i = 0; !keys->names->len && i < ARRAY_SIZE(natural_keys); i++)
		if (glob_matches(natural_keys[i].start, name) &&
		    glob_matches(natural_keys[i].end, end))
			pair_keys_parse(keys, natural_keys[i].key, &never);
	keys->waits_for_cpu = str_starts(name, "sched:sched_wak") && keys->names->len == 1 &&
			      str_eq(keys->names[PAIR_END].at[0], "next_pid");
	return keys->names->len;
}

static bool add_field(struct pair_keys *keys, const struct event *event, const char *name)
{
	const struct field *field = format_field(event->payload.format, name);
	uint64_t number = (uint64_t)event->at.cpu;

	if (!field && !str_eq(name, "cpu")) {
		keys->lacked = keys->lacking ? keys->lacked : name;
		keys->lacking = keys->lacking ?: event->payload.format;
		return false;
	}
	if (field && (field->kind == FIELD_NUMBER || field->kind == FIELD_ADDRESS)) {
		number = payload_number(&event->payload, field);
	} else if (field) {
		size_t len;
		const char *bytes = payload_bytes(&event->payload, field, &len);

		buf_add(&keys->bytes, bytes, len);
		number = len;
	}
	buf_add(&keys->bytes, &number, sizeof(number));
	return true;
}

const struct buf *pair_keys_read(struct pair_keys *keys, const struct event *event,
				 enum pair_side side)
{
	keys->bytes.len = 0;
	vec_each(name, &keys->names[side])
		if (!add_field(keys, event, *name))
			return NULL;
	return &keys->bytes;
}

/* A task can be woken while it still runs. If it is then preempted, that wake-up had no switch. */
const struct buf *pair_keys_read_cancelled(struct pair_keys *keys, const struct event *event)
{
	const struct field *state =
		keys->waits_for_cpu ? format_field(event->payload.format, "prev_state") : NULL;

	keys->bytes.len = 0;
	return state && !(payload_number(&event->payload, state) & SLEEP_STATES) &&
			       add_field(keys, event, "prev_pid")
		       ? &keys->bytes
		       : NULL;
}

int pair_keys_check(const struct pair_keys *keys, struct error *err)
{
	const struct format *format = keys->lacking;
	struct suggest near = {.typed = keys->lacked};

	if (!format)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "%s:%s has no field '%s'", format->system,
		   format->name, keys->lacked);
	for (size_t i = format->common_count; i < format->field_count; i++)
		suggest_offer(&near, format->fields[i].name);
	return suggest_hint(&near, err)
		       ? -1
		       : error_hint(err,
				    "where the two events differ, write START_FIELD=END_FIELD");
}

void pair_keys_release(struct pair_keys *keys)
{
	strings_release(&keys->names[PAIR_START]);
	strings_release(&keys->names[PAIR_END]);
	buf_release(&keys->bytes);
}
