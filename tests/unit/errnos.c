#include "base/errnos.h"

#include <stddef.h>

#include "unit.h"

TEST(errno_names_include_the_kernels_own)
{
	CHECK_STR(errno_name(2), "ENOENT");
	CHECK_STR(errno_text(2), "No such file or directory");
	CHECK_STR(errno_name(512), "ERESTARTSYS");
	CHECK_STR(errno_name(524), "ENOTSUPP");
	for (int number = -1; number <= MAX_ERRNO + 1; number++)
		CHECK(!errno_name(number) == !errno_text(number));
	CHECK_STR(errno_name(0), NULL);
	CHECK_STR(errno_name(520), NULL);
	CHECK_STR(errno_name(-2), NULL);
}
