#include "base/units.h"

#include "base/buf.h"
#include "unit.h"

#define REFUSED UINT64_MAX

struct quantity_case {
	const char *text;
	uint64_t value;
};

static void check_quantities(__typeof__(parse_time) *parse, uint64_t bare_unit,
			     const struct quantity_case *cases)
{
	for (; cases->text; cases++) {
		struct error err;
		uint64_t value;

		if (parse(cases->text, bare_unit, &value, &err) < 0) {
			value = REFUSED;
			CHECK(err.status == STATUS_USAGE && strstr(err.message, cases->text));
		}
		unit_check_int(__FILE__, __LINE__, cases->text, value, cases->value);
	}
}

TEST(parse_time_takes_any_spelling_and_keeps_every_nanosecond)
{
	static const struct quantity_case cases[] = {
		{"5", 5000000},
		{"1.5s", 1500000000},
		{" 2 MS\r\n", 2000000},
		{".5us", 500},
		{"7ns", 7},
		{"2m", 120000000000},
		{"9000000.000000001s", 9000000000000001},
		{"", REFUSED},
		{"s", REFUSED},
		{"-1s", REFUSED},
		{"1h", REFUSED},
		{"1e3", REFUSED},
		{"1.2.3", REFUSED},
		{"9999999999s", REFUSED},
		{"99999999999999999999ns", REFUSED},
		{0},
	};

	check_quantities(parse_time, NS_PER_MS, cases);
}

TEST(parse_size_takes_units_with_or_without_b)
{
	static const struct quantity_case cases[] = {
		{"3", 3072},
		{"4k", 4096},
		{"4KB", 4096},
		{"1.5 M", 1572864},
		{"8GiB", 8589934592},
		{"12B", 12},
		{"12Q", REFUSED},
		{"M", REFUSED},
		{"99999999999G", REFUSED},
		{0},
	};

	check_quantities(parse_size, 1024, cases);
}

TEST(parse_int_list_sorts_expands_and_refuses)
{
	static const char *const cases[][2] = {
		{"3,1 2,3", "1 2 3 "}, {"4-6, 0,5\r\n", "0 4 5 6 "},
		{"9", "9 "},	       {"10", NULL},
		{"-1", NULL},	       {"3-1", NULL},
		{"1-", NULL},	       {"1,x", NULL},
		{" , ", NULL},	       {"0x1", NULL},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(ints) struct ints list = {0};
		AUTO(buf) struct buf got = {0};
		struct error err;
		int result = parse_int_list(cases[i][0], 0, 9, true, &list, &err);

		vec_each(number, &list)
			buf_printf(&got, "%d ", *number);
		CHECK_STR(result < 0 ? NULL : buf_str(&got), cases[i][1]);
	}
}
