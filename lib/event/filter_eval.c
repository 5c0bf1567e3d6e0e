#include "event/filter_eval.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/errnos.h"
#include "event/marker.h"

int eval_check(const struct expr *expr, struct error *err)
{
	bool is_string = expr->value == EXPR_STRING || expr->value == EXPR_USER_STRING;

	for (const struct expr *operand = expr->operands; operand; operand = operand->next)
		if (eval_check(operand, err) < 0)
			return -1;
	if (!is_string || !expr->field || strchr(expr->field->type, '['))
		return 0;
	error_fill(err, EINVAL, STATUS_FAILURE,
		   "bad filter: '%s' is a pointer, and its text is not in the recording",
		   expr->field->name);
	return error_hint(err, "give this filter to 'kft record', where the kernel applies it");
}

static bool compare(enum expr_op op, uint64_t left, uint64_t right, bool is_signed)
{
	bool less = is_signed ? (int64_t)left < (int64_t)right : left < right;

	switch (op) {
	case EXPR_EQ:
		return left == right;
	case EXPR_NE:
		return left != right;
	case EXPR_LT:
		return less;
	case EXPR_LE:
		return less || left == right;
	case EXPR_GT:
		return !less && left != right;
	case EXPR_GE:
		return !less;
	default:
		return left & right;
	}
}

/* The kernel casts the constant to the field's type, and has no & for the CPU. */
static bool number_holds(const struct expr *expr, const struct event *event)
{
	const struct field *field = expr->field;

	if (!field)
		return expr->op != EXPR_BITS && compare(expr->op, (uint64_t)event->at.cpu,
							(uint64_t)(int)expr->number, true);
	unsigned int unused = field->size && field->size < 8 ? 64 - 8 * field->size : 0;

	return compare(expr->op, payload_number(&event->payload, field) << unused,
		       expr->number << unused, field->is_signed);
}

/* To the kernel, a leading ! negates a glob, and one that starts with a digit is plain text. */
static bool glob_holds(const char *glob, const char *text)
{
	bool negated = *glob == '!';

	glob += negated;
	return negated !=
	       (isdigit((unsigned char)*glob) ? str_eq(glob, text) : !fnmatch(glob, text, 0));
}

static bool string_holds(const struct expr *expr, const struct event *event)
{
	const char *bytes = event->comm;
	size_t len = COMM_SIZE;
	char idle[sizeof("swapper/-2147483648")];

	if (expr->field) {
		bytes = payload_raw(&event->payload, expr->field, &len);
	} else if (!event->task->tid) {
		len = (size_t)snprintf(idle, sizeof(idle), "swapper/%d", event->at.cpu);
		bytes = idle;
	}
	len = strnlen(bytes, len);
	/* The kernel ends each marker with a newline, which counts only if the filter has one. */
	if (expr->field && len && bytes[len - 1] == '\n' && !strchr(expr->text, '\n') &&
	    is_marker_format(event->payload.format))
		len--;
	if (expr->op != EXPR_GLOB)
		return (strlen(expr->text) == len && !memcmp(expr->text, bytes, len)) ==
		       (expr->op == EXPR_EQ);
	AUTO(mem) char *text = str_ndup(bytes, len);

	return glob_holds(expr->text, text);
}

static bool function_holds(const struct expr *expr, const struct event *event, struct names *names)
{
	const struct name *found = names_get(names, payload_number(&event->payload, expr->field));
	const char *wanted = isdigit((unsigned char)*expr->text)
				     ? names_get(names, strtoull(expr->text, NULL, 0))->text
				     : expr->text;

	return str_eq(found->text, wanted) == (expr->op == EXPR_EQ);
}

static bool is_listed(const struct expr *expr, uint64_t cpu, uint64_t last_cpu)
{
	vec_each(range, &expr->cpus) {
		uint64_t first = range->first == EXPR_LAST_CPU ? last_cpu : range->first;
		uint64_t last = range->last == EXPR_LAST_CPU ? last_cpu : range->last;

		if (cpu >= first && cpu <= last && (cpu - first) % range->group < range->used)
			return true;
	}
	return false;
}

