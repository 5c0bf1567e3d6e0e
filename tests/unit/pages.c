#include "builder.h"
#include "unit.h"

static const struct machine machines[] = {
	{false, 8, 512, NULL}, {false, 4, 512, NULL}, {true, 8, 512, NULL}, {true, 4, 512, NULL}};

#define each_machine(machine)                                                                     \
	for (const struct machine *machine = machines; machine < machines + ARRAY_SIZE(machines); \
	     machine++)

/* A record's first word, then the next. The words after those are zeros. */
struct raw {
	uint32_t type, delta, word, size;
};

static struct page *raw_page(const struct machine *machine, const struct raw *raws, size_t count,
			     uint64_t commit)
{
	struct page *page = page_new(machine, 1000);
	unsigned char *at = page->data + 8 + machine->long_size;

	for (const struct raw *raw = raws; raw && raw < raws + count; at += raw++->size) {
		builder_put(machine, at, 4,
			    machine->big_endian ? raw->type << 27 | raw->delta
						: raw->delta << 5 | raw->type);
		builder_put(machine, at + 4, 4, raw->word);
	}
	builder_put(machine, page->data + 8, machine->long_size, commit);
	return page;
}

TEST(page_reads_every_kind_of_record)
{
	static const struct raw raws[] = {
		{2, 5, 0, 12}, {30, 1, 2, 8}, {28, 0, 0, 116}, {29, 3, 12, 16}, {0, 4, 124, 128},
		{31, 7, 9, 8}, {1, 1, 0, 8},  {29, 0, 0, 8},   {2, 1, 0, 12},
	};
	static const uint64_t wanted[][3] = {/* time, offset, size */
					     {1005, 4, 8},
					     {1006 + (2 << 27), 24, 112},
					     {1013 + (2 << 27), 160, 120},
					     {8 + (9 << 27), 292, 4}};

	each_machine(machine)
	{
		AUTO(mem) struct page *page = raw_page(machine, raws, ARRAY_SIZE(raws), 316);
		struct page_reader reader;

		CHECK_INT(page_open(machine, page, &reader), 0);
		for (size_t i = 0;
		     i < ARRAY_SIZE(wanted) && CHECK_INT(page_step(machine, &reader), 1); i++) {
			CHECK_INT(reader.ts, wanted[i][0]);
			CHECK_INT(reader.data - page->data - 8 - machine->long_size, wanted[i][1]);
			CHECK_INT(reader.size, wanted[i][2]);
		}
		CHECK_INT(page_step(machine, &reader), 0);
	}
}

TEST(page_reads_loss_flags)
{
	each_machine(machine)
	{
		/* The kernel's flag is an int, so it spreads over the top half of a long. */
		AUTO(mem)
		struct page *counted =
			raw_page(machine, &(struct raw){1, 0, 0, 8}, 1, 0xffffffffc0000008);
		AUTO(mem)
		struct page *full =
			raw_page(machine, NULL, 0, 0xc0000000 + 504 - machine->long_size);
		AUTO(mem) struct page *whole = raw_page(machine, NULL, 0, 8);
		struct page_reader reader;

		builder_put(machine, counted->data + 16 + machine->long_size, machine->long_size,
			    77);
		page_read_loss(machine, counted);
		page_read_loss(machine, full);
		page_read_loss(machine, whole);
		CHECK(counted->follows_loss && full->follows_loss && !whole->follows_loss);
		CHECK_INT(counted->lost, 77);
		CHECK_INT(full->lost, 0);
		CHECK_INT(page_open(machine, counted, &reader), 0);
		CHECK_INT(reader.end - reader.next, 8);
	}
}

TEST(page_refuses_lengths_that_do_not_fit)
{
	static const struct raw bad[] = {{3, 0, 0, 12},	   {0, 0, 0, 12}, {0, 0, 0xffffffff, 12},
					 {29, 1, 400, 12}, {30, 0, 0, 4}, {1, 0, 0, 2}};
	struct page_reader reader;

	each_machine(machine)
	{
		AUTO(mem)
		struct page *overlong = raw_page(machine, NULL, 0, 505 - machine->long_size);

		CHECK_INT(page_open(machine, overlong, &reader), -1);
		CHECK_INT(page_step(machine, &reader), 0);
		for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
			AUTO(mem) struct page *page = raw_page(machine, &bad[i], 1, bad[i].size);

			CHECK_INT(page_open(machine, page, &reader), 0);
			CHECK_INT(page_step(machine, &reader), -1);
			CHECK_INT(page_step(machine, &reader), 0);
		}
	}
}

