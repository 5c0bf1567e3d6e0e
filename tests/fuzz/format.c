/* Event formats with their print formats. An input is the format file, a NUL and a record. */
#include "fuzz.h"
#include "source/stream/frame.h"
#include "tests/unit/sample.h"

#define SEED_RECORD 96

static void run(const unsigned char *data, size_t size)
{
	size_t len = strnlen((const char *)data, size), left = size - MIN(len + 1, size);
	struct formats *formats = formats_new(&sample_machines[size % ARRAY_SIZE(sample_machines)]);
	/* A copy, so that the sanitizer sees a read before it too. */
	AUTO(mem) unsigned char *record = memcpy(mem_zalloc(left), data + size - left, left);
	AUTO(buf) struct buf out = {0};
	struct error err = {0};
	const struct payload payload = {
		formats_add(formats, "ftrace", (const char *)data, len, &err), record,
		(uint32_t)left};

	formats_add_strings(formats, "0x10 : \"%s %d %*pb %pS %llx\\n\"\n");
	if (payload.format) {
		payload_print(&out, &payload, &sample_symbols);
		require_text(out.data, out.len);
		out.len = 0;
		buf_puts(&out, "{\"fields\":");
		payload_json(&out, &payload, &sample_symbols);
		payload_names_json(&out, &payload);
		buf_puts(&out, "}\n");
		require_json(out.data, out.len);
	} else {
		require_cause(&err);
	}
	formats_free(formats);
}

static void seed(struct seeds *seeds)
{
	AUTO(buf) struct buf stored = {0};
	AUTO(buf) struct buf content = {0};

	unframe("v1-why.stream", &stored);
	const unsigned char *data = (unsigned char *)stored.data;

	for (int type; next_plain_frame(&data, &stored.len, &type, &content);) {
		if (type != FRAME_FORMAT)
			continue;
		size_t system = strlen(content.data) + 1;

		buf_putc(&content, 0);
		for (int i = 0; i < SEED_RECORD; i++)
			buf_putc(&content, (char)(i % 2 ? 0 : i));
		seeds_add(seeds, content.data + system, content.len - system);
	}
	seeds_add_texts(
		seeds,
		(const char *[]){
			"name: bprint\nID: 6\nformat:\n\tfield:unsigned long ip;\toffset:8;\tsize:8;\tsigned:0;\n"
			"\tfield:const char * fmt;\toffset:16;\tsize:8;\tsigned:0;\n\tfield:u32 buf[];\toffset:24;\tsize:0;\tsigned:0;\n\n"
			"print fmt: \"%pI6c %pISpc %pM %pU %*ph %s %s %s\", REC->buf, REC->buf, REC->buf, REC->buf, 4, REC->buf, "
			"__print_hex(REC->buf, 4), __print_array(REC->buf, 2, sizeof(u32)), __get_bitmask(buf)\n",
			NULL});
}

const struct fuzz_target format_target = {"format", run, seed};
