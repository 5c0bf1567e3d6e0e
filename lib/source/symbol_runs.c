#include "source/symbol_runs.h"

/* From the top down, in place. Of two names for one address, the earlier piece's stays first. */
static void absorb(struct symbols *into, struct symbols *from)
{
	size_t kept = into->len, left = from->len;

	if (!kept) {
		symbols_release(into);
		*into = *from;
		return;
	}
	vec_each(symbol, from)
		vec_push(into, *symbol);
	while (left) {
		struct symbol *to = &into->at[kept + left - 1];

		*to = kept && into->at[kept - 1].addr > from->at[left - 1].addr ? into->at[--kept]
										: from->at[--left];
	}
	symbols_release(from);
}

void symbol_runs_add(struct symbol_runs *runs, struct symbols *table, char *text)
{
	struct symbols run = {0};

	symbols_add(&run, text);
	while (runs->len && vec_last(runs)->len <= 2 * run.len) {
		absorb(vec_last(runs), &run);
		run = runs->at[--runs->len];
	}
	if (!runs->len && table->len <= 2 * run.len)
		absorb(table, &run);
	else
		vec_push(runs, run);
}

const struct symbol *symbol_runs_find(const struct symbol_runs *runs, const struct symbols *table,
				      uint64_t addr)
{
	const struct symbol *best = symbols_at_or_below(table, addr);

	vec_each(run, runs) {
		const struct symbol *found = symbols_at_or_below(run, addr);

		if (found && (!best || found->addr > best->addr))
			best = found;
	}
	return best;
}

void symbol_runs_release(struct symbol_runs *runs)
{
	vec_each(run, runs)
		symbols_release(run);
	vec_free(runs);
}
