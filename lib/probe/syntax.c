#include "probe/syntax.h"

#include <ctype.h>

#include "base/suggest.h"
#include "probe/scanner.h"

#define MAX_TEXT 8192
#define MAX_STACK_SLOT 2048
#define MAX_PARENTHESES 32
#define MAX_STARS 4

static const struct variable {
	const char *name;
	enum spec_root root;
} variables[] = {
	{"$retval", ROOT_RETVAL}, {"$cpu", ROOT_CPU},	  {"$current", ROOT_CURRENT},
	{"$comm", ROOT_COMM},	  {"$COMM", ROOT_COMM},	  {"$stack", ROOT_STACK},
	{"$params", ROOT_PARAMS}, {"$vars", ROOT_PARAMS},
};

/* True if the space between two words does not separate arguments, as in "ret = $retval". */
static bool is_cosmetic_space(const char *before, const char *after)
{
	if (user_name_ends_in_operator(before) && *after != '=')
		return str_starts(after, "%return");
	return str_ends(before, "=") || str_ends(before, "(") || str_ends(before, "->") ||
	       str_ends(before, ":") || strchr("=):", *after) || str_starts(after, "->") ||
	       str_starts(after, "%return");
}

static char *normalise(const char *text)
{
	AUTO(mem) char *start = str_ndup(text, strnlen(text, MAX_TEXT));
	AUTO(strings) struct strings words = {0};
	struct buf line = {0};

	strings_split(&words, start, " \t\r\n\v\f");
	for (size_t i = 0; i < words.len; i++) {
		if (i && !is_cosmetic_space(words.at[i - 1], words.at[i]))
			buf_putc(&line, ' ');
		buf_puts(&line, words.at[i]);
	}
	return buf_detach(&line);
}

static bool accept_numbered(struct parser *p, const char *name)
{
	return str_starts(here(p), name) && isdigit((unsigned char)here(p)[strlen(name)]) &&
	       spec_accept(p, name);
}

static int parse_variable(struct parser *p, struct spec_arg *arg)
{
	if (accept_numbered(p, "$arg")) {
		arg->root = ROOT_ARG;
		return spec_take_number(p, "the N of $argN", 1, MAX_STACK_SLOT, &arg->number);
	}
	if (accept_numbered(p, "$stack")) {
		arg->root = ROOT_STACK_SLOT;
		return spec_take_number(p, "the N of $stackN", 0, MAX_STACK_SLOT, &arg->number);
	}
	AUTO(mem) char *name = str_ndup(here(p), 1 + strspn(here(p) + 1, NAME_CHARS));
	struct suggest near = {.typed = name};

	arg->takes_locals = str_eq(name, "$vars");
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		arg->root = variables[i].root;
		if (str_eq(name, variables[i].name) && spec_accept(p, name))
			return 0;
		suggest_offer(&near, variables[i].name);
	}
	suggest_offer(&near, "$arg1");
	(void)fail_at(p, p->at, "unknown variable '%s'", name);
	suggest_hint(&near, p->err);
	return error_hint(p->err, "there are $retval, $cpu, $current, $comm, $stack, $stackN, "
				  "$argN, $params and $vars");
}

static int parse_memory(struct parser *p, struct spec_arg *arg)
{
	if (spec_accept(p, "+")) {
		arg->root = ROOT_FILE_OFFSET;
		return spec_take_number(p, "an offset", 0, INT64_MAX, &arg->number);
	}
	if (isdigit((unsigned char)*here(p))) {
		arg->root = ROOT_ADDRESS;
		return spec_take_number(p, "an address", 0, UINT64_MAX, &arg->number);
	}
	arg->root = ROOT_SYMBOL;
	if (spec_take_word(p, NAME_CHARS ".", "a symbol", &arg->word) < 0)
		return -1;
	bool is_negative = !str_starts(here(p), "->") && spec_accept(p, "-");

	if (is_negative || spec_accept(p, "+"))
		return spec_take_offset(p, "an offset", is_negative, &arg->offset);
	return 0;
}

static int parse_constant(struct parser *p, struct spec_arg *arg)
{
	if (spec_accept(p, "\"")) {
		arg->root = ROOT_TEXT;
		if (spec_take_word(p, NAME_CHARS ".,-", "a letter or digit", &arg->word) < 0)
			return -1;
		return spec_require(p, "\"");
	}
	bool is_negative = spec_accept(p, "-");

	arg->root = ROOT_NUMBER;
	if (spec_take_number(p, "a number", 0, is_negative ? INT64_MAX : UINT64_MAX, &arg->number) <
	    0)
		return -1;
	arg->number = is_negative ? -arg->number : arg->number;
	return 0;
}

