#include "probe/probe.h"

#include <ctype.h>

#include "event/match.h"
#include "format/decoding.h"
#include "probe/arguments.h"
#include "probe/decode.h"
#include "probe/lower.h"
#include "probe/site_fields.h"
#include "probe/source_sites.h"
#include "probe/tracepoint.h"
#include "probe/usdt.h"

static bool is_name_char(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* Names the group as perf probe does: libc.so.6 gives probe_libc. */
static char *default_group(const char *binary)
{
	const char *name = basename(binary);
	int len = 0;

	while (is_name_char(name[len]) && len + strlen("probe_") < PROBE_MAX_NAME)
		len++;
	return str_format("probe_%.*s", len, name);
}

/* As in perf. */
static char *marker_group(const char *provider)
{
	char *group = str_format("sdt_%.*s", PROBE_MAX_NAME - (int)strlen("sdt_"), provider);

	for (char *at = group; *at; at++)
		*at = is_name_char(*at) ? *at : '_';
	return group;
}

static char *default_name(struct probe *probe)
{
	const char *function = probe->detail->sites.function;
	/* In a kernel symbol, a dot starts a suffix that the compiler added. */
	int len = (int)strcspn(function, probe->is_user ? "" : ".");
	AUTO(mem)
	char *name = str_format("%s%.*s%s", isdigit((unsigned char)*function) ? "_" : "", len,
				function, probe->is_return ? RETURN_SUFFIX : "");

	for (char *at = name; *at; at++)
		*at = is_name_char(*at) ? *at : '_';
	char *shortened = event_shorten_name(name);

	if (!str_eq(shortened, name))
		strings_addf(&probe->notes,
			     "the event is named %s, because the kernel allows only %d characters",
			     shortened, PROBE_MAX_NAME);
	return shortened;
}

static int name_event(struct probe *probe, const struct probe_spec *spec,
		      const struct probe_request *request, struct error *err)
{
	if (spec->group)
		probe->group = str_dup(spec->group);
	else if (spec->provider)
		probe->group = marker_group(spec->provider);
	else
		probe->group = probe->is_user ? default_group(request->binary) : str_dup("probe");
	probe->name = spec->event ? str_dup(spec->event) : default_name(probe);
	if (str_eq(probe->group, PROBE_HIT_GROUP) || str_eq(probe->group, "synthetic") ||
	    str_eq(probe->group, "ftrace"))
		return spec_misuse(spec, 0, err, "the group '%s' is reserved", probe->group);
	return 0;
}

static int find_sites(struct probe *probe, struct prober *prober, struct probe_spec *spec,
		      const struct probe_request *request, struct error *err)
{
	struct sites *sites = &probe->detail->sites;

	if (request->binary && request->module)
		return error_usage(err, "a probe is in a binary or in a module, not in both");
	if (kernel_require(prober->kernel, probe->is_user ? FEATURE_UPROBES : FEATURE_KPROBES,
			   "add a probe", err) < 0)
		return -1;
	if (spec->provider)
		return sites_at_marker(sites, spec, request->binary, &probe->notes, err);
	if (spec->has_line)
		return sites_at_line(sites, prober, spec, request, &probe->notes, err);
	int is_tracepoint = sites_at_tracepoint(sites, prober, spec, &probe->notes, err);

	if (is_tracepoint)
		return MIN(is_tracepoint, 0);
	if (probe->is_user) {
		if (sites_in_binary(sites, prober, spec, request, &probe->notes, err) < 0)
			return -1;
	} else if (sites_in_kernel(sites, prober, spec, request->module, &probe->notes, err) < 0 &&
		   (err->code != ENOENT || spec->takes_glob ||
		    sites_inlined(sites, prober, spec, request, &probe->notes, err) <= 0)) {
		return -1;
	}
	if (!strstr(sites->function, ".cold"))
		return 0;
	/* A return probe would mistake the top of the stack for a return address. */
	if (spec->is_return)
		return spec_refuse(
			spec, spec->function_at, err,
			"a cold part is the middle of a function, and has no return of its own");
	sites->is_inside = true;
	return 0;
}

/* At a function's first instruction its caller is in no frame yet, so the kernel's stack lacks it.
 */
static void add_link_register(struct probe *probe)
{
	const struct sites *sites = &probe->detail->sites;

	if (host_arch->link_register && !probe->is_user && !probe->is_return && !sites->is_inside &&
	    !sites->tracepoint && probe->detail->fields.len < PROBE_MAX_FIELDS)
		vec_push(&probe->detail->fields,
			 (struct probe_field){.name = str_dup("__probe_caller"),
					      .root = str_format("%%%s", host_arch->link_register),
					      .type = field_type_named("symbol")});
}

static int resolve(struct probe *probe, struct prober *prober, const struct probe_request *request,
		   struct error *err)
{
	struct probe_detail *detail = probe->detail;
	AUTO(probe_spec) struct probe_spec spec = {0};

	if (probe_spec_parse(&spec, request->spec, probe->is_user, err) < 0)
		return -1;
	if ((spec.takes_glob = request->function)) {
		free(spec.function);
		spec.function = str_dup(request->function);
	}
	probe->spec = str_dup(spec.text);
	probe->is_return = spec.is_return;
	vec_each(arg, &spec)
		prober->wants_types |= arg->root == ROOT_PARAMETER || arg->root == ROOT_PARAMS ||
				       arg->root == ROOT_RETVAL ||
				       (arg->len && arg->at[0].kind != STEP_LOAD);
	if (find_sites(probe, prober, &spec, request, err) < 0 ||
	    sites_add_source(&detail->sites, prober, &spec, request, &probe->notes, err) < 0 ||
	    name_event(probe, &spec, request, err) < 0 ||
	    (detail->sites.debuginfo || detail->sites.differ ? site_fields_resolve
							     : arguments_resolve)(
		    &detail->fields, prober, &spec, &detail->sites, &probe->notes, err) < 0)
		return -1;
	if (request->is_for_run && prober->takes_stacks)
		add_link_register(probe);
	probe->decodings = decode_list(&detail->fields, &probe->notes);
	if (request->is_for_run && !kernel_has(prober->kernel, FEATURE_CHAINS))
		lower_cpu_to_placeholder(probe);
	return lower_prepare(probe, prober, &spec, err);
}

int probe_resolve(struct probe *probe, struct prober *prober, const struct probe_request *request,
		  struct error *err)
{
	*probe = (struct probe){.is_user = request->binary,
				.detail = mem_zalloc(sizeof(*probe->detail))};
	if (resolve(probe, prober, request, err) == 0)
		return 0;
	probe_release(probe);
	return -1;
}

void probe_release(struct probe *probe)
{
	if (probe->detail) {
		sites_release(&probe->detail->sites);
		probe_fields_release(&probe->detail->fields);
	}
	free(probe->detail);
	free(probe->spec);
	free(probe->group);
	free(probe->name);
	free(probe->decodings);
	strings_release(&probe->notes);
	*probe = (struct probe){0};
}

const struct field_type *probe_field_type(const struct probe *probe, const char *name)
{
	vec_each(field, &probe->detail->fields)
		if (str_eq(field->name, name))
			return &field->type;
	return NULL;
}

static void preview_field(struct buf *text, uint32_t *offset, const char *type, const char *name,
			  uint32_t size, bool is_signed)
{
	buf_printf(text, "\tfield:%s %s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", type, name, *offset,
		   size, is_signed);
	*offset += size;
}

static void preview_own_field(struct buf *text, uint32_t *offset, const struct probe_field *field)
{
	const struct field_type *type = &field->type;
	bool is_text = field_type_is_text(type), is_signed = type->kind == TYPE_SIGNED;
	AUTO(buf) struct buf spelt = {0};

	if (is_text)
		buf_puts(&spelt, "__data_loc char[]");
	else
		buf_printf(&spelt, "%c%u", is_signed ? 's' : 'u', type->size * 8);
	if (type->count)
		buf_printf(&spelt, "[%u]", type->count);
	preview_field(text, offset, buf_str(&spelt), field->name, field_type_bytes(type),
		      is_signed || is_text);
}

char *probe_format_preview(const struct probe *probe)
{
	struct buf text = {0};
	bool has_caller = probe->is_return && !probe->detail->sites.is_go;
	uint32_t offset = 0;

	buf_printf(&text, "name: %s\nID: %d\nformat:\n", probe->name, FORMAT_MAX_ID);
	preview_field(&text, &offset, "unsigned short", "common_type", 2, false);
	preview_field(&text, &offset, "unsigned char", "common_flags", 1, false);
	preview_field(&text, &offset, "unsigned char", "common_preempt_count", 1, false);
	preview_field(&text, &offset, "int", "common_pid", 4, true);
	buf_putc(&text, '\n');
	if (!probe->is_emulated)
		preview_field(&text, &offset, "unsigned long",
			      has_caller ? "__probe_func" : "__probe_ip", sizeof(long), false);
	if (!probe->is_emulated && has_caller)
		preview_field(&text, &offset, "unsigned long", "__probe_ret_ip", sizeof(long),
			      false);
	vec_each(field, &probe->detail->fields)
		preview_own_field(&text, &offset, field);
	buf_puts(&text, "\nprint fmt: \"");
	vec_each(field, &probe->detail->fields)
		if (field->names)
			buf_printf(&text, " %s=%%l%c", field->name,
				   field->type.kind == TYPE_SIGNED ? 'd' : 'u');
	buf_putc(&text, '"');
	vec_each(field, &probe->detail->fields)
		if (field->names)
			buf_printf(&text, ", REC->%s", field->name);
	buf_putc(&text, '\n');
	return decodings_apply(buf_detach(&text), probe->decodings);
}
