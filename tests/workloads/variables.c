/*
 * variables COUNT
 *
 * Makes COUNT rounds of calls. Each function prints its name and then, as JSON, the values that it
 * was given. A comment such as "mark: NAME" names its line for the tests.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

struct span {
	long start, length;
};

struct order {
	int id;
	unsigned int is_urgent : 1, priority : 5;
	char code[8];
	union {
		short grid[2][3];
		long whole;
	};
	struct span span;
	struct order *next;
};

long rounds;
static struct order last_order;

KEEP static void show(const char *what, long first, long second)
{
	printf("%s [%ld,%ld]\n", what, first, second);
}

KEEP static void scalars(signed char tiny, double real, int negative, const char *text, bool flag,
			 unsigned long big, short sixth, int stacked)
{
	printf("scalars [%d,%d,\"%s\",%d,%lu,%d,%d]\n", tiny, negative, text, flag, big, sixth,
	       stacked);
	fprintf(stderr, "%.0s", real > 0 ? "" : "-");
}

KEEP static struct order *members(struct order *order)
{
	printf("members [%d,%d,\"%s\",%d,%ld,%d,%ld,%d]\n", order->id, order->priority, order->code,
	       order->grid[1][2], order->span.length, order->next->id, rounds, last_order.id);
	return order->next;
}

KEEP static void by_value(struct span span, int after)
{
	printf("by_value [%ld,%ld,%d]\n", span.start, span.length, after);
}

KEEP static int negate(int number)
{
	return -number;
}

static inline __attribute__((always_inline)) void twice(long given)
{
	show("twice", given, 0);
	show("again", given, 0);
}

KEEP static long sum_up(long limit)
{
	long total = rounds * 100;
	long unused = random(); /* mark: unused */

	(void)unused;
	for (long step = 0; step < limit; step++) {
		show("loop", step, total); /* mark: loop */
		total += random() % 7;
	}
	twice(total);
	twice(limit); /* mark: after */
	return total;
}

int main(int argc, char **argv)
{
	for (int i = 1; argc > 1 && i <= atoi(argv[1]); i++) {
		struct order next = {.id = -i};
		struct order order = {
			i * 11, 1, (20U + (unsigned int)i) & 31, "", .span = {i, i * 7}, &next};

		rounds++;
		last_order.id = i * 1000;
		order.grid[1][2] = (short)(-300 - i);
		snprintf(order.code, sizeof(order.code), "c%d", i % 100);
		scalars((signed char)-i, 0.5, -70000 * i, order.code, i % 2, 1UL << (30 + i % 2),
			(short)(-5 * i), i * 9);
		show("result", members(&order)->id, 0);
		by_value(order.span, negate(i));
		sum_up(i + 1);
	}
	return 0;
}
