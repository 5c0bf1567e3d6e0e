#include "base/suggest.h"

#include <ctype.h>

#include "base/buf.h"

#define MAX_NAME_LEN 128

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Case-insensitive edit distance, in which swapping adjacent letters counts as one edit. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	size_t rows[3][MAX_NAME_LEN + 1];

	for (size_t i = 0; i <= a_len; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b_len; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			size_t best = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);

			best = MIN(best, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = MIN(best, older[j - 2] + 1);
			row[j] = best;
		}
	}
	return rows[a_len % 3][b_len];
}

void suggest_offer(struct suggest *suggest, const char *candidate)
{
	size_t typed_len = strlen(suggest->typed), len = strlen(candidate);
	size_t limit = MIN(typed_len / 4 + 1, 3), distance = limit + 1;

	if (typed_len > MAX_NAME_LEN || len > MAX_NAME_LEN)
		return;
	if (MAX(len, typed_len) - MIN(len, typed_len) <= limit)
		distance = edit_distance(suggest->typed, typed_len, candidate, len);
	/* A prefix match ranks after every misspelling. */
	if (distance > limit) {
		if (typed_len < 3 || !str_starts(candidate, suggest->typed))
			return;
		distance = limit + len - typed_len;
	}
	if (suggest->count && distance > suggest->distance)
		return;
	if (distance < suggest->distance)
		suggest->count = 0;
	suggest->distance = distance;
	for (size_t i = 0; i < suggest->count; i++)
		if (str_eq(suggest->best[i], candidate))
			return;
	if (suggest->count < SUGGEST_MAX)
		suggest->best[suggest->count++] = candidate;
}

bool suggest_hint(const struct suggest *suggest, struct error *err)
{
	AUTO(buf) struct buf names = {0};

	for (size_t i = 0; i < suggest->count; i++) {
		if (i)
			buf_puts(&names, i + 1 < suggest->count ? ", " : " or ");
		buf_printf(&names, "'%s'", suggest->best[i]);
	}
	if (suggest->count)
		error_add_hint(err, "did you mean %s?", buf_str(&names));
	return suggest->count;
}
