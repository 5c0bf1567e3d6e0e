#include "stage/event_choice.h"

#include "base/pattern.h"
#include "base/suggest.h"
#include "event/marker.h"
#include "event/match.h"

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

void event_choice_init(struct event_choice *choice, struct stage *stage,
		       const struct event_request *requests, size_t count)
{
	*choice = (struct event_choice){
		stage, requests, count,
		.machine = {stage_names(stage), stage->pipeline->display.last_cpu}};
}

static bool is_named(struct event_choice *choice, const struct event_request *asked,
		     const struct format *format)
{
	bool named = false;

	vec_each(pattern, &asked->patterns) {
		/* A filter is on the fields of ftrace:print, which these lack. */
		bool is_printk = !asked->filters.len && is_printk_format(format) &&
				 markers_are_named(*pattern);

		if (!is_printk &&
		    !event_matches(choice->stage->pipeline->source->formats, *pattern, format))
			continue;
		named = true;
		if (!strings_has(&choice->matched, *pattern))
			strings_add(&choice->matched, *pattern);
	}
	return named;
}

static struct terms parse_terms(struct event_choice *choice, const struct event_request *asked,
				const struct format *format)
{
	struct terms terms = {0};

	for (size_t i = 0; i < asked->filters.len && !choice->stage->has_failed; i++) {
		struct expr *term = expr_parse(asked->filters.at[i], format, &choice->failure);

		choice->stage->has_failed = !term || eval_check(term, &choice->failure) < 0;
		choice->stage->pipeline->is_done |= choice->stage->has_failed;
		vec_push(&terms, term);
	}
	return terms;
}

static const struct kind *kind_of(struct event_choice *choice, const struct format *format)
{
	struct kind *kind = map_get(&choice->kinds, (uint64_t)format->id);

	if (kind)
		return kind;
	kind = mem_zalloc(sizeof(*kind));
	kind->format = format;
	map_put(&choice->kinds, (uint64_t)format->id, kind);
	for (const struct event_request *asked = choice->requests;
	     asked < choice->requests + choice->count; asked++)
		if (is_named(choice, asked, format))
			vec_push(&kind->choices, parse_terms(choice, asked, format));
	return kind;
}

bool event_choice_has(struct event_choice *choice, const struct event *event)
{
	struct event entry;

	/* A system call goes by its entry's name and arguments, at its exit too. */
	if (event->syscall) {
		entry = *event;
		entry.payload = event->syscall->entry;
		event = &entry;
	}
	const struct kind *kind =
		event->payload.format ? kind_of(choice, event->payload.format) : NULL;

	if (!kind || choice->stage->has_failed)
		return false;
	vec_each(terms, &kind->choices) {
		size_t held = 0;

		while (held < terms->len && eval_holds(terms->at[held], event, &choice->machine))
			held++;
		if (held == terms->len)
			return true;
	}
	return false;
}

static int refuse(const struct event_choice *choice, const char *pattern, struct error *err)
{
	const char *colon = strchr(pattern, ':');
	struct suggest whole = {.typed = pattern}, name = {.typed = colon ? colon + 1 : pattern};
	AUTO(strings) struct strings all = {0};
	AUTO(buf) struct buf list = {0};

	error_fill(err, ENOENT, STATUS_FAILURE, "no event in the recording matches '%s'", pattern);
	if (str_eq(name.typed, "function") || str_starts(name.typed, "funcgraph_"))
		return error_hint(err, "calls are chosen with -G and -T");
	map_each(slot, &choice->kinds) {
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

int event_choice_check(const struct event_choice *choice, struct error *err)
{
	bool may_fail = false;

	if (choice->stage->has_failed && err)
		*err = choice->failure;
	if (choice->stage->has_failed)
		return -1;
	for (const struct event_request *asked = choice->requests;
	     asked < choice->requests + choice->count; asked++) {
		vec_each(pattern, &asked->patterns) {
			if (!strings_has(&choice->matched, *pattern))
				return err ? refuse(choice, *pattern, err) : -1;
			/* A later event may match it too, and lack the filter's fields. */
			may_fail |= asked->filters.len &&
				    (is_glob(*pattern) || str_ends(*pattern, ":") ||
				     str_ends(*pattern, "/"));
		}
	}
	return may_fail;
}

void event_choice_release(struct event_choice *choice)
{
	map_each(slot, &choice->kinds) {
		struct kind *kind = slot->value;

		vec_each(terms, &kind->choices) {
			vec_each(term, terms)
				expr_free(*term);
			vec_free(terms);
		}
		vec_free(&kind->choices);
	}
	map_release_values(&choice->kinds);
	strings_release(&choice->matched);
}
