#include "dat_maker.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "session/session.h"
#include "unit.h"

#define CPUS 4
#define CHUNK_PAGES 2

struct made_dat made_dat(struct machine machine, int version, const char *packing)
{
	return (struct made_dat){.machine = machine,
				 .version = version,
				 .packing = packing,
				 .buffers = {{"", "local", {.machine = machine}}}};
}

void made_dat_release(struct made_dat *dat)
{
	for (size_t i = 0; i < MADE_BUFFERS; i++)
		builder_release(&dat->buffers[i].pages);
	strings_release(&dat->tracer_formats);
	strings_release(&dat->formats);
	buf_release(&dat->options);
	buf_release(&dat->file);
	vec_free(&dat->chunks);
}

static uint32_t size_of(const struct machine *machine, char letter)
{
	return letter == 'L' ? machine->long_size : (uint32_t)(letter - '0');
}

void made_format(struct made_dat *dat, bool of_tracer, int id, const char *name, const char *fields,
		 const char *print)
{
	AUTO(strings) struct strings words = {0};
	AUTO(buf) struct buf text = {0};
	uint32_t offset = 8;

	strings_split(&words, fields, " ");
	buf_printf(&text, "name: %s\nID: %d\nformat:\n", name, id);
	buf_puts(&text, "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n");
	vec_each(word, &words) {
		size_t len = strcspn(*word, ":");
		uint32_t size = size_of(&dat->machine, (*word)[len + 1]);

		buf_printf(&text, "\tfield:unsigned %s %.*s%s;\toffset:%u;\tsize:%u;\tsigned:0;\n",
			   (*word)[len + 1] == '4' ? "int" : "long", (int)len, *word,
			   size ? "" : "[]", offset, size);
		offset += size;
	}
	strings_addf(of_tracer ? &dat->tracer_formats : &dat->formats, "%s\nprint fmt: %s\n",
		     buf_str(&text), print);
}

void made_values(struct builder *pages, size_t cpu, uint64_t ts, int id, const char *sizes,
		 const uint64_t *values)
{
	unsigned char data[128] = {0};
	uint32_t size = 8;

	builder_put(&pages->machine, data, 2, (uint64_t)id);
	builder_put(&pages->machine, data + 4, 4, 7);
	for (; *sizes; size += size_of(&pages->machine, *sizes++))
		builder_put(&pages->machine, data + size, size_of(&pages->machine, *sizes),
			    *values++);
	builder_record(pages, cpu, ts, data, size);
}

void made_number(const struct made_dat *dat, struct buf *out, uint64_t value, size_t size)
{
	builder_put(&dat->machine, (unsigned char *)buf_reserve(out, size), size, value);
	out->len += size;
}

static void patch(struct made_dat *dat, size_t at, uint64_t value)
{
	builder_put(&dat->machine, (unsigned char *)dat->file.data + at, 8, value);
}

static void put_word(struct buf *out, const char *word)
{
	buf_add(out, word, strlen(word) + 1);
}

static void put_text(const struct made_dat *dat, struct buf *out, size_t size, const char *text)
{
	made_number(dat, out, strlen(text), size);
	buf_puts(out, text);
}

void made_option(struct made_dat *dat, int id, const void *bytes, size_t len)
{
	made_number(dat, &dat->options, (uint64_t)id, 2);
	made_number(dat, &dat->options, len, 4);
	buf_add(&dat->options, bytes, len);
}

static void put_formats(const struct made_dat *dat, struct buf *out, const struct strings *formats)
{
	made_number(dat, out, formats->len, 4);
	vec_each(format, formats)
		put_text(dat, out, 8, *format);
}

/* By its section's id. */
static void put_part(const struct made_dat *dat, struct buf *out, int id)
{
	AUTO(mem)
	char *page = str_format("\tfield: u64 timestamp;\toffset:0;\tsize:8;\n"
				"\tfield: local_t commit;\toffset:8;\tsize:%u;\n",
				dat->machine.long_size);

	if (id == 16) {
		put_word(out, "header_page");
		put_text(dat, out, 8, page);
		put_word(out, "header_event");
		put_text(dat, out, 8, "\ttype_len    :    5 bits\n");
	} else if (id == 17) {
		put_formats(dat, out, &dat->tracer_formats);
	} else if (id == 18) {
		made_number(dat, out, 1, 4);
		put_word(out, "test");
		put_formats(dat, out, &dat->formats);
	} else {
		put_text(dat, out, id == 21 ? 8 : 4,
			 id == 19   ? "00001000 T alpha\n00002000 t beta\n00003000 T end\n"
			 : id == 20 ? "0x5000 : \"%d of %ld\\n\"\n"
				    : "7 seven\n");
	}
}

