#include "probe/syntax.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/suggest.h"

#define DIGITS "0123456789"
#define NAME_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define MAX_TEXT 8192
#define MAX_STACK_SLOT 2048
/* How much of a long spec is quoted on each side of the caret. */
#define QUOTE_WIDTH 60

struct parser {
	struct probe_spec *spec;
	size_t at;
	struct error *err;
};

#define fail_at(p, place, ...) spec_misuse((p)->spec, place, (p)->err, __VA_ARGS__)

static const struct variable {
	const char *name;
	enum spec_root root;
} variables[] = {
	{"$retval", ROOT_RETVAL}, {"$cpu", ROOT_CPU},	{"$current", ROOT_CURRENT},
	{"$comm", ROOT_COMM},	  {"$COMM", ROOT_COMM}, {"$stack", ROOT_STACK},
	{"$params", ROOT_PARAMS},
};

void spec_add_caret(const struct probe_spec *spec, size_t at, struct error *err)
{
	size_t len = strlen(spec->text);
	size_t from = len > 2 * QUOTE_WIDTH && at > QUOTE_WIDTH ? at - QUOTE_WIDTH : 0;
	const char *before = from ? "..." : "", *after = len - from > 2 * QUOTE_WIDTH ? "..." : "";
	size_t used = MIN(strlen(err->message), sizeof(err->message) - 4 * QUOTE_WIDTH);

	snprintf(err->message + used, sizeof(err->message) - used, "\n%s%.*s%s\n%*s^", before,
		 2 * QUOTE_WIDTH, spec->text + from, after, (int)(at - from + strlen(before)), "");
}

