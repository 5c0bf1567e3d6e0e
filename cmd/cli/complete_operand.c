#include "cmd/cli/complete_operand.h"

#include "cmd/cli/complete_argument.h"
#include "cmd/cli/scanner.h"
#include "cmd/cmd.h"
#include "format/enum_names.h"
#include "kernel/events.h"
#include "probe/registry.h"
#include "probe/scanner.h"

/* The last -G, or else the last -T, and the program that it belongs to. */
static struct probe_request find_root(const struct completions *all)
{
	struct scanner scanner = scanner_start(all->syntax, all->argc, all->argv);
	struct probe_request graphed = {0}, traced = {0};
	const char *binary = NULL;
	struct token token;

	while ((token = scanner_next(&scanner)).kind != TOKEN_END) {
		int letter = token.kind == TOKEN_OPTION ? token.option->letter : 0;

		/* In 'probe run', -x is for the specs alone. */
		if (letter == 'x' && !str_eq(all->syntax->name, "probe run"))
			binary = token.value;
		if (letter == 'G' || letter == 'T')
			*(letter == 'G' ? &graphed : &traced) =
				(struct probe_request){.spec = token.value, .binary = binary};
	}
	return graphed.spec ? graphed : traced;
}

void complete_operand(struct completions *all)
{
	struct probe_request root = find_root(all);

	if (!completions_are_live(all))
		return;
	if (!root.spec) {
		complete_filter(all);
		return;
	}
	AUTO(mem)
	char *first = str_ndup(root.spec,
			       root.binary ? user_name_length(root.spec) : strcspn(root.spec, ","));

	root.spec = first;
	all->is_open = true;
	complete_argument_at(all, &root, true);
}

/* The field in "FIELD == ", or NULL if the text does not end in a comparison's operator. */
static const struct field *compared_field(const struct format *format, const char *start,
					  const char *end)
{
	const char *at = end;

	while (at > start && strchr(" =!<>&", at[-1]))
		at--;
	AUTO(mem) char *between = str_ndup(at, (size_t)(end - at));

	if (!strpbrk(between, "=<>&") || strstr(between, "&&"))
		return NULL;
	for (end = at; at > start && strchr(NAME_CHARS, at[-1]);)
		at--;
	AUTO(mem) char *name = str_ndup(at, (size_t)(end - at));

	return format_field(format, name);
}

static void offer_from(struct completions *all, const struct format *format, const char *start)
{
	const struct field *compared = compared_field(format, start, all->typed);
	AUTO(strings) struct strings names = {0};

	if (compared)
		field_list_names(format, compared, &names);
	vec_each(name, &names)
		completions_offer(all, *name, NULL);
	for (size_t i = format->common_count; !compared && i < format->field_count; i++)
		completions_offer(all, format->fields[i].name, format->fields[i].type);
}

void complete_filter(struct completions *all)
{
	const char *pattern = completions_option(all, 'e', "event"), *start = all->typed;
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	AUTO(strings) struct strings events = {0};
	struct error err;

	if (!pattern ||
	    kernel_open(&kernel, tracefs_without_automount(globals.tracefs), &err) < 0 ||
	    events_select(&kernel.fs, pattern, &events, &err) < 0 || !events.len)
		return;
	registry_read_decodings(&kernel.fs, &kernel.decodings);
	const struct format *format = chosen_format_load(&kernel, events.at[0], &err);

	all->is_open = true;
	for (all->typed += strlen(start); all->typed > start && strchr(NAME_CHARS, all->typed[-1]);)
		all->typed--;
	if (format)
		offer_from(all, format, start);
}
