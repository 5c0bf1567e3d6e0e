#include "source/live/user_sites.h"

#include <inttypes.h>

#include "format/own.h"
#include "format/page.h"
#include "format/record.h"
#include "source/live/perf_records.h"

/* A user address has at most 56 bits, and the top bit marks the kernel's. */
#define TAG_SHIFT 56
#define MAX_TAG 127

struct site_layout {
	const struct field *function, *caller; /* either may be NULL */
	bool is_own;
};

static const struct site_layout *layout_of(struct user_sites *sites, const unsigned char *record)
{
	uint16_t type;

	memcpy(&type, record + COMMON_TYPE, sizeof(type));
	struct site_layout *layout = map_get(&sites->layouts, type);

	if (layout)
		return layout;
	const struct format *format = formats_by_id(sites->formats, type);

	map_put(&sites->layouts, type, layout = mem_zalloc(sizeof(*layout)));
	if (format) {
		layout->function =
			format_field(format, "__probe_ip") ?: format_field(format, "__probe_func");
		layout->caller = format_field(format, "__probe_ret_ip");
		layout->is_own = str_eq(format->system, OWN_SYSTEM);
		if (layout->is_own && !layout->caller)
			layout->caller = format_field(format, OWN_CALL_CALLER);
		/* A 32-bit program's is half a word. */
		if (layout->caller && layout->caller->size != sizeof(uint64_t))
			layout->caller = NULL;
	}
	return layout;
}

static uint64_t address_in(const unsigned char *record, const struct field *field)
{
	uint64_t addr;

	memcpy(&addr, record + field->offset, sizeof(addr));
	return addr;
}

void user_sites_scan(struct user_sites *sites, const struct machine *machine, struct page *page,
		     struct samples *samples)
{
	struct page_reader at;

	if (!sites->formats || machine->long_size != sizeof(uint64_t))
		return;
	for (page_open(machine, page, &at); page_step(machine, &at) > 0;) {
		const struct site_layout *layout =
			at.size < COMMON_SIZE ? NULL : layout_of(sites, at.data);

		if (!layout || !layout->function ||
		    (layout->caller ?: layout->function)->offset + sizeof(uint64_t) > at.size ||
		    address_in(at.data, layout->function) >> TAG_SHIFT)
			continue;
		struct sample hit = {.type = SAMPLE_PROBE_HIT, .ts = at.ts, .record = at.data};

		memcpy(&hit.global_tid, at.data + COMMON_PID, sizeof(hit.global_tid));
		vec_push(samples, sample_copy(&hit));
	}
}

void user_sites_follow(struct user_sites *sites, const struct sample *sample)
{
	bool begins = sample->type == SAMPLE_TASK || sample->type == SAMPLE_EXEC_BEGIN;

	if (!sites->formats || (!begins && sample->type != SAMPLE_EXIT))
		return;
	free(map_get(&sites->pids, (uint64_t)sample->tid));
	map_remove(&sites->pids, (uint64_t)sample->tid);
	if (begins)
		map_put(&sites->pids, (uint64_t)sample->tid,
			memcpy(mem_zalloc(sizeof(int)), &sample->pid, sizeof(int)));
}

static void name_site(struct user_sites *sites, unsigned char *record, const struct field *field,
		      const char *function)
{
	uint64_t addr = address_in(record, field);
	AUTO(mem) char *name = function ? str_dup(function) : str_format("0x%" PRIx64, addr);

	/* A recording's symbol table is split at white space. */
	for (char *at = name; *at; at++)
		*at = (unsigned char)*at <= ' ' ? '_' : *at;
	for (const char *known; (known = map_get(&sites->names, addr)) && !str_eq(known, name) &&
				addr >> TAG_SHIFT < MAX_TAG;)
		addr += UINT64_C(1) << TAG_SHIFT;
	/* The last tag never gets a name, so that it can stand for any further function. */
	if (!map_get(&sites->names, addr) && addr >> TAG_SHIFT < MAX_TAG)
		map_put(&sites->names, addr, str_dup(name));
	memcpy(record + field->offset, &addr, sizeof(addr));
}

void user_sites_name(struct user_sites *sites, struct unwinder *unwinder, int tid,
		     const struct sample *hit)
{
	const struct site_layout *layout = layout_of(sites, hit->record);
	const struct field *fields[] = {layout->function, layout->caller};
	const int *pid = map_get(&sites->pids, (uint64_t)tid);

	/* kft's own probes are matched by address, though some are past a prologue or at a return.
	 */
	if (layout->is_own && pid) {
		uint64_t start = unwinder_function_start(unwinder, *pid,
							 address_in(hit->record, layout->function));

		memcpy(hit->record + layout->function->offset, &start, sizeof(start));
	}
	for (size_t i = 0; i < ARRAY_SIZE(fields) && fields[i]; i++)
		name_site(sites, hit->record, fields[i],
			  pid ? unwinder_function(unwinder, *pid,
						  address_in(hit->record, fields[i]),
						  fields[i] == layout->caller)
			      : NULL);
}

bool user_sites_has_function(const struct user_sites *sites, const char *name)
{
	map_each(slot, &sites->names)
		if (str_eq(slot->value, name))
			return true;
	return false;
}

const char *user_sites_find(const struct user_sites *sites, uint64_t addr)
{
	const char *name = map_get(&sites->names, addr);

	return name && (addr >> TAG_SHIFT || !str_starts(name, "0x")) ? name : NULL;
}

void user_sites_release(struct user_sites *sites)
{
	map_release_values(&sites->layouts);
	map_release_values(&sites->names);
	map_release_values(&sites->pids);
}
