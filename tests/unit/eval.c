/* Event filters on recorded events. A live test holds these to the kernel's own. */
#include "event/filter_eval.h"

#include <inttypes.h>

#include "sample.h"

static void check_filters(const struct machine *machine, const char *const *filters, bool want)
{
	AUTO(sample) struct sample sample;
	AUTO(names) struct names names = {.source.symbols = sample_symbols};
	struct event event = {.at.cpu = 3,
			      .task = &(struct task){0},
			      .payload = sample_of_every_kind(&sample, machine)};
	struct error err;

	for (; *filters; filters++) {
		struct expr *expr = expr_parse(*filters, event.payload.format, &err);

		if (!expr || (eval_check(expr, &err) == 0 &&
			      eval_holds(expr, &event, &(struct eval_machine){&names, 3})) != want)
			unit_fail(__FILE__, __LINE__, *filters);
		expr_free(expr);
	}
}

TEST(a_filter_holds_as_the_kernels_would_on_every_machine)
{
	/* clang-format off */
	static const char *const hold[] = {
		"adj < 0", "adj == 0xfffb", "adj >= -5 && adj <= -5", "port > 0x7fff", "port == 0x1fffe",
		"port & 6", "!(port & 1)", "adj > 0 || port != 0", "CPU == 3", "COMM == \"swapper/3\"",
		"name == \"bash\"", "name != \"bas\"", "name ~ \"b[a-c]?h\"", "name ~ \"!z*\"",
		"path ~ \"*a\\*b\"", "site.function == vfs_read", "site.function == 0xc1000008",
		"mask == CPUS{0,2}", "mask == CPUS{all:1/2}", "mask & CPUS{2-N}", "mask != CPUS{0}",
		"target & CPUS{1-2}", "target == CPUS{2}", "CPU & CPUS{N}", NULL};
	static const char *const fail[] = {
		"adj > -5", "port < 1", "adj < 0 && port == 0", "CPU & 1", "CPU < 3", "name == \"bashx\"",
		"name ~ \"*z\"", "path ~ \"1*\"", "site.function != vfs_read", "mask & CPUS{1,3}",
		"target == CPUS{1-2}", "pointer != \"\"", "pointer.ustring ~ \"*\"", NULL};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(sample_machines); i++) {
		check_filters(&sample_machines[i], hold, true);
		check_filters(&sample_machines[i], fail, false);
	}
}

static bool compares(const char *op, int64_t a, int64_t b)
{
	return (strchr(op, '<') && a < b) || (strchr(op, '>') && a > b) ||
	       (*op == '!' ? a != b : strchr(op, '=') && a == b);
}

