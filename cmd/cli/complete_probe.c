#include "cmd/cli/complete_probe.h"

#include <ctype.h>

#include "cmd/cli/complete.h"
#include "cmd/cli/complete_cast.h"
#include "cmd/cli/complete_program.h"
#include "cmd/cmd.h"
#include "probe/describe.h"
#include "probe/field.h"

/* Moves `typed` past the last of any of `marks`, and says whether there was one. */
static bool skip_past(struct completions *all, const char *marks)
{
	const char *start = all->typed;

	for (const char *mark; (mark = strpbrk(all->typed, marks));)
		all->typed = mark + 1;
	return all->typed != start;
}

static void complete_place(struct completions *all, const char *binary, const char *module)
{
	skip_past(all, "=");
	if (strchr(all->typed, '%')) {
		all->typed = strchr(all->typed, '%');
		completions_offer(all, "%return", "when the function returns");
	} else if (binary) {
		complete_in_binary(all, binary);
	} else if (!strpbrk(all->typed, ":+")) {
		complete_functions_in(all, module);
	} else if (!strchr(all->typed, '+')) {
		complete_events(all);
	}
}

static void offer_typed(struct completions *all, const char *name, struct ktype type)
{
	if (!*name || !str_starts(name, all->typed))
		return;
	AUTO(mem) char *help = ktype_spell(type, NULL);

	completions_offer(all, name, help);
}

static void offer_roots(struct completions *all, const struct subject *subject)
{
	vec_each(parameter, &subject->function)
		offer_typed(all, parameter->name, parameter->type);
	for (const struct probe_variable *variable = probe_variables; variable->name; variable++) {
		AUTO(mem) char *name = str_ndup(variable->name, strcspn(variable->name, "N"));

		/* $stack is offered once, and not again as the start of $stackN. */
		if (subject_has_variable(subject, variable) && !str_eq(variable->name, "$stackN"))
			completions_offer(all, name, variable->help);
	}
}

/* `start` is where the argument starts, and `typed` is just after its last operator. */
static void offer_members(struct completions *all, struct subject *subject, const char *start)
{
	AUTO(mem) char *holder = str_ndup(start, (size_t)(all->typed - start));
	AUTO(kmembers) struct kmembers members = {0};
	bool is_arrow = str_ends(holder, "->");
	struct kmember value;
	struct error err;

	holder[strlen(holder) - (is_arrow ? 2 : 1)] = '\0';
	if (subject_follow(subject, holder, &value, &err) < 0)
		return;
	ktype_members(&members, value.type);
	vec_each(member, &members)
		if (member->is_through_pointer == is_arrow)
			offer_typed(all, member->name, member->type);
}

static void complete_argument(struct completions *all, const char *place, const char *binary,
			      const char *module)
{
	AUTO(subject)
	struct subject subject = {.is_user = binary,
				  .is_return = strstr(place, "%return"),
				  .tracefs_dir = tracefs_without_automount(globals.tracefs)};
	const char *function = strchr(place, '=') ? strchr(place, '=') + 1 : place;
	AUTO(mem) char *name = str_ndup(function, strcspn(function, "+%"));
	struct error err;

	if (skip_past(all, ":")) {
		for (const struct named_type *type = named_types; type->name; type++)
			completions_offer(all, type->name, NULL);
		return;
	}
	skip_past(all, "=()");
	const char *start = all->typed;

	const struct probe_request request = {place, binary, module,
					      .vmlinux = completions_option(all, 'k', "vmlinux")};
	const char *colon = strrchr(place, ':');

	if (binary || (colon && isdigit((unsigned char)colon[1])))
		subject_find_source(&subject, &request, &err);
	else if (!str_starts(start, "$current"))
		subject_find_types(&subject, name, module, &err);
	if (skip_past(all, ">."))
		offer_members(all, &subject, start);
	else
		offer_roots(all, &subject);
}

void complete_probe_spec(struct completions *all)
{
	const char *binary = completions_option(all, 'x', "exec");
	const char *module = completions_option(all, 0, "module");

	all->is_open = true;
	/* A control character would not come back to the shell as it was typed. */
	if (strpbrk(all->typed, "\t\r\n"))
		return;
	all->typed += strspn(all->typed, " ");
	AUTO(mem) char *place = str_ndup(all->typed, strcspn(all->typed, " "));

	if (!binary && complete_cast(all, module))
		return;
	if (skip_past(all, " "))
		complete_argument(all, place, binary, module);
	else
		complete_place(all, binary, module);
}
