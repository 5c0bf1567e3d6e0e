#include "probe/abi.h"

#include <ctype.h>
#include <inttypes.h>

#include "arch/arch.h"
#include "base/suggest.h"

char *abi_register(const char *name, struct error *err)
{
	AUTO(strings) struct strings known = {0};
	AUTO(mem) char *lower = str_dup(name);
	struct suggest near = {.typed = lower};

	/* Without a list of names, the kernel checks the name. */
	if (!host_arch->probe_registers)
		return str_dup(name);
	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	strings_split(&known, host_arch->probe_registers, " ");
	vec_each(each, &known) {
		bool has_width = (*lower == 'r' || *lower == 'e') && **each != 'r';

		if (str_eq(lower, *each) || (has_width && str_eq(lower + 1, *each)))
			return str_dup(*each);
		suggest_offer(&near, *each);
	}
	error_fill(err, EINVAL, STATUS_FAILURE, "unknown register '%%%s'", name);
	suggest_hint(&near, err);
	error_add_hint(err, "there are %s", host_arch->probe_registers);
	return NULL;
}

int abi_user_argument(struct probe_field *field, uint64_t number, bool is_32_bit,
		      enum convention convention, struct error *err)
{
	bool is_c = convention == CONVENTION_C;
	const char *const *registers = is_c ? host_arch->user_arguments : host_arch->go_arguments;
	size_t most =
		is_c ? ARRAY_SIZE(host_arch->user_arguments) : ARRAY_SIZE(host_arch->go_arguments);
	size_t count = 0;

	if (convention == CONVENTION_GO_UNKNOWN) {
		error_fill(
			err, ENOTSUP, STATUS_FAILURE,
			"this Go function is in assembly, and nothing says where its arguments are");
		return error_hint(err, "write %%REG or $stackN");
	}
	while (!is_32_bit && convention != CONVENTION_GO_STACK && count < most && registers[count])
		count++;
	if (number && number <= count) {
		field->root = str_format("%%%s", registers[number - 1]);
		return 0;
	}
	if (!host_arch->is_sysv_x86) {
		error_fill(err, ENOTSUP, STATUS_FAILURE,
			   "kft does not know where $arg%" PRIu64 " is on this architecture",
			   number);
		return error_hint(err, "write %%REG or $stackN");
	}
	/* The other arguments are on the stack, above the return address. */
	field->root = str_dup("%sp");
	field->loads[field->load_count++] =
		(struct load){(int64_t)(number - count) * (is_32_bit ? 4 : 8), true};
	return 0;
}

int abi_go_result(struct probe_field *field, enum convention convention, struct error *err)
{
	if (convention == CONVENTION_GO_REGISTERS)
		return abi_user_argument(field, 1, false, convention, err);
	error_fill(err, ENOTSUP, STATUS_FAILURE,
		   "this Go function may return its results on the stack");
	return error_hint(err, "write $stackN: they follow the arguments, which start at $stack1");
}