/* True if the space between two words does not separate arguments, as in "ret = $retval". */
static bool is_cosmetic_space(const char *before, const char *after)
{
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

static const char *here(const struct parser *p)
{
	return p->spec->text + p->at;
}

static bool accept(struct parser *p, const char *text)
{
	bool found = str_starts(here(p), text);

	p->at += found ? strlen(text) : 0;
	return found;
}

static bool at_word_end(const struct parser *p)
{
	return !*here(p) || *here(p) == ' ';
}

static int expected(struct parser *p, const char *what)
{
	if (at_word_end(p))
		return fail_at(p, p->at, "%s is missing", what);
	if (!isgraph((unsigned char)*here(p)))
		return fail_at(p, p->at, "expected %s, not the byte 0x%02x", what,
			       (unsigned char)*here(p));
	return fail_at(p, p->at, "expected %s, not '%c'", what, *here(p));
}

static int take_word(struct parser *p, const char *chars, const char *what, char **word)
{
	size_t len = strspn(here(p), chars);

	if (!len)
		return expected(p, what);
	free(*word);
	*word = str_ndup(here(p), len);
	p->at += len;
	return 0;
}

static int take_name(struct parser *p, const char *what, size_t max, char **name)
{
	size_t start = p->at;

	if (isdigit((unsigned char)*here(p)))
		return fail_at(p, start, "%s cannot start with a digit", what);
	if (take_word(p, NAME_CHARS, what, name) < 0)
		return -1;
	if (p->at - start > max)
		return fail_at(p, start + max, "%s can have at most %zu characters", what, max);
	return 0;
}

/* Decimal, or hexadecimal after 0x. */
static int take_number(struct parser *p, const char *what, uint64_t min, uint64_t max,
		       uint64_t *number)
{
	size_t start = p->at;
	char *end;

	if (!isdigit((unsigned char)*here(p)))
		return expected(p, what);
	errno = 0;
	*number = strtoull(here(p), &end, tolower((unsigned char)here(p)[1]) == 'x' ? 16 : 10);
	p->at += (size_t)(end - here(p));
	if (errno || *number < min || *number > max)
		return fail_at(p, start, "%s must be from %" PRIu64 " to %" PRIu64, what, min, max);
	return 0;
}

/* The kernel keeps offsets in an int. */
static int take_offset(struct parser *p, const char *what, bool is_negative, int64_t *offset)
{
	uint64_t size = 0;

	if (take_number(p, what, 0, INT32_MAX, &size) < 0)
		return -1;
	*offset = is_negative ? -(int64_t)size : (int64_t)size;
	return 0;
}

static int take_small(struct parser *p, const char *what, uint32_t min, uint32_t max,
		      uint32_t *small)
{
	uint64_t number = 0;

	if (take_number(p, what, min, max, &number) < 0)
		return -1;
	*small = (uint32_t)number;
	return 0;
}

static int require(struct parser *p, const char *text)
{
	AUTO(mem) char *quoted = str_format("'%s'", text);

	return accept(p, text) ? 0 : expected(p, quoted);
}

/* Whether the word starts with a name that ends in '='. */
static bool is_named(const struct parser *p)
{
	return here(p)[strcspn(here(p), "= \"")] == '=';
}

static int parse_event(struct parser *p)
{
	struct probe_spec *spec = p->spec;

	if (!is_named(p))
		return 0;
	if (here(p)[strcspn(here(p), ":/=")] != '=') {
		if (take_name(p, "a group's name", PROBE_MAX_NAME, &spec->group) < 0 ||
		    (!accept(p, "/") && require(p, ":") < 0))
			return -1;
	}
	if (take_name(p, "an event's name", PROBE_MAX_NAME, &spec->event) < 0)
		return -1;
	return require(p, "=");
}

static int needs_debug_info(struct parser *p)
{
	(void)fail_at(p, p->at, "source files and lines need debug information");
	return error_hint(p->err, "name a function, or FUNC+OFFSET");
}

static int parse_kernel_function(struct parser *p)
{
	struct probe_spec *spec = p->spec;
	const char *colon = here(p) + strspn(here(p), NAME_CHARS "-");

	if (*colon == ':' && !isdigit((unsigned char)colon[1]) && !str_starts(colon, ":mod:")) {
		if (take_word(p, NAME_CHARS "-", "a module", &spec->module) < 0)
			return -1;
		spec->function_at = ++p->at;
	}
	if (!spec->module && str_starts(here(p), "0x"))
		return take_number(p, "an address", 1, UINT64_MAX, &spec->address);
	if (take_word(p, NAME_CHARS ".", "a function", &spec->function) < 0)
		return -1;
	if (!spec->module && accept(p, ":mod:"))
		return take_word(p, NAME_CHARS "-", "a module", &spec->module);
	return *here(p) == '@' ? needs_debug_info(p) : 0;
}

/* A symbol, or a qualified C++ or Rust name. A single colon ends it, as in FUNC:LINE. */
static int parse_user_function(struct parser *p)
{
	size_t start = p->at;

	do
		p->at += strspn(here(p), NAME_CHARS ".@$<>~");
	while (accept(p, "::"));
	p->spec->function = str_ndup(p->spec->text + start, p->at - start);
	return p->at > start ? 0 : expected(p, "a function");
}

static int bad_place_end(struct parser *p)
{
	if (*here(p) == ';' || (*here(p) == ':' && isdigit((unsigned char)here(p)[1])))
		return needs_debug_info(p);
	if (strchr("*?[", *here(p))) {
		(void)fail_at(p, p->at, "a probe takes one function, not a pattern");
		return error_hint(p->err, "'kft probe funcs PATTERN' lists what matches");
	}
	if (*here(p) == '%')
		return fail_at(p, p->at, "only '%%return' can follow a function");
	return expected(p, p->spec->is_return ? "a space" : "+OFFSET, %return or a space");
}

static int parse_place(struct parser *p, bool is_user)
{
	struct probe_spec *spec = p->spec;

	spec->function_at = p->at;
	if ((is_user ? parse_user_function(p) : parse_kernel_function(p)) < 0)
		return -1;
	spec->offset_at = p->at;
	spec->has_offset = accept(p, "+");
	if (spec->has_offset && take_number(p, "an offset", 0, INT32_MAX, &spec->offset) < 0)
		return -1;
	spec->is_return = accept(p, "%return");
	if (!at_word_end(p))
		return bad_place_end(p);
	if (spec->is_return && spec->offset)
		return fail_at(p, spec->offset_at, "a return probe cannot have an offset");
	return 0;
}

static bool accept_numbered(struct parser *p, const char *name)
{
	return str_starts(here(p), name) && isdigit((unsigned char)here(p)[strlen(name)]) &&
	       accept(p, name);
}

static int parse_variable(struct parser *p, struct spec_arg *arg)
{
	if (accept_numbered(p, "$arg")) {
		arg->root = ROOT_ARG;
		return take_number(p, "the N of $argN", 1, MAX_STACK_SLOT, &arg->number);
	}
	if (accept_numbered(p, "$stack")) {
		arg->root = ROOT_STACK_SLOT;
		return take_number(p, "the N of $stackN", 0, MAX_STACK_SLOT, &arg->number);
	}
	AUTO(mem) char *name = str_ndup(here(p), 1 + strspn(here(p) + 1, NAME_CHARS));
	struct suggest near = {.typed = name};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		arg->root = variables[i].root;
		if (str_eq(name, variables[i].name) && accept(p, name))
			return 0;
		suggest_offer(&near, variables[i].name);
	}
	suggest_offer(&near, "$arg1");
	(void)fail_at(p, p->at, "unknown variable '%s'", name);
	suggest_hint(&near, p->err);
	return error_hint(p->err, "there are $retval, $cpu, $current, $comm, $stack, $stackN, "
				  "$argN and $params");
}

