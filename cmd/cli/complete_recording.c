#include "cmd/cli/complete_recording.h"

#include <sys/stat.h>

#include "cmd/cli/complete.h"
#include "cmd/cli/scanner.h"
#include "session/session.h"
#include "source/recording.h"
#include "stage/rules.h"

/* Someone is waiting at a prompt. */
#define PATIENCE (200 * NS_PER_MS)

/* An output that offers each function, or each event, as it first turns up. */
struct offerer {
	struct output output;
	struct completions *all;
	bool of_functions;
	struct map offered; /* by address or id */
};

static const char *named_file(const struct completions *all)
{
	struct scanner scanner = scanner_start(all->syntax, all->argc, all->argv);
	struct token token;

	while ((token = scanner_next(&scanner)).kind != TOKEN_END)
		if (token.kind == TOKEN_ARGUMENT)
			return all->argv[scanner.next - 1];
	return completions_option(all, 'i', "input") ?: DEFAULT_RECORDING;
}

static void offer_function(struct completions *all, const char *name)
{
	const char *syscall = str_starts(all->typed, "sys_") ? syscall_of_entry(name) : NULL;

	if (!str_starts(name, "0x"))
		completions_offer(all, syscall ?: name, NULL);
}

static void offer_event(struct completions *all, const struct format *format)
{
	AUTO(mem) char *full = str_format("%s:%s", format->system, format->name);

	completions_offer(all, str_starts(full, all->typed) ? full : format->name, NULL);
}

static void on_event(void *self, const struct event *event)
{
	struct offerer *offerer = self;
	const struct format *format = event->kind == EVENT_PLAIN ? event->payload.format : NULL;

	if (offerer->of_functions ? !event->call : !format)
		return;
	uint64_t key = format ? (uint64_t)format->id : event->call->func;

	if (map_get(&offerer->offered, key))
		return;
	map_put(&offerer->offered, key, offerer);
	if (format)
		offer_event(offerer->all, format);
	else
		offer_function(offerer->all, names_get(offerer->output.names, key)->text);
}

/* For a recording that is too long to read through. It may name more than it has. */
static void offer_catalog(struct completions *all, const struct catalog *catalog, bool functions)
{
	for (size_t i = 0; functions && i < catalog->symbols.len; i++)
		if (symbol_is_code(&catalog->symbols.at[i]))
			offer_function(all, catalog->symbols.at[i].name);
	for (int id = 0; !functions && id < OWN_TYPE_TASK; id++) {
		const struct format *format = formats_by_id(catalog->formats, id);

		if (format && !str_eq(format->system, "ftrace"))
			offer_event(all, format);
	}
}

static void release(void *self)
{
	map_release(&((struct offerer *)self)->offered);
}

static void offer_recorded(struct completions *all, bool functions)
{
	static const struct output_type type = {
		.stage = {.size = sizeof(struct offerer), .event = on_event, .release = release},
		.ignores_trees = true};
	struct spec spec = SPEC_INIT;
	AUTO(session) struct session session = {0};
	uint64_t deadline = monotonic_ns() + PATIENCE;
	struct stat status;
	struct error err;

	spec.input = named_file(all);
	/* Opening a pipe would wait, and reading it would take the events away. */
	if (str_eq(spec.input, "-") ||
	    (stat(spec.input, &status) == 0 && !S_ISREG(status.st_mode)) ||
	    session_init(&session, &spec, &type, NULL, &err) < 0 ||
	    session_open(&session, &err) < 0)
		return;
	((struct offerer *)session.output)->all = all;
	((struct offerer *)session.output)->of_functions = functions;
	session_start(&session, NULL);
	while (session_step(&session)) {
		if (monotonic_ns() < deadline)
			continue;
		offer_catalog(all, &((struct recording *)session.pipeline.source)->catalog,
			      functions);
		break;
	}
}

void complete_recorded_functions(struct completions *all)
{
	if (*all->typed != '@') {
		offer_recorded(all, true);
		return;
	}
	all->typed++;
	completions_add(all, COMPLETE_FILE);
}

void complete_recorded_events(struct completions *all)
{
	offer_recorded(all, false);
}
