#include "base/table.h"

#include <ctype.h>

#include "base/escape.h"

#define GAP 2
/* A key that is wider than this shifts its own row, and does not widen its column. */
#define MAX_KEY_WIDTH 80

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

void buf_exact_seconds(struct buf *out, uint64_t ts)
{
	buf_u64(out, ts / NS_PER_S);
	buf_putc(out, '.');
	buf_u64_padded(out, ts % NS_PER_S, 9, '0');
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

static size_t count_keys(const struct table *table)
{
	return table->keys ? table->keys->len : 0;
}

void table_print_key(struct buf *out, enum table_format format, struct key_value key)
{
	struct datum value = key.name && format != TABLE_JSON ? WORD_DATUM(key.name) : key.datum;

	if (value.kind == DATUM_NULL) {
		buf_puts(out, spellings[format].none);
	} else if (format == TABLE_CSV && (value.kind == DATUM_TEXT || value.kind == DATUM_WORD)) {
		AUTO(mem) char *text = str_ndup(value.text, value.len);

		escape_csv(out, text);
	} else {
		/* A label has backslashes where its name had control characters. */
		value.kind =
			format == TABLE_JSON && value.kind == DATUM_WORD ? DATUM_TEXT : value.kind;
		datum_print(out, value, format == TABLE_JSON);
	}
}

static void add_key_title(struct table *table, const char *name)
{
	AUTO(buf) struct buf title = {0};
	const struct column *same = table->columns;

	while (same->key && !str_eq(same->key, name))
		same++;
	buf_puts(&title, same->key ? "by." : "");
	escape_text_str(&title, name);
	if (table->format == TABLE_CSV) {
		escape_csv(&table->out->buf, buf_str(&title));
		buf_putc(&table->out->buf, ',');
	}
	for (size_t i = 0; i < title.len; i++)
		title.data[i] = (char)toupper((unsigned char)title.data[i]);
	if (table->format == TABLE_TEXT)
		strings_add(&table->held, buf_str(&title));
}

static void print_key_names(const struct table *table)
{
	struct buf *out = &table->out->buf;
	size_t start = out->len;

	for (size_t i = 0; i < count_keys(table); i++) {
		if (!table->values[i].name)
			continue;
		buf_puts(out, out->len == start ? "\"names\":{" : ",");
		escape_json_str(out, table->keys->at[i]);
		buf_putc(out, ':');
		escape_json_str(out, table->values[i].name);
	}
	buf_puts(out, out->len == start ? "" : "},");
}

static void print_keys(const struct table *table)
{
	struct buf *out = &table->out->buf;
	bool json = table->format == TABLE_JSON;

	if (table->interval) {
		buf_puts(out, json ? "\"interval\":" : "");
		buf_u64(out, *table->interval);
		buf_putc(out, ',');
	}
	for (size_t i = 0; i < count_keys(table); i++) {
		if (json) {
			buf_puts(out, i ? "" : "\"by\":{");
			escape_json_str(out, table->keys->at[i]);
			buf_putc(out, ':');
		}
		table_print_key(out, table->format, table->values[i]);
		buf_puts(out, json && i + 1 == count_keys(table) ? "}," : ",");
	}
	if (json)
		print_key_names(table);
}

static void start(struct table *table)
{
	if (table->started)
		return;
	table->started = true;
	if (table->format == TABLE_CSV && table->interval)
		buf_puts(&table->out->buf, "interval,");
	for (size_t i = 0; i < count_keys(table); i++)
		add_key_title(table, table->keys->at[i]);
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

	for (size_t i = 0; i < count_keys(table); i++) {
		text.len = 0;
		table_print_key(&text, TABLE_TEXT, table->values[i]);
		strings_add(&table->held, buf_str(&text));
	}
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
	print_keys(table);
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

	for (size_t i = 0, keys = count_keys(table); i < keys + count_columns(table); i++) {
		ptrdiff_t spare = MAX(widths[i] - width_of(row[i]), 0);
		bool right = i >= keys && is_numeric(table->columns[i - keys].type);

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
	size_t count = count_keys(table) + count_columns(table);

	start(table);
	AUTO(mem) ptrdiff_t *widths = mem_zalloc(count * sizeof(*widths));

	for (size_t i = 0; i < table->held.len; i++) {
		ptrdiff_t width = width_of(table->held.at[i]);

		if (i % count >= count_keys(table) || width <= MAX_KEY_WIDTH)
			widths[i % count] = MAX(widths[i % count], width);
	}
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
