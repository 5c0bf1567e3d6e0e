#include "cmd/cli/complete_argument.h"

#include <ctype.h>

#include "cmd/cmd.h"
#include "probe/describe.h"
#include "probe/scanner.h"

static const char *back_over(const char *start, const char *end, const char *chars)
{
	while (end > start && strchr(chars, end[-1]))
		end--;
	return end;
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

/* As in "(const struct nft_ch". False if the word need not be a type's name. */
static bool offer_type_names(struct completions *all, struct subject *subject, const char *start)
{
	static const char *const keywords[] = {"struct", "union", "enum"};
	const char *gap = back_over(start, all->typed, " "),
		   *word = back_over(start, gap, NAME_CHARS);
	const char *open = back_over(start, all->typed, NAME_CHARS " ");
	AUTO(mem) char *keyword = str_ndup(word, (size_t)(gap - word));
	AUTO(strings) struct strings names = {0};

	if (open == start || open[-1] != '(')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		if (str_eq(keyword, keywords[i])) {
			const struct type_scope scope = subject_types(subject);

			cast_list_types(&names, &scope, keyword, all->typed);
			vec_each(name, &names)
				completions_offer(all, *name, NULL);
			return true;
		}
		if (*all->typed)
			completions_offer(all, keywords[i], "a cast");
	}
	return false;
}

/* The start of the value that ends at `end`, such as "a->b" or "((struct c *)a)->b[1]". */
static const char *holder_start(const char *start, const char *end)
{
	const char *at = end;

	do {
		end = at;
		at = back_over(start, at, NAME_CHARS "$.]");
		if (at - start >= 2 && (str_starts(at - 2, "->") || str_starts(at - 2, "[-")))
			at -= 2;
		else if (at > start && at[-1] == '[')
			at--;
	} while (at < end);
	if (!strchr("-.[", *at))
		return at;
	for (int depth = 0; at > start && (depth || at == end); at--)
		depth += (at[-1] == ')') - (at[-1] == '(');
	return at;
}

/* `end` is at the operator before the member. */
static void offer_members(struct completions *all, struct subject *subject, const char *start,
			  const char *end)
{
	start = holder_start(start, end);
	AUTO(mem) char *holder = str_ndup(start, (size_t)(end - start));
	AUTO(kmembers) struct kmembers members = {0};
	struct kmember value;
	struct error err;

	subject_follow(subject, holder, &value, &members, &err);
	vec_each(member, &members)
		if (member->is_through_pointer == (*end == '-'))
			offer_typed(all, member->name, member->type);
}

static void find_subject(struct subject *subject, struct probe_request place)
{
	AUTO(mem) char *name = str_ndup(place.spec, strcspn(place.spec, "+%"));
	const char *colon = strrchr(place.spec, ':');
	struct error err;

	if (place.binary || (colon && isdigit((unsigned char)colon[1])))
		subject_find_source(subject, &place, &err);
	else
		subject_find_types(subject, name, place.module, &err);
}

void complete_argument_at(struct completions *all, const struct probe_request *place,
			  bool has_result)
{
	AUTO(subject)
	struct subject subject = {.is_user = place->binary,
				  .is_return = has_result,
				  .tracefs_dir = tracefs_without_automount(globals.tracefs)};
	const char *start = all->typed;
	const char *word = back_over(start, start + strlen(start), NAME_CHARS "$@%");
	struct probe_request request = *place;

	all->typed = word;
	if (word > start && word[-1] == ':') {
		for (const struct named_type *type = named_types; type->name; type++)
			completions_offer(all, type->name, NULL);
		return;
	}
	request.vmlinux = completions_option(all, 'k', "vmlinux");
	find_subject(&subject, request);
	if (word > start && word[-1] == '.')
		offer_members(all, &subject, start, word - 1);
	else if (word - start >= 2 && str_starts(word - 2, "->"))
		offer_members(all, &subject, start, word - 2);
	else if (!offer_type_names(all, &subject, start))
		offer_roots(all, &subject);
}
