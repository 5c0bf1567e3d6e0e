/*
 * markers COUNT
 *
 * For each n from 1 to COUNT, passes these USDT markers of the provider "kft", and at the end
 *prints how many times the semaphore of "guarded" was set:
 *
 *	values(-n, 3n as an unsigned char, "text", 42, a global that holds 7n)
 *	two__places(n), and then two__places(-n) from another function
 *	guarded(n), only if its semaphore is set
 */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT: the header asks for this name */
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>

#define SEMAPHORE(name) \
	volatile unsigned short kft_##name##_semaphore __attribute__((section(".probes"), used))

SEMAPHORE(values);
SEMAPHORE(two__places);
SEMAPHORE(guarded);

long sevens;

static __attribute__((noinline)) void pass_values(int n, const char *text)
{
	DTRACE_PROBE5(kft, values, -n, (unsigned char)(3 * n), text, 42, sevens);
}

static __attribute__((noinline)) void pass_negated(long n)
{
	DTRACE_PROBE1(kft, two__places, -n);
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	char text[] = "text";
	int enabled = 0;

	for (int n = 1; n <= count; n++) {
		sevens = 7L * n;
		pass_values(n, text);
		DTRACE_PROBE1(kft, two__places, n);
		pass_negated(n);
		if (kft_guarded_semaphore) {
			DTRACE_PROBE1(kft, guarded, n);
			enabled++;
		}
	}
	printf("%d\n", enabled);
	return 0;
}
