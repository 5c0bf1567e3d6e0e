/* Puts probes on the root functions, for the operands of --where and the probe arguments of --by.
 */
#include "format/filter_name.h"
#include "plan/resolved_spec.h"

/* The type to ask for, where the one that an operand gets by itself does not fit its comparisons.
 */
typedef const char *operand_types[MAX_OPERANDS];

static char *spec_for(const struct resolved_spec *resolved, const char *function, bool at_return,
		      const struct operands *operands, const operand_types types)
{
	const struct strings *keys = &resolved->filter.probed_keys;
	AUTO(buf) struct buf arguments = {0};

	for (size_t i = 0; i < operands->texts.len; i++)
		if (at_return == (strstr(operands->texts.at[i], "$retval") != NULL))
			buf_printf(&arguments, " " OWN_WHERE_FIELD "%zu=%s%s", i,
				   operands->texts.at[i], types[i] ?: "");
	for (size_t i = 0; !at_return && i < keys->len; i++)
		buf_printf(&arguments, " " OWN_KEY_FIELD "%zu=%s", i, keys->at[i]);
	return arguments.len ? str_format(OWN_WHERE_PROBE "%zu=%s%s%s", resolved->probes.len,
					  function, at_return ? "%return" : "", buf_str(&arguments))
			     : NULL;
}

/* Returns how many operands need another type. */
static int fit_types(const struct probe *probe, const struct operands *operands,
		     operand_types types, struct error *err)
{
	int misfits = 0;

	for (size_t i = 0; i < operands->texts.len; i++) {
		AUTO(mem) char *name = str_format(OWN_WHERE_FIELD "%zu", i);
		const struct field_type *type = probe_field_type(probe, name);
		const char *operand = operands->texts.at[i];
		bool is_text = operands->is_text[i];

		if (type && is_text &&
		    (type->decoding == DECODE_IPV6 || type->decoding == DECODE_MAC))
			continue;
		if (!type || (!type->count && is_text == field_type_is_text(type)))
			continue;
		/* Only a pointer can be either. */
		if (types[i] || strchr(operand, ':') || type->count ||
		    (is_text && type->kind != TYPE_HEX)) {
			error_fill(err, EINVAL, STATUS_FAILURE, "'%s' is not %s", operand,
				   is_text ? "a string" : "a number");
			return error_hint(
				err,
				"'kft probe vars' shows each argument's type, and ARG:TYPE gives it another");
		}
		types[i] = is_text ? ":string" : ":x64";
		misfits++;
	}
	return misfits;
}

/* Refuses an enum's name that its operand lacks. */
static int check_names(const struct probe *probe, const struct kernel *kernel,
		       struct operands *operands, struct error *err)
{
	AUTO(mem) char *text = probe_format_preview(probe);
	struct formats *preview = formats_new(&kernel->machine);
	const struct format *format = formats_add(preview, probe->group, text, strlen(text), err);
	int result = format ? 0 : -1;

	for (size_t i = 0; result == 0 && i < operands->texts.len; i++) {
		AUTO(mem) char *name = str_format(OWN_WHERE_FIELD "%zu", i);
		const struct field *field = format_field(format, name);

		result = field ? operands_bind(operands, i, format, field, err) : 0;
	}
	formats_free(preview);
	return result;
}

static int add_probe(struct resolved_spec *resolved, struct kernel *kernel,
		     struct probe_request place, bool at_return, struct operands *operands,
		     struct error *err)
{
	operand_types types = {0};
	/* A name in a binary is not part of the spec's text. */
	const char *function = place.binary ? "f" : place.spec;
	int misfits;

	do {
		AUTO(mem) char *spec = spec_for(resolved, function, at_return, operands, types);

		if (!spec)
			return 0;
		AUTO(mem) char *marked = str_format("%s " OWN_AT_RETURN "=\\1:u8", spec);

		place.spec = place.binary && at_return ? marked : spec;
		if (resolve_own_probe(resolved, kernel, &place, PROBE_FOR_WHERE, err) < 0)
			return -1;
		misfits = fit_types(&vec_last(&resolved->probes)->probe, operands, types, err);
		if (misfits > 0)
			probe_release(&resolved->probes.at[--resolved->probes.len].probe);
	} while (misfits > 0);
	return misfits ?: check_names(&vec_last(&resolved->probes)->probe, kernel, operands, err);
}

static const char *option_of(const struct spec *spec)
{
	return !spec->probed_keys.len ? "--where" : spec->where ? "--where or --by" : "--by";
}

int resolve_where_at(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		     const struct probe_request *place, struct error *err)
{
	AUTO(operands) struct operands operands = {0};
	struct expr *expr = spec->where ? expr_parse_operands(spec->where, &operands, err) : NULL;
	int result = 0;

	resolved->filter.where = spec->where;
	vec_each(key, &spec->probed_keys)
		if (!strings_has(&resolved->filter.probed_keys, *key))
			strings_add(&resolved->filter.probed_keys, *key);
	if (add_probe(resolved, kernel, *place, false, &operands, err) < 0 ||
	    add_probe(resolved, kernel, *place, true, &operands, err) < 0)
		result = error_prefix(err, "%s", option_of(spec));
	expr_free(expr);
	return result;
}

/* As sys_NAME, a system call's entry point has the call's own parameters in place of `regs`. */
static const char *probed_name(const char *root)
{
	return arch_syscall_name(root) ?: root;
}

int resolve_where(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		  const struct strings *roots, struct error *err)
{
	if (roots->len > MAX_STACK_PROBES) {
		error_fill(err, E2BIG, STATUS_FAILURE, "%s would need probes on %zu functions",
			   option_of(spec), roots->len);
		return error_hint(err, "choose at most %d roots with -G", MAX_STACK_PROBES);
	}
	if (!roots->len) {
		error_fill(err, ENOENT, STATUS_FAILURE,
			   "%s needs a probe on the function, which is not there yet",
			   option_of(spec));
		return error_hint(err, "load its module first");
	}
	vec_each(root, roots)
		if (!is_covered_clone(roots, *root) &&
		    resolve_where_at(resolved, kernel, spec,
				     &(struct probe_request){.spec = probed_name(*root)}, err) < 0)
			return -1;
	return 0;
}
