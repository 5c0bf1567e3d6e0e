/*
 * Where the kernel lacks $cpu or $current, the event is the end of a chain:
 *
 *	the kprobe or uprobe	records the registers that the fields start from
 *	a trigger on it		adds the CPU, and its place in the table of probe/current.h
 *	a synthetic event	carries these
 *	an event probe on that	follows the pointers and gives the types
 *
 * All of it runs within the hit, on its CPU, so the values are those of that moment. Only words
 * pass through the trigger, which would cut strings short and has no arrays.
 */
#include "probe/lower.h"

#include <inttypes.h>

#include "base/map.h"
#include "format/decoding.h"
#include "kernel/events.h"
#include "probe/tracepoint.h"

/* The kernel's limit for maxactive. Its default allows only about 10 sleeping callers. */
#define MAX_ACTIVE 4096
/* A trigger has 16 variables, and the chain needs two. */
#define MAX_CARRIED 14
#define MIN_TRIGGER_SIZE 128
/* The space for a line's probe type and for the longest group and event names. */
#define LINE_HEAD (sizeof("r4096:/ ") + 2 * PROBE_MAX_NAME)

/* Lists the distinct roots that the first probe passes down the chain. */
static void list_carried(const struct probe_detail *detail, struct strings *carried)
{
	vec_each(field, &detail->fields)
		if (field->source == SOURCE_HIT && !strings_has(carried, field->root))
			strings_add(carried, field->root);
}

static char *root_in_chain(const struct probe_detail *detail, const struct probe_field *field)
{
	AUTO(strings) struct strings carried = {0};
	size_t index = 0;

	if (field->source == SOURCE_GLOBAL)
		return str_dup(field->root);
	if (field->source == SOURCE_CPU)
		return str_dup("$c");
	if (field->source == SOURCE_CURRENT)
		return str_format("%+" PRId32 "(+0($s))", detail->current.offset);
	list_carried(detail, &carried);
	while (index < carried.len && !str_eq(carried.at[index], field->root))
		index++;
	return str_format("$v%zu", index);
}

static void format_fetch_arg(struct buf *out, const struct probe *probe,
			     const struct probe_field *field)
{
	AUTO(mem) char *root = probe->is_emulated ? root_in_chain(probe->detail, field) : NULL;

	probe_field_spell(out, field, root ? root : field->root);
}

static char *format_fetch_args(const struct probe *probe)
{
	struct buf text = {0};

	vec_each(field, &probe->detail->fields) {
		buf_printf(&text, " %s=", field->name);
		format_fetch_arg(&text, probe, field);
	}
	return buf_detach(&text);
}

/* The arguments of the probe at the head of a chain. */
static char *format_carried(const struct probe *probe, const struct strings *carried)
{
	struct buf text = {0};

	for (size_t i = 0; i < carried->len; i++)
		buf_printf(&text, " v%zu=%s:u64", i, carried->at[i]);
	/* A uprobe can fault a page in, and an event probe cannot, so the uprobe reads first. */
	vec_each(field, &probe->detail->fields) {
		if (!probe->is_user || !field->root || !field->load_count)
			continue;
		buf_printf(&text, " touch%td=", field - probe->detail->fields.at);
		probe_field_spell(&text, field, field->root);
	}
	return buf_detach(&text);
}

static int cannot_emulate(const struct probe_spec *spec, const struct probe_field *field,
			  const char *why, struct error *err)
{
	bool is_cpu = field->source == SOURCE_CPU;

	(void)spec_refuse(spec, field->at, err,
			  "this kernel has no %s here, and kft needs %s for it",
			  is_cpu ? "$cpu" : "$current", why);
	feature_hint(is_cpu ? FEATURE_CHAINS : FEATURE_CURRENT, err);
	if (is_cpu)
		error_add_hint(err, "'kft probe run' and --probe can give $cpu as a plain number");
	return error_hint(err, "each event has its CPU and thread id all the same");
}

static int find_current(struct probe_detail *detail, struct prober *prober,
			const struct probe_spec *spec, const struct probe_field *field,
			struct error *err)
{
	if (prober_load_symbols(prober, err) < 0)
		return -1;
	const char *lacked = current_path_find(&detail->current, prober);

	return lacked ? cannot_emulate(spec, field, lacked, err) : 0;
}

static int prepare_chain(struct probe *probe, struct prober *prober, const struct probe_spec *spec,
			 struct error *err)
{
	struct probe_detail *detail = probe->detail;
	AUTO(strings) struct strings carried = {0};