TEST(page_put_lays_records_out_as_the_kernel_does)
{
	static const struct raw raws[] = {{28, 0, 0, 116}, {0, 0, 120, 124}};
	static const char zeros[300];

	each_machine(machine)
	{
		AUTO(mem) struct page *wanted = raw_page(machine, raws, 2, 240);
		AUTO(mem) struct page *page = page_new(machine, 1000);

		struct page_writer writer;

		page_begin(machine, &writer, page->data, 1000);
		CHECK(page_put(machine, &writer, 1000, zeros, 112) &&
		      page_put(machine, &writer, 1000, zeros, 113));
		CHECK(!page_put(machine, &writer, 1000, zeros, sizeof(zeros)));
		CHECK(!page_put(machine, &writer, 999, zeros, 4));
		CHECK(memcmp(page->data, wanted->data, machine->page_size) == 0);
	}
}

static struct merge *merge_with_cpu_buffers(const struct machine *machine)
{
	struct merge *merge = merge_new(machine);

	for (int cpu = 0; cpu < BUILDER_CPU_BUFFERS; cpu++)
		merge_add_cpu_buffer(merge, (struct cpu_buffer){.cpu = cpu});
	return merge;
}

/* Records are made in the order that is due, each with its number in place of a task's id. */
static uint64_t scatter(struct builder *builder, uint64_t *times, size_t count)
{
	uint64_t ts = 1, lost = 0;

	for (size_t i = 0, before = 0; i < count; i++) {
		size_t cpu_buffer = unit_random() % BUILDER_CPU_BUFFERS;
		unsigned char data[200] = {1};

		ts += (cpu_buffer < before) +
		      (unit_random() % 3 ? 0 : unit_random() >> (36 + unit_random() % 28));
		before = cpu_buffer;
		if (unit_random() % 50 == 0) {
			builder_page(builder, cpu_buffer, ts, i + 1);
			lost += i + 1;
		}
		builder_put(&builder->machine, data + 4, 4, i);
		builder_record(builder, cpu_buffer, times[i] = ts, data,
			       8 + 4 * (uint32_t)(unit_random() % 48));
	}
	return lost;
}

TEST(merge_gives_time_order_whatever_the_batches)
{
	each_machine(machine)
	{
		AUTO(builder) struct builder builder = {.machine = *machine};
		struct merge *merge = merge_with_cpu_buffers(machine);
		uint64_t times[3000], lost = scatter(&builder, times, ARRAY_SIZE(times));
		size_t given = 0, wrong = 0;

		for (uint64_t until = 0; until < times[ARRAY_SIZE(times) - 1];) {
			until += unit_random() >> (33 + unit_random() % 20);
			builder_push(&builder, merge, until + (unit_random() >> 36));
			for (struct record record; merge_next(merge, until, &record);) {
				lost -= record.lost;
				wrong += given == ARRAY_SIZE(times) || record.ts != times[given] ||
					 record.ts > until;
				if (record.data)
					wrong += machine_number(machine, record.data + 4, 4,
								false) != given++;
			}
			wrong += given < ARRAY_SIZE(times) && times[given] <= until;
		}
		CHECK_INT(wrong, 0);
		CHECK_INT(given, ARRAY_SIZE(times));
		CHECK_INT(lost, 0);
		CHECK_INT(merge_damaged_pages(merge), 0);
		merge_free(merge);
	}
}

/* What a merge has given. Each record has its number in place of a task's id. */
struct taken_pages {
	const struct machine *machine;
	const uint64_t *times;
	uint64_t until;
	bool is_given[3000];
	size_t pages, wrong;
	uint64_t end; /* the latest time in any page that was taken */
};

static void note_given(struct taken_pages *taken, const unsigned char *data, uint64_t ts)
{
	uint64_t number = machine_number(taken->machine, data + 4, 4, false);

	taken->wrong += taken->is_given[number] || ts != taken->times[number] || ts > taken->until;
	taken->is_given[number] = true;
}