/* A number stands for the set that has just that CPU. */
static bool has_cpu(const struct expr *expr, const struct event *event, uint64_t cpu)
{
	const struct field *field = expr->field;

	if (!field || field->kind != FIELD_CPUMASK)
		return cpu ==
		       (field ? payload_number(&event->payload, field) : (uint64_t)event->at.cpu);
	const struct machine *machine = event->payload.format->machine;
	size_t size = machine->long_size, at = cpu / (8 * size) * size, len;
	const char *mask = payload_raw(&event->payload, field, &len);

	return at + size <= len &&
	       machine_number(machine, mask + at, size, false) >> cpu % (8 * size) & 1;
}

static bool cpus_hold(const struct expr *expr, const struct event *event, int last_cpu)
{
	uint64_t last = (uint64_t)MIN(MAX(last_cpu, event->at.cpu), INT16_MAX);
	bool overlap = false, differ = false;

	for (uint64_t cpu = 0; cpu <= last; cpu++) {
		bool listed = is_listed(expr, cpu, last), present = has_cpu(expr, event, cpu);

		overlap |= listed && present;
		differ |= listed != present;
	}
	return expr->op == EXPR_BITS ? overlap : (overlap && !differ) == (expr->op == EXPR_EQ);
}

bool eval_holds(const struct expr *expr, const struct event *event,
		const struct eval_machine *machine)
{
	if (expr->op == EXPR_NOT)
		return !eval_holds(expr->operands, event, machine);
	if (expr->op == EXPR_AND || expr->op == EXPR_OR) {
		bool decisive = expr->op == EXPR_OR;

		for (const struct expr *operand = expr->operands; operand; operand = operand->next)
			if (eval_holds(operand, event, machine) == decisive)
				return decisive;
		return !decisive;
	}
	switch (expr->value) {
	case EXPR_NUMBER:
		return number_holds(expr, event);
	case EXPR_FUNCTION:
		return function_holds(expr, event, machine->names);
	case EXPR_CPUS:
		return cpus_hold(expr, event, machine->last_cpu);
	default:
		return string_holds(expr, event);
	}
}

static bool datum_holds(const struct expr *expr, struct datum value)
{
	if (expr->value == EXPR_STRING) {
		AUTO(mem) char *text = str_ndup(value.text, value.len);

		return expr->op == EXPR_GLOB ? !fnmatch(expr->text, text, 0)
					     : str_eq(expr->text, text) == (expr->op == EXPR_EQ);
	}
	/* An error in a pointer or an unsigned long is below 0 too. */
	bool is_error =
		value.number >= -(uint64_t)MAX_ERRNO && (expr->is_negative || !expr->number);
	bool is_negative = (value.kind == DATUM_SIGNED || is_error) && (int64_t)value.number < 0;

	if (expr->op != EXPR_BITS && is_negative != (expr->is_negative && expr->number))
		return compare(expr->op, !is_negative, is_negative, false);
	return compare(expr->op, value.number, expr->number, false);
}

bool eval_operand(const struct operands *operands, size_t operand, struct datum value,
		  struct findings *findings)
{
	if (operands->is_text[operand] != (value.kind == DATUM_TEXT || value.kind == DATUM_WORD))
		return false;
	for (size_t i = 0; i < operands->count; i++) {
		uint64_t bit = UINT64_C(1) << i;

		if (operands->comparisons[i]->operand != operand)
			continue;
		findings->known |= bit;
		findings->holds &= ~bit;
		findings->holds |= datum_holds(operands->comparisons[i], value) ? bit : 0;
	}
	return true;
}

enum truth eval_findings(const struct expr *expr, struct findings findings)
{
	if (expr->op == EXPR_NOT)
		return TRUTH_YES - eval_findings(expr->operands, findings);
	if (expr->op != EXPR_AND && expr->op != EXPR_OR)
		return !(findings.known >> expr->comparison & 1) ? TRUTH_UNKNOWN
		       : findings.holds >> expr->comparison & 1	 ? TRUTH_YES
								 : TRUTH_NO;
	enum truth all = TRUTH_YES, any = TRUTH_NO;

	for (const struct expr *operand = expr->operands; operand; operand = operand->next) {
		enum truth truth = eval_findings(operand, findings);

		all = MIN(all, truth);
		any = MAX(any, truth);
	}
	return expr->op == EXPR_AND ? all : any;
}
