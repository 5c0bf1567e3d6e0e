/* unit [WORD]: runs the tests whose name has WORD in it. */
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"

/* A property test that fails tends to fail thousands of times. */
#define FAILURES_SHOWN 10

static struct unit_test *first;
static struct unit_test **last = &first;
static uint64_t random_state;
static struct buf report;
static int failures;

void unit_register(struct unit_test *test)
{
	*last = test;
	last = &test->next;
}

/* SplitMix64. */
uint64_t unit_random(void)
{
	uint64_t value = random_state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
	return value ^ (value >> 31);
}

void unit_reseed(uint64_t seed)
{
	random_state = seed;
}

void unit_fail(const char *file, int line, const char *condition)
{
	if (failures++ < FAILURES_SHOWN)
		buf_printf(&report, "# %s:%d: failed: %s\n", file, line, condition);
}

bool unit_check_int(const char *file, int line, const char *what, int64_t got, int64_t want)
{
	AUTO(buf) struct buf text = {0};

	if (got == want)
		return true;
	buf_printf(&text, "%s is %" PRId64 ", not %" PRId64, what, got, want);
	unit_fail(file, line, buf_str(&text));
	return false;
}

static void add_string(struct buf *text, const char *label, const char *value)
{
	buf_printf(text, "\n#   %s ", label);
	if (value)
		escape_json_str(text, value);
	else
		buf_puts(text, "NULL");
}

bool unit_check_str(const char *file, int line, const char *what, const char *got, const char *want)
{
	AUTO(buf) struct buf text = {0};

	if (got && want ? strcmp(got, want) == 0 : got == want)
		return true;
	buf_puts(&text, what);
	add_string(&text, "got: ", got);
	add_string(&text, "want:", want);
	unit_fail(file, line, buf_str(&text));
	return false;
}

static bool run_test(const struct unit_test *test, int number, uint64_t seed)
{
	random_state = seed;
	failures = 0;
	test->run();
	printf("%sok %d %s\n%s", failures ? "not " : "", number, test->name, buf_str(&report));
	buf_release(&report);
	return !failures;
}

int main(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";
	const char *seed = getenv("UNIT_SEED");
	int planned = 0, number = 0;
	bool passed = true;

	/* So that a crash leaves the results that came before it. */
	setlinebuf(stdout);
	for (const struct unit_test *test = first; test; test = test->next)
		planned += strstr(test->name, word) != NULL;
	if (!planned) {
		fprintf(stderr, "unit: no test has '%s' in its name\n", word);
		return EXIT_FAILURE;
	}
	printf("1..%d\n", planned);
	for (const struct unit_test *test = first; test; test = test->next)
		if (strstr(test->name, word))
			passed &= run_test(test, ++number, seed ? strtoull(seed, NULL, 0) : 1);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
