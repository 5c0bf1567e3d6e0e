#include "builder.h"
#include "unit.h"

static const struct machine machines[] = {
	{false, 8, 512}, {false, 4, 512}, {true, 8, 512}, {true, 4, 512}};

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
