#include "output/output.h"

#define ADDRESS(name) &name##_output,

const struct output_type *const output_types[MAX_OUTPUTS] = {OUTPUTS(ADDRESS) NULL};

const struct output_type *output_find(const char *name)
{
	const struct output_type *const *type = output_types;

	while (*type && !str_eq((*type)->name, name))
		type++;
	return *type;
}

void outputs_add_options(enum output_group group, bool live, struct options *table,
			 struct spec *spec)
{
	for (const struct output_type *const *type = output_types; *type; type++)
		if ((*type)->group == group && !(live && (*type)->stage.only_recordings))
			stage_add_options(&(*type)->stage, table, spec);
}

static bool has_option(const struct output_type *type, const char *name)
{
	return option_find(type->stage.options, name) || (type->has_json && str_eq(name, "json")) ||
	       (type->has_csv && str_eq(name, "csv"));
}

/* Refuses an option that only other outputs of the same group have. */
static int check_option(const struct output_type *type, const char *name, struct error *err)
{
	bool is_view = type->group == OUTPUT_VIEW;
	AUTO(strings) struct strings owners = {0};

	for (const struct output_type *const *other = output_types; *other; other++)
		if ((*other)->group == type->group && has_option(*other, name))
			strings_addf(&owners, "%s%s", is_view ? "" : "--", (*other)->name);
	if (type->group == OUTPUT_OTHER || !owners.len || has_option(type, name))
		return 0;
	AUTO(mem) char *list = strings_join(&owners, ", ");

	if (!is_view) {
		error_fill(err, EINVAL, STATUS_USAGE, "--%s does not apply to --%s", name,
			   type->name);
		return error_hint(err, "leave it out: it is for %s", list);
	}
	error_fill(err, EINVAL, STATUS_USAGE, "the view '%s' has no --%s", type->name, name);
	return error_hint(err,
			  "it is for %s; a view is the first word after the command, or follows "
			  "record's --for",
			  list);
}

struct output *output_new(const struct output_type *type, struct pipeline *pipeline,
			  struct spec *spec, struct error *err)
{
	if (spec->format != TABLE_TEXT &&
	    check_option(type, spec->format == TABLE_JSON ? "json" : "csv", err) < 0)
		return NULL;
	vec_each(setting, &spec->settings)
		if (check_option(type, setting->name, err) < 0)
			return NULL;
	struct output *output = stage_new(&type->stage, pipeline, err);

	if (!output)
		return NULL;
	output->type = type;
	output->streams = type->streams || output->interval.length;
	output->format = spec->format;
	output->labeller.labels = &output->labels;
	if (!type->prepare || type->prepare(output, spec, err) == 0)
		return output;
	output_free(output);
	return NULL;
}

void output_start(struct output *output, struct writer *out)
{
	output->out = out;
	output->display = &output->stage.pipeline->display;
	output->names = output->labeller.names = stage_names(output);
	if (output->type->stage.start)
		output->type->stage.start(output);
	if (output->interval.length)
		interval_start(output);
}

int output_check(struct output *output, struct error *err)
{
	return output->type->stage.check ? output->type->stage.check(output, err) : 0;
}

void output_finish(struct output *output)
{
	if (output->interval.length)
		interval_finish(output);
	else if (output->type->finish)
		output->type->finish(output);
}

struct table output_table(const struct output *output, const struct column *columns,
			  size_t text_columns, const struct strings *keys,
			  const struct key_value *values)
{
	return (struct table){.columns = columns,
			      .format = output->format,
			      .out = output->out,
			      .text_columns = text_columns,
			      .interval = interval_of(&output->interval),
			      .keys = keys,
			      .values = values,
			      .started =
				      output->format == TABLE_CSV && output->interval.has_printed};
}

void output_free(struct output *output)
{
	if (!output)
		return;
	labeller_release(&output->labeller);
	labels_release(&output->labels);
	stage_free(&output->stage);
}
