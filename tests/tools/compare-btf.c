/* compare-btf BASE [SPLIT]: compares each type that kft reads with libbpf's, and prints the count.
 */
#include <err.h>
#include <stdio.h>

#include "btf/btf.h"

/* <bpf/btf.h> would declare the format a second time. */
struct peer;
struct peer *btf__parse_raw_split(const char *path, struct peer *base);
uint32_t btf__type_cnt(const struct peer *btf);
const struct btf_type *btf__type_by_id(const struct peer *btf, uint32_t id);
const char *btf__name_by_offset(const struct peer *btf, uint32_t offset);
int64_t btf__resolve_size(const struct peer *btf, uint32_t id);

static bool agree(const struct btf *own, const struct peer *peer, uint32_t id)
{
	const struct btf_type *got = btf_type_at(own, id), *want = btf__type_by_id(peer, id);
	/* kft reads no variables from BTF. */
	bool has_size = btf_kind(got) != BTF_KIND_VAR && btf_kind(got) != BTF_KIND_DATASEC &&
			btf_kind(got) != BTF_KIND_DECL_TAG;

	return got->info == want->info && got->size == want->size &&
	       str_eq(btf_string(own, got->name_off), btf__name_by_offset(peer, want->name_off)) &&
	       (!has_size || btf_size_of(own, id) == MAX(btf__resolve_size(peer, id), -1));
}

int main(int argc, char **argv)
{
	const struct btf *own = NULL;
	struct peer *peer = NULL;

	for (int i = 1; i < argc; i++)
		if (!(own = btf_from_file(argv[i], own)) ||
		    !(peer = btf__parse_raw_split(argv[i], peer)))
			err(1, "%s", argv[i]);
	if (!own || btf_count(own) != btf__type_cnt(peer))
		errx(1, "the counts differ");
	for (uint32_t id = 1; id < btf_count(own); id++)
		if (!agree(own, peer, id))
			errx(1, "type %u differs", id);
	printf("%u\n", btf_count(own));
	return 0;
}