static bool is_packed(const struct made_dat *dat)
{
	return dat->version == 7 && !str_eq(dat->packing, "none");
}

static void put_packed(struct made_dat *dat, const struct buf *bytes)
{
	uLongf len = bytes->len + 1024;
	AUTO(mem) unsigned char *packed = mem_zalloc(len);

	if (!is_packed(dat)) {
		buf_add(&dat->file, bytes->data, bytes->len);
		return;
	}
	if (str_eq(dat->packing, "zstd"))
		len = ZSTD_compress(packed, len, bytes->data, bytes->len, 1);
	else
		CHECK_INT(compress(packed, &len, (const Bytef *)bytes->data, bytes->len), Z_OK);
	made_number(dat, &dat->file, len, 4);
	made_number(dat, &dat->file, bytes->len, 4);
	buf_add(&dat->file, packed, len);
}

static size_t begin_section(struct made_dat *dat, int id, bool packed)
{
	made_number(dat, &dat->file, (uint64_t)id, 2);
	made_number(dat, &dat->file, packed, 2);
	buf_fill(&dat->file, 0, 12);
	return dat->file.len - 16;
}

static void end_section(struct made_dat *dat, size_t start)
{
	patch(dat, start + 8, dat->file.len - start - 16);
}

/* Returns where it starts. The builder keeps a loss beside the page, and a file has it inside. */
static size_t put_cpu(struct made_dat *dat, const struct builder *pages, size_t cpu)
{
	const struct built_cpu_buffer *cpu_buffer = &pages->cpu_buffers[cpu];
	const struct machine *machine = &pages->machine;
	AUTO(buf) struct buf chunk = {0};

	buf_fill(&dat->file, 0, (ptrdiff_t)(-dat->file.len % machine->page_size));
	size_t start = dat->file.len;

	if (is_packed(dat) && cpu_buffer->len)
		made_number(dat, &dat->file, (cpu_buffer->len + CHUNK_PAGES - 1) / CHUNK_PAGES, 4);
	for (size_t i = 0; i < cpu_buffer->len; i++) {
		buf_add(&chunk, cpu_buffer->at[i]->data, machine->page_size);
		unsigned char *commit =
			(unsigned char *)chunk.data + chunk.len - machine->page_size + 8;
		uint64_t used = machine_number(machine, commit, machine->long_size, false);

		if (cpu_buffer->at[i]->lost) {
			builder_put(machine, commit, machine->long_size, used | 3U << 30);
			builder_put(machine, commit + machine->long_size + used, machine->long_size,
				    cpu_buffer->at[i]->lost);
		}
		if ((i + 1) % CHUNK_PAGES && i + 1 < cpu_buffer->len)
			continue;
		vec_push(&dat->chunks, dat->file.len);
		put_packed(dat, &chunk);
		chunk.len = 0;
	}
	return start;
}

static void put_v6_buffer(struct made_dat *dat, const struct made_buffer *buffer)
{
	AUTO(mem) char *clocks = str_format("global [%s] perf\n", buffer->clock);

	put_word(&dat->file, dat->is_latency ? "latency  " : "flyrecord");
	size_t list = dat->file.len;

	buf_fill(&dat->file, 0, 16 * (ptrdiff_t)CPUS);
	put_text(dat, &dat->file, 8, clocks);
	for (size_t cpu = 0; cpu < CPUS; cpu++) {
		size_t start = put_cpu(dat, &buffer->pages, cpu);

		patch(dat, list + 16 * cpu, start);
		patch(dat, list + 16 * cpu + 8, dat->file.len - start);
	}
}

static void put_v6(struct made_dat *dat)
{
	size_t pointers[MADE_BUFFERS] = {0};

	for (int id = 16; id <= 21; id++)
		put_part(dat, &dat->file, id);
	made_number(dat, &dat->file, CPUS, 4);
	put_word(&dat->file, "options  ");
	made_option(dat, 4, "", 0);
	for (size_t i = 1; i < MADE_BUFFERS && dat->buffers[i].name; i++) {
		AUTO(mem) char *option = str_format("12345678%s", dat->buffers[i].name);

		pointers[i] = dat->file.len + dat->options.len + 6;
		made_option(dat, 3, option, strlen(option) + 1);
	}
	buf_add(&dat->file, dat->options.data, dat->options.len);
	made_number(dat, &dat->file, 0, 2);
	for (size_t i = 0; i < MADE_BUFFERS && dat->buffers[i].name; i++) {
		if (i)
			patch(dat, pointers[i], dat->file.len);
		put_v6_buffer(dat, &dat->buffers[i]);
	}
}