static int parse_memory(struct parser *p, struct spec_arg *arg)
{
	if (accept(p, "+")) {
		arg->root = ROOT_FILE_OFFSET;
		return take_number(p, "an offset", 0, INT64_MAX, &arg->number);
	}
	if (isdigit((unsigned char)*here(p))) {
		arg->root = ROOT_ADDRESS;
		return take_number(p, "an address", 0, UINT64_MAX, &arg->number);
	}
	arg->root = ROOT_SYMBOL;
	if (take_word(p, NAME_CHARS ".", "a symbol", &arg->word) < 0)
		return -1;
	bool is_negative = !str_starts(here(p), "->") && accept(p, "-");

	if (is_negative || accept(p, "+"))
		return take_offset(p, "an offset", is_negative, &arg->offset);
	return 0;
}

static int parse_constant(struct parser *p, struct spec_arg *arg)
{
	if (accept(p, "\"")) {
		arg->root = ROOT_TEXT;
		if (take_word(p, NAME_CHARS ".,-", "a letter or digit", &arg->word) < 0)
			return -1;
		return require(p, "\"");
	}
	bool is_negative = accept(p, "-");

	arg->root = ROOT_NUMBER;
	if (take_number(p, "a number", 0, is_negative ? INT64_MAX : UINT64_MAX, &arg->number) < 0)
		return -1;
	arg->number = is_negative ? -arg->number : arg->number;
	return 0;
}

static int parse_root(struct parser *p, struct spec_arg *arg)
{
	arg->root_at = p->at;
	if (*here(p) == '$')
		return parse_variable(p, arg);
	if (accept(p, "@"))
		return parse_memory(p, arg);
	if (accept(p, "\\"))
		return parse_constant(p, arg);
	if (accept(p, "%")) {
		arg->root = ROOT_REGISTER;
		return take_word(p, NAME_CHARS, "a register", &arg->word);
	}
	arg->root = ROOT_PARAMETER;
	if (isdigit((unsigned char)*here(p))) {
		(void)fail_at(p, p->at, "an argument cannot start with a digit");
		return error_hint(p->err, "an offset has a sign, as in +8(ARG); a constant is \\8");
	}
	if (take_word(p, NAME_CHARS, "an argument", &arg->word) == 0)
		return 0;
	if (*here(p) && *here(p) != ' ' && *here(p) != ':')
		return -1;
	return error_hint(p->err, "if you typed a $name here, put the spec in single quotes");
}

