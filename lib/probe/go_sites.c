#include "probe/go_sites.h"

#include <inttypes.h>

#include "base/pattern.h"

static void add_site(struct sites *sites, const struct binary *binary,
		     const struct elf_symbol *function, uint64_t offset)
{
	vec_push(sites,
		 (struct site){
			 .place = str_format("%s:0x%" PRIx64, binary->path,
					     function->offset + offset),
			 .name = str_dup(function->name),
			 .start = str_format("%s:0x%" PRIx64, binary->path, function->offset),
			 .convention = function_convention(binary, function),
		 });
}

/* Why the function's returns cannot be probed, or NULL. */
static const char *find_obstacle(const struct probe_spec *spec, enum convention convention,
				 const struct go_edges *edges, bool is_decoded)
{
	if (convention == CONVENTION_C)
		return "is not a Go function";
	if (!is_decoded)
		return "has code that kft cannot decode";
	if (!edges->len)
		return "has no return instruction";
	/* Only the goroutine tells which entry a return belongs to. */
	if (spec->takes_glob && convention != CONVENTION_GO_REGISTERS)
		return "does not keep its goroutine in a register, so it cannot be timed";
	return NULL;
}

int go_sites_add(struct sites *sites, const struct probe_spec *spec, const struct binary *binary,
		 const struct elf_symbol *function, struct strings *notes, struct error *err)
{
	AUTO(go_edges) struct go_edges edges = {0};
	enum convention convention = function_convention(binary, function);
	bool is_decoded = convention != CONVENTION_C && go_edges_find(&edges, binary, function);

	if (!spec->is_return) {
		add_site(sites, binary, function, spec->has_offset ? spec->offset : edges.entry);
		return 0;
	}
	const char *obstacle = find_obstacle(spec, convention, &edges, is_decoded);

	if (obstacle && spec->takes_glob && is_glob(spec->function))
		return 0;
	if (obstacle) {
		(void)spec_refuse(spec, spec->function_at, err,
				  "a return probe would crash this Go program, and '%s' %s",
				  function->name, obstacle);
		return error_hint(err, "probe its entry, or a Go function that calls it");
	}
	vec_each(offset, &edges)
		add_site(sites, binary, function, *offset);
	if (edges.has_tail_call)
		strings_addf(
			notes,
			"'%s' can end by jumping to another function; those returns are missed",
			function->name);
	return 0;
}
