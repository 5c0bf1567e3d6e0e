/* Parses the start of a probe's SPEC: the event's name, and the place. */
#include <ctype.h>

#include "probe/scanner.h"

int parse_event(struct parser *p)
{
	struct probe_spec *spec = p->spec;

	if (!spec_is_named(p) || user_name_has_equals(here(p)))
		return 0;
	if (here(p)[strcspn(here(p), ":/=")] != '=') {
		if (spec_take_name(p, "a group's name", PROBE_MAX_NAME, &spec->group) < 0 ||
		    (!spec_accept(p, "/") && spec_require(p, ":") < 0))
			return -1;
	}
	if (spec_take_name(p, "an event's name", PROBE_MAX_NAME, &spec->event) < 0)
		return -1;
	return spec_require(p, "=");
}

/* perf's FUNC@FILE and FUNC;PATTERN. */
static int unknown_source_form(struct parser *p)
{
	(void)fail_at(p, p->at, "kft does not take '%c' after a function", *here(p));
	return error_hint(p->err, "write FUNC:LINE or FILE:LINE");
}

static bool at_line(const char *text)
{
	return *text == ':' && isdigit((unsigned char)text[1]);
}

/* Only its suffix tells a file from a function, since Go's names have dots and slashes too. */
bool spec_is_source_file(const char *word)
{
	static const char *const suffixes[] = {".c",  ".h",  ".cc",  ".cpp", ".cxx", ".c++",
					       ".C",  ".hh", ".hpp", ".hxx", ".tcc", ".inc",
					       ".rs", ".go", ".S",   ".s",   ".y",   ".zig"};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (str_ends(word, suffixes[i]))
			return true;
	return false;
}

/* Takes the FILE of FILE:LINE, if that is what comes next. */
static bool accept_file(struct parser *p)
{
	size_t len = strspn(here(p), NAME_CHARS "./+-@");
	AUTO(mem) char *word = str_ndup(here(p), len);

	if (!at_line(here(p) + len) || !spec_is_source_file(word))
		return false;
	p->spec->function = str_dup(word);
	p->spec->is_file = true;
	p->at += len;
	return true;
}

static int parse_line(struct parser *p)
{
	struct probe_spec *spec = p->spec;

	if (!spec->function)
		return fail_at(p, p->at,
			       "a line needs a function's name or a file, not an address");
	spec->has_line = true;
	spec->offset_at = ++p->at;
	if (spec_take_small(p, "a line", spec->is_file, INT32_MAX / 2, &spec->line) < 0)
		return -1;
	if (str_starts(here(p), "%return"))
		return fail_at(p, p->at, "a return probe cannot have a line");
	return at_word_end(p) ? 0 : spec_expected(p, "a space");
}

/* A tracepoint's name can start with a digit too, as 9p_client_req does. */
static bool is_line(const char *text)
{
	return isdigit((unsigned char)*text) && !memchr(text, '_', strspn(text, NAME_CHARS));
}

static int parse_kernel_function(struct parser *p)
{
	struct probe_spec *spec = p->spec;
	const char *colon = here(p) + strspn(here(p), NAME_CHARS "-");

	if (*colon == ':' && !is_line(colon + 1) && !str_starts(colon, ":mod:")) {
		if (spec_take_word(p, NAME_CHARS "-", "a module", &spec->module) < 0)
			return -1;
		spec->function_at = ++p->at;
	}
	if (accept_file(p))
		return 0;
	if (!spec->module && str_starts(here(p), "0x"))
		return spec_take_number(p, "an address", 1, UINT64_MAX, &spec->address);
	if (spec_take_word(p, NAME_CHARS ".", "a function", &spec->function) < 0)
		return -1;
	if (!spec->module && spec_accept(p, ":mod:"))
		return spec_take_word(p, NAME_CHARS "-", "a module", &spec->module);
	return *here(p) == '@' ? unknown_source_form(p) : 0;
}

/* A symbol, or a name as stacks print it. */
static int parse_user_function(struct parser *p)
{
	size_t start = p->at;

	if (accept_file(p))
		return 0;
	p->at += user_name_length(here(p));
	p->spec->function = str_ndup(p->spec->text + start, p->at - start);
	if (*here(p) && strchr("(<[{", *here(p)))
		return fail_at(p, p->at, "this '%c' is not closed", *here(p));
	return p->at > start ? 0 : spec_expected(p, "a function");
}

static int bad_place_end(struct parser *p)
{
	if (*here(p) == ';')
		return unknown_source_form(p);
	if (strchr("*?[", *here(p))) {
		(void)fail_at(p, p->at, "a probe takes one function, not a pattern");
		return error_hint(p->err, "'kft probe funcs PATTERN' lists what matches");
	}
	if (*here(p) == '%')
		return fail_at(p, p->at, "only '%%return' can follow a function");
	return spec_expected(p, p->spec->is_return ? "a space" : "+OFFSET, %return or a space");
}

static int parse_marker(struct parser *p, bool is_user)
{
	struct probe_spec *spec = p->spec;

	if (!is_user) {
		(void)fail_at(p, spec->function_at, "a USDT marker is in a program or library");
		return error_hint(p->err, "name that with -x BINARY");
	}
	if (spec_take_word(p, NAME_CHARS "-.", "a provider", &spec->provider) < 0 ||
	    spec_require(p, ":") < 0 ||
	    spec_take_word(p, NAME_CHARS "-.", "a marker's name", &spec->function) < 0)
		return error_hint(
			p->err,
			"write usdt:PROVIDER:NAME; kft probe funcs -x BINARY 'usdt:*' lists them");
	if (*here(p) == '%' || *here(p) == '+')
		return fail_at(p, p->at, "a marker has no offsets and no return");
	return at_word_end(p) ? 0 : bad_place_end(p);
}

int parse_place(struct parser *p, bool is_user)
{
	struct probe_spec *spec = p->spec;

	spec->function_at = p->at;
	if (str_starts(here(p), "usdt:") && !str_starts(here(p), "usdt::") &&
	    !at_line(here(p) + strlen("usdt")) && spec_accept(p, "usdt:"))
		return parse_marker(p, is_user);
	if ((is_user ? parse_user_function(p) : parse_kernel_function(p)) < 0)
		return -1;
	if (at_line(here(p)))
		return parse_line(p);
	spec->offset_at = p->at;
	spec->has_offset = spec_accept(p, "+");
	if (spec->has_offset && spec_take_number(p, "an offset", 0, INT32_MAX, &spec->offset) < 0)
		return -1;
	spec->is_return = spec_accept(p, "%return");
	if (!at_word_end(p))
		return bad_place_end(p);
	if (spec->is_return && spec->offset)
		return fail_at(p, spec->offset_at, "a return probe cannot have an offset");
	return 0;
}