static bool take_some_pages(void *context, const struct record *first, struct page *page)
{
	struct taken_pages *taken = context;
	struct page_reader reader = page_reader_of(taken->machine, page);

	if (unit_random() % 4 == 0)
		return false;
	taken->wrong += page->follows_loss || first->cpu_buffer->internal;
	while (page_step(taken->machine, &reader) > 0)
		note_given(taken, reader.data, reader.ts);
	taken->end = MAX(taken->end, reader.ts);
	taken->pages++;
	return true;
}

TEST(a_page_is_offered_only_if_no_internal_record_falls_within_it)
{
	AUTO(builder) struct builder builder = {.machine = machines[0]};
	struct merge *merge = merge_new(&builder.machine);
	uint64_t times[3000], ts = 0;
	struct taken_pages taken = {.machine = &builder.machine, .times = times};
	struct record record;

	for (int cpu = 0; cpu < BUILDER_CPU_BUFFERS; cpu++)
		merge_add_cpu_buffer(merge, (struct cpu_buffer){.cpu = cpu, .internal = !cpu});
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		size_t cpu_buffer = unit_random() % 100 ? 1 + unit_random() % 2 : 0;
		unsigned char data[40] = {1};

		times[i] = ts += 1 + unit_random() % 9;
		if (unit_random() % 200 == 0)
			builder_page(&builder, cpu_buffer, ts, 1);
		builder_put(&builder.machine, data + 4, 4, i);
		builder_record(&builder, cpu_buffer, ts, data, sizeof(data));
	}
	while (taken.until < ts) {
		taken.until += unit_random() % 2000;
		builder_push(&builder, merge, taken.until + 500);
		for (bool more = true; more;) {
			while (merge_offer_page(merge, taken.until, take_some_pages, &taken))
				continue;
			if (!(more = merge_next(merge, taken.until, &record)) || !record.data)
				continue;
			note_given(&taken, record.data, record.ts);
			taken.wrong += record.cpu_buffer->internal && record.ts <= taken.end;
		}
	}
	CHECK_INT(taken.wrong, 0);
	CHECK(!memchr(taken.is_given, false, sizeof(taken.is_given)));
	CHECK(taken.pages > 50);
	merge_free(merge);
}

TEST(page_skip_alike_stops_at_another_size_or_task)
{
	const struct machine host = {HOST_BIG_ENDIAN, 8, 4096, NULL};
	AUTO(mem) struct page *page = page_new(&host, 0);
	struct page_writer writer;
	const struct {
		uint32_t size, tid, count;
	} runs[] = {{16, 7, 5}, {20, 7, 3}, {20, 8, 1}, {200, 8, 1}, {200, 8, 1}, {16, 8, 9}};
	uint64_t ts = 0;

	page_begin(&host, &writer, page->data, ts);
	for (size_t i = 0; i < ARRAY_SIZE(runs); i++)
		for (uint32_t n = 0; n < runs[i].count; n++)
			page_put(&host, &writer, ts += n, (uint32_t[50]){1, runs[i].tid, n},
				 runs[i].size);
	struct page_reader reader = page_reader_of(&host, page);

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++)
		if (CHECK_INT(page_step_native(&host, &reader), 1))
			CHECK_INT(1 + page_skip_alike(&reader, UINT64_MAX), runs[i].count);
	CHECK_INT(page_step_native(&host, &reader), 0);
	CHECK_INT(reader.ts, ts);
	CHECK_INT(page_count_records(&host, page, &reader.ts), 20);
	CHECK_INT(reader.ts, ts);
}

TEST(merge_counts_a_damaged_page_and_goes_on)
{
	each_machine(machine)
	{
		struct merge *merge = merge_with_cpu_buffers(machine);
		const struct raw good = {2, 9, 0x01010101, 12};
		struct record record;

		merge_push(merge, 0, raw_page(machine, NULL, 0, 9999));
		merge_push(merge, 0, raw_page(machine, (struct raw[]){good, {9, 0, 0, 8}}, 2, 20));
		merge_push(merge, 0, raw_page(machine, &good, 1, 12));
		for (int i = 0; i < 2; i++)
			CHECK(merge_next(merge, UINT64_MAX, &record) && record.ts == 1009);
		CHECK(!merge_next(merge, UINT64_MAX, &record));
		CHECK_INT(merge_damaged_pages(merge), 2);
		merge_free(merge);
	}
}
