#include "stage/which_events.h"

#include "base/pattern.h"
#include "base/suggest.h"
#include "model/syscalls.h"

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

void which_events_release(struct which_events *which)
{
	map_each(slot, &which->kinds) {
		struct kind *kind = slot->value;

		vec_each(terms, &kind->choices) {
			vec_each(term, terms)
				expr_free(*term);
			vec_free(terms);
		}
		vec_free(&kind->choices);
	}
	map_release_values(&which->kinds);
	strings_release(&which->matched);
}

static bool name_matches(const char *pattern, const char *system, const char *name)
{
	const char *colon = strpbrk(pattern, ":/");

	if (!colon)
		return glob_matches(pattern, name);
	AUTO(mem) char *before = str_ndup(pattern, (size_t)(colon - pattern));

	return (!*before || glob_matches(before, system)) &&
	       (!colon[1] || glob_matches(colon + 1, name));
}

bool event_matches(const struct formats *formats, const char *pattern, const struct format *format)
{
	if (name_matches(pattern, format->system, format->name) ||
	    (is_syscall_record(format) && name_matches(pattern, OWN_SYSTEM, "syscall")))
		return true;
	if (!str_ends(format->name, RETURN_SUFFIX))
		return false;
	AUTO(mem)
	char *entry = str_ndup(format->name, strlen(format->name) - strlen(RETURN_SUFFIX));

	return name_matches(pattern, format->system, entry) &&
	       !formats_by_name(formats, format->system, entry);
}

static bool is_named(struct which_events *which, const struct event_query *asked,
		     const struct format *format)
{
	bool named = false;

	vec_each(pattern, &asked->patterns) {
		if (!event_matches(which->formats, *pattern, format))
			continue;
		named = true;
		if (!strings_has(&which->matched, *pattern))
			strings_add(&which->matched, *pattern);
	}
	return named;
}

static struct terms parse_terms(struct which_events *which, const struct event_query *asked,
				const struct format *format)
{
	struct terms terms = {0};

	for (size_t i = 0; i < asked->filters.len && !which->failed; i++) {
		struct expr *term = expr_parse(asked->filters.at[i], format, &which->failure);

		which->failed = !term || eval_check(term, &which->failure) < 0;
		vec_push(&terms, term);
	}
	return terms;
}

static const struct kind *kind_of(struct which_events *which, const struct format *format)
{
	struct kind *kind = map_get(&which->kinds, (uint64_t)format->id);

	if (kind)
		return kind;
	kind = mem_zalloc(sizeof(*kind));
	kind->format = format;
	map_put(&which->kinds, (uint64_t)format->id, kind);
	vec_each(asked, &which->query->events)
		if (is_named(which, asked, format))
			vec_push(&kind->choices, parse_terms(which, asked, format));
	return kind;
}

bool which_events_has(struct which_events *which, const struct event *event)
{
	struct event entry;

	/* A system call goes by its entry's name and arguments, at its exit too. */
	if (event->syscall) {
		entry = *event;
		entry.payload = event->syscall->entry;
		event = &entry;
	}
	const struct kind *kind =
		event->payload.format ? kind_of(which, event->payload.format) : NULL;

	if (!kind || which->failed)
		return false;
	vec_each(terms, &kind->choices) {
		size_t held = 0;

		while (held < terms->len && eval_holds(terms->at[held], event, &which->machine))
			held++;
		if (held == terms->len)
			return true;
	}
	return false;
}

static int explain(const struct which_events *which, const char *pattern, struct error *err)
{
	const char *colon = strchr(pattern, ':');
	struct suggest whole = {.typed = pattern}, name = {.typed = colon ? colon + 1 : pattern};
	AUTO(strings) struct strings all = {0};
	AUTO(buf) struct buf list = {0};

	error_fill(err, ENOENT, STATUS_FAILURE, "no event in the recording matches '%s'", pattern);
	if (str_eq(name.typed, "function") || str_starts(name.typed, "funcgraph_"))
		return error_hint(err, "calls are chosen with -G and -T");
	map_each(slot, &which->kinds) {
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

bool which_events_found(const struct which_events *which, struct error *err)
{
	vec_each(asked, &which->query->events) {
		vec_each(pattern, &asked->patterns) {
			if (strings_has(&which->matched, *pattern))
				continue;
			if (err)
				explain(which, *pattern, err);
			return false;
		}
	}
	return true;
}

bool which_events_may_fail(const struct which_events *which)
{
	vec_each(asked, &which->query->events)
		vec_each(pattern, &asked->patterns)
			if (asked->filters.len && (is_glob(*pattern) || str_ends(*pattern, ":") ||
						   str_ends(*pattern, "/")))
				return true;
	return false;
}
