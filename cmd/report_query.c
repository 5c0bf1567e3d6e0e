#include "cmd/report_query.h"

#include "base/units.h"

#define SHOWN_DECIMALS 6

int set_comms(const struct option_spec *option, const char *text, struct error *err)
{
	struct query *query = option->target;
	size_t before = query->comms.len;

	strings_split(&query->comms, text, ",\r\n");
	if (query->comms.len > before)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "the name is empty");
	return error_hint(err, "give a task's name, or a glob such as 'kworker*'");
}

/*
 * Text shows times rounded to a microsecond, so a time that is no finer stands for all that would
 * show as it. `*slack` is then half a microsecond.
 */
static int parse_edge(char *text, uint64_t *ns, uint64_t *slack, struct error *err)
{
	const char *point = strchr(text, '.');

	*slack = 0;
	if (!*str_trim(text))
		return 0;
	if (parse_time(text, NS_PER_S, ns, err) < 0)
		return -1;
	if (*ns % NS_PER_US == 0 && !strcasestr(text, "ns") &&
	    (!point || strspn(point + 1, "0123456789") <= SHOWN_DECIMALS))
		*slack = NS_PER_US / 2;
	return 0;
}

static int bad_range(const char *text, const char *fault, struct error *err)
{
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' %s", text, fault);
	return error_hint(err,
			  "give FROM,TO as the output shows them, such as 10.25,10.5 or 10.25,");
}

int set_time_range(const struct option_spec *option, const char *text, struct error *err)
{
	struct query *query = option->target;
	AUTO(mem) char *copy = str_dup(text);
	char *last = copy, *first = strsep(&last, ",");
	uint64_t from = 0, to = UINT64_MAX, before, after;

	if (!last || strchr(last, ','))
		return bad_range(text, "is not two times with a comma between them", err);
	if (parse_edge(first, &from, &before, err) < 0 || parse_edge(last, &to, &after, err) < 0)
		return -1;
	if (from > to)
		return bad_range(text, "ends before it starts", err);
	query->from = from - MIN(from, before);
	query->to = after ? to + after - 1 : to;
	return 0;
}

const struct query *report_query_finish(struct report_query *asked)
{
	const struct spec *spec = &asked->spec;
	struct query *query = &asked->query;

	query->roots = spec->functions[LIST_GRAPH];
	query->skips = spec->functions[LIST_NOGRAPH];
	query->only = spec->functions[LIST_TRACE];
	query->never = spec->functions[LIST_NOTRACE];
	query->depth = spec->graph.depth;
	query->pids = spec->target.pids;
	query->tids = spec->target.tids;
	query->cpus = spec->target.cpus;
	vec_each(event, &spec->events)
		vec_push(&query->events, (struct event_query){event->patterns, event->filters});
	return query;
}

void report_query_release(struct report_query *asked)
{
	spec_release(&asked->spec);
	vec_free(&asked->query.events);
	strings_release(&asked->query.comms);
}