static int parse_root(struct parser *p, struct spec_arg *arg)
{
	arg->root_at = p->at;
	if (*here(p) == '$')
		return parse_variable(p, arg);
	if (spec_accept(p, "@"))
		return parse_memory(p, arg);
	if (spec_accept(p, "\\"))
		return parse_constant(p, arg);
	if (spec_accept(p, "%")) {
		arg->root = ROOT_REGISTER;
		return spec_take_word(p, NAME_CHARS, "a register", &arg->word);
	}
	arg->root = ROOT_PARAMETER;
	if (isdigit((unsigned char)*here(p))) {
		(void)fail_at(p, p->at, "an argument cannot start with a digit");
		return error_hint(p->err, "an offset has a sign, as in +8(ARG); a constant is \\8");
	}
	if (spec_take_word(p, NAME_CHARS, "an argument", &arg->word) == 0)
		return 0;
	if (*here(p) && *here(p) != ' ' && *here(p) != ':')
		return -1;
	return error_hint(p->err, "if you typed a $name here, put the spec in single quotes");
}

static int parse_members(struct parser *p, struct spec_arg *arg)
{
	for (;;) {
		struct spec_step step = {.kind = STEP_ARROW};

		if (spec_accept(p, "."))
			step.kind = STEP_DOT;
		else if (spec_accept(p, "["))
			step.kind = STEP_INDEX;
		else if (!spec_accept(p, "->"))
			return 0;
		step.at = p->at;
		if (step.kind == STEP_INDEX) {
			if (spec_take_offset(p, "an index", spec_accept(p, "-"), &step.number) <
				    0 ||
			    spec_require(p, "]") < 0)
				return -1;
		} else if (spec_take_word(p, NAME_CHARS, "a member", &step.member) < 0) {
			return -1;
		}
		vec_push(arg, step);
	}
}

/* After a '(': whether a type follows. One word is a type if a value comes after it. */
static bool starts_cast(const struct parser *p)
{
	size_t word = strspn(here(p), NAME_CHARS), len = strspn(here(p), NAME_CHARS " *");
	const char *next = here(p) + len + (here(p)[len] == ')');

	if (!word || isdigit((unsigned char)*here(p)))
		return false;
	return len > word ||
	       (here(p)[len] == ')' && *next && !strchr(").[:", *next) && !str_starts(next, "->"));
}

static int parse_type_name(struct parser *p, struct spec_step *cast, struct strings *words)
{
	while (!spec_accept(p, ")")) {
		AUTO(mem) char *word = NULL;

		if (spec_accept(p, " "))
			continue;
		if (spec_accept(p, "*")) {
			if (++cast->number > MAX_STARS)
				return fail_at(p, p->at - 1, "a cast can have at most %d stars",
					       MAX_STARS);
			continue;
		}
		size_t start = p->at;

		if (spec_take_word(p, NAME_CHARS, "the cast's ')'", &word) < 0)
			return -1;
		cast->is_user |= str_eq(word, "__user");
		if (str_eq(word, "const") || str_eq(word, "volatile") || str_eq(word, "__user"))
			continue;
		if (cast->number)
			return fail_at(p, start, "the cast's ')' is missing");
		strings_add(words, word);
	}
	return words->len ? 0 : fail_at(p, cast->at, "the cast names no type");
}

/* How many loads and parentheses are around a value. */
struct nesting {
	int loads, parentheses;
};

static int parse_value(struct parser *p, struct spec_arg *arg, struct nesting around);

/* As in C, members bind more tightly than a cast. */
static int parse_parenthesis(struct parser *p, struct spec_arg *arg, struct nesting around)
{
	struct spec_step cast = {.kind = STEP_CAST, .at = p->at};
	AUTO(strings) struct strings words = {0};

	if (++around.parentheses > MAX_PARENTHESES)
		return fail_at(p, p->at - 1,
			       "an argument can nest at most %d parentheses and casts",
			       MAX_PARENTHESES);
	if (!starts_cast(p))
		return parse_value(p, arg, around) < 0 || spec_require(p, ")") < 0
			       ? -1
			       : parse_members(p, arg);
	if (parse_type_name(p, &cast, &words) < 0)
		return -1;
	spec_accept(p, " ");
	if (parse_value(p, arg, around) < 0)
		return -1;
	cast.type_name = strings_join(&words, " ");
	vec_push(arg, cast);
	return 0;
}

static int parse_value(struct parser *p, struct spec_arg *arg, struct nesting around)
{
	struct spec_step load = {.kind = STEP_LOAD, .at = p->at};

	if (spec_accept(p, "("))
		return parse_parenthesis(p, arg, around);
	bool is_negative = spec_accept(p, "-");

	if (!is_negative && !spec_accept(p, "+"))
		return parse_root(p, arg) < 0 ? -1 : parse_members(p, arg);
	if (around.loads++ == FIELD_MAX_LOADS)
		return fail_at(p, load.at, "an argument can follow at most %d pointers",
			       FIELD_MAX_LOADS);
	load.is_user = spec_accept(p, "u");
	if (spec_take_offset(p, "an offset", is_negative, &load.number) < 0 ||
	    spec_require(p, "(") < 0 || parse_value(p, arg, around) < 0 || spec_require(p, ")") < 0)
		return -1;
	vec_push(arg, load);
	return parse_members(p, arg);
}