/* Writes the options so far, points `*link` at them, and leaves it at their own link. */
static size_t put_options(struct made_dat *dat, size_t *link)
{
	size_t start = begin_section(dat, 0, false);

	made_option(dat, 0, (char[8]){0}, 8);
	buf_add(&dat->file, dat->options.data, dat->options.len);
	dat->options.len = 0;
	end_section(dat, start);
	patch(dat, *link, start);
	*link = dat->file.len - 8;
	return start;
}

static void put_v7_buffer(struct made_dat *dat, const struct made_buffer *buffer)
{
	int id = dat->is_latency ? 22 : 3;
	size_t section = begin_section(dat, id, is_packed(dat));
	AUTO(buf) struct buf option = {0};

	made_number(dat, &option, section, 8);
	put_word(&option, buffer->name);
	put_word(&option, buffer->clock);
	made_number(dat, &option, buffer->pages.machine.page_size, 4);
	made_number(dat, &option, CPUS, 4);
	for (size_t cpu = 0; cpu < CPUS; cpu++) {
		size_t start = put_cpu(dat, &buffer->pages, cpu);

		made_number(dat, &option, cpu, 4);
		made_number(dat, &option, start, 8);
		made_number(dat, &option, dat->file.len - start, 8);
	}
	end_section(dat, section);
	made_option(dat, id, option.data, option.len);
}

static void put_v7(struct made_dat *dat)
{
	put_word(&dat->file, dat->packing);
	put_word(&dat->file, "1.0");
	size_t link = dat->file.len;

	made_number(dat, &dat->file, 0, 8);
	for (int id = 16; id <= 21; id++) {
		AUTO(buf) struct buf bytes = {0};
		size_t start = begin_section(dat, id, is_packed(dat));

		put_part(dat, &bytes, id);
		put_packed(dat, &bytes);
		end_section(dat, start);
		bytes.len = 0;
		made_number(dat, &bytes, start, 8);
		made_option(dat, id, bytes.data, bytes.len);
	}
	size_t first = put_options(dat, &link);

	for (size_t i = 0; i < MADE_BUFFERS && dat->buffers[i].name; i++)
		put_v7_buffer(dat, &dat->buffers[i]);
	put_options(dat, &link);
	patch(dat, link, dat->loops ? first : 0);
}

void made_finish(struct made_dat *dat)
{
	buf_printf(&dat->file, "\x17\x08\x44tracing%d%c", dat->version, 0);
	made_number(dat, &dat->file, dat->machine.big_endian, 1);
	made_number(dat, &dat->file, 4, 1); /* user space is 32-bit, whatever the kernel is */
	made_number(dat, &dat->file, dat->machine.page_size, 4);
	(dat->version == 6 ? put_v6 : put_v7)(dat);
}

struct reading read_recording(const void *bytes, size_t len, bool json)
{
	AUTO(fd) int fd = memfd_create("recording", MFD_CLOEXEC);
	AUTO(mem) char *path = str_format("/proc/self/fd/%d", fd);
	struct spec spec = SPEC_INIT;
	AUTO(session) struct session session = {0};
	struct writer out = {.fd = -1};
	struct reading reading = {0};

	spec.input = path;
	spec.format = json ? TABLE_JSON : TABLE_TEXT;
	CHECK_INT(fd_write_all(fd, bytes, len), 0);
	CHECK_INT(session_init(&session, &spec, &trace_output, NULL, &reading.fault), 0);
	struct source *source = session.pipeline.source =
		recording_open(path, false, &reading.fault);

	if (source) {
		session_start(&session, &out);
		while (session_step(&session))
			reading.most_pages =
				MAX(reading.most_pages, merge_waiting_pages(source->merge));
		reading.fault = source->fault;
		reading.notes = source->notes.len;
	}
	reading.text = out.buf;
	buf_str(&reading.text);
	return reading;
}

void reading_release(struct reading *reading)
{
	buf_release(&reading->text);
}
