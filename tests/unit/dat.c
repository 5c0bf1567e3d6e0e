/* Reading trace-cmd's files, of kinds that no guest here can record. */
#include "dat_maker.h"
#include "source/dat/layout.h"
#include "unit.h"

enum {
	FUNCTION = 1,
	ENTRY,
	EXIT,
	STACK,
	USER_STACK,
	BPRINT,
	TICK
};

#define HEAD "{\"ts\":"
#define SEVEN "\"tid\":7,\"comm\":\"seven\",\"event\":"
#define EMPTY "\"\""

static const struct machine usual = {false, 8, 512, NULL};

static const struct {
	int version;
	const char *packing;
} kinds[] = {{6, "none"}, {7, "none"}, {7, "zlib"}, {7, "zstd"}};

static struct made_dat with_ticks(struct machine machine, size_t kind)
{
	struct made_dat dat = made_dat(machine, kinds[kind].version, kinds[kind].packing);

	made_format(&dat, false, TICK, "tick", "n:4", "\"n=%u\", REC->n");
	return dat;
}

static struct reading finish_and_read(struct made_dat *dat, bool json)
{
	made_finish(dat);
	return read_recording(dat->file.data, dat->file.len, json);
}

static size_t count(const struct reading *reading, const char *word)
{
	size_t found = 0;

	for (const char *at = reading->text.data, *end = at + reading->text.len;
	     (at = memmem(at, (size_t)(end - at), word, strlen(word))); at++)
		found++;
	return found;
}

static void add_one_of_each(struct made_dat *dat)
{
	struct builder *pages = &dat->buffers[0].pages;

	made_format(dat, true, FUNCTION, "function", "ip:L parent_ip:L", EMPTY);
	made_format(dat, true, STACK, "kernel_stack", "size:4 caller:0", EMPTY);
	made_format(dat, true, USER_STACK, "user_stack", "tgid:4 caller:0", EMPTY);
	made_format(dat, true, BPRINT, "bprint", "ip:L fmt:L buf:0", "\"%s\", REC->fmt");
	strings_add(&dat->formats, "this does not parse");
	made_record(pages, 3, 1000, FUNCTION, "LL", 0x1000, 0x2008);
	made_record(pages, 3, 1001, STACK, "4LLL", 3, 0x1004, 0x2008, UINT64_MAX);
	made_record(pages, 3, 1002, USER_STACK, "4LLL", 7, 0x400123, 0, 0x999);
	made_record(pages, 0, 2000, BPRINT, "LL4L", 0x2000, 0x5000, 3, (uint64_t)-4);
	builder_page(pages, 0, 3000, 12);
	made_record(pages, 0, 5000000000, TICK, "4", 0x01020304);
}

TEST(dat_reads_every_version_packing_byte_order_and_word_alike)
{
	for (size_t i = 0; i < 4 * ARRAY_SIZE(kinds); i++) {
		AUTO(made_dat)
		struct made_dat dat = with_ticks(
			(struct machine){i & 1, i & 2 ? 4 : 8, i % 3 ? 4096 : 65536, NULL}, i / 4);

		add_one_of_each(&dat);
		AUTO(reading) struct reading got = finish_and_read(&dat, false);

		CHECK_STR(got.fault.message, "");
		CHECK_STR(
			got.text.data,
			"           seven-7     [003]     0.000001: function:             alpha <-- beta\n"
			"           seven-7     [003]     0.000001: kernel_stack:         <stack trace >\n"
			"=> alpha (1004)\n=> beta (2008)\n"
			"           seven-7     [003]     0.000001: user_stack:           <user stack trace >\n"
			"=> 0x400123\n"
			"           seven-7     [000]     0.000002: bprint:               beta: 3 of -4\n"
			"CPU:0 [LOST 12 EVENTS]\n"
			"           seven-7     [000]     5.000000: tick:                 n=16909060\n");
	}
}

