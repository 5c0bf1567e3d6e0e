#include "stage/condition.h"

#include "base/suggest.h"
#include "event/call_values.h"
#include "event/outcome.h"
#include "format/decoding.h"
#include "format/filter_name.h"

#define RETVAL "$retval"
/* The nearest names are looked for among this many. */
#define MAX_OFFERED 256

struct operand_fields {
	const struct field *at[MAX_OPERANDS];
};

int condition_init(struct condition *condition, const char *text, bool is_probed, struct error *err)
{
	*condition = (struct condition){.is_probed = is_probed};
	condition->expr = expr_parse_operands(text, &condition->operands, err);
	return condition->expr ? 0 : -1;
}

void condition_release(struct condition *condition)
{
	expr_free(condition->expr);
	operands_release(&condition->operands);
	map_release_values(&condition->fields);
	strings_release(&condition->offered);
	buf_release(&condition->scratch);
	*condition = (struct condition){0};
}

static void offer(struct condition *condition, const char *name)
{
	if (condition->offered.len < MAX_OFFERED && !strings_has(&condition->offered, name))
		strings_add(&condition->offered, name);
}

static void take(struct condition *condition, size_t operand, struct datum value,
		 struct findings *findings)
{
	if (value.kind == DATUM_NULL)
		return;
	condition->met |= 1U << operand;
	if (!eval_operand(&condition->operands, operand, value, findings))
		condition->misfit |= 1U << operand;
}

/* False if the operand is compared with a name that `field` lacks. */
static bool bind_names(struct condition *condition, size_t operand, const struct format *format,
		       const struct field *field)
{
	if (field && condition->bound[operand] == field)
		return true;
	bool is_bound = operands_bind(&condition->operands, operand, format, field,
				      &condition->failure) == 0;

	condition->bound[operand] = is_bound ? field : NULL;
	condition->lacks_name |= !is_bound;
	return is_bound;
}

static const struct operand_fields *fields_of(struct condition *condition,
					      const struct format *format)
{
	struct operand_fields *fields = map_get(&condition->fields, (uintptr_t)format);

	if (fields)
		return fields;
	map_put(&condition->fields, (uintptr_t)format, fields = mem_zalloc(sizeof(*fields)));
	if (condition->is_probed != own_is_where_probe(format))
		return fields;
	for (size_t i = 0; i < condition->operands.texts.len; i++) {
		const char *text = condition->operands.texts.at[i];
		AUTO(mem) char *own = str_format(OWN_WHERE_FIELD "%zu", i);

		fields->at[i] = format_field(format, condition->is_probed   ? own
						     : str_eq(text, RETVAL) ? "ret"
									    : text);
	}
	for (size_t i = format->common_count; i < format->field_count; i++)
		if (!str_starts(format->fields[i].name, "__probe_"))
			offer(condition, format->fields[i].name);
	return fields;
}

void condition_take_hit(struct condition *condition, struct names *names, const struct event *hit,
			struct findings *findings)
{
	const struct operand_fields *fields = fields_of(condition, hit->payload.format);

	for (size_t i = 0; i < condition->operands.texts.len; i++) {
		const struct field *field = fields->at[i];

		if (field && bind_names(condition, i, hit->payload.format, field))
			take(condition, i,
			     field->decoding
				     ? payload_decoded(&hit->payload, field, &condition->scratch)
				     : payload_datum(&hit->payload, field, &names->source.symbols,
						     &condition->scratch),
			     findings);
	}
}

static struct datum result_of(struct names *names, const struct event *leave)
{
	const struct value_type *type = result_type(names, leave->call->func);

	/* The graph tracer may give a value to a function that has none. */
	return leave->has_retval && type && type->kind != VALUE_VOID
		       ? typed_datum(leave->retval, *type)
		       : (struct datum){.kind = DATUM_NULL};
}

void condition_take_call(struct condition *condition, struct names *names,
			 const struct event *event, struct findings *findings)
{
	const struct call *call = event->call;
	const struct strings *texts = &condition->operands.texts;

	if (condition->is_probed)
		return;
	for (size_t i = 0; i < texts->len; i++) {
		struct datum value = str_eq(texts->at[i], RETVAL)
					     ? result_of(names, event)
					     : call_argument(names, call, texts->at[i]);

		if (value.kind != DATUM_NULL && bind_names(condition, i, NULL, NULL))
			take(condition, i, value, findings);
	}
	if (condition->met + 1 == 1U << texts->len || !call->args.count)
		return;
	const struct prototype *prototype = names_prototype(names, names_get(names, call->func));

	for (size_t i = 0; prototype && i < prototype->count; i++)
		offer(condition, prototype->parameters[i].name);
}

static int refuse(const struct condition *condition, size_t operand, const char *source,
		  struct error *err)
{
	const char *text = condition->operands.texts.at[operand];
	struct suggest near = {.typed = text};

	if (condition->lacks_name) {
		*err = condition->failure;
		return error_prefix(err, "--where: in %s", source);
	}
	if (condition->misfit >> operand & 1) {
		bool is_text = condition->operands.is_text[operand];

		error_fill(err, EINVAL, STATUS_FAILURE, "--where: in %s, '%s' is %s", source, text,
			   is_text ? "a number" : "a string");
		return error_hint(err, "compare it with %s",
				  is_text ? "a number" : "a string in quotes");
	}
	error_fill(err, ENOENT, STATUS_FAILURE, "--where: no root call in %s has a value for '%s'",
		   source, text);
	vec_each(name, &condition->offered)
		suggest_offer(&near, *name);
	if (suggest_hint(&near, err))
		return -1;
	return error_hint(
		err,
		"give --where to 'kft record', or record the value with --probe or --graph-opts args,retval");
}

int condition_check(const struct condition *condition, const char *source, struct error *err)
{
	for (size_t i = 0; i < condition->operands.texts.len; i++)
		if (condition->misfit >> i & 1 || !(condition->met >> i & 1))
			return err ? refuse(condition, i, source, err) : -1;
	return 0;
}
