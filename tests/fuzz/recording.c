/* The two forms of recording. The last byte picks how one is read. */
#include <glob.h>

#include "fuzz.h"
#include "source/dat/layout.h"
#include "source/stream/frame.h"
#include "tests/unit/dat_maker.h"

#define WAYS 40

static void add_in_every_way(struct seeds *seeds, struct buf *bytes)
{
	buf_putc(bytes, 0);
	for (int way = 0; way < WAYS; way++) {
		bytes->data[bytes->len - 1] = (char)way;
		seeds_add(seeds, bytes->data, bytes->len);
	}
	bytes->len = 0;
}

static void run_dat(const unsigned char *data, size_t size)
{
	if (size)
		play_recording(data, size - 1, data[size - 1]);
}

/* What only trace-cmd writes: version 7 unpacked or in zlib, options, and other machines. */
static void seed_foreign(struct seeds *seeds, size_t kind)
{
	AUTO(made_dat)
	struct made_dat dat = made_dat((struct machine){kind & 1, kind & 2 ? 4 : 8, 512, NULL}, 7,
				       kind ? "none" : "zlib");
	struct builder *pages = &dat.buffers[0].pages;

	made_format(&dat, true, 1, "function", "ip:L parent_ip:L", "\"\"");
	made_format(&dat, true, 2, "user_stack", "tgid:4 caller:0", "\"\"");
	made_format(&dat, true, 3, "bprint", "ip:L fmt:L buf:0", "\"%s\", REC->fmt");
	made_record(pages, 1, 1000, 1, "LL", 0x1000, 0x2008);
	made_record(pages, 1, 1002, 2, "4LL", 7, 0x400123, 0);
	builder_page(pages, 0, 3000, 12);
	made_record(pages, 0, 3001, 3, "LL4L", 0x2000, 0x5000, 3, 4);
	dat.buffers[1] = (struct made_buffer){"other", "local", {.machine = dat.machine}};
	made_record(&dat.buffers[1].pages, 0, 2000, 1, "LL", 0x2000, 0x1008);
	made_option(&dat, DAT_DATE, "0x10", 5);
	made_option(&dat, DAT_OFFSET, "-1000", 6);
	made_finish(&dat);
	add_in_every_way(seeds, &dat.file);
}

/* tests/fuzz/run has put unpacked copies of the stored recordings beside the seeds. */
static void seed_dat(struct seeds *seeds)
{
	AUTO(mem) char *pattern = str_format("%s/../*.dat", seeds->folder);
	AUTO(buf) struct buf bytes = {0};
	glob_t found;

	REQUIRE(glob(pattern, 0, NULL, &found) == 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		read_stored(found.gl_pathv[i], &bytes);
		add_in_every_way(seeds, &bytes);
	}
	globfree(&found);
	for (size_t kind = 0; kind < 4; kind++)
		seed_foreign(seeds, kind);
}

static void run_stream(const unsigned char *data, size_t size)
{
	AUTO(buf) struct buf stream = {0};

	if (!size || data[0] == (unsigned char)STREAM_MAGIC[0]) {
		run_dat(data, size);
		return;
	}
	reframe(data, size - 1, &stream);
	play_recording(stream.data, stream.len, data[size - 1]);
}

static void seed_stream(struct seeds *seeds)
{
	AUTO(buf) struct buf bytes = {0};

	unframe("v1.stream", &bytes);
	add_in_every_way(seeds, &bytes);
	unframe("v1-why.stream", &bytes);
	add_in_every_way(seeds, &bytes);
	read_stored("v1.stream", &bytes);
	add_in_every_way(seeds, &bytes);
}

const struct fuzz_target dat_target = {"dat", run_dat, seed_dat};
const struct fuzz_target stream_target = {"stream", run_stream, seed_stream};
