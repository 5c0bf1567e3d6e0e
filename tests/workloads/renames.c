/* renames NAME...: makes mark 0, then takes each name in turn and makes the next mark under it. */
#include <sys/prctl.h>

#include "workload.h"

int main(int argc, char **argv)
{
	mark(0);
	for (int i = 1; i < argc; i++) {
		if (prctl(PR_SET_NAME, argv[i]) < 0)
			err(1, "prctl");
		mark(i);
	}
	return 0;
}
