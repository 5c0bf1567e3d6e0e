#include "output/index/row_tree.h"

#include "base/map.h"

#define ROW_FIELDS (sizeof(struct row) / sizeof(uint64_t))
#define MAX_VARINT 10
#define HEADER_FIELDS 4
#define UNSEALED UINT64_MAX

struct chunk {
	VEC(struct row);
	uint64_t number; /* among those of its parent */
	size_t open;	 /* how many of its rows are */
	LIST_ENTRY(chunk) link;
};

struct decoded_chunk {
	uint64_t address;
	struct row_group group;
};

static char *put_varint(char *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to++ = (char)value;
	return to;
}

static uint64_t take_varint(const char **from)
{
	uint64_t value = 0;

	for (unsigned int shift = 0;; shift += 7) {
		unsigned char byte = (unsigned char)*(*from)++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
}

/* Neighbours share their high bits, so each field is stored as its difference in bits. */
static FLATTEN void encode(struct buf *out, const struct chunk *chunk,
			   const struct open_row *parent)
{
	char *to = buf_reserve(out, (HEADER_FIELDS + chunk->len * ROW_FIELDS) * MAX_VARINT);
	uint64_t before[ROW_FIELDS] = {0}, fields[ROW_FIELDS];

	to = put_varint(to, chunk->len);
	to = put_varint(to, parent->first_func);
	to = put_varint(to, !parent->parent);
	to = put_varint(to, parent->parent ? parent->root : chunk->number * CHUNK_ROWS);
	vec_each(row, chunk) {
		memcpy(fields, row, sizeof(fields));
		for (size_t i = 0; i < ROW_FIELDS; i++) {
			to = put_varint(to, fields[i] ^ before[i]);
			before[i] = fields[i];
		}
	}
	out->len = (size_t)(to - out->data);
}

/* Returns the size of the chunk, or 0 if it cannot be read. */
static FLATTEN size_t decode(struct row_tree *rows, uint64_t address, struct row_group *group)
{
	const char *start = spill_read(&rows->chunks, address), *from = start;
	uint64_t fields[ROW_FIELDS] = {0};

	group->len = 0;
	if (!start)
		return 0;
	group->len = take_varint(&from);
	group->parent_func = take_varint(&from);
	group->are_roots = take_varint(&from);
	group->root = take_varint(&from);
	for (size_t row = 0; row < group->len; row++) {
		for (size_t i = 0; i < ROW_FIELDS; i++)
			fields[i] ^= take_varint(&from);
		memcpy(&group->at[row], fields, sizeof(fields));
	}
	return (size_t)(from - start);
}

static void seal(struct row_tree *rows, struct open_row *parent, struct chunk *chunk)
{
	parent->sealed.at[chunk->number] = spill_end(&rows->chunks);
	encode(&rows->chunks.tail, chunk, parent);
	spill_step(&rows->chunks);
	LIST_REMOVE(chunk, link);
	LIST_INSERT_HEAD(&rows->spare_chunks, chunk, link);
}

static struct chunk *append(struct row_tree *rows, struct open_row *parent, const struct row *row)
{
	if (parent->row.count++ % CHUNK_ROWS == 0) {
		struct chunk *chunk = LIST_FIRST(&rows->spare_chunks);

		if (chunk)
			LIST_REMOVE(chunk, link);
		else
			chunk = mem_zalloc(sizeof(*chunk));
		chunk->len = 0;
		chunk->number = parent->sealed.len;
		vec_push(&parent->sealed, UNSEALED);
		LIST_INSERT_HEAD(&parent->unsealed, chunk, link);
	}
	struct chunk *chunk = LIST_FIRST(&parent->unsealed);

	vec_push(chunk, *row);
	vec_last(chunk)->id = ++rows->ids;
	return chunk;
}

static void complete(struct row_tree *rows, struct open_row *parent, struct chunk *chunk,
		     uint64_t index)
{
	const struct row *row = &chunk->at[index % CHUNK_ROWS];

	if (row->flags & ROW_TIMED && (!parent->row.slowest || row->duration > parent->longest)) {
		parent->row.slowest = index + 1;
		parent->longest = row->duration;
	}
	if (chunk->len == CHUNK_ROWS && !chunk->open)
		seal(rows, parent, chunk);
}

void row_tree_add(struct row_tree *rows, struct open_row *parent, const struct row *row)
{
	struct chunk *chunk = append(rows, parent, row);

	complete(rows, parent, chunk, parent->row.count - 1);
}

static struct open_row *new_open_row(struct row_tree *rows, const struct row *row)
{
	if (!rows->spare_rows.len) {
		vec_push(&rows->spare_rows, mem_zalloc(sizeof(struct open_row)));
		rows->spare_rows.at[0]->number = rows->open_rows.len;
		vec_push(&rows->open_rows, rows->spare_rows.at[0]);
	}
	struct open_row *open = rows->spare_rows.at[--rows->spare_rows.len];

	open->row = *row;
	open->row.flags |= ROW_OPEN;
	open->row.children = open->number;
	open->first_func = row->func;
	open->sealed.len = 0;
	return open;
}

struct open_row *row_tree_open(struct row_tree *rows, struct open_row *parent,
			       const struct row *row)
{
	struct open_row *open = new_open_row(rows, row);

	open->parent = parent;
	open->index = parent->row.count;
	open->root = parent->parent ? parent->root : open->index;
	open->chunk = append(rows, parent, &open->row);
	open->chunk->open++;
	open->row.id = rows->ids;
	return open;
}

void row_tree_close(struct row_tree *rows, struct open_row *open)
{
	if (!LIST_EMPTY(&open->unsealed))
		seal(rows, open, LIST_FIRST(&open->unsealed));
	open->row.flags &= ~(uint64_t)ROW_OPEN;
	open->row.children = open->sealed.len ? open->sealed.at[0] : 0;
	if (open->sealed.len > 1) {
		open->row.children = rows->long_lists.len;
		open->sealed.cap = open->sealed.len;
		open->sealed.at = mem_resize(open->sealed.at, open->sealed.len, sizeof(uint64_t));
		vec_push(&rows->long_lists, open->sealed);
		open->sealed = (struct addresses){0};
	}
	if (!open->parent)
		return;
	open->chunk->at[open->index % CHUNK_ROWS] = open->row;
	open->chunk->open--;
	complete(rows, open->parent, open->chunk, open->index);
	vec_push(&rows->spare_rows, open);
}

uint64_t row_tree_add_text(struct row_tree *rows, const char *text, size_t len)
{
	uint64_t address = spill_end(&rows->texts);

	buf_add(&rows->texts.tail, text, len);
	buf_putc(&rows->texts.tail, '\0');
	spill_step(&rows->texts);
	return address + 1;
}

const char *row_tree_text(struct row_tree *rows, const struct row *row)
{
	return row->text ? spill_read(&rows->texts, row->text - 1) : NULL;
}

static struct row sealed_row(struct row_tree *rows, uint64_t address, size_t place)
{
	struct decoded_chunk **cached =
		&rows->cache[map_home(&(struct map){.cap = CACHED_CHUNKS}, address)];

	if (!*cached || (*cached)->address != address) {
		*cached = *cached ?: mem_zalloc(sizeof(**cached));
		(*cached)->address = address;
		decode(rows, address, &(*cached)->group);
	}
	return place < (*cached)->group.len ? (*cached)->group.at[place]
					    : (struct row){.flags = ROW_LOSS};
}

struct row row_tree_child(struct row_tree *rows, const struct row *parent, uint64_t index)
{
	uint64_t number = index / CHUNK_ROWS;
	size_t place = index % CHUNK_ROWS;

	if (!(parent->flags & ROW_OPEN))
		return sealed_row(rows,
				  parent->count > CHUNK_ROWS
					  ? rows->long_lists.at[parent->children].at[number]
					  : parent->children,
				  place);
	const struct open_row *open = rows->open_rows.at[parent->children];
	const struct chunk *chunk = LIST_FIRST(&open->unsealed);

	if (open->sealed.at[number] != UNSEALED)
		return sealed_row(rows, open->sealed.at[number], place);
	while (chunk->number != number)
		chunk = LIST_NEXT(chunk, link);
	const struct row *row = &chunk->at[place];

	return row->flags & ROW_OPEN ? rows->open_rows.at[row->children]->row : *row;
}

bool row_tree_scan(struct row_tree *rows, uint64_t *at, struct row_group *group)
{
	size_t size = *at < spill_end(&rows->chunks) ? decode(rows, *at, group) : 0;

	*at += size;
	return size;
}

int row_tree_error(const struct row_tree *rows)
{
	return rows->chunks.error ?: rows->texts.error;
}

void row_tree_init(struct row_tree *rows)
{
	*rows = (struct row_tree){0};
	rows->top = new_open_row(rows, &(struct row){0});
}

static void free_chunks(struct chunk *chunk)
{
	for (struct chunk *next; chunk; chunk = next) {
		next = LIST_NEXT(chunk, link);
		vec_free(chunk);
		free(chunk);
	}
}

void row_tree_release(struct row_tree *rows)
{
	vec_each(open, &rows->open_rows) {
		free_chunks(LIST_FIRST(&(*open)->unsealed));
		vec_free(&(*open)->sealed);
		free(*open);
	}
	vec_free(&rows->open_rows);
	vec_free(&rows->spare_rows);
	free_chunks(LIST_FIRST(&rows->spare_chunks));
	vec_each(list, &rows->long_lists)
		vec_free(list);
	vec_free(&rows->long_lists);
	for (size_t i = 0; i < CACHED_CHUNKS; i++)
		free(rows->cache[i]);
	spill_release(&rows->chunks);
	spill_release(&rows->texts);
}
