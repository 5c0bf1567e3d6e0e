#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/dict.h"
#include "base/error.h"
#include "base/file.h"
#include "base/map.h"
#include "base/suggest.h"
#include "base/writer.h"
#include "unit.h"

TEST(str_trim_cuts_both_ends_and_carriage_returns)
{
	CHECK_STR(str_trim((char[]){" \ta b\r\n"}), "a b");
	CHECK_STR(str_trim((char[]){" \r\n"}), "");
	CHECK_STR(str_trim((char[]){""}), "");
}

TEST(str_starts_and_ends_take_a_part_longer_than_the_text)
{
	CHECK(str_starts("vfs_read", "vfs_") && !str_starts("vfs", "vfs_"));
	CHECK(str_ends("a.journal", ".journal") && !str_ends("al", ".journal"));
}

TEST(buf_prints_numbers_as_printf_does)
{
	for (int i = 0; i < 2000; i++) {
		uint64_t value = i ? unit_random() >> (i % 64) : (uint64_t)INT64_MIN;
		AUTO(buf) struct buf got = {0};
		char want[128];

		buf_u64(&got, value);
		buf_i64(&got, (int64_t)value);
		buf_hex(&got, value);
		buf_u64_padded(&got, value, i % 24, '0');
		snprintf(want, sizeof(want), "%" PRIu64 "%" PRId64 "0x%" PRIx64 "%0*" PRIu64, value,
			 (int64_t)value, value, i % 24, value);
		CHECK_STR(buf_str(&got), want);
	}
}

TEST(buf_printf_grows_for_every_length)
{
	for (int width = 1; width < 600; width++) {
		AUTO(buf) struct buf text = {0};

		buf_puts(&text, "ab");
		buf_printf(&text, "%*s", width, "z");
		CHECK_INT(strlen(buf_str(&text)), width + 2);
		CHECK_INT(text.data[width + 1], 'z');
	}
}

TEST(map_agrees_with_an_array_through_puts_and_removals)
{
	AUTO(map) struct map map = {0};
	char values[2], *model[200] = {0};
	size_t used = 0, visited = 0;

	for (int i = 0; i < 20000; i++) {
		size_t key = unit_random() % ARRAY_SIZE(model), other = unit_random() % 200;

		model[key] = unit_random() % 2 ? &values[i % 2] : NULL;
		if (model[key])
			map_put(&map, key * key << 20, model[key]);
		else
			map_remove(&map, key * key << 20);
		CHECK(map_get(&map, other * other << 20) == model[other]);
	}
	for (size_t key = 0; key < ARRAY_SIZE(model); key++)
		used += model[key] != NULL;
	map_each(slot, &map)
		visited++;
	CHECK_INT(map.len, used);
	CHECK_INT(visited, used);
}

TEST(dict_tells_apart_keys_with_the_same_hash)
{
	static const char one[] = "8yn0iYCKYHlIj4-BwPqk", other[] = "GReLUrM4wMqfg9yzV3KQ";
	AUTO(dict) struct dict dict = {0};
	char values[2];

	CHECK(hash_bytes(one, strlen(one)) == hash_bytes(other, strlen(other)));
	dict_put(&dict, one, &values[0]);
	CHECK(!dict_get(&dict, other));
	dict_put(&dict, other, &values[1]);
	CHECK(dict_get(&dict, one) == &values[0] && dict_get(&dict, other) == &values[1]);
}

TEST(dict_copies_binary_keys_and_keeps_entries_in_place_and_in_order)
{
	AUTO(dict) struct dict dict = {0};
	struct dict_entry *entries[300];
	char zeros[ARRAY_SIZE(entries)] = {0};

	for (size_t len = 0; len < ARRAY_SIZE(entries); len++) {
		AUTO(mem) char *key = mem_zalloc(len + 1);

		CHECK(!dict_find(&dict, key, len));
		entries[len] = dict_add(&dict, key, len);
		memset(key, 'x', len);
	}
	for (size_t len = 0; len < ARRAY_SIZE(entries); len++)
		CHECK(dict_add(&dict, zeros, len) == entries[len] && dict.at[len] == entries[len]);
	CHECK_INT(dict.len, ARRAY_SIZE(entries));
}

TEST(strings_split_trims_and_skips_empty_pieces)
{
	AUTO(strings) struct strings list = {0};

	strings_split(&list, " b ,,a\r\n\r\nb,c d", ",\n");
	AUTO(mem) char *in_order = strings_join(&list, "|");
	strings_sort_unique(&list);
	AUTO(mem) char *sorted = strings_join(&list, "|");

	CHECK_STR(in_order, "b|a|b|c d");
	CHECK_STR(sorted, "a|b|c d");
}

TEST(error_keeps_its_cause_and_gathers_hints)
{
	struct error err;

	errno = ENOENT;
	error_fill_errno(&err, "cannot open %s", "x");
	error_add_prefix(&err, "option %s", "-o");
	error_add_hint(&err, "one");
	error_add_hint(&err, "two");
	CHECK_STR(err.message, "option -o: cannot open x: No such file or directory");
	CHECK_STR(err.hint, "one\ntwo");
	CHECK_INT(err.code, ENOENT);
	for (int i = 0; i < 5; i++)
		error_add_hint(&err, "%600s", "long");
	CHECK_INT(strlen(err.hint), sizeof(err.hint) - 1);
}

TEST(suggest_offers_the_nearest_names_or_none)
{
	static const char *const names[] = {"vfs_read", "vfs_readv", "vfs_write", "ftrace", "list"};
	static const char *const cases[][2] = {
		{"vfs_raed", "did you mean 'vfs_read'?"},
		{"VFS_WRITE", "did you mean 'vfs_write'?"},
		{"vfs_readx", "did you mean 'vfs_read' or 'vfs_readv'?"},
		{"ftr", "did you mean 'ftrace'?"},
		{"banana", ""},
		{"", ""},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct suggest suggest = {.typed = cases[i][0]};
		struct error err = {0};

		for (size_t name = 0; name < ARRAY_SIZE(names); name++)
			suggest_offer(&suggest, names[name]);
		CHECK_INT(suggest_hint(&suggest, &err), *cases[i][1] != '\0');
		CHECK_STR(err.hint, cases[i][1]);
	}
}

TEST(fd_read_all_takes_its_limit_and_refuses_one_byte_more)
{
	AUTO(fd) int fd = memfd_create("data", 0);
	AUTO(buf) struct buf text = {0};

	CHECK_INT(ftruncate(fd, 10000), 0);
	CHECK_INT(fd_read_all(fd, &text, 10000), 0);
	CHECK_INT(text.len, 10000);
	lseek(fd, 0, SEEK_SET);
	CHECK(fd_read_all(fd, &text, 9999) < 0 && errno == EFBIG);
}

TEST(output_remembers_a_failed_write)
{
	AUTO(fd) int fd = open("/dev/full", O_WRONLY);
	AUTO(writer) struct writer out = {.fd = fd};

	buf_puts(&out.buf, "text");
	CHECK_INT(writer_step(&out), 0);
	CHECK_INT(writer_flush(&out), -1);
	CHECK_INT(writer_step(&out), -1);
	CHECK_INT(out.error, ENOSPC);
}
