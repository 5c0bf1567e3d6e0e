#include "cmd/cli/complete_cast.h"

#include "probe/cast.h"
#include "probe/scanner.h"

static const char *back_over(const char *start, const char *end, const char *chars)
{
	while (end > start && strchr(chars, end[-1]))
		end--;
	return end;
}

/* As in "(const struct nft_ch". */
static bool offer_type_names(struct completions *all, struct kernel_types *types)
{
	static const char *const keywords[] = {"struct", "union", "enum"};
	const char *start = all->typed, *end = start + strlen(start);
	const char *name = back_over(start, end, NAME_CHARS), *gap = back_over(start, name, " ");
	const char *open = back_over(start, end, NAME_CHARS " ");
	const char *word = back_over(start, gap, NAME_CHARS);
	AUTO(mem) char *keyword = str_ndup(word, (size_t)(gap - word));
	AUTO(strings) struct strings names = {0};

	if (open == start || open[-1] != '(')
		return false;
	all->typed = name;
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		if (str_eq(keyword, keywords[i])) {
			cast_list_types(&names, types, keyword, name);
			vec_each(each, &names)
				completions_offer(all, *each, NULL);
			return true;
		}
		if (*name)
			completions_offer(all, keywords[i], "a cast");
	}
	/* The parenthesis may also be around a parameter, so the caller goes on. */
	all->typed = start;
	return false;
}

/* The start of the "(...)" that the members before `end` belong to, or NULL. */
static const char *find_holder(const char *start, const char *end)
{
	const char *at = back_over(start, end, NAME_CHARS "->.[]");

	if (at == start || at[-1] != ')' || (at < end && !strchr("-.[", *at)))
		return NULL;
	for (int depth = 0; at > start;) {
		at--;
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at;
	}
	return NULL;
}

/* What comes before the last cast does not matter to the type. */
static bool follow(struct value *value, const char *holder, const struct type_scope *scope)
{
	AUTO(mem) char *text = str_format("f%%return %s", holder);
	AUTO(probe_spec) struct probe_spec spec = {0};
	const struct spec_step *cast = NULL;
	struct error err;

	if (probe_spec_parse(&spec, text, false, &err) < 0 || spec.len != 1)
		return false;
	vec_each(step, spec.at)
		cast = step->kind == STEP_CAST ? step : cast;
	if (!cast || value_cast(value, cast, scope, &err) < 0)
		return false;
	while (cast++ < vec_last(spec.at))
		if (value_step(value, cast, &err) < 0)
			return false;
	return value->type.btf;
}

static bool offer_members(struct completions *all, const struct type_scope *scope)
{
	const char *name = back_over(all->typed, all->typed + strlen(all->typed), NAME_CHARS);
	AUTO(mem) char *before = str_ndup(all->typed, (size_t)(name - all->typed));
	AUTO(kmembers) struct kmembers members = {0};
	AUTO(value) struct value value = {0};
	bool is_arrow = str_ends(before, "->");

	if (!is_arrow && !str_ends(before, "."))
		return false;
	before[strlen(before) - (is_arrow ? 2 : 1)] = '\0';
	const char *holder = find_holder(before, before + strlen(before));

	if (!holder)
		return false;
	all->typed = name;
	if (follow(&value, holder, scope))
		ktype_members(&members, value.pointee.btf ? value.pointee : value.type);
	vec_each(member, &members) {
		AUTO(mem) char *help = ktype_spell(member->type, NULL);

		if (is_arrow == (member->is_through_pointer || value.pointee.btf))
			completions_offer(all, member->name, help);
	}
	return true;
}

bool complete_cast(struct completions *all, const char *module)
{
	AUTO(kernel_types) struct kernel_types types = {0};

	if (!strchr(all->typed, '('))
		return false;
	const struct type_scope scope = {&types,
					 .own = module ? kernel_types_btf(&types, module) : NULL};

	return offer_type_names(all, &types) || offer_members(all, &scope);
}
