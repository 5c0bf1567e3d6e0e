#include "cmd/cli/complete_probe.h"

#include "cmd/cli/complete.h"
#include "cmd/cli/complete_argument.h"
#include "cmd/cli/complete_program.h"
#include "probe/syntax.h"

static void complete_place(struct completions *all, const char *binary, const char *module)
{
	all->typed += spec_event_length(all->typed);
	if (strchr(all->typed, '%')) {
		all->typed = strchr(all->typed, '%');
		completions_offer(all, "%return", "when the function returns");
	} else if (binary) {
		complete_in_binary(all, binary);
	} else if (!strpbrk(all->typed, ":+")) {
		complete_functions_in(all, module);
	} else if (!strchr(all->typed, '+')) {
		complete_events(all);
	}
}

void complete_probe_spec(struct completions *all)
{
	const char *binary = completions_option(all, 'x', "exec");
	const char *module = completions_option(all, 0, "module");
	AUTO(strings) struct strings words = {0};

	all->is_open = true;
	/* A control character would not come back to the shell as it was typed. */
	if (strpbrk(all->typed, "\t\r\n"))
		return;
	all->typed += strspn(all->typed, " ");
	spec_split_words(&words, all->typed, binary);
	const char *place = words.len ? words.at[0] : "";

	if (str_eq(place, all->typed)) {
		complete_place(all, binary, module);
		return;
	}
	all->typed += strlen(place);
	complete_argument_at(all,
			     &(struct probe_request){.spec = place + spec_event_length(place),
						     .binary = binary,
						     .module = module},
			     strstr(place, "%return"));
}
