#include "probe/source_sites.h"

#include <dwarf.h>
#include <inttypes.h>

#include "elf/variables.h"
#include "probe/locals.h"
#include "probe/source.h"

#define MAX_LISTED 4
/* The kernel takes milliseconds to add or remove each. */
#define MAX_PLACES 1000
/* How many symbols to try for one whose name is not shared. */
#define MAX_ANCHORS 64

/* The only symbol of that name in `module`, which is NULL for the core kernel. */
static const struct symbol *find_sole(const struct symbols *symbols, const char *name,
				      const char *module)
{
	const struct symbol *sole = NULL;

	vec_each(symbol, symbols) {
		if (symbol->name[0] != name[0] || !str_eq(symbol->name, name) ||
		    !str_eq(symbol->module ?: "", module ?: ""))
			continue;
		if (sole)
			return NULL;
		sole = symbol;
	}
	return sole;
}

/* Finds how far a section has moved, from a symbol in it whose name is not shared. */
static bool find_shift(struct debuginfo *info, const struct symbols *symbols, size_t wanted,
		       uint64_t *shift)
{
	int count = dwfl_module_getsymtab(info->object), tries = 0;

	/* The global symbols come last. */
	for (int i = count - 1; i > 0 && tries < MAX_ANCHORS; i--) {
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym raw;
		const char *name = dwfl_module_getsym_info(info->object, i, &raw, &address,
							   &section, NULL, NULL);

		if (!name || section != wanted || !raw.st_size)
			continue;
		const struct symbol *symbol = find_sole(symbols, name, info->module);

		if (symbol) {
			*shift = symbol->addr - (address - info->bias);
			return true;
		}
		tries++;
	}
	return false;
}

/* Each section of a module is loaded on its own. The core kernel moves as one with its code. */
uint64_t source_kernel_address(struct debuginfo *info, const struct symbols *symbols,
			       uint64_t address)
{
	size_t section = info->module ? debuginfo_section_at(info, address)
				      : debuginfo_section_named(info, ".text");
	uint64_t *known = map_get(&info->shifts, section), shift;

	if (known)
		return address + *known;
	if (!section || !find_shift(info, symbols, section, &shift))
		return 0;
	map_put(&info->shifts, section, memcpy(mem_zalloc(sizeof(shift)), &shift, sizeof(shift)));
	return address + shift;
}

/* The inverse of source_kernel_address(), for the start of a function. */
static uint64_t linked_address(struct debuginfo *info, const struct symbols *symbols,
			       const struct site *site)
{
	for (int i = 1, count = dwfl_module_getsymtab(info->object); i < count; i++) {
		GElf_Addr address;
		GElf_Sym raw;
		const char *name =
			dwfl_module_getsym_info(info->object, i, &raw, &address, NULL, NULL, NULL);

		if (!name || !str_eq(name, site->name))
			continue;
		uint64_t start = source_kernel_address(info, symbols, address - info->bias);

		if (start && site->address - start < raw.st_size)
			return address - info->bias + site->address - start;
	}
	return 0;
}

static char *place_in_binary(const struct debuginfo *info, uint64_t pc)
{
	uint64_t offset;

	return debuginfo_file_offset(info, pc, &offset)
		       ? str_format("%s:0x%" PRIx64, info->path, offset)
		       : NULL;
}

static int add_site(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		    struct source_point *point, struct error *err)
{
	struct debuginfo *info = sites->debuginfo;

	if (sites->binary) {
		char *place = place_in_binary(info, point->pc);

		if (!place)
			return debuginfo_damaged(info, err);
		vec_push(sites,
			 (struct site){.place = place,
				       .start = place_in_binary(info, die_entry(&point->function))
							?: str_dup(place),
				       .name = str_dup(dwarf_diename(&point->function) ?: "")});
	} else if (sites_add_kernel_address(
			   sites, prober, spec,
			   source_kernel_address(info, &prober->kernel->symbols, point->pc),
			   err) < 0) {
		return -1;
	}
	vec_last(sites)->point = *point;
	return 0;
}