static int parse_members(struct parser *p, struct spec_arg *arg)
{
	for (;;) {
		struct spec_step step = {.kind = STEP_ARROW};

		if (accept(p, "."))
			step.kind = STEP_DOT;
		else if (accept(p, "["))
			step.kind = STEP_INDEX;
		else if (!accept(p, "->"))
			return 0;
		step.at = p->at;
		if (step.kind == STEP_INDEX) {
			if (take_offset(p, "an index", accept(p, "-"), &step.number) < 0 ||
			    require(p, "]") < 0)
				return -1;
		} else if (take_word(p, NAME_CHARS, "a member", &step.member) < 0) {
			return -1;
		}
		vec_push(arg, step);
	}
}

static int parse_value(struct parser *p, struct spec_arg *arg, int depth)
{
	struct spec_step load = {.kind = STEP_LOAD, .at = p->at};
	bool is_negative = accept(p, "-");

	if (!is_negative && !accept(p, "+"))
		return parse_root(p, arg) < 0 ? -1 : parse_members(p, arg);
	if (depth == FIELD_MAX_LOADS)
		return fail_at(p, load.at, "an argument can follow at most %d pointers", depth);
	load.is_user = accept(p, "u");
	if (take_offset(p, "an offset", is_negative, &load.number) < 0 || require(p, "(") < 0 ||
	    parse_value(p, arg, depth + 1) < 0 || require(p, ")") < 0)
		return -1;
	vec_push(arg, load);
	return parse_members(p, arg);
}

static int parse_bits(struct parser *p, struct field_type *type)
{
	size_t start = p->at;
	uint32_t bits = 0;

	if (take_small(p, "a bit-field's width", 1, 64, &type->bit_size) < 0 ||
	    require(p, "@") < 0 ||
	    take_small(p, "a bit-field's offset", 0, 63, &type->bit_offset) < 0 ||
	    require(p, "/") < 0 || take_small(p, "a container's size", 8, 64, &bits) < 0)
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

	if (take_word(p, NAME_CHARS "%", "a type", &name) < 0)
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
				  "symbol, symstr, %%pd, %%pD, bWIDTH@OFFSET/SIZE and TYPE[N]");
}

static int parse_type(struct parser *p, struct field_type *type)
{
	if ((accept_numbered(p, "b") ? parse_bits(p, type) : parse_named_type(p, type)) < 0)
		return -1;
	if (!accept(p, "["))
		return 0;
	if (type->kind == TYPE_BITS || type->kind >= TYPE_SYMSTR)
		return fail_at(p, p->at - 1, "the kernel has no arrays of this type");
	if (take_small(p, "an array's length", 1, FIELD_MAX_COUNT, &type->count) < 0)
		return -1;
	return require(p, "]");
}

static int parse_arg(struct parser *p, struct spec_arg *arg)
{
	arg->name_at = p->at;
	if (is_named(p) &&
	    (take_name(p, "a field's name", FIELD_MAX_NAME, &arg->name) < 0 || require(p, "=") < 0))
		return -1;
	if (parse_value(p, arg, 0) < 0)
		return -1;
	bool has_type = accept(p, ":");

	arg->type_at = has_type ? p->at : arg->root_at;
	if (has_type && parse_type(p, &arg->type) < 0)
		return -1;
	if (!at_word_end(p))
		return expected(p, has_type ? "a space" : ":TYPE or a space");
	if (arg->root == ROOT_PARAMS && (arg->name || arg->len || has_type))
		return fail_at(p, arg->root_at, "$params takes no name, member or type");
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
	while (accept(&p, " ")) {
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
		vec_each(step, arg)
			free(step->member);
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
	*spec = (struct probe_spec){0};
}
