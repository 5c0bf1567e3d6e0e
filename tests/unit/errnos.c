#include "base/errnos.h"

#include <string.h>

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

#if __GLIBC_PREREQ(2, 32)
TEST(errno_names_are_those_of_glibc)
{
	for (int number = 1; number < 512; number++)
		CHECK_STR(errno_name(number), strerrorname_np(number));
}
#endif
