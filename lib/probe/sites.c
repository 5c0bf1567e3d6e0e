#include "probe/sites.h"

#include <inttypes.h>

#include "elf/binary_match.h"
#include "elf/escapes.h"
#include "probe/go_sites.h"
#include "probe/source_sites.h"

/* tracefs splits a line at white space, which includes 0xa0, and '#' starts a comment. */
int sites_check_path(const char *path, struct error *err)
{
	for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
		if (*at > ' ' && *at != '#' && *at != 0xa0)
			continue;
		AUTO(mem) char *start = str_ndup(path, strcspn(path, "\n"));

		error_fill(err, EINVAL, STATUS_FAILURE,
			   "cannot probe '%s': tracefs takes no path with %s in it", start,
			   *at == '#'  ? "'#'"
			   : *at > ' ' ? "the byte 0xa0"
				       : "a space or a control character");
		return error_hint(err, "give the file a plainer name as well, with a hard link "
				       "or a bind mount, and probe that");
	}
	return 0;
}

static int check_function(const struct elf_symbol *function, const struct probe_spec *spec,
			  size_t count, struct error *err)
{
	if (spec->offset && count > 1)
		return spec_refuse(spec, spec->offset_at, err,
				   "an offset needs one function, and '%s' stands for %zu",
				   spec->function, count);
	if (spec->offset && spec->offset >= function->size)
		return spec_refuse(spec, spec->offset_at, err,
				   "the offset is outside '%s', which has %" PRIu64 " bytes",
				   function->name, function->size);
	return 0;
}

int sites_in_binary(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		    const struct probe_request *request, struct strings *notes, struct error *err)
{
	AUTO(binary) struct binary binary = {0};
	AUTO(binary_match) struct binary_match match = {0};

	if (binary_open(&binary, request->binary, err) < 0 ||
	    sites_check_path(binary.path, err) < 0)
		return -1;
	if (!spec->takes_glob && !binary_has_function(&binary, spec->function)) {
		int is_inlined = sites_inlined(sites, prober, spec, request, notes, err);

		if (is_inlined)
			return MIN(is_inlined, 0);
	}
	if ((spec->takes_glob ? binary_match_glob : binary_match)(&binary, spec->function, &match,
								  err) < 0)
		return spec_error_at(spec, spec->function_at, err);
	sites->function = str_ndup(spec->function, strcspn(spec->function, "@"));
	sites->binary = str_dup(binary.path);
	sites->is_32_bit = binary.is_32_bit;
	sites->is_inside = spec->offset;
	sites->is_go = sites->differ = binary_is_go(&binary);
	vec_each(each, &match) {
		const struct elf_symbol *function = *each;

		if (check_function(function, spec, match.len, err) < 0 ||
		    (sites->is_go && go_sites_add(sites, spec, &binary, function, notes, err) < 0))
			return -1;
		if (sites->is_go)
			continue;
		vec_push(
			sites,
			(struct site){
				.place = str_format("%s:0x%" PRIx64, binary.path,
						    function->offset + spec->offset),
				.name = str_dup(function->name),
				.start = str_format("%s:0x%" PRIx64, binary.path, function->offset),
				.escapes = spec->is_return ? function_escapes(&binary, function)
							   : NULL,
				.calls_back =
					spec->is_return && function_calls_back(&binary, function),
				.is_clone = symbol_is_clone(function->name) &&
					    !str_eq(function->name, sites->function),
			});
	}
	if (!sites->len)
		return spec_refuse(spec, spec->function_at, err,
				   "no function that matches '%s' can be timed", spec->function);
	if (match.note)
		strings_add(notes, match.note);
	if (spec->offset)
		strings_add(notes, "nothing checks that an instruction starts at this offset; "
				   "a probe inside one breaks the program");
	return 0;
}

static void site_release(struct site *site)
{
	free(site->fetch_args);
	free(site->place);
	free(site->name);
	free(site->start);
	vec_each(operand, &site->operands)
		free(operand->text);
	vec_free(&site->operands);
}

void sites_release(struct sites *sites)
{
	vec_each(site, sites)
		site_release(site);
	vec_free(sites);
	mem_release(&sites->function);
	mem_release(&sites->binary);
	debuginfo_free(sites->debuginfo);
	sites->debuginfo = NULL;
	mem_release(&sites->tracepoint);
}

size_t sites_originals(const struct sites *sites)
{
	size_t count = 0;

	vec_each(site, sites)
		count += !site->is_clone;
	return count;
}

static bool is_clone(const struct site *site, const void *context)
{
	(void)context;
	return site->is_clone;
}

void sites_drop(struct sites *sites, bool (*drops)(const struct site *site, const void *context),
		const void *context)
{
	size_t kept = 0;

	vec_each(site, sites) {
		if (drops(site, context))
			site_release(site);
		else
			sites->at[kept++] = *site;
	}
	sites->len = kept;
}

void sites_note_clones(struct sites *sites, bool originals_only, struct strings *notes)
{
	AUTO(strings) struct strings names = {0};
	const char *function = sites->function;

	vec_each(site, sites)
		if (site->is_clone)
			strings_add(&names, site->name);
	if (!names.len)
		return;
	strings_sort_unique(&names);
	AUTO(mem) char *copies = strings_join(&names, ", ");

	if (originals_only) {
		sites_drop(sites, is_clone, NULL);
		strings_addf(
			notes,
			"calls that go straight to %s are missed: the compiler's copies may "
			"not take the parameters of '%s'; a probe with $argN or %%REG in place "
			"of names covers them",
			copies, function);
	} else if (sites->len > 1 && strstr(copies, ".part.")) {
		strings_addf(notes,
			     "'%s' is also entered at %s, which is probed too: a call that passes "
			     "through both gives two events, and the arguments may differ there; "
			     "'%s+0' leaves it out",
			     function, copies, function);
	} else {
		strings_addf(
			notes,
			"'%s' is probed %sat the compiler's %s, whose arguments and result may "
			"differ from the source's",
			function, sites_originals(sites) ? "also " : "", copies);
	}
}