/* Checks both the filter as typed, and the line that the kernel would get. */
static void check_comparison(const struct payload *payload, const char *op, int64_t shown,
			     int64_t number)
{
	struct event event = {.task = &(struct task){0}, .payload = *payload};
	AUTO(mem) char *text = str_format("x %s %" PRId64, op, number);
	struct error err;
	AUTO(mem) char *line = expr_check(text, payload->format, &err);
	const char *forms[] = {text, line ?: ""};

	if (!line && number < 0 && strstr(err.message, "is unsigned"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		struct expr *expr = expr_parse(forms[i], payload->format, &err);

		if (!expr || eval_holds(expr, &event, NULL) != compares(op, shown, number))
			unit_fail(__FILE__, __LINE__, forms[i]);
		expr_free(expr);
	}
}

static void check_printed(const struct payload *payload, bool is_json)
{
	static const char *const ops[] = {"==", "!=", "<", "<=", ">", ">="};
	AUTO(buf) struct buf text = {0};

	(is_json ? payload_json : payload_print)(&text, payload, &sample_symbols);
	int64_t shown = strtoll(strpbrk(buf_str(&text), "-0123456789"), NULL, 10);
	const int64_t numbers[] = {shown, shown ^ 1, shown ^ 0x40, 0,	     -1,
				   5,	  -100,	     INT16_MAX,	   INT16_MIN};

	for (size_t i = 0; i < ARRAY_SIZE(numbers) * ARRAY_SIZE(ops); i++)
		check_comparison(payload, ops[i % ARRAY_SIZE(ops)], shown,
				 numbers[i / ARRAY_SIZE(ops)]);
}

TEST(a_filter_compares_the_number_that_is_printed)
{
	static const struct {
		const char *system, *field, *print;
		size_t size;
		bool is_signed;
	} kinds[] = {
		{"syscalls", "pid_t x", "\"0x%08lx\", ((unsigned long)(REC->x))", 8, false},
		{"syscalls", "unsigned int x", "\"0x%08lx\", ((unsigned long)(REC->x))", 8, false},
		{"syscalls", "umode_t x", "\"0x%08lx\", ((unsigned long)(REC->x))", 8, false},
		{"syscalls", "loff_t x", "\"0x%08lx\", ((unsigned long)(REC->x))", 8, false},
		{"test", "u32 x", "\"%d\", REC->x", 4, false},
		{"test", "unsigned long x", "\"%ld\", REC->x", 8, false},
		{"test", "u64 x", "\"%d\", (short)REC->x", 8, false},
		{"test", "u8 x", "\"%d\", REC->x", 1, false},
		{"test", "s8 x", "\"%d\", REC->x", 1, true},
	};
	static const uint64_t stored[] = {
		0,	     5,		 0xffffef1f, -UINT64_C(4321), 0xdead00000005,
		0x1ffffff9c, 0x7fffffff, 0x80000000, 0x8000,	      UINT64_MAX};

	for (size_t i = 0; i < ARRAY_SIZE(kinds) * ARRAY_SIZE(stored); i++) {
		AUTO(sample) struct sample sample;
		size_t kind = i / ARRAY_SIZE(stored);

		sample_init(&sample, sample_machines, "event");
		sample_number(&sample, kinds[kind].field, kinds[kind].size, kinds[kind].is_signed,
			      stored[i % ARRAY_SIZE(stored)]);
		struct payload payload =
			sample_payload(&sample, kinds[kind].system, kinds[kind].print);

		check_printed(&payload, str_eq(kinds[kind].system, "syscalls"));
	}
}

TEST(a_signed_field_that_is_printed_as_unsigned_is_compared_so)
{
	static const char *const ops[] = {"==", "!=", "<", "<=", ">", ">="};
	static const uint64_t stored[] = {0, 4, 5, 6, INT32_MAX, UINT64_MAX};

	for (size_t size = 4; size <= 8; size += 4) {
		for (size_t i = 0; i < ARRAY_SIZE(ops) * ARRAY_SIZE(stored); i++) {
			AUTO(sample) struct sample sample;
			uint64_t value = stored[i / ARRAY_SIZE(ops)];

			sample_init(&sample, sample_machines, "event");
			sample_number(&sample, size == 4 ? "s32 x" : "s64 x", size, true, value);
			struct payload payload = sample_payload(
				&sample, "test", size == 4 ? "\"%u\", REC->x" : "\"%llu\", REC->x");

			check_comparison(&payload, ops[i % ARRAY_SIZE(ops)],
					 (int64_t)MIN(value, UINT32_MAX), 5);
		}
	}
}

static enum truth judge(const char *text, struct datum a, struct datum b)
{
	AUTO(operands) struct operands operands = {0};
	struct findings findings = {0};
	struct error err;
	struct expr *expr = expr_parse_operands(text, &operands, &err);

	if (!CHECK(expr))
		return TRUTH_UNKNOWN;
	for (size_t i = 0; i < operands.texts.len; i++)
		if ((i ? b : a).kind != DATUM_NULL)
			CHECK(eval_operand(&operands, i, i ? b : a, &findings));
	enum truth truth = eval_findings(expr, findings);

	expr_free(expr);
	return truth;
}

TEST(a_condition_compares_values_whatever_their_signs)
{
	const struct datum none = {0}, minus_two = NUMBER_DATUM(DATUM_SIGNED, -2);
	const struct datum pointer = NUMBER_DATUM(DATUM_ADDRESS, 0xffff888000000000);
	const struct datum error_pointer = NUMBER_DATUM(DATUM_ADDRESS, -2);

	CHECK_INT(judge("a < 0 && a > -3 && a == -ENOENT && a < 1 && a & 2", minus_two, none),
		  TRUTH_YES);
	CHECK_INT(judge("a == 0xfffffffffffffffe || a >= 0", minus_two, none), TRUTH_NO);
	CHECK_INT(judge("p->a > 0 && p->a > -1 && p->a == 0xffff888000000000", pointer, none),
		  TRUTH_YES);
	CHECK_INT(judge("$retval < 0 && $retval == -ENOENT", error_pointer, none), TRUTH_YES);
	CHECK_INT(judge("a~\"1*.db\" && a != '1.db'", WORD_DATUM("12.db"), none), TRUTH_YES);
}

TEST(a_condition_with_a_missing_value_is_decided_only_if_that_does_not_matter)
{
	const struct datum none = {0}, one = NUMBER_DATUM(DATUM_UNSIGNED, 1);

	CHECK_INT(judge("a == 1 || b == 1", one, none), TRUTH_YES);
	CHECK_INT(judge("a == 2 && b == 1", one, none), TRUTH_NO);
	CHECK_INT(judge("a == 1 && b == 1", one, none), TRUTH_UNKNOWN);
	CHECK_INT(judge("!(a == 2 || b == 1)", one, none), TRUTH_UNKNOWN);
}
