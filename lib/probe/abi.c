#include "probe/abi.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/suggest.h"

#ifdef __x86_64__
#define REGISTERS "ax bx cx dx si di bp sp ip r8 r9 r10 r11 r12 r13 r14 r15 flags cs ss orig_ax"
static const char *const argument_registers[] = {"di", "si", "dx", "cx", "r8", "r9", NULL};
static const char *const syscall_registers[] = {"di", "si", "dx", "r10", "r8", "r9", NULL};
#elif defined(__aarch64__)
static const char *const argument_registers[] = {"x0", "x1", "x2", "x3", "x4",
						 "x5", "x6", "x7", NULL};
static const char *const syscall_registers[] = {NULL};
#else
static const char *const argument_registers[] = {NULL};
static const char *const syscall_registers[] = {NULL};
#endif

#ifdef REGISTERS
char *abi_register(const char *name, struct error *err)
{
	AUTO(strings) struct strings known = {0};
	AUTO(mem) char *lower = str_dup(name);
	struct suggest near = {.typed = lower};

	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	strings_split(&known, REGISTERS, " ");
	vec_each(each, &known) {
		bool has_width = (*lower == 'r' || *lower == 'e') && **each != 'r';

		if (str_eq(lower, *each) || (has_width && str_eq(lower + 1, *each)))
			return str_dup(*each);
		suggest_offer(&near, *each);
	}
	error_fill(err, EINVAL, STATUS_FAILURE, "unknown register '%%%s'", name);
	suggest_hint(&near, err);
	error_add_hint(err, "there are " REGISTERS);
	return NULL;
}
#else
/* The kernel is the judge. */
char *abi_register(const char *name, struct error *err)
{
	(void)err;
	return str_dup(name);
}
#endif

int abi_user_argument(struct probe_field *field, uint64_t number, bool is_32_bit, struct error *err)
{
	const size_t in_registers = is_32_bit ? 0 : ARRAY_SIZE(argument_registers) - 1;

	if (number && number <= in_registers) {
		field->root = str_format("%%%s", argument_registers[number - 1]);
		return 0;
	}
#ifdef __x86_64__
	/* The rest lie above the return address. */
	field->root = str_dup("%sp");
	field->loads[field->load_count++] = (struct load){
		(int64_t)(number - in_registers) * (is_32_bit ? 4 : 8),
		true,
	};
	(void)err;
	return 0;
#else
	error_fill(err, ENOTSUP, STATUS_FAILURE,
		   "kft does not know where $arg%" PRIu64 " is on this architecture", number);
	return error_hint(err, "write %%REG or $stackN");
#endif
}

const char *abi_syscall_register(size_t index)
{
	return syscall_registers[index < ARRAY_SIZE(syscall_registers)
					 ? index
					 : ARRAY_SIZE(syscall_registers) - 1];
}
