#include "api/table/rows.h"

#include <strings.h>

#include "base/suggest.h"
#include "event/unknown.h"

/* A batch ends at the first step that takes it past either. */
#define BATCH_ROWS 32768
#define BATCH_BYTES ((size_t)8 << 20)

static const struct table_type *const fixed_tables[] = {
	&calls_table, &syscalls_table, &stacks_table,
	&tasks_table, &events_table,   &recordings_table,
};

const struct table_type *table_type_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixed_tables); i++)
		if (strcasecmp(fixed_tables[i]->name, name) == 0)
			return fixed_tables[i];
	return &fields_table;
}

void rows_refuse_name(struct rows *rows, const struct strings *kinds)
{
	struct suggest suggest = {.typed = rows->name};

	error_fill(&rows->refusal, ESRCH, STATUS_FAILURE, "%s has no table '%s'",
		   output_source(rows)->name, rows->name);
	for (size_t i = 0; i < ARRAY_SIZE(fixed_tables); i++)
		suggest_offer(&suggest, fixed_tables[i]->name);
	vec_each(kind, kinds)
		suggest_offer(&suggest, *kind);
	if (!suggest_hint(&suggest, &rows->refusal))
		error_add_hint(&rows->refusal,
			       "the tables are calls, syscalls, stacks, tasks, events, recordings, "
			       "and one for each kind of event in 'events'");
}

static struct vector *add_vector(struct rows *rows, const struct table_column *column)
{
	struct vector *vector = vector_add_child(&rows->batch, column->name, column->type);

	if (column->type == VECTOR_LIST)
		vector_add_child(vector, "item", column->element);
	return vector;
}

void rows_begin(struct rows *rows, const struct table_column *columns)
{
	struct {
		VEC(struct word);
	} names = {0};

	for (const struct table_column *column = columns; column->name; column++)
		vec_push(&names, (struct word){.name = column->name});
	vec_push(&names, (struct word){0});
	rows->batch.type = VECTOR_STRUCT;
	rows->at = mem_zalloc(names.len * sizeof(void *));
	for (size_t i = 0; !rows->wanted && columns[i].name; i++)
		rows->at[i] = add_vector(rows, &columns[i]);
	for (const char *const *name = rows->wanted; name && *name; name++) {
		int at = word_find(names.at, *name, "column", &rows->refusal);

		if (at < 0)
			break;
		if (rows->at[at]) {
			error_fill(&rows->refusal, EINVAL, STATUS_USAGE,
				   "the column '%s' is asked for twice", *name);
			break;
		}
		rows->at[at] = add_vector(rows, &columns[at]);
	}
	vec_free(&names);
}

void rows_end(struct rows *rows)
{
	size_t len = ++rows->batch.len;

	vec_each(vector, &rows->batch.children)
		if ((*vector)->len < len && *vector != rows->at[AT_HOST] &&
		    *vector != rows->at[AT_FILE])
			vector_put_null(*vector);
}

static size_t size_of(const struct vector *vector)
{
	size_t size = vector->values.len + vector->text.len;

	vec_each(child, &vector->children)
		size += size_of(*child);
	return size;
}

bool rows_are_full(const struct rows *rows)
{
	return rows->batch.len >= BATCH_ROWS || size_of(&rows->batch) >= BATCH_BYTES;
}

static void fill(struct vector *vector, size_t count, const char *bytes, size_t len)
{
	AUTO(buf) struct buf text = {0};

	vector_escape(&text, bytes, len);
	while (vector && vector->len < count) {
		if (len)
			vector_put_text(vector, text.data, text.len);
		else
			vector_put_null(vector);
	}
}

void rows_label(struct rows *rows)
{
	/* As uname prints it: the host is the second word. */
	const char *host = strchr(output_source(rows)->metadata->kernel ?: "", ' ') ?: " ";
	const char *file = rows->view.stage.pipeline->spec->input;

	fill(rows->at[AT_HOST], rows->batch.len, host + 1, MIN(strcspn(host + 1, " "), 255));
	fill(rows->at[AT_FILE], rows->batch.len, file, strlen(file));
}

void rows_put_event(struct rows *rows, const struct shown_event *shown)
{
	int lacks = rows->view.display->lacks;

	if (!(lacks & (shown->event->call ? LACKS_CALL_TIMES : LACKS_TIMES)))
		vector_put_number(rows->at[AT_TS], shown->at->ts);
	if (!(lacks & LACKS_CPUS))
		vector_put_number(rows->at[AT_CPU], shown->at->cpu);
	if (!shown->has_task || is_unknown_tid(shown->tid))
		return;
	vector_put_number(rows->at[AT_TID], shown->tid);
	vector_put_string(rows->at[AT_COMM], shown->event->comm);
}

void put_stack_number(struct vector *vector, const struct shown_event *shown)
{
	if (shown->kernel_stack || shown->user_stack ||
	    (shown->unwound_stack && shown->unwound_stack->user_end))
		vector_put_number(vector, shown->at->record);
}

struct buf *rows_json(struct rows *rows)
{
	rows->view.out->buf.len = 0;
	return &rows->view.out->buf;
}

void rows_put_json(struct rows *rows, int column)
{
	struct buf *json = &rows->view.out->buf;

	vector_put_text(rows->at[column], buf_str(json), json->len);
}
