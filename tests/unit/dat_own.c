/* kft's own recordings, in both forms: no damage may change what is printed without a word. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "dat_maker.h"
#include "output/record/dat_write.h"
#include "unit.h"

#define ROUNDS 4
#define TICKS 20

static void read_back(int fd, struct buf *out)
{
	CHECK(lseek(fd, 0, SEEK_SET) == 0 && fd_read_all(fd, out, SIZE_MAX / 2) == 0);
}

static void write_record(struct stream_writer *writer, struct cpu_buffer cpu_buffer, uint64_t ts,
			 enum built_type type, uint64_t first, uint64_t second)
{
	unsigned char data[40] = {[24] = 'c', 'a', 't'};

	builder_put(writer->machine, data, 2, type);
	builder_put(writer->machine, data + 4, 4, 7);
	builder_put(writer->machine, data + 8, 8, first);
	builder_put(writer->machine, data + 16, 8, second);
	stream_write_record(writer, &(struct record){ts, &cpu_buffer, data, sizeof(data), 0});
}

static void record(struct buf *stream, struct buf *dat, bool is_flood)
{
	struct builder builder = {.machine = {unit_random() % 2, 8, 512, NULL}};
	struct formats *formats = builder_formats(&builder);
	AUTO(fd) int stream_fd = memfd_create("stream", MFD_CLOEXEC);
	AUTO(fd) int dat_fd = memfd_create("dat", MFD_CLOEXEC);
	struct stream_writer writer;
	uint64_t ts = 1000;

	stream_writer_init(&writer, &builder.machine, stream_fd, true);
	/* That is room for only some of the rounds. */
	writer.plain_room = (uint64_t)builder.machine.page_size * ROUNDS;
	buf_puts(&writer.metadata.text, "command kft record\nshow-flags 1\n");
	buf_puts(&writer.symbols.text, "1000 T alpha\n2000 T beta\n");
	vec_push(&writer.formats, formats_by_id(formats, BUILT_FOUND));
	vec_push(&writer.formats, formats_by_id(formats, BUILT_FUNCTION));
	vec_push(&writer.formats, formats_by_id(formats, BUILT_TICK));
	write_record(&writer, (struct cpu_buffer){.internal = true}, ts, BUILT_FOUND, 7,
		     ROLE_TRACED);
	for (int batch = 0; batch < ROUNDS; batch++) {
		for (int n = 0; n < TICKS; n++)
			write_record(&writer, (struct cpu_buffer){.cpu = n % 2},
				     ts += unit_random() % 999 + 1,
				     n % 5 ? BUILT_TICK : BUILT_FUNCTION,
				     n % 5 ? unit_random() % 100 : 0x1000, 0x2000);
		writer.is_flood = is_flood;
		stream_write_sync(&writer, ts);
	}
	stream_write_end(&writer);
	CHECK_INT(!writer.plain_room, is_flood);
	CHECK(dat_write(dat_fd, &writer, &(struct buf){0}, "Linux") > 0);
	read_back(stream_fd, stream);
	read_back(dat_fd, dat);
	stream_writer_release(&writer);
	formats_free(formats);
}

static size_t events_in(const struct reading *reading)
{
	size_t count = 0;

	for (const char *at = reading->text.data; (at = strstr(at, "\"tid\":7")); at++)
		count++;
	return count;
}

/* `chunk` is how many events one damaged block of them takes away. */
static void check_damage(struct buf *file, const struct reading *whole, size_t chunk)
{
	size_t before = 0, one_chunk_gone = 0;

	for (size_t at = 0; at < file->len; at++) {
		char flip = (char)(unit_random() % 2 ? 1U << unit_random() % 8
						     : unit_random() % 255 + 1);
		AUTO(reading) struct reading cut = read_recording(file->data, at, true);

		file->data[at] = (char)(file->data[at] ^ flip);
		AUTO(reading) struct reading flipped = read_recording(file->data, file->len, true);

		file->data[at] = (char)(file->data[at] ^ flip);
		if (!CHECK(*cut.fault.message && events_in(&cut) >= before) ||
		    (!*flipped.fault.message && !CHECK_STR(flipped.text.data, whole->text.data)))
			return;
		before = events_in(&cut);
		one_chunk_gone += events_in(&flipped) == events_in(whole) - chunk &&
				  strstr(flipped.text.data, "kft:lost");
	}
	CHECK(before >= events_in(whole) - chunk);
	CHECK(one_chunk_gone > file->len / 8);
}

static void check_recording(bool is_flood)
{
	AUTO(buf) struct buf stream = {0};
	AUTO(buf) struct buf dat = {0};

	record(&stream, &dat, is_flood);
	AUTO(reading) struct reading from_stream = read_recording(stream.data, stream.len, true);
	AUTO(reading) struct reading from_dat = read_recording(dat.data, dat.len, true);

	CHECK_STR(from_stream.fault.message, "");
	CHECK_STR(from_dat.fault.message, "");
	CHECK_STR(from_dat.text.data, from_stream.text.data);
	CHECK_INT(events_in(&from_dat), ROUNDS * TICKS);
	CHECK(strstr(from_dat.text.data, "\"pid\":7,\"comm\":\"cat\",\"flags\""));
	check_damage(&stream, &from_stream, TICKS / 2);
	check_damage(&dat, &from_dat, TICKS / 2);
}

TEST(a_cut_or_a_flipped_byte_in_a_recording_is_reported_or_changes_nothing)
{
	check_recording(false);
}

TEST(pages_that_a_flood_left_uncompressed_read_the_same_and_show_damage_too)
{
	check_recording(true);
}
