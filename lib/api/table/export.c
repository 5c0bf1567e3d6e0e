/*
 * A consumer may move a child out of its parent, so each node owns its own memory. A tree is built
 * whole before any of it leaves the scope: if memory runs out, the scope still frees it all.
 */
#include "api/table/export.h"

static const struct {
	const char *format;
	int buffers;
} layouts[] = {
	[VECTOR_BOOL] = {"b", 2},    [VECTOR_INT32] = {"i", 2}, [VECTOR_INT64] = {"l", 2},
	[VECTOR_UINT64] = {"L", 2},  [VECTOR_TEXT] = {"u", 3},	[VECTOR_LIST] = {"+l", 2},
	[VECTOR_STRUCT] = {"+s", 1},
};

struct schema_node {
	char *name;
	struct ArrowSchema *children[];
};

struct array_node {
	void *buffers[3];
	struct ArrowArray *children[];
};

static void release_schema(struct ArrowSchema *schema)
{
	struct schema_node *node = schema->private_data;

	for (int64_t i = 0; i < schema->n_children; i++) {
		if (node->children[i]->release)
			node->children[i]->release(node->children[i]);
		free(node->children[i]);
	}
	free(node->name);
	free(node);
	schema->release = NULL;
}

static struct ArrowSchema build_schema(const struct vector *vector)
{
	size_t count = vector->children.len;
	struct schema_node *node = mem_zalloc(sizeof(*node) + count * sizeof(void *));

	node->name = str_dup(vector->name ?: "");
	for (size_t i = 0; i < count; i++) {
		node->children[i] = mem_zalloc(sizeof(struct ArrowSchema));
		*node->children[i] = build_schema(vector->children.at[i]);
	}
	return (struct ArrowSchema){.format = layouts[vector->type].format,
				    .name = node->name,
				    .flags = vector->name ? ARROW_FLAG_NULLABLE : 0,
				    .n_children = (int64_t)count,
				    .children = node->children,
				    .release = release_schema,
				    .private_data = node};
}

static void disown_schema(struct mem_scope *scope, const struct ArrowSchema *schema)
{
	for (int64_t i = 0; i < schema->n_children; i++) {
		disown_schema(scope, schema->children[i]);
		mem_scope_disown(scope, schema->children[i]);
	}
	mem_scope_disown(scope, schema->name);
	mem_scope_disown(scope, schema->private_data);
}

void vector_export_schema(const struct vector *vector, struct mem_scope *scope,
			  struct ArrowSchema *out)
{
	*out = build_schema(vector);
	disown_schema(scope, out);
}

static void release_array(struct ArrowArray *array)
{
	struct array_node *node = array->private_data;

	for (int64_t i = 0; i < array->n_children; i++) {
		if (node->children[i]->release)
			node->children[i]->release(node->children[i]);
		free(node->children[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(node->buffers); i++)
		free(node->buffers[i]);
	free(node);
	array->release = NULL;
}

/* The next batch will be much like this one, so its buffer starts at this size. */
static void *take_buffer(struct buf *buf)
{
	struct buf taken = *buf;

	*buf = (struct buf){0};
	if (taken.len)
		buf_reserve(buf, taken.len);
	return taken.data;
}

static struct ArrowArray build_array(struct vector *vector)
{
	size_t count = vector->children.len;
	struct array_node *node = mem_zalloc(sizeof(*node) + count * sizeof(void *));
	const struct ArrowArray array = {.length = (int64_t)vector->len,
					 .null_count = (int64_t)vector->nulls,
					 .n_buffers = layouts[vector->type].buffers,
					 .n_children = (int64_t)count,
					 .buffers = (const void **)node->buffers,
					 .children = node->children,
					 .release = release_array,
					 .private_data = node};

	node->buffers[0] = vector->nulls ? take_buffer(&vector->validity) : NULL;
	node->buffers[1] = take_buffer(&vector->values);
	node->buffers[2] = take_buffer(&vector->text);
	vector->len = vector->nulls = 0;
	for (size_t i = 0; i < count; i++) {
		node->children[i] = mem_zalloc(sizeof(struct ArrowArray));
		*node->children[i] = build_array(vector->children.at[i]);
	}
	return array;
}

static void disown_array(struct mem_scope *scope, const struct ArrowArray *array)
{
	for (int64_t i = 0; i < array->n_children; i++) {
		disown_array(scope, array->children[i]);
		mem_scope_disown(scope, array->children[i]);
	}
	for (int64_t i = 0; i < array->n_buffers; i++)
		mem_scope_disown(scope, array->buffers[i]);
	mem_scope_disown(scope, array->private_data);
}

void vector_export_array(struct vector *vector, struct mem_scope *scope, struct ArrowArray *out)
{
	vector_seal(vector);
	*out = build_array(vector);
	disown_array(scope, out);
}