	list_carried(detail, &carried);
	vec_each(field, &detail->fields) {
		if (!field->root && !kernel_has(prober->kernel, FEATURE_CHAINS))
			return cannot_emulate(spec, field, "event probes", err);
		if (field->source == SOURCE_CURRENT && !detail->current.table &&
		    find_current(detail, prober, spec, field, err) < 0)
			return -1;
		if (field->source == SOURCE_CURRENT && field->load_count + 2 > FIELD_MAX_LOADS)
			return spec_refuse(spec, field->at, err,
					   "an emulated $current can follow at most %d pointers",
					   FIELD_MAX_LOADS - 2);
		if (field->source != SOURCE_HIT)
			continue;
		if (carried.len > MAX_CARRIED && str_eq(field->root, carried.at[MAX_CARRIED]))
			return spec_refuse(
				spec, field->at, err,
				"beside an emulated $cpu or $current, fields can start from "
				"at most %d parameters, registers and stack slots",
				MAX_CARRIED);
		if (!field->load_count && field_type_needs_address(&field->type))
			return spec_refuse(
				spec, field->at, err,
				"beside $cpu or $current, @+OFFSET can only be a number");
	}
	detail->cpu_limit = prober->kernel->possible_cpus.len
				    ? *vec_last(&prober->kernel->possible_cpus) + 1
				    : 0;
	return 0;
}

static int check_field(const struct probe *probe, const struct probe_field *field,
		       const struct probe_spec *spec, struct error *err)
{
	AUTO(buf) struct buf text = {0};

	format_fetch_arg(&text, probe, field);
	if (text.len <= FIELD_MAX_TEXT)
		return 0;
	(void)spec_refuse(spec, field->at, err,
			  "the kernel takes at most %d characters for an argument, and this is %s",
			  FIELD_MAX_TEXT, buf_str(&text));
	return error_hint(err, "follow fewer pointers");
}

static int check_limits(const struct probe *probe, const struct probe_spec *spec, struct error *err)
{
	const struct probe_detail *detail = probe->detail;
	AUTO(mem) char *fields = format_fetch_args(probe);
	AUTO(strings) struct strings carried = {0};
	size_t most = PROBE_MAX_FIELDS, bytes = 0, place = PROBE_MAX_NAME + strlen("synthetic.");

	if (probe->is_emulated)
		list_carried(detail, &carried);
	AUTO(mem) char *head = probe->is_emulated ? format_carried(probe, &carried) : str_dup("");

	most -= probe->is_user ? carried.len : 0;
	vec_each(field, &detail->fields) {
		bytes += field_type_bytes(&field->type);
		if (check_field(probe, field, spec, err) < 0)
			return -1;
		if (field == detail->fields.at + most)
			return spec_refuse(spec, field->at, err,
					   "this probe can have at most %zu arguments", most);
		if (bytes > PROBE_MAX_BYTES)
			return spec_refuse(spec, field->at, err,
					   "a probe's fields can take at most %d bytes",
					   PROBE_MAX_BYTES);
	}
	vec_each(site, &detail->sites)
		place = MAX(place, strlen(site->place));
	if (LINE_HEAD + place + MAX(strlen(fields), strlen(head)) <= PROBE_MAX_LINE)
		return 0;
	(void)spec_refuse(spec, strlen(spec->text) - 1, err,
			  "the probe does not fit in the %d bytes of a tracefs command",
			  PROBE_MAX_LINE);
	return error_hint(err, "shorten the fields' names, or share them between two probes");
}

static bool reads_user_memory(const struct probe_field *field)
{
	for (size_t i = 0; i < field->load_count; i++)
		if (field->loads[i].is_user)
			return true;
	return field->type.kind == TYPE_USTRING;
}

/* Without this, an older kernel would refuse the line only once the run is half set up. */
static int check_syntax(const struct probe *probe, const struct kernel *kernel, struct error *err)
{
	vec_each(field, &probe->detail->fields) {
		if (field->root && *field->root == '\\' && !kernel_has(kernel, FEATURE_CONSTANTS))
			return feature_refuse(FEATURE_CONSTANTS, "add this probe", err);
		if (reads_user_memory(field) && !kernel_has(kernel, FEATURE_USER_MEMORY))
			return feature_refuse(FEATURE_USER_MEMORY, "add this probe", err);
	}
	return probe->detail->sites.len > 1
		       ? kernel_require(kernel, FEATURE_MULTI_PROBES, "add this probe", err)
		       : 0;
}

void lower_cpu_to_placeholder(struct probe *probe)
{
	struct buf decodings = {0};

	buf_puts(&decodings, probe->decodings ?: "");
	vec_each(field, &probe->detail->fields) {
		const struct field_type *type = &field->type;

		if (field->source != SOURCE_CPU || field->root || field->load_count ||
		    field->names || type->decoding || type->count ||
		    (type->kind != TYPE_UNSIGNED && type->kind != TYPE_SIGNED &&
		     type->kind != TYPE_HEX))
			continue;
		field->root = str_dup("\\0");
		decodings_add(&decodings, field->name, CPU_FIELD_TYPE, NULL);
		probe->has_cpu_placeholder = true;
	}
	if (probe->has_cpu_placeholder) {
		free(probe->decodings);
		probe->decodings = buf_detach(&decodings);
	}
	buf_release(&decodings);
}

