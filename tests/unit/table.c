#include "base/table.h"
#include "tests/unit/unit.h"

static const struct column columns[] = {
	{"name", "NAME", COLUMN_TEXT},
	{"count", "N", COLUMN_NUMBER},
	{"live", "LIVE", COLUMN_FLAG},
	{"note", "NOTE", COLUMN_TEXT},
	{0},
};

static const union cell rows[][4] = {
	{{.text = "caf\xc3\xa9s"}, {.number = -120}, {.flag = true}, {.text = ""}},
	{{.text = NULL}, {.number = 7}, {.flag = false}, {.text = "=a,\"b\"\n"}},
};

static void check_table(enum table_format format, size_t count, const char *want)
{
	AUTO(writer) struct writer out = {.fd = -1};
	AUTO(table) struct table table = {.columns = columns, .format = format, .out = &out};

	for (size_t i = 0; i < count; i++)
		CHECK_INT(table_add(&table, rows[i]), 0);
	table_finish(&table);
	CHECK_STR(buf_str(&out.buf), want);
}

TEST(table_text_aligns_by_characters)
{
	check_table(TABLE_TEXT, 2,
		    "NAME      N  LIVE  NOTE\n"
		    "caf\xc3\xa9s  -120  yes\n"
		    "-         7  no    =a,\"b\"\\n\n");
}

TEST(table_json_keeps_types)
{
	check_table(TABLE_JSON, 2,
		    "{\"name\":\"caf\xc3\xa9s\",\"count\":-120,\"live\":true,\"note\":\"\"}\n"
		    "{\"name\":null,\"count\":7,\"live\":false,\"note\":\"=a,\\\"b\\\"\\n\"}\n");
}

TEST(table_csv_guards_text_but_not_numbers)
{
	check_table(TABLE_CSV, 2,
		    "name,count,live,note\n"
		    "caf\xc3\xa9s,-120,true,\n"
		    ",7,false,\"'=a,\"\"b\"\"\\n\"\n");
}

TEST(table_without_rows_keeps_its_header)
{
	check_table(TABLE_CSV, 0, "name,count,live,note\n");
	check_table(TABLE_JSON, 0, "");
}

TEST(table_text_gives_times_a_unit_and_may_have_fewer_columns)
{
	static const struct column timed[] = {
		{"took", "TOOK", COLUMN_TIME}, {"more", NULL, COLUMN_NUMBER}, {0}};
	static const int64_t times[] = {999, -1204, 999999499, 999999500, INT64_MAX, NO_NUMBER};
	AUTO(writer) struct writer out = {.fd = -1};
	AUTO(table) struct table text = {.columns = timed, .out = &out, .text_columns = 1};
	AUTO(table) struct table json = {.columns = timed, .out = &out, .format = TABLE_JSON};

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		table_add(&text, (union cell[]){{.number = times[i]}, {.number = 1}});
	table_finish(&text);
	table_add(&json, (union cell[]){{.number = 1204}, {.number = NO_NUMBER}});
	CHECK_STR(buf_str(&out.buf), "            TOOK\n"
				     "          999 ns\n"
				     "       -1.204 us\n"
				     "      999.999 ms\n"
				     "         1.000 s\n"
				     "9223372036.855 s\n"
				     "               -\n"
				     "{\"took\":1204,\"more\":null}\n");
}
