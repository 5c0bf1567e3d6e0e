#include "base/table.h"

#include "base/escape.h"

#define GAP 2

static const struct {
	const char *none, *no, *yes;
	void (*escape)(struct buf *out, const char *text);
} spellings[] = {
	[TABLE_TEXT] = {"-", "no", "yes", escape_text_str},
	[TABLE_JSON] = {"null", "false", "true", escape_json_str},
	[TABLE_CSV] = {"", "false", "true", escape_csv},
};

void buf_seconds(struct buf *out, uint64_t ts)
{
	uint64_t us = ts / NS_PER_US + (ts % NS_PER_US >= NS_PER_US / 2);

	buf_u64_padded(out, us / 1000000, 5, ' ');
	buf_putc(out, '.');
	buf_u64_padded(out, us % 1000000, 6, '0');
}

void buf_duration(struct buf *out, int64_t ns)
{
	static const char *const units[] = {" us", " ms", " s"};
	uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns, step = 1;
	size_t unit = 0;

	buf_fill(out, '-', ns < 0);
	if (size < 1000) {
		buf_u64(out, size);
		buf_puts(out, " ns");
		return;
	}
	for (; unit + 1 < ARRAY_SIZE(units) && (size + step / 2) / step >= 1000000; unit++)
		step *= 1000;
	size = (size + step / 2) / step;
	buf_u64(out, size / 1000);
	buf_putc(out, '.');
	buf_u64_padded(out, size % 1000, 3, '0');
	buf_puts(out, units[unit]);
}

static bool is_numeric(enum column_type type)
{
	return type == COLUMN_NUMBER || type == COLUMN_TIME;
}

static size_t count_columns(const struct table *table)
{
	size_t count = 1;

	while (table->columns[count].key && count != table->text_columns)
		count++;
	return count;
}

static void add_cell(struct buf *out, enum table_format format, enum column_type type,
		     union cell cell)
{
	if (is_numeric(type) ? cell.number == NO_NUMBER : type != COLUMN_FLAG && !cell.text)
		buf_puts(out, spellings[format].none);
	else if (type == COLUMN_TIME && format == TABLE_TEXT)
		buf_duration(out, cell.number);
	else if (is_numeric(type))
		buf_i64(out, cell.number);
	else if (type == COLUMN_FLAG)
		buf_puts(out, cell.flag ? spellings[format].yes : spellings[format].no);
	else
		spellings[format].escape(out, cell.text);
}

static void start(struct table *table)
{
	if (table->started)
		return;
	table->started = true;
	if (table->format == TABLE_TEXT && table->columns->title)
		for (size_t i = 0, count = count_columns(table); i < count; i++)
			strings_add(&table->held, table->columns[i].title);
	if (table->format != TABLE_CSV)
		return;
	for (const struct column *column = table->columns; column->key; column++) {
		escape_csv(&table->out->buf, column->key);
		buf_putc(&table->out->buf, column[1].key ? ',' : '\n');
	}
}

static void hold_row(struct table *table, const union cell *cells)
{
	AUTO(buf) struct buf text = {0};

	for (size_t i = 0, count = count_columns(table); i < count; i++) {
		text.len = 0;
		add_cell(&text, TABLE_TEXT, table->columns[i].type, cells[i]);
		strings_add(&table->held, buf_str(&text));
	}
}

static void print_row(struct table *table, const union cell *cells)
{
	struct buf *out = &table->out->buf;
	bool json = table->format == TABLE_JSON;

	buf_puts(out, json ? "{" : "");
	for (const struct column *column = table->columns; column->key; column++) {
		if (json) {
			escape_json_str(out, column->key);
			buf_putc(out, ':');
		}
		add_cell(out, table->format, column->type, *cells++);
		buf_puts(out, column[1].key ? "," : json ? "}\n" : "\n");
	}
}

int table_add(struct table *table, const union cell *cells)
{
	start(table);
	if (table->format == TABLE_TEXT)
		hold_row(table, cells);
	else
		print_row(table, cells);
	return writer_step(table->out);
}

/* Buffered text is valid UTF-8, so count the bytes that are not continuation bytes. */
static ptrdiff_t width_of(const char *text)
{
	ptrdiff_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void print_aligned(const struct table *table, char *const *row, const ptrdiff_t *widths)
{
	struct buf *out = &table->out->buf;
	ptrdiff_t blanks = 0; /* pending padding; deferred to avoid trailing spaces */

	for (size_t i = 0, count = count_columns(table); i < count; i++) {
		ptrdiff_t spare = widths[i] - width_of(row[i]);
		bool right = is_numeric(table->columns[i].type);

		blanks += right ? spare : 0;
		if (*row[i]) {
			buf_fill(out, ' ', blanks);
			buf_puts(out, row[i]);
			blanks = 0;
		}
		blanks += GAP + (right ? 0 : spare);
	}
}

void table_finish(struct table *table)
{
	size_t count = count_columns(table);

	start(table);
	AUTO(mem) ptrdiff_t *widths = mem_zalloc(count * sizeof(*widths));

	for (size_t i = 0; i < table->held.len; i++)
		widths[i % count] = MAX(widths[i % count], width_of(table->held.at[i]));
	for (size_t i = 0; i < table->held.len && writer_step(table->out) == 0; i += count) {
		bool titles = i == 0 && table->columns->title;

		writer_color(table->out, titles ? COLOR_BOLD : "");
		print_aligned(table, table->held.at + i, widths);
		writer_color(table->out, titles ? COLOR_OFF : "");
		buf_putc(&table->out->buf, '\n');
	}
}

void table_release(struct table *table)
{
	strings_release(&table->held);
}
