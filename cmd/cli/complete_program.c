#include "cmd/cli/complete_program.h"

#include "cmd/cli/complete.h"
#include "elf/markers.h"

static void offer_function(struct completions *all, const char *symbol)
{
	AUTO(mem)
	char *name = str_ndup(symbol, strcspn(symbol, strchr(all->typed, '@') ? "" : "@"));
	AUTO(mem) char *demangled = *symbol == '_' ? symbol_demangle(symbol) : NULL;

	/* A mangled symbol is offered only to someone who has started to type one. */
	if (!demangled || str_starts(symbol, demangled) || (all->typed[0] == '_' && all->typed[1]))
		completions_offer(all, name, NULL);
	if (!demangled || str_starts(symbol, demangled) || strstr(symbol, ".cold"))
		return;
	/* The name without its template arguments is valid too, and needs no quotes. */
	char *arguments = strchr(demangled, '<');

	if (arguments && str_ends(demangled, ">") && !strstr(demangled, ">::") &&
	    !strstr(demangled, "operator") && !strchr(all->typed, '<'))
		*arguments = '\0';
	completions_offer(all, demangled, NULL);
	if (strchr(all->typed + (*all->typed != '\0'), '(')) {
		AUTO(mem) char *signature = symbol_signature(symbol);

		completions_offer(all, signature, NULL);
	}
}

static void offer_markers(struct completions *all, const struct binary *binary)
{
	AUTO(markers) struct markers markers = {0};
	struct error err;

	if (markers_read(&markers, binary, &err) < 0)
		return;
	vec_each(marker, &markers) {
		AUTO(mem) char *name = marker_spell(marker);

		completions_offer(all, name, NULL);
	}
}

static void offer_places(struct completions *all, const char *path, bool with_markers)
{
	AUTO(binary) struct binary binary = {0};
	struct error err;

	if (binary_open(&binary, path, &err) < 0)
		return;
	vec_each(function, &binary.functions)
		if (function->type == STT_FUNC)
			offer_function(all, function->name);
	if (with_markers)
		offer_markers(all, &binary);
}

void complete_in_binary(struct completions *all, const char *path)
{
	offer_places(all, path, true);
}

void complete_traced_functions(struct completions *all)
{
	/* In 'probe run', -x is for the specs alone. */
	const char *binary = str_eq(all->syntax->name, "probe run")
				     ? NULL
				     : completions_option(all, 'x', "exec");

	if (*all->typed == '@') {
		all->typed++;
		completions_add(all, COMPLETE_FILE);
	} else if (binary) {
		offer_places(all, binary, false);
	} else {
		completions_add(all, COMPLETE_FUNCTION);
	}
}
