/* Parses the start of a probe's SPEC: the event's name, and the place. */
#include <ctype.h>

#include "probe/scanner.h"

int parse_event(struct parser *p)
{
	struct probe_spec *spec = p->spec;

	if (!spec_is_named(p))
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
		if (spec_take_word(p, NAME_CHARS "-", "a module", &spec->module) < 0)
			return -1;
		spec->function_at = ++p->at;
	}
	if (!spec->module && str_starts(here(p), "0x"))
		return spec_take_number(p, "an address", 1, UINT64_MAX, &spec->address);
	if (spec_take_word(p, NAME_CHARS ".", "a function", &spec->function) < 0)
		return -1;
	if (!spec->module && spec_accept(p, ":mod:"))
		return spec_take_word(p, NAME_CHARS "-", "a module", &spec->module);
	return *here(p) == '@' ? needs_debug_info(p) : 0;
}

/* A symbol, or a qualified C++ or Rust name. A single colon ends it, as in FUNC:LINE. */
static int parse_user_function(struct parser *p)
{
	size_t start = p->at;

	do
		p->at += strspn(here(p), NAME_CHARS ".@$<>~");
	while (spec_accept(p, "::"));
	p->spec->function = str_ndup(p->spec->text + start, p->at - start);
	return p->at > start ? 0 : spec_expected(p, "a function");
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
	return spec_expected(p, p->spec->is_return ? "a space" : "+OFFSET, %return or a space");
}

int parse_place(struct parser *p, bool is_user)
{
	struct probe_spec *spec = p->spec;

	spec->function_at = p->at;
	if ((is_user ? parse_user_function(p) : parse_kernel_function(p)) < 0)
		return -1;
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
