/* -e and -f on a recording. */
#include "base/pattern.h"
#include "base/suggest.h"
#include "event/match.h"
#include "stage/filter_eval.h"
#include "stage/stage.h"

#define LISTED_EVENTS 8

/* The filters of one -e, for one format. */
struct terms {
	VEC(struct expr *);
};

/* An event is wanted if all the terms of any -e that names it hold. */
struct kind {
	const struct format *format;
	struct {
		VEC(struct terms);
	} choices;
};

struct events {
	struct stage stage;
	const struct spec *spec;
	struct eval_machine machine;
	struct map kinds;	/* by id, for each format that has been seen */
	struct strings matched; /* the patterns that have matched one */
	struct error failure;	/* of a filter that does not fit its event */
};

static bool start(void *self)
{
	struct events *events = self;
	const struct pipeline *pipeline = events->stage.pipeline;

	events->spec = pipeline->spec;
	events->machine = (struct eval_machine){stage_names(self), pipeline->display.last_cpu};
	return events->spec->events.len;
}

static bool is_named(struct events *events, const struct event_request *asked,
		     const struct format *format)
{
	bool named = false;

	vec_each(pattern, &asked->patterns) {
		if (!event_matches(events->stage.pipeline->source->formats, *pattern, format))
			continue;
		named = true;
		if (!strings_has(&events->matched, *pattern))
			strings_add(&events->matched, *pattern);
	}
	return named;
}

static struct terms parse_terms(struct events *events, const struct event_request *asked,
				const struct format *format)
{
	struct terms terms = {0};

	for (size_t i = 0; i < asked->filters.len && !events->stage.has_failed; i++) {
		struct expr *term = expr_parse(asked->filters.at[i], format, &events->failure);

		events->stage.has_failed = !term || eval_check(term, &events->failure) < 0;
		events->stage.pipeline->is_done |= events->stage.has_failed;
		vec_push(&terms, term);
	}
	return terms;
}

static const struct kind *kind_of(struct events *events, const struct format *format)
{
	struct kind *kind = map_get(&events->kinds, (uint64_t)format->id);

	if (kind)
		return kind;
	kind = mem_zalloc(sizeof(*kind));
	kind->format = format;
	map_put(&events->kinds, (uint64_t)format->id, kind);
	vec_each(asked, &events->spec->events)
		if (is_named(events, asked, format))
			vec_push(&kind->choices, parse_terms(events, asked, format));
	return kind;
}

static bool selects(void *self, const struct event *event)
{
	struct events *events = self;
	struct event entry;

	if (event->task_event)
		return true;
	if (event->kind != EVENT_PLAIN)
		return spec_wants_calls(events->spec);
	/* A system call goes by its entry's name and arguments, at its exit too. */
	if (event->syscall) {
		entry = *event;
		entry.payload = event->syscall->entry;
		event = &entry;
	}
	const struct kind *kind =
		event->payload.format ? kind_of(events, event->payload.format) : NULL;

	if (!kind || events->stage.has_failed)
		return false;
	vec_each(terms, &kind->choices) {
		size_t held = 0;

		while (held < terms->len && eval_holds(terms->at[held], event, &events->machine))
			held++;
		if (held == terms->len)
			return true;
	}
	return false;
}

static int refuse(const struct events *events, const char *pattern, struct error *err)
{
	const char *colon = strchr(pattern, ':');
	struct suggest whole = {.typed = pattern}, name = {.typed = colon ? colon + 1 : pattern};
	AUTO(strings) struct strings all = {0};
	AUTO(buf) struct buf list = {0};

	error_fill(err, ENOENT, STATUS_FAILURE, "no event in the recording matches '%s'", pattern);
	if (str_eq(name.typed, "function") || str_starts(name.typed, "funcgraph_"))
		return error_hint(err, "calls are chosen with -G and -T");
	map_each(slot, &events->kinds) {
		const struct format *format = ((const struct kind *)slot->value)->format;

		if (str_eq(format->system, pattern))
			return error_hint(err, "for every event of that system, write '%s:*'",
					  pattern);
		strings_addf(&all, "%s:%s", format->system, format->name);
		suggest_offer(&whole, *vec_last(&all));
		suggest_offer(&name, format->name);
	}
	if ((colon && suggest_hint(&whole, err)) || suggest_hint(&name, err))
		return -1;
	strings_sort_unique(&all);
	for (size_t i = 0; i < MIN(all.len, LISTED_EVENTS); i++)
		buf_printf(&list, "%s%s", i ? ", " : "", all.at[i]);
	if (all.len > LISTED_EVENTS)
		buf_printf(&list, " and %zu more", all.len - LISTED_EVENTS);
	return error_hint(err, "it has %s", all.len ? buf_str(&list) : "none: record them with -e");
}

static int check(void *self, struct error *err)
{
	const struct events *events = self;
	bool may_fail = false;

	if (events->stage.has_failed && err)
		*err = events->failure;
	if (events->stage.has_failed)
		return -1;
	vec_each(asked, &events->spec->events) {
		vec_each(pattern, &asked->patterns) {
			if (!strings_has(&events->matched, *pattern))
				return err ? refuse(events, *pattern, err) : -1;
			/* A later event may match it too, and lack the filter's fields. */
			may_fail |= asked->filters.len &&
				    (is_glob(*pattern) || str_ends(*pattern, ":") ||
				     str_ends(*pattern, "/"));
		}
	}
	return may_fail;
}

static void release(void *self)
{
	struct events *events = self;

	map_each(slot, &events->kinds) {
		struct kind *kind = slot->value;

		vec_each(terms, &kind->choices) {
			vec_each(term, terms)
				expr_free(*term);
			vec_free(terms);
		}
		vec_free(&kind->choices);
	}
	map_release_values(&events->kinds);
	strings_release(&events->matched);
}

const struct stage_type events_stage = {
	.size = sizeof(struct events),
	.only_recordings = true,
	.start = start,
	.selects = selects,
	.reason = EXCLUDED_BY_NAME,
	.check = check,
	.release = release,
};