TEST(dat_merges_instances_that_have_their_own_pages_and_clocks)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		AUTO(made_dat) struct made_dat dat = with_ticks(usual, kind);
		struct machine other = {false, 8, kind ? 2048 : usual.page_size, NULL};

		/* In a file that kft did not write, that name is like any other. */
		dat.buffers[1] = (struct made_buffer){"kft", "boot", {.machine = other}};
		dat.buffers[2] = (struct made_buffer){"a\tb c", "counter", {.machine = usual}};
		for (uint64_t n = 0; n < 300; n++)
			made_record(&dat.buffers[n % 3].pages, 1, 1000 * n, TICK, "4", n);
		AUTO(reading) struct reading text = finish_and_read(&dat, false);
		AUTO(reading)
		struct reading json = read_recording(dat.file.data, dat.file.len, true);

		CHECK_STR(text.fault.message, "");
		CHECK_INT(text.notes, 1);
		CHECK(str_ends(
			text.text.data,
			"                  seven-7     [001]     0.000297: tick:                 n=297\n"
			"  kft:            seven-7     [001]     0.000298: tick:                 n=298\n"
			"a\\tb c:            seven-7     [001]       299000: tick:                 n=299\n"));
		CHECK_INT(count(&json, "\n"), 300);
		CHECK_INT(count(&json, "\"instance\""), 200);
		CHECK_INT(count(&json, "\"instance\":\"kft\""), 100);
	}
}

