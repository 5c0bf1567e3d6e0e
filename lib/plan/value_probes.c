#include "plan/value_probes.h"

#include "format/own.h"

#include "plan/probes.h"

/* As many as x86-64 passes in registers; arm64 has more. */
#define ARGUMENTS " a1=$arg1:x64 a2=$arg2:x64 a3=$arg3:x64 a4=$arg4:x64 a5=$arg5:x64 a6=$arg6:x64"

void value_probes_release(struct value_probes *probes)
{
	strings_release(&probes->at_entry);
	strings_release(&probes->at_return);
	strings_release(&probes->functions);
}

/* Probes with the same name form one event, and one line removes them all. */
static void add_event(struct plan *plan, const char *kind, const char *group, const char *name,
		      const struct strings *places, const char *rest)
{
	AUTO(probe_lowered) struct probe_lowered lines = {0};

	vec_each(place, places)
		vec_push(&lines,
			 (struct probe_line){
				 str_format("%s:%s/%s %s%s", kind, group, name, *place, rest),
				 place == places->at ? str_format("-:%s/%s", group, name) : NULL});
	plan_add_probe(plan, &lines, NULL);
	if (places->len)
		vec_push(&plan->made, (struct made_event){.name = str_format("%s:%s", group, name),
							  .shown_group = OWN_SYSTEM,
							  .buffer = FOR_VALUES});
}

void plan_add_value_probes(struct plan *plan, const struct value_probes *probes, const char *group)
{
	/* A precision of 0 prints nothing for 0. */
	AUTO(mem)
	char *kind = str_format("%c%.0d", probes->is_fprobe ? 'f' : 'r', probes->max_active);

	add_event(plan, probes->is_fprobe ? "f" : "p", group, OWN_ENTRY_PROBE, &probes->at_entry,
		  ARGUMENTS);
	add_event(plan, kind, group, OWN_RETURN_PROBE, &probes->at_return,
		  probes->is_fprobe ? "%return ret=$retval:x64" : " ret=$retval:x64");
}
