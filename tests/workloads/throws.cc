/*
 * throws: calls each function below with 1 to 4, catches what they throw, and prints the
 * sum of their results. It sorts with a comparison that throws, too.
 */
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <unistd.h>
#include <vector>

#define PROBED extern "C" __attribute__((noipa))

PROBED int pick(int n)
{
	if (n == 3)
		throw std::runtime_error("three");
	return n;
}

PROBED int tail_calls(int n)
{
	return pick(n + 1);
}

PROBED int by_pointer(int (*function)(int), int n)
{
	return function(n) + 1;
}

PROBED int in_library(int n)
{
	return std::vector<int>(3).at(n);
}

PROBED int twice(int n)
{
	return 2 * n;
}

PROBED int never_throws(int n)
{
	return twice(n) + (getpid() > 0);
}

int main()
{
	int sum = 0, pair[2] = {};

	for (int n = 1; n <= 4; n++) {
		sum += never_throws(n);
		try {
			sum += pick(n) + tail_calls(n) + by_pointer(pick, n) + in_library(n);
			qsort(pair, 2, sizeof(int),
			      [](const void *, const void *) { return pick(3); });
		} catch (const std::exception &) {
			sum++;
		}
	}
	printf("%d\n", sum);
}