TEST(dat_pairs_calls_in_each_instance_whatever_their_records_lack)
{
	static const char *const layouts[][2] = {
		{"func:L depth:4", "func:L calltime:8 rettime:8 depth:4"},
		{"func:L depth:4", "func:L calltime:8 other:8 depth:4"},
		{"func:L other:4", "func:L some:8 other:8 more:4"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		AUTO(made_dat) struct made_dat dat = with_ticks(usual, 1);

		dat.buffers[1] = (struct made_buffer){"too", "local", {.machine = usual}};
		made_format(&dat, true, ENTRY, "funcgraph_entry", layouts[i][0], EMPTY);
		made_format(&dat, true, EXIT, "funcgraph_exit", layouts[i][1], EMPTY);
		for (size_t buffer = 0; buffer < 2; buffer++) {
			struct builder *pages = &dat.buffers[buffer].pages;

			made_record(pages, 0, 100, ENTRY, "L4", 0x1000, 0);
			made_record(pages, 0, 110, ENTRY, "L4", 0x2000, 1);
			made_record(pages, 0, 130, EXIT, "L884", 0x2000, 10, 30, 1);
			made_record(pages, 1, 170, EXIT, "L884", 0x1000, 0, 70, 0);
		}
		AUTO(reading) struct reading got = finish_and_read(&dat, true);

		CHECK_INT(count(&got, "\n"), 8);
		CHECK_INT(count(&got, "\"beta\",\"depth\":1,\"duration\":20}"), 2);
		CHECK_INT(count(&got, "\"alpha\",\"depth\":0,\"duration\":70}"), 2);
	}
}

static void add_numbers(struct made_dat *dat, int id, const char *sizes, const uint64_t *values)
{
	AUTO(buf) struct buf option = {0};

	for (; *sizes; sizes++)
		made_number(dat, &option, *values++, (size_t)(*sizes - '0'));
	made_option(dat, id, option.data, option.len);
}

TEST(dat_corrects_times_before_it_merges_them)
{
	AUTO(made_dat) struct made_dat dat = with_ticks((struct machine){true, 4, 512, NULL}, 3);

	made_option(&dat, DAT_DATE, "0x10", 5);
	made_option(&dat, DAT_OFFSET, "-1000", 6);
	add_numbers(&dat, DAT_TSC2NSEC, "448", (uint64_t[]){3U << 30, 31, 0});
	/* CPU 0 is 500 ahead of the host at 1000, 700 at 2000 and 900 at 4000. CPU 1 is behind. */
	add_numbers(&dat, DAT_TIME_SHIFT, "84448888888884888",
		    (uint64_t[]){1, 1, 2, 3, 1000, 2000, 4000, (uint64_t)-500, (uint64_t)-700,
				 (uint64_t)-900, 1, 1, 1, 1, 0, 2000, 1});
	dat.buffers[0].clock = "x86-tsc";
	made_record(&dat.buffers[0].pages, 0, 3000, TICK, "4", 1);
	made_record(&dat.buffers[0].pages, 1, 1000, TICK, "4", 2);
	made_record(&dat.buffers[0].pages, 2, 1ULL << 50, TICK, "4", 3);
	AUTO(reading) struct reading got = finish_and_read(&dat, true);

	/* One and a half times the host's ticks, and then 15,000. The drift is rounded up. */
	CHECK_STR(got.text.data,
		  HEAD "18301,\"cpu\":0," SEVEN "\"test:tick\",\"fields\":{\"n\":1}}\n" HEAD
		       "19500,\"cpu\":1," SEVEN "\"test:tick\",\"fields\":{\"n\":2}}\n" HEAD
		       "1688849860278936,\"cpu\":2," SEVEN "\"test:tick\",\"fields\":{\"n\":3}}\n");
	CHECK_INT(got.notes, 0);
}

TEST(dat_holds_few_pages_and_finds_stacks_on_the_next)
{
	AUTO(made_dat) struct made_dat dat = with_ticks(usual, 3);

	made_format(&dat, true, STACK, "kernel_stack", "size:4 caller:0", EMPTY);
	for (uint64_t n = 0; n < 40000; n++) {
		made_record(&dat.buffers[0].pages, n % 2, 2 * n, TICK, "4", n);
		made_values(&dat.buffers[0].pages, n % 2, 2 * n + 1, STACK, n % 7 ? "4L" : "4LL",
			    (uint64_t[]){1, 0x1000, 0});
	}
	AUTO(reading) struct reading got = finish_and_read(&dat, true);

	CHECK_INT(count(&got, "\n"), 40000);
	CHECK_INT(count(&got, "},\"kstack\":[{"), 40000);
	CHECK(got.most_pages >= 1 && got.most_pages <= 4);
}

static struct made_dat many_ticks(size_t kind)
{
	struct made_dat dat = with_ticks(usual, kind);

	/* A page has 30, and so a chunk has 60. */
	for (uint64_t n = 0; n < 600; n++)
		made_record(&dat.buffers[0].pages, n % 2, 1000 + n, TICK, "4", n);
	made_finish(&dat);
	return dat;
}

TEST(dat_goes_on_after_a_chunk_whose_length_is_damaged)
{
	for (size_t kind = 2; kind < ARRAY_SIZE(kinds); kind++) {
		AUTO(made_dat) struct made_dat dat = many_ticks(kind);
		AUTO(mem) char *place = str_format("CPU 0 at byte %zu is", dat.chunks.at[1]);

		dat.file.data[dat.chunks.at[1]] ^= 0x10;
		AUTO(reading)
		struct reading got = read_recording(dat.file.data, dat.file.len, false);

		CHECK(strstr(got.fault.message, place));
		CHECK_INT(count(&got, "tick:"), 600 - 60);
		CHECK_INT(count(&got, "n=118\nCPU:0 [LOST EVENTS]"), 1);
	}
}

TEST(dat_gives_what_comes_before_a_cut)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		AUTO(made_dat) struct made_dat dat = many_ticks(kind);
		size_t cut = *vec_last(&dat.chunks) + 16 + 40;
		AUTO(mem) char *place = str_format("ends at byte %zu,", cut);
		AUTO(reading) struct reading got = read_recording(dat.file.data, cut, false);

		CHECK(strstr(got.fault.message, place));
		CHECK_INT(count(&got, "[000]"), 300);
		CHECK_INT(count(&got, "[001]"), 300 - 60 + (kind < 2 ? 2 : 0));
		CHECK_INT(count(&got, "CPU:1 [LOST EVENTS]"), 1);
		/* Version 7 has lost its list of CPUs, and must say that they are a guess. */
		CHECK_INT(got.notes, kinds[kind].version == 7);
	}
}

