#include "aggregate/error_chains.h"

static const struct open_error *find_error(const struct error_frame *frame, int error)
{
	for (size_t i = 0; i < MAX_OPEN_ERRORS; i++)
		if (frame->errors[i].error == error)
			return &frame->errors[i];
	return NULL;
}

const struct error_link *error_chains_from(struct error_chains *chains,
					   const struct error_frame *own, uint64_t func,
					   enum outcome_kind outcome, int error)
{
	const struct open_error *below = find_error(own, error);
	enum evidence inherited = below ? below->chain->evidence : EVIDENCE_UNTYPED;
	/* It has no padding, so its bytes are a key. */
	struct error_link link = {
		.func = func,
		.callee = below ? below->chain : NULL,
		.rival = below ? below->rival : 0,
		.prior = !below && own->last_error ? own->last_func : 0,
		.prior_error = below ? 0 : own->last_error,
		.outcome = outcome,
		.evidence = outcome == OUTCOME_FAILED	 ? EVIDENCE_RETURNED
			    : outcome == OUTCOME_SUSPECT ? inherited
							 : MIN(inherited, EVIDENCE_INDIRECT),
		.has_gap = own->has_gap,
	};
	struct dict_entry *entry = dict_add(&chains->links, &link, sizeof(link));

	if (!entry->value)
		entry->value = memcpy(mem_zalloc(sizeof(link)), &link, sizeof(link));
	return entry->value;
}

/*
 * Of two callees with one error, the first is kept if the second follows it directly, as that one
 * may just have been handed the error. Otherwise the caller went on, so it dealt with the first.
 */
static void offer(struct error_frame *frame, const struct error_link *chain, int error)
{
	const struct open_error *old = find_error(frame, error);
	struct open_error next = {.chain = chain, .error = error};

	if (old && old->chain->evidence > chain->evidence)
		return;
	if (old && old->chain->evidence == chain->evidence) {
		bool keeps_first = frame->last_error == error;

		next.chain = keeps_first ? old->chain : chain;
		next.rival = old->chain->func == chain->func ? old->rival
			     : keeps_first		     ? chain->func
							     : old->chain->func;
	}
	memmove(frame->errors + 1, frame->errors,
		(old ? (size_t)(old - frame->errors) : MAX_OPEN_ERRORS - 1) * sizeof(next));
	frame->errors[0] = next;
}

void error_chains_leave(struct error_chains *chains, struct error_frame *caller,
			const struct error_frame *own, uint64_t func, struct outcome outcome,
			bool is_refusal)
{
	bool is_passage = outcome.kind == OUTCOME_UNKNOWN || is_refusal;

	if (outcome.error)
		offer(caller, error_chains_from(chains, own, func, outcome.kind, outcome.error),
		      outcome.error);
	for (size_t i = MAX_OPEN_ERRORS; is_passage && i--;) {
		int error = own->errors[i].error;

		if (error)
			offer(caller, error_chains_from(chains, own, func, outcome.kind, error),
			      error);
	}
	caller->has_gap |= outcome.kind == OUTCOME_UNKNOWN;
	if (outcome.kind == OUTCOME_FAILED || outcome.kind == OUTCOME_SUCCEEDED) {
		caller->last_func = func;
		caller->last_error = outcome.error;
	}
}

void error_chains_release(struct error_chains *chains)
{
	dict_release_values(&chains->links);
}
