/* The table `recordings`: one row, which says how far the other tables can be trusted. */
#include "api/table/rows.h"
#include "model/model.h"

enum {
	AT_KERNEL = AT_FILE + 1,
	AT_COMMAND,
	AT_LOST,
	AT_INCOMPLETE,
	AT_DAMAGE,
};

static const struct table_column columns[] = {
	RECORDING_COLUMNS,
	TABLE_COLUMN(AT_KERNEL, "kernel", TEXT),
	TABLE_COLUMN(AT_COMMAND, "command", TEXT),
	TABLE_COLUMN(AT_LOST, "lost", INT64),
	TABLE_COLUMN(AT_INCOMPLETE, "incomplete", TEXT),
	TABLE_COLUMN(AT_DAMAGE, "damage", TEXT),
	{0},
};

static void end(void *self, const char *gaps)
{
	const struct source *source = output_source(self);
	struct vector **at = ((struct rows *)self)->at;

	vector_put_string(at[AT_KERNEL], source->metadata->kernel);
	vector_put_string(at[AT_COMMAND], source->metadata->command);
	vector_put_number(at[AT_LOST], MIN(output_model(self)->lost, INT64_MAX));
	vector_put_string(at[AT_INCOMPLETE], gaps);
	vector_put_string(at[AT_DAMAGE], source->faults ? source->fault.message : NULL);
	rows_end(self);
}

const struct table_type recordings_table = {
	.name = "recordings",
	.output = TABLE_OUTPUT(.size = sizeof(struct rows), .event = stage_ignore),
	.columns = columns,
	.end = end,
};
