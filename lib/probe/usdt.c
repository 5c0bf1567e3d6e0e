#include "probe/usdt.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "elf/markers.h"

/* DTrace's spelling of gc__start is gc-start. */
static bool is_same_name(const char *typed, const char *name)
{
	while (*typed && (*typed == *name || (*typed == '-' && str_starts(name, "__"))))
		name += *typed++ == *name ? 1 : 2;
	return !*typed && !*name;
}

static int no_marker(const struct markers *markers, const struct probe_spec *spec, const char *path,
		     struct error *err)
{
	AUTO(strings) struct strings names = {0};
	AUTO(mem) char *typed = str_format("usdt:%s:%s", spec->provider, spec->function);
	struct suggest near = {.typed = typed};

	if (!markers->len) {
		(void)spec_refuse(spec, spec->function_at, err, "%s has no USDT markers", path);
		return error_hint(err, "they may be in one of its libraries, which 'ldd' shows");
	}
	(void)spec_refuse(spec, spec->function_at, err, "%s has no marker '%s'", path, typed);
	vec_each(marker, markers) {
		vec_push(&names, marker_spell(marker));
		if (is_same_name(spec->function, marker->name))
			return error_hint(err, "did you mean '%s'?", *vec_last(&names));
	}
	strings_sort_unique(&names);
	vec_each(name, &names)
		suggest_offer(&near, *name);
	suggest_hint(&near, err);
	return error_hint(err, "kft probe funcs -x %s 'usdt:*' lists them", path);
}

/* A variable is found from the instruction pointer, wherever the binary is loaded. */
static bool locate(struct marker_argument *argument, const char *text, const struct binary *binary,
		   const struct marker *marker)
{
	uint64_t addr;

	if (!marker_argument_parse(argument, text))
		return false;
	if (!*argument->symbol)
		return true;
	if (!binary_variable(binary, argument->symbol, &addr))
		return false;
	argument->number = (int64_t)((uint64_t)argument->number + addr - marker->addr);
	return argument->number >= -INT32_MAX && argument->number <= INT32_MAX;
}

static void add_site(struct sites *sites, const struct binary *binary, const struct marker *marker)
{
	AUTO(strings) struct strings texts = {0};
	AUTO(buf) struct buf place = {0};
	struct site site = {.name = marker_spell(marker)};

	buf_printf(&place, "%s:0x%" PRIx64, binary->path, marker->offset);
	site.start = str_dup(buf_str(&place));
	if (marker->semaphore)
		buf_printf(&place, "(0x%" PRIx64 ")", marker->semaphore);
	site.place = buf_detach(&place);
	marker_split_arguments(marker, &texts);
	vec_each(text, &texts) {
		struct site_operand operand = {.text = str_dup(*text)};

		operand.is_known = locate(&operand.at, *text, binary, marker);
		vec_push(&site.operands, operand);
	}
	vec_push(sites, site);
}

static bool is_everywhere(const struct sites *sites, size_t index)
{
	vec_each(site, sites)
		if (index >= site->operands.len || !site->operands.at[index].is_known)
			return false;
	return true;
}

/* Where a marker's places pass different types, the narrowest is valid at all of them. */
static void agree_on_types(struct sites *sites, size_t index)
{
	struct marker_argument *first = &sites->at[0].operands.at[index].at;

	vec_each(site, sites) {
		const struct marker_argument *own = &site->operands.at[index].at;

		if (own->kind != OPERAND_CONSTANT &&
		    (first->kind == OPERAND_CONSTANT || own->size < first->size))
			first = &site->operands.at[index].at;
	}
	vec_each(site, sites)
		site->operands.at[index].type = (struct field_type){
			.kind = first->is_float || (!first->is_signed &&
						    first->size == (sites->is_32_bit ? 4 : 8))
					? TYPE_HEX
				: first->is_signed ? TYPE_SIGNED
						   : TYPE_UNSIGNED,
			.size = first->size};
}

static void add_all_arguments(struct probe_spec *spec, const struct sites *sites,
			      struct strings *notes)
{
	for (size_t i = 0; i < MIN(sites->at[0].operands.len, PROBE_MAX_FIELDS); i++) {
		if (is_everywhere(sites, i))
			vec_push(spec, (struct spec_arg){.root = ROOT_ARG,
							 .number = i + 1,
							 .name_at = spec->function_at,
							 .root_at = spec->function_at});
		else
			strings_addf(notes, "$arg%zu is left out, because a probe cannot fetch it",
				     i + 1);
	}
}

int sites_at_marker(struct sites *sites, struct probe_spec *spec, const char *path,
		    struct strings *notes, struct error *err)
{
	AUTO(binary) struct binary binary = {0};
	AUTO(markers) struct markers markers = {0};

	if (binary_open(&binary, path, err) < 0 || sites_check_path(binary.path, err) < 0 ||
	    markers_read(&markers, &binary, err) < 0)
		return -1;
	const struct marker *found = NULL;

	vec_each(marker, &markers)
		if (is_same_name(spec->provider, marker->provider) &&
		    is_same_name(spec->function, marker->name))
			add_site(sites, &binary, found = marker);
	if (!found)
		return no_marker(&markers, spec, binary.path, err);
	sites->function = str_dup(found->name);
	sites->binary = str_dup(binary.path);
	sites->is_32_bit = binary.is_32_bit;
	sites->is_inside = sites->is_marker = sites->differ = true;
	for (size_t i = 0; i < sites->at[0].operands.len; i++)
		if (is_everywhere(sites, i))
			agree_on_types(sites, i);
	if (spec->len == 1 && spec->at[0].root == ROOT_PARAMS) {
		free(spec->at[0].word);
		spec->len = 0;
	}
	if (!spec->len)
		add_all_arguments(spec, sites, notes);
	return 0;
}

int usdt_argument(struct value *value, const struct scope *scope, const struct spec_arg *arg,
		  struct error *err)
{
	const struct site *site = scope->sites->at;
	struct probe_field *field = &value->field;

	if (arg->number > site->operands.len)
		return error_set(err, EINVAL, "this marker has %zu argument%s", site->operands.len,
				 site->operands.len == 1 ? "" : "s");
	const struct site_operand *operand = &site->operands.at[arg->number - 1];
	const struct marker_argument *at = &operand->at;

	if (!operand->is_known) {
		error_fill(err, ENOTSUP, STATUS_FAILURE,
			   "a probe cannot fetch this argument, which is %s", operand->text);
		return error_hint(err, "it can fetch a constant, an integer register, or memory at "
				       "an offset from one or at a variable that has a symbol");
	}
	if (at->kind == OPERAND_CONSTANT) {
		field->root = str_format("\\0x%" PRIx64, (uint64_t)at->number);
	} else {
		field->root = str_format("%%%s", at->reg);
	}
	if (at->kind == OPERAND_MEMORY) {
		field->loads[field->load_count++] = (struct load){at->number, true};
		value->is_in_memory = value->is_stack_word = true;
	}
	value->usual = operand->type;
	return 0;
}
