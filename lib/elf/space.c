#include "elf/space.h"

#include "base/vec.h"

struct space {
	VEC(struct region); /* by address */
	size_t users;
};

struct space *space_share(struct space *space)
{
	if (space)
		space->users++;
	return space;
}

void space_release(struct space **space)
{
	if (*space && !--(*space)->users) {
		vec_free(*space);
		free(*space);
	}
	*space = NULL;
}

static struct space *unshare_space(struct space **space)
{
	if (*space && (*space)->users == 1)
		return *space;
	struct space *copy = mem_zalloc(sizeof(*copy));

	copy->users = 1;
	for (size_t i = 0; *space && i < (*space)->len; i++)
		vec_push(copy, (*space)->at[i]);
	space_release(space);
	return *space = copy;
}

static size_t first_ending_after(const struct space *space, uint64_t addr)
{
	size_t low = 0;

	for (size_t count = space->len; count;) {
		size_t half = count / 2;

		if (space->at[low + half].end <= addr)
			low += count - half;
		count = half;
	}
	return low;
}

void space_insert(struct space **shared, const struct region *region)
{
	struct space *space = unshare_space(shared);
	size_t first = first_ending_after(space, region->start), last = first, count = 0;
	struct region pieces[3];

	while (last < space->len && space->at[last].start < region->end)
		last++;
	if (first < last && space->at[first].start < region->start) {
		pieces[count] = space->at[first];
		pieces[count++].end = region->start;
	}
	pieces[count++] = *region;
	if (first < last && space->at[last - 1].end > region->end) {
		pieces[count] = space->at[last - 1];
		pieces[count].file_offset += region->end - pieces[count].start;
		pieces[count++].start = region->end;
	}
	size_t rest = space->len - last;

	while (space->len < first + count + rest)
		vec_push(space, *region);
	memmove(space->at + first + count, space->at + last, rest * sizeof(*region));
	memcpy(space->at + first, pieces, count * sizeof(*region));
	space->len = first + count + rest;
}

struct region *space_find(struct space *space, uint64_t addr)
{
	if (!space)
		return NULL;
	size_t at = first_ending_after(space, addr);

	return at < space->len && space->at[at].start <= addr ? &space->at[at] : NULL;
}