static bool has_pc(const struct sites *sites, uint64_t pc)
{
	vec_each(site, sites)
		if (site->point.pc == pc)
			return true;
	return false;
}

static void note_places(struct sites *sites, const struct probe_spec *spec, struct strings *notes)
{
	AUTO(buf) struct buf list = {0};
	struct source_point *first = &sites->at[0].point;

	if (sites->len == 1 && first->instance.addr == first->function.addr)
		return;
	for (size_t i = 0; i < MIN(sites->len, MAX_LISTED); i++) {
		AUTO(mem) char *place = source_point_spell(&sites->at[i].point);

		buf_printf(&list, "%s%s", i ? ", " : "", place);
	}
	AUTO(mem) char *line = spec->has_line ? str_format(":%u", spec->line) : str_dup("");

	strings_addf(notes, "'%s%s' is probed at %zu place%s: %s%s", spec->function, line,
		     sites->len, sites->len == 1 ? "" : "s", buf_str(&list),
		     sites->len > MAX_LISTED ? ", ..." : "");
}

/* A function that has not stored a variable yet is probed after its prologue instead. */
static void skip_prologue(struct sites *sites, struct source_point *point,
			  const struct probe_spec *spec)
{
	if (!spec->is_return && locals_await_prologue(sites->debuginfo, point, spec))
		point->pc = source_prologue_end(&point->function) ?: point->pc;
}

static int add_points(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		      struct source_points *points, struct strings *notes, struct error *err)
{
	struct debuginfo *info = sites->debuginfo;
	AUTO(mem) char *name = die_function_name(&points->at[0].instance);

	if (points->len > MAX_PLACES) {
		error_fill(err, E2BIG, STATUS_FAILURE,
			   "'%s' is inlined at %zu places; the limit is %d", name ?: spec->function,
			   points->len, MAX_PLACES);
		return error_hint(err, "probe a line of a function that calls it, as FUNC:LINE");
	}
	free(sites->function);
	sites->function = str_dup(spec->is_file && name ? name : spec->function);
	if (info->binary.path) {
		sites->binary = str_dup(info->path);
		sites->is_32_bit = info->is_32_bit;
	}
	if ((sites->binary ? sites_check_path(info->path, err)
			   : prober_load_functions(prober, true, err)) < 0)
		return -1;
	vec_each(point, points) {
		skip_prologue(sites, point, spec);
		if (has_pc(sites, point->pc))
			continue;
		if (add_site(sites, prober, spec, point, err) < 0) {
			AUTO(mem) char *place = source_point_spell(point);

			if (sites->binary)
				return -1;
			strings_addf(notes, "%s is left out: %.*s", place,
				     (int)strcspn(err->message, "\n"), err->message);
			continue;
		}
		sites->is_inside |= point->pc != die_entry(&point->function) ||
				    point->instance.addr != point->function.addr;
	}
	if (!sites->len)
		return -1;
	note_places(sites, spec, notes);
	return 0;
}

int sites_at_line(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		  const struct probe_request *request, struct strings *notes, struct error *err)
{
	AUTO(source_points) struct source_points points = {0};

	sites->debuginfo = source_open(request, spec, err);
	if (!sites->debuginfo)
		return spec_error_at(spec, spec->offset_at, err);
	if (source_place(&points, sites->debuginfo, spec, err) < 0)
		return -1;
	return add_points(sites, prober, spec, &points, notes, err);
}

int sites_inlined(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		  const struct probe_request *request, struct strings *notes, struct error *err)
{
	AUTO(source_points) struct source_points points = {0};
	struct error why;

	sites->debuginfo = source_open(request, spec, request->vmlinux ? err : &why);
	if (sites->debuginfo)
		source_find_named(sites->debuginfo, spec->function, &points);
	if (!points.len)
		return 0;
	if (spec->is_return || spec->offset) {
		(void)spec_refuse(spec, spec->offset_at, err,
				  "'%s' exists only inlined, so it has no %s", spec->function,
				  spec->is_return ? "return" : "offsets");
		return error_hint(err, "probe one of its lines; 'kft probe lines' lists them");
	}
	return add_points(sites, prober, spec, &points, notes, err) < 0 ? -1 : 1;
}

