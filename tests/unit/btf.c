#include <sys/mman.h>
#include <unistd.h>

#include "btf/build.h"
#include "format/format.h"
#include "unit.h"

/* A header, `int`, a pointer to it, and the strings. */
/* clang-format off */
static const uint32_t file[] = {
	HOST_BIG_ENDIAN ? 0xeb9f0100 : 0x0001eb9f, 24, 0, 28, 28, 8,
	1, BTF_KIND_INT << 24, 4, 32,
	0, BTF_KIND_PTR << 24, 1,
	HOST_BIG_ENDIAN ? 0x00696e74 : 0x746e6900, 0,
};
/* clang-format on */

static struct btf *read_words(const uint32_t *words, size_t size)
{
	AUTO(fd) int fd = memfd_create("btf", 0);
	AUTO(mem) char *path = str_format("/proc/self/fd/%d", fd);

	CHECK_INT(write(fd, words, size), size);
	return btf_from_file(path, NULL);
}

static struct btf *read_with(size_t index, uint32_t word)
{
	uint32_t words[ARRAY_SIZE(file)];

	memcpy(words, file, sizeof(file));
	words[index] = word;
	return read_words(words, sizeof(words));
}

TEST(btf_is_read_whole_or_not_at_all)
{
	struct btf *btf = read_words(file, sizeof(file));

	if (!CHECK(btf))
		return;
	CHECK_INT(btf_count(btf), 3);
	CHECK_INT(btf_find(btf, "int"), 1);
	CHECK_INT(btf_find_kind(btf, "int", BTF_KIND_STRUCT), -1);
	CHECK_INT(btf_size_of(btf, 2), sizeof(void *));
	CHECK(!btf_type_at(btf, 3));
	btf_destroy(btf);
	for (size_t size = 0; size < sizeof(file); size++)
		CHECK(!read_words(file, size));
	CHECK(!read_with(0, 0));
	CHECK(!read_with(3, UINT32_MAX));
	CHECK(!read_with(6, 8));
	CHECK(!read_with(11, 31 << 24));
	CHECK(!read_with(11, BTF_KIND_STRUCT << 24 | 1));
	CHECK(!read_with(14, UINT32_MAX));
}

TEST(btf_has_no_size_for_what_is_endless_or_huge)
{
	struct btf *btf = btf_create(NULL, 4);
	int number = btf_add_int(btf, "int", 4, BTF_INT_SIGNED);
	int row = btf_add_array(btf, number, 1 << 20);
	int circle = btf_add_reference(btf, BTF_KIND_TYPEDEF, "self", row + 1);

	CHECK_INT(btf_size_of(btf, btf_add_array(btf, btf_add_ptr(btf, row), 3)), 12);
	CHECK_INT(btf_size_of(btf, btf_add_array(btf, row, 1 << 20)), -1);
	CHECK_INT(btf_size_of(btf, circle), -1);
	CHECK_INT(btf_add_int(btf, "odd", 3, 0), -1);
	btf_destroy(btf);
}