static int parse_bits(struct parser *p, struct field_type *type)
{
	size_t start = p->at;
	uint32_t bits = 0;

	if (spec_take_small(p, "a bit-field's width", 1, 64, &type->bit_size) < 0 ||
	    spec_require(p, "@") < 0 ||
	    spec_take_small(p, "a bit-field's offset", 0, 63, &type->bit_offset) < 0 ||
	    spec_require(p, "/") < 0 || spec_take_small(p, "a container's size", 8, 64, &bits) < 0)
		return -1;
	if (bits & (bits - 1))
		return fail_at(p, p->at - 1, "a container has 8, 16, 32 or 64 bits");
	if (type->bit_size + type->bit_offset > bits)
		return fail_at(p, start, "the bit-field ends outside its %u bits", bits);
	type->kind = TYPE_BITS;
	type->size = bits / 8;
	return 0;
}

static int parse_named_type(struct parser *p, struct field_type *type)
{
	AUTO(mem) char *name = NULL;
	size_t start = p->at;

	if (spec_take_word(p, NAME_CHARS "%", "a type", &name) < 0)
		return -1;
	struct suggest near = {.typed = name};

	for (const struct named_type *row = named_types; row->name; row++) {
		*type = row->type;
		if (str_eq(name, row->name))
			return 0;
		suggest_offer(&near, row->name);
	}
	(void)fail_at(p, start, "unknown type '%s'", name);
	suggest_hint(&near, p->err);
	return error_hint(p->err, "there are u8..u64, s8..s64, x8..x64, char, string, ustring, "
				  "symbol, symstr, %%pd, %%pD, be16..be64, ipv4, ipv6, mac, errno, "
				  "bWIDTH@OFFSET/SIZE and TYPE[N]");
}

static int parse_type(struct parser *p, struct field_type *type)
{
	if ((accept_numbered(p, "b") ? parse_bits(p, type) : parse_named_type(p, type)) < 0)
		return -1;
	if (!spec_accept(p, "["))
		return 0;
	if (type->kind == TYPE_BITS || type->kind >= TYPE_SYMSTR || type->decoding)
		return fail_at(p, p->at - 1, "the kernel has no arrays of this type");
	if (spec_take_small(p, "an array's length", 1, FIELD_MAX_COUNT, &type->count) < 0)
		return -1;
	return spec_require(p, "]");
}

static int parse_arg(struct parser *p, struct spec_arg *arg)
{
	arg->name_at = p->at;
	if (spec_is_named(p) &&
	    (spec_take_name(p, "a field's name", FIELD_MAX_NAME, &arg->name) < 0 ||
	     spec_require(p, "=") < 0))
		return -1;
	if (parse_value(p, arg, (struct nesting){0}) < 0)
		return -1;
	bool has_type = spec_accept(p, ":");

	arg->type_at = has_type ? p->at : arg->root_at;
	if (has_type && parse_type(p, &arg->type) < 0)
		return -1;
	if (!at_word_end(p))
		return spec_expected(p, has_type ? "a space" : ":TYPE or a space");
	if (arg->root == ROOT_PARAMS && (arg->name || arg->len || has_type))
		return fail_at(p, arg->root_at, "%s takes no name, member or type",
			       arg->takes_locals ? "$vars" : "$params");
	if (arg->root == ROOT_RETVAL && !p->spec->is_return) {
		(void)fail_at(p, arg->root_at, "$retval exists only in a return probe");
		return error_hint(p->err, "put %%return after the function's name");
	}
	return 0;
}

int probe_spec_parse(struct probe_spec *spec, const char *text, bool is_user, struct error *err)
{
	struct parser p = {.spec = spec, .err = err};

	*spec = (struct probe_spec){.text = normalise(text)};
	if (strnlen(text, MAX_TEXT + 1) > MAX_TEXT)
		return fail_at(&p, strlen(spec->text), "a spec can have at most %d bytes",
			       MAX_TEXT);
	if (parse_event(&p) < 0 || parse_place(&p, is_user) < 0)
		return -1;
	while (spec_accept(&p, " ")) {
		if (spec->len == PROBE_MAX_FIELDS)
			return fail_at(&p, p.at, "a probe can have at most %d arguments",
				       PROBE_MAX_FIELDS);
		vec_push(spec, (struct spec_arg){0});
		if (parse_arg(&p, vec_last(spec)) < 0)
			return -1;
	}
	return 0;
}

void probe_spec_release(struct probe_spec *spec)
{
	vec_each(arg, spec) {
		vec_each(step, arg) {
			free(step->member);
			free(step->type_name);
		}
		vec_free(arg);
		free(arg->name);
		free(arg->word);
	}
	vec_free(spec);
	free(spec->text);
	free(spec->group);
	free(spec->event);
	free(spec->module);
	free(spec->function);
	free(spec->provider);
	*spec = (struct probe_spec){0};
}