static bool has_root(const struct probe_spec *spec, enum spec_root root)
{
	vec_each(arg, spec)
		if (arg->root == root)
			return true;
	return false;
}

/* True if a program's types would give a member or a cast, or decode one function's result. */
static bool uses_types(const struct sites *sites, const struct probe_spec *spec)
{
	if (!sites->binary)
		return false;
	vec_each(arg, spec) {
		if (arg->root == ROOT_RETVAL && !arg->len && !arg->type.kind && sites->len == 1)
			return true;
		vec_each(step, arg)
			if (step->kind != STEP_LOAD && arg->root != ROOT_CURRENT)
				return true;
	}
	return false;
}

static bool find_point(struct sites *sites, struct prober *prober, struct site *site)
{
	struct debuginfo *info = sites->debuginfo;
	const char *offset = strrchr(site->place, ':');
	uint64_t pc = 0;

	if (!sites->binary)
		pc = linked_address(info, &prober->kernel->symbols, site);
	else if (!offset || !binary_address(&info->binary, strtoull(offset + 1, NULL, 16), &pc))
		return false;
	return source_point_at(info, pc, &site->point);
}

static int bind_site(struct sites *sites, struct site *site, const struct probe_spec *spec,
		     struct strings *notes, struct error *err)
{
	struct source_point *point = &site->point;
	uint64_t entry = point->pc;

	/* DWARF says where a clone has each parameter. */
	site->is_clone &= has_root(spec, ROOT_ARG) || strstr(site->name, ".part.");
	if (site == sites->at && !sites->is_inside &&
	    die_number(&point->function, DW_AT_inline, 0) & DW_INL_inlined &&
	    !language_is_cxx(die_language(&point->function)))
		strings_addf(notes,
			     "calls that the compiler inlined are missed; '%s:0' has them too",
			     spec->function);
	if (!sites->binary || sites->is_marker)
		return 0;
	skip_prologue(sites, point, spec);
	if (point->pc == entry)
		return 0;
	char *place = place_in_binary(sites->debuginfo, point->pc);

	if (!place)
		return debuginfo_damaged(sites->debuginfo, err);
	free(site->place);
	site->place = place;
	sites->is_inside = true;
	return 0;
}

int sites_add_source(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		     const struct probe_request *request, struct strings *notes, struct error *err)
{
	bool has_names = has_root(spec, ROOT_PARAMETER) || has_root(spec, ROOT_PARAMS);
	/* At a kernel function's entry, BTF has the parameters. */
	bool needs_source = sites->binary ? has_names : has_names && sites->is_inside;
	size_t at = 0;

	if (sites->debuginfo || (!needs_source && !uses_types(sites, spec)))
		return 0;
	vec_each(arg, spec)
		if (!at && (arg->root == ROOT_PARAMETER || arg->root == ROOT_PARAMS))
			at = arg->root_at;
	sites->debuginfo = source_open(request, spec, err);
	if (!sites->debuginfo && needs_source && sites->is_inside && err->code == ENODATA)
		error_add_prefix(err, "past a function's start, its arguments may be anywhere");
	if (!sites->debuginfo && needs_source && err->code == ENODATA)
		error_add_hint(
			err, "%s",
			sites->is_inside
				? "without it, find the place in the disassembly; write %REG or $stackN"
				: "without it, write $argN, as in $arg1:s32 or $arg2:string");
	if (!sites->debuginfo)
		return needs_source ? spec_error_at(spec, at, err) : 0;
	vec_each(site, sites) {
		if (find_point(sites, prober, site) && has_names &&
		    bind_site(sites, site, spec, notes, err) < 0)
			return -1;
	}
	return 0;
}
