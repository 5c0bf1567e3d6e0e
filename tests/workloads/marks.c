/* marks N [MS]: makes the marks 1 to N, and sleeps for MS between them. */
#include "workload.h"

int main(int argc, char **argv)
{
	int count = count_at(argc, argv, 1);
	struct timespec pause = milliseconds(argc > 2 ? count_at(argc, argv, 2) : 0);

	for (int i = 1; i <= count; i++) {
		if (i > 1 && argc > 2)
			nanosleep(&pause, NULL);
		mark(i);
	}
	return 0;
}
