/* Event filters on recorded events. A live test holds these to the kernel's own. */
#include "stage/filter_eval.h"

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