TEST(dat_reports_a_cut_anywhere_and_survives_any_damage)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		AUTO(made_dat) struct made_dat dat = with_ticks(usual, kind);

		add_one_of_each(&dat);
		made_finish(&dat);
		for (size_t cut = 0; cut < dat.file.len; cut += 1 + unit_random() % 16) {
			AUTO(reading) struct reading got = read_recording(dat.file.data, cut, true);

			CHECK(*got.fault.message);
		}
		for (int batch = 0; batch < 500 && CHECK(dat.file.len); batch++) {
			char *byte = &dat.file.data[unit_random() % dat.file.len], was = *byte;

			*byte = (char)unit_random();
			AUTO(reading)
			struct reading got = read_recording(dat.file.data, dat.file.len, batch % 2);

			CHECK(!got.text.len || str_ends(got.text.data, "\n"));
			*byte = was;
		}
	}
}

TEST(dat_names_a_latency_trace_a_loop_and_an_event_without_a_format)
{
	for (size_t kind = 0; kind < 2; kind++) {
		AUTO(made_dat) struct made_dat dat = with_ticks(usual, kind);

		dat.is_latency = true;
		AUTO(reading) struct reading got = finish_and_read(&dat, false);

		CHECK(strstr(got.fault.message, "latency tracer"));
	}
	for (int loops = 0; loops < 2; loops++) {
		AUTO(made_dat) struct made_dat dat = with_ticks(usual, 3);

		dat.loops = loops;
		made_record(&dat.buffers[0].pages, 0, 1, loops ? TICK : 99, "4", 0);
		AUTO(reading) struct reading got = finish_and_read(&dat, false);

		CHECK(strstr(got.fault.message, loops ? "damage in its options" : "no format"));
		CHECK_INT(count(&got, "\n"), 1);
	}
}

TEST(dat_skips_a_known_option_in_another_layout_with_a_note)
{
	static const int ids[] = {DAT_CPUCOUNT, DAT_TSC2NSEC, DAT_TIME_SHIFT,
				  DAT_BUFFER,	DAT_KALLSYMS, DAT_BUFFER_TEXT};
	static const char text[] = "1021 1019\n1022 1019\n1023 1019\n";

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		AUTO(made_dat) struct made_dat dat = with_ticks(usual, 0);

		made_option(&dat, ids[i], text, strlen(text));
		made_record(&dat.buffers[0].pages, 1, 1000, TICK, "4", 5);
		AUTO(reading) struct reading got = finish_and_read(&dat, true);

		CHECK_STR(got.fault.message, "");
		CHECK_INT(got.notes, 1);
		CHECK_INT(count(&got, HEAD "1000,"), 1);
	}
}

TEST(symbols_that_come_in_pieces_are_found_as_they_come)
{
	AUTO(catalog) struct catalog catalog = {0};
	struct error err;

	catalog_init(&catalog, &usual, &err);
	struct symbolizer symbols = catalog_source(&catalog).symbols;

	for (uint64_t n = 1, offset; n < 2 * 1009; n++) {
		unsigned int slot = (unsigned int)(n * 389 % 1009);
		AUTO(mem)
		char *line =
			str_format("%x t %s%u\n", 16 + 16 * slot, n <= 1009 ? "f" : "alias", slot);
		AUTO(mem) char *name = str_format("f%u", slot);

		CHECK_INT(catalog_add(&catalog, PART_SYMBOLS, line, strlen(line), &err), 0);
		CHECK_STR(symbols.find(symbols.context, 19 + 16 * slot, &offset, NULL), name);
		CHECK(catalog.later_symbols.len <= 11);
	}
}
