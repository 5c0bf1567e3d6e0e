#include "probe/calls.h"

#include "arch/arch.h"
#include "elf/binary.h"
#include "format/own.h"
#include "probe/lower.h"

int call_arguments_for(struct call_arguments *arguments, const struct probe_request *place,
		       bool with_result, struct error *err)
{
	AUTO(binary) struct binary binary = {0};

	if (binary_open(&binary, place->binary, err) < 0)
		return -1;
	const char *word = binary.is_32_bit ? "x32" : "x64";
	AUTO(mem)
	char *caller =
		host_arch->is_sysv_x86 ? str_format(" " OWN_CALL_CALLER "=+0($stack):%s", word)
		: host_arch->link_register
			? str_format(" " OWN_CALL_CALLER "=%%%s:%s", host_arch->link_register, word)
			: str_dup("");

	const char *g = binary.go_has_registers ? host_arch->goroutine : NULL;
	/* The runtime's struct g starts with the two ends of its stack. */
	AUTO(mem)
	char *frame = g ? str_format(" " OWN_CALL_SP "=$stack " OWN_CALL_GOROUTINE
				     "=%%%s " OWN_CALL_STACK_TOP "=+8(%%%s)",
				     g, g)
			: str_dup(" " OWN_CALL_SP "=$stack");

	arguments->at_entry = str_format("%s%s", frame, caller);
	arguments->at_return =
		str_format("%s%s", frame, with_result ? " " OWN_CALL_RESULT "=$retval" : "");
	return 0;
}

void call_arguments_release(struct call_arguments *arguments)
{
	free(arguments->at_entry);
	free(arguments->at_return);
}

void probe_list_functions(const struct probe *probe, struct dict *functions)
{
	vec_each(site, &probe->detail->sites)
		dict_add(functions, site->start, strlen(site->start));
}

static bool is_listed(const struct site *site, const void *functions)
{
	return dict_find(functions, site->start, strlen(site->start));
}

void probe_drop_functions(struct probe *probe, const struct dict *functions)
{
	sites_drop(&probe->detail->sites, is_listed, functions);
}

static bool is_unlisted(const struct site *site, const void *functions)
{
	return !is_listed(site, functions);
}

void probe_keep_functions(struct probe *probe, const struct probe *model)
{
	AUTO(dict) struct dict functions = {0};

	probe_list_functions(model, &functions);
	sites_drop(&probe->detail->sites, is_unlisted, &functions);
}

size_t probe_site_count(const struct probe *probe)
{
	return probe->detail->sites.len;
}
