#include "base/base.h"
#include "unit.h"

TEST(str_trim_cuts_both_ends_and_carriage_returns)
{
	CHECK_STR(str_trim((char[]){" \ta b\r\n"}), "a b");
	CHECK_STR(str_trim((char[]){" \r\n"}), "");
	CHECK_STR(str_trim((char[]){""}), "");
}
