#include "cmd/browse/browse.h"
#include "cmd/cmd.h"

int browse(const char *path, const struct strings *filters, enum profile_column sort)
{
	struct error err;

	(void)path, (void)filters, (void)sort;
	error_fill(&err, ENOTSUP, STATUS_FAILURE, "this kft was built without ncurses");
	error_add_hint(&err,
		       "use 'kft report' and 'kft report profile', or build kft WITH=ncurses");
	return fail(&err);
}
