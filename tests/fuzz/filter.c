/* Event filters: parsed, made into the line that tracefs would get, and applied to a record. */
#include "event/filter_eval.h"
#include "format/filter_name.h"
#include "fuzz.h"
#include "tests/unit/sample.h"

static bool holds(const struct expr *expr, const struct payload *payload)
{
	AUTO(names) struct names names = {.source.symbols = sample_symbols};
	struct event event = {.at.cpu = 3, .task = &(struct task){0}, .payload = *payload};
	struct error err;

	return eval_check(expr, &err) == 0 &&
	       eval_holds(expr, &event, &(struct eval_machine){&names, 3});
}

/* Each operand goes into a probe's spec and into --by's list, which find its end the same way. */
static void check_condition(const char *text, const struct format *format)
{
	AUTO(operands) struct operands operands = {0};
	struct findings findings = {0};
	struct error err = {0};
	struct expr *expr = expr_parse_operands(text, &operands, &err);

	if (!expr) {
		require_cause(&err);
		return;
	}
	for (size_t i = 0; i < operands.texts.len; i++) {
		const char *operand = operands.texts.at[i];

		REQUIRE(*operand && operand_length(operand) == strlen(operand));
		if (operands_bind(&operands, i, format, format_field(format, operand), &err) < 0)
			require_cause(&err);
		REQUIRE(eval_operand(&operands, i,
				     operands.is_text[i] ? WORD_DATUM("bash")
							 : NUMBER_DATUM(DATUM_SIGNED, 1),
				     &findings));
	}
	REQUIRE(eval_findings(expr, findings) != TRUTH_UNKNOWN);
	expr_free(expr);
}

static void run(const unsigned char *data, size_t size)
{
	static struct sample samples[ARRAY_SIZE(sample_machines)];
	static struct payload payloads[ARRAY_SIZE(sample_machines)];
	size_t which = size % ARRAY_SIZE(sample_machines);
	struct payload *payload = &payloads[which];
	AUTO(mem) char *text = str_ndup((const char *)data, size);
	struct error err = {0};

	if (!payload->format)
		*payload = sample_of_every_kind(&samples[which], &sample_machines[which]);
	check_condition(text, payload->format);
	struct expr *typed = expr_parse(text, payload->format, &err);
	AUTO(mem) char *line = expr_check(text, payload->format, &err);

	REQUIRE(!typed == !line);
	if (!typed) {
		require_cause(&err);
		return;
	}
	struct expr *written = expr_parse(line, payload->format, &err);

	REQUIRE(!strchr(line, '\n') && strlen(line) <= EXPR_MAX_LENGTH);
	/* Rewriting a comparison adds parentheses, which can pass the limit on typed text. */
	REQUIRE(written ? holds(written, payload) == holds(typed, payload)
			: strstr(err.message, "nests more than") != NULL);
	expr_free(written);
	expr_free(typed);
}

static void seed(struct seeds *seeds)
{
	seeds_add_texts(
		seeds,
		(const char *[]){
			"adj >= -5 && !(port & 0x10 || target != 010)",
			"name ~ \"b[a-c]?h*\" || path == '1/a*b'",
			"site.function == vfs_read && COMM != \"sh\"",
			"mask & CPUS{0-3:1/2,N} || CPU == CPUS{all}",
			"pointer.ustring ~ \"!*\\*\"\r\n", "common_pid < 9",
			"mode == OFF || mode != A|B || mode > \"MODE_OFF\"",
			"dport < 1024 && daddr >= 127.0.0.1 && level <= -2 && adj != -EIO",
			"(((struct a *)p)->b:string ~ \"x*\" || !((u8) $arg1 & 4)) && mode == OFF",
			NULL});
}

const struct fuzz_target filter_target = {"filter", run, seed};