int lower_prepare(struct probe *probe, struct prober *prober, const struct probe_spec *spec,
		  struct error *err)
{
	if (check_syntax(probe, prober->kernel, err) < 0)
		return -1;
	if (probe->detail->sites.is_on_iterator)
		tracepoint_shift_arguments(&probe->detail->fields);
	vec_each(field, &probe->detail->fields)
		probe->is_emulated |= !field->root;
	if (probe->is_emulated && prepare_chain(probe, prober, spec, err) < 0)
		return -1;
	return check_limits(probe, spec, err);
}

static char *format_kind(const struct probe *probe)
{
	const struct sites *sites = &probe->detail->sites;

	if (probe->is_return && !sites->is_go)
		return probe->is_user ? str_dup("r") : str_format("r%d", MAX_ACTIVE);
	return str_dup(sites->tracepoint && !sites->is_on_iterator ? "t" : "p");
}

/* Probes with the same name form one event, and one line removes them all. */
static void add_sites(struct probe_lowered *lowered, const struct probe *probe, const char *group,
		      const char *name, const char *fields)
{
	AUTO(mem) char *kind = format_kind(probe);

	lowered->hit_event = str_format("%s:%s", group, name);
	vec_each(site, &probe->detail->sites) {
		bool is_first = site == probe->detail->sites.at;

		vec_push(lowered, (struct probe_line){
					  str_format("%s:%s/%s %s%s", kind, group, name,
						     site->place, site->fetch_args ?: fields),
					  is_first ? str_format("-:%s/%s", group, name) : NULL,
				  });
	}
}

/* Passes the probe's address down the chain, if the kernel's limits allow. Returns its fields. */
static const char *carry_place(const struct probe *probe, size_t carried, const char *fields,
			       struct buf *members, struct buf *values)
{
	if (probe->is_user || carried + 2 > MAX_CARRIED ||
	    probe->detail->fields.len + 2 > PROBE_MAX_FIELDS || strlen(fields) > PROBE_MAX_LINE / 2)
		return "";
	buf_puts(members, probe->is_return ? "; u64 f; u64 r" : "; u64 f");
	buf_puts(values, probe->is_return ? ",__probe_func,__probe_ret_ip" : ",__probe_ip");
	return probe->is_return ? " " CARRIED_PLACE "func=$f:x64 " CARRIED_PLACE "ret_ip=$r:x64"
				: " " CARRIED_PLACE "ip=$f:x64";
}

static void add_chain(struct probe_lowered *lowered, const struct probe *probe, const char *group,
		      const char *fields)
{
	const struct probe_detail *detail = probe->detail;
	AUTO(strings) struct strings carried = {0};
	AUTO(mem) char *event = str_format("%s/%s", group, probe->name);
	AUTO(mem)
	char *link =
		str_format("kft_%.40s_%016" PRIx64, probe->name, hash_bytes(event, strlen(event)));
	AUTO(buf) struct buf members = {0};
	AUTO(buf) struct buf variables = {0};
	AUTO(buf) struct buf values = {0};

	list_carried(detail, &carried);
	if (detail->current.table) {
		buf_puts(&members, "; u64 s");
		buf_printf(&variables, ":s=%" PRIu64 "+common_cpu*8", detail->current.table);
		buf_puts(&values, ",$s");
	}
	for (size_t i = 0; i < carried.len; i++) {
		buf_printf(&members, "; u64 v%zu", i);
		buf_printf(&values, ",v%zu", i);
	}
	const char *place = carry_place(probe, carried.len, fields, &members, &values);
	AUTO(mem) char *raw_fields = format_carried(probe, &carried);

	add_sites(lowered, probe, PROBE_HIT_GROUP, link, raw_fields);
	vec_push(lowered,
		 (struct probe_line){str_format("s:%s unsigned int c%s", link, buf_str(&members)),
				     str_format("-:synthetic/%s", link)});
	vec_push(lowered, (struct probe_line){
				  str_format("e:%s synthetic.%s%s%s", event, link, place, fields),
				  str_format("-:%s", event)});
	lowered->trigger =
		str_format("hist:keys=common_cpu:c=common_cpu%s:size=%d:onmatch(" PROBE_HIT_GROUP
			   ".%s).trace(%s,$c%s)",
			   buf_str(&variables), MAX(detail->cpu_limit, MIN_TRIGGER_SIZE), link,
			   link, buf_str(&values));
}

void probe_lower(const struct probe *probe, const char *group, struct probe_lowered *lowered)
{
	AUTO(mem) char *fields = format_fetch_args(probe);

	*lowered = (struct probe_lowered){0};
	if (probe->detail->sites.is_on_iterator)
		lowered->tracepoint = probe->detail->sites.tracepoint;
	if (probe->is_emulated)
		add_chain(lowered, probe, group, fields);
	else
		add_sites(lowered, probe, group, probe->name, fields);
}

void probe_lowered_release(struct probe_lowered *lowered)
{
	vec_each(line, lowered) {
		free(line->add);
		free(line->remove);
	}
	vec_free(lowered);
	mem_release(&lowered->hit_event);
	mem_release(&lowered->trigger);
}
