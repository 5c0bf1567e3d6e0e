#include "probe/tracepoint.h"

#include "kernel/events.h"
#include "kernel/modules.h"
#include "probe/registry.h"

/* As in the source, trace_NAME is the tracepoint even if a function is called NAME. */
#define CALL_PREFIX "trace_"

static bool has_event(const struct prober *prober, const char *system, const char *name)
{
	AUTO(mem) char *path = str_format("events/%s/%s", system, name);

	return tracefs_has(&prober->kernel->fs, path);
}

static bool has_function(const struct prober *prober, const char *module, const char *name)
{
	size_t len = strlen(name);

	vec_each(symbol, &prober->kernel->symbols)
		if (symbol->module && str_eq(symbol->module, module) &&
		    str_starts(symbol->name, name) && strchr(".", symbol->name[len]))
			return true;
	return false;
}

static int not_a_tracepoint(const struct probe_spec *spec, const char *name, struct error *err)
{
	(void)spec_refuse(spec, spec->function_at, err,
			  "the event %s:%s has no tracepoint of its own", spec->module, name);
	if (str_starts(name, "sys_enter_") || str_starts(name, "sys_exit_"))
		return error_hint(err, "probe the system call, as sys_%s%s",
				  strchr(name + strlen("sys_"), '_') + 1,
				  str_starts(name, "sys_exit_") ? "%return" : "");
	return error_hint(err, "trace it with -e; 'kft list events --fields' shows what it has");
}

/* Kernels that count a tracepoint's probes, in a struct tracepoint_user, allow more than one. */
static bool is_taken(struct prober *prober, const char *name)
{
	AUTO(registry) struct registry registry = {0};
	struct error ignored;

	vec_each(symbol, &prober->kernel->symbols)
		if (str_starts(symbol->name, "tracepoint_user_"))
			return false;
	if (registry_load(&registry, &prober->kernel->fs, &ignored) == 0)
		vec_each(event, &registry.events)
			if (event->type == 't' && str_eq(event->target, name))
				return true;
	return strings_has(&prober->tracepoints, name);
}

static int add_site(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		    const char *name, struct error *err)
{
	AUTO(mem) char *function = str_format(TRACEPOINT_ITERATOR "%s", name);
	const struct symbol *iterator = symbols_by_name(&prober->kernel->symbols, function);

	if (!iterator)
		return not_a_tracepoint(spec, name, err);
	if (spec->is_return || spec->has_offset)
		return spec_refuse(spec, spec->offset_at, err, "a tracepoint has no %s",
				   spec->is_return ? "return" : "offsets");
	sites->function = str_dup(name);
	sites->tracepoint = str_format("%s:%s", spec->module, name);
	sites->is_on_iterator =
		!kernel_has(prober->kernel, FEATURE_TRACEPOINT_PROBES) || is_taken(prober, name);
	strings_add(&prober->tracepoints, name);
	struct site site = {.name = str_dup(name), .module = iterator->module};

	if (sites->is_on_iterator && site.module)
		site.place = str_format("%s:%s", site.module, function);
	else
		site.place = str_dup(sites->is_on_iterator ? function : name);
	vec_push(sites, site);
	return 1;
}

static int no_tracepoint(struct prober *prober, const struct probe_spec *spec, struct error *err)
{
	AUTO(mem) char *event = str_format("%s:%s", spec->module, spec->function);
	AUTO(strings) struct strings none = {0};

	(void)events_select(&prober->kernel->fs, event, &none, err);
	return spec_error_at(spec, spec->function_at, err);
}

int sites_at_tracepoint(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
			struct strings *notes, struct error *err)
{
	const char *system = spec->module, *name = spec->function;

	if (!system || !name || !has_event(prober, system, ""))
		return 0;
	if (!has_event(prober, system, name) && str_starts(name, CALL_PREFIX))
		name += strlen(CALL_PREFIX);
	if (!has_event(prober, system, name))
		return module_is_loaded(system) || module_is_built_in(system)
			       ? 0
			       : no_tracepoint(prober, spec, err);
	if (prober_load_functions(prober, true, err) < 0 || prober_load_symbols(prober, err) < 0)
		return -1;
	if (!has_function(prober, system, spec->function))
		return add_site(sites, prober, spec, name, err);
	strings_addf(notes,
		     "%s:%s is the module's function; the tracepoint is %s:" CALL_PREFIX "%s",
		     system, spec->function, system, name);
	return 0;
}

int tracepoint_prototype(struct kfunction *function, struct kernel_types *types, const char *name,
			 const char *module, struct error *err)
{
	/* Each takes a pointer and then the arguments. Which ones BTF has depends on the kernel. */
	static const char *const prefixes[] = {"__probestub_", TRACEPOINT_ITERATOR, "__bpf_trace_"};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		AUTO(mem) char *carrier = str_format("%s%s", prefixes[i], name);

		if (kfunction_find(function, types, carrier, module, err) < 0 || !function->len) {
			kfunction_release(function);
			continue;
		}
		memmove(function->at, function->at + 1, --function->len * sizeof(*function->at));
		function->result.id = 0;
		vec_each(parameter, function)
			parameter->slot -= parameter->slot > 0;
		return 0;
	}
	if (err->code == ENODATA)
		return -1;
	return error_set(err, ENOENT, "the kernel's BTF does not describe the tracepoint '%s'",
			 name);
}

bool tracepoint_describe(struct kfunction *function, struct kernel_types *types, const char *place)
{
	const char *name = strchr(place, ':');
	struct error ignored;

	if (!name || strchr(++name, ':'))
		return false;
	AUTO(mem) char *system = str_ndup(place, strcspn(place, ":"));
	const char *bare = name + (str_starts(name, CALL_PREFIX) ? strlen(CALL_PREFIX) : 0);

	if (module_is_loaded(system) && kernel_types_function(types, name, system))
		return false;
	if (tracepoint_prototype(function, types, bare, NULL, &ignored) == 0)
		return true;
	kernel_types_load_modules(types);
	vec_each(unit, types)
		if (tracepoint_prototype(function, types, bare, unit->module, &ignored) == 0)
			return true;
	return false;
}

void tracepoint_shift_arguments(struct probe_fields *fields)
{
	vec_each(field, fields) {
		if (!field->root || !str_starts(field->root, "$arg"))
			continue;
		unsigned long number = strtoul(field->root + strlen("$arg"), NULL, 10);

		free(field->root);
		field->root = str_format("$arg%lu", number + 1);
	}
}
