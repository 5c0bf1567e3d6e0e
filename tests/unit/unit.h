/*
 * Unit tests. Every file in this folder is linked into one program, which prints TAP:
 *
 *	TEST(str_trim_cuts_both_ends)
 *	{
 *		CHECK_STR(str_trim((char[]){ " a " }), "a");
 *	}
 *
 * A check that fails is reported and the test goes on. Each check is also an expression that says
 * whether it held, so `if (!CHECK(pointer)) return;` leaves early.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct unit_test {
	const char *name;
	void (*run)(void);
	struct unit_test *next;
};

#define TEST(name)                                                      \
	static void test_##name(void);                                  \
	__attribute__((constructor)) static void register_##name(void)  \
	{                                                               \
		static struct unit_test test = {#name, test_##name, 0}; \
		unit_register(&test);                                   \
	}                                                               \
	static void test_##name(void)

#define CHECK(condition) ((condition) ? true : (unit_fail(__FILE__, __LINE__, #condition), false))
#define CHECK_INT(got, want) \
	unit_check_int(__FILE__, __LINE__, #got, (int64_t)(got), (int64_t)(want))
/* Either string may be NULL. */
#define CHECK_STR(got, want) unit_check_str(__FILE__, __LINE__, #got, got, want)

/* Each test gets the same sequence, whichever others run. UNIT_SEED picks another. */
uint64_t unit_random(void);
/* Starts the sequence that belongs to `seed`, so that a test can repeat it. */
void unit_reseed(uint64_t seed);

void unit_register(struct unit_test *test);
void unit_fail(const char *file, int line, const char *condition);
bool unit_check_int(const char *file, int line, const char *what, int64_t got, int64_t want);
bool unit_check_str(const char *file, int line, const char *what, const char *got,
		    const char *want);
