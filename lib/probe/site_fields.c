#include "probe/site_fields.h"

#include "probe/arguments.h"
#include "probe/locals.h"
#include "probe/source.h"

#define MAX_NOTED 4

/* " NAME=FETCH:TYPE" for each field. Without `with_fetches`, it has only names and types. */
static char *spell_fields(const struct probe_fields *fields, bool with_fetches)
{
	struct buf text = {0};

	vec_each(field, fields) {
		buf_printf(&text, " %s=", field->name);
		if (with_fetches)
			probe_field_spell(&text, field, field->root ?: "");
		else
			field_type_spell(&text, &field->type);
	}
	return buf_detach(&text);
}

static int set_fetch_args(struct site *site, const struct probe_fields *own,
			  const struct probe_fields *first, const struct probe_spec *spec,
			  struct error *err)
{
	AUTO(mem) char *types = spell_fields(own, false);
	AUTO(mem) char *first_types = spell_fields(first, false);
	AUTO(mem) char *fetches = spell_fields(own, true);
	AUTO(mem) char *first_fetches = spell_fields(first, true);

	if (!str_eq(types, first_types)) {
		(void)spec_refuse(
			spec, spec->function_at, err,
			"the fields differ between the places of this probe: '%s' and '%s'",
			str_trim(first_types), str_trim(types));
		return error_hint(err, "name each variable, and give it a :TYPE");
	}
	if (str_eq(fetches, first_fetches))
		return 0;
	vec_each(field, own) {
		AUTO(buf) struct buf text = {0};

		if (!field->root)
			return spec_refuse(
				spec, field->at, err,
				"beside an emulated $cpu or $current, a variable must be in "
				"the same register or slot at every place");
		probe_field_spell(&text, field, field->root);
		if (text.len > FIELD_MAX_TEXT)
			return spec_refuse(
				spec, field->at, err,
				"the kernel takes at most %d characters for an argument, "
				"and this is %s",
				FIELD_MAX_TEXT, buf_str(&text));
	}
	site->fetch_args = str_dup(fetches);
	return 0;
}

static int resolve_one(struct probe_fields *fields, struct prober *prober,
		       const struct probe_spec *spec, const struct sites *sites, struct site *site,
		       struct strings *notes, struct error *err)
{
	AUTO(strings) struct strings own_notes = {0};
	struct sites one = *sites;
	struct site copy = *site;

	copy.is_clone = false;
	one.at = &copy;
	one.len = 1;
	if (arguments_resolve(fields, prober, spec, &one, &own_notes, err) < 0)
		return -1;
	vec_each(note, &own_notes)
		if (!strings_has(notes, *note))
			strings_add(notes, *note);
	return 0;
}

static bool is_left_out(const struct site *site, const void *places)
{
	return strings_has(places, site->place);
}

int site_fields_resolve(struct probe_fields *fields, struct prober *prober,
			const struct probe_spec *spec, struct sites *sites, struct strings *notes,
			struct error *err)
{
	AUTO(strings) struct strings left_out = {0};
	bool has_first = false;

	vec_each(site, sites) {
		AUTO(probe_fields) struct probe_fields own = {0};

		if (resolve_one(&own, prober, spec, sites, site, notes, err) < 0) {
			if (err->code != EUNAVAILABLE)
				return -1;
			strings_add(&left_out, site->place);
			if (left_out.len <= MAX_NOTED)
				strings_addf(notes, "a place is left out: %.*s",
					     (int)strcspn(err->message, "\n"), err->message);
		} else if (!has_first) {
			has_first = true;
			*fields = own;
			own = (struct probe_fields){0};
		} else if (set_fetch_args(site, &own, fields, spec, err) < 0) {
			return -1;
		}
	}
	if (!has_first)
		return -1;
	if (left_out.len > MAX_NOTED)
		strings_addf(notes, "%zu of the %zu places are left out", left_out.len, sites->len);
	sites_drop(sites, is_left_out, &left_out);
	if (!strchr(sites->function, '.'))
		sites_note_clones(sites, false, notes);
	return 0;
}
