/*
 * odd-recording fields|changed|names|formula|calls [big|other]: writes a made-up stream to stdout.
 *   fields  every kind of field, with extreme values, and a record that ends too soon
 *   changed the event of `fields`, as another kernel on another host has it
 *   names   names and strings that are syntax in some format or other
 *   formula a task whose name a spreadsheet would evaluate, and a terminal obey
 *   calls   a graph of several tasks, with equal times, losses, a threshold, and 60 days of uptime
 * With `big`, it is from a big-endian machine with 32-bit longs.
 * With `other`, it is from the host of that name.
 *
 * odd-recording crowd EVENTS CPUS TASKS: an event each microsecond from 1 s on, numbered from 0.
 */
#include <err.h>
#include <unistd.h>

#include "output/record/stream_write.h"

#define NASTY "\"\\'{};*/ /*\t\033[2J\xff\xc3 caf\xc3\xa9"
#define OTHER_HOST "kernel Linux other 9.9 x86_64\n"
#define FUNCTIONS 6
#define TASKS 5

struct maker {
	struct machine machine;
	struct formats *formats;
	struct stream_writer stream;
	struct buf fields, record, tail;
	uint64_t ts;
	int cpu;
};

static void put(const struct maker *maker, struct buf *out, size_t size, uint64_t value)
{
	machine_put(&maker->machine, buf_reserve(out, size), size, value);
	out->len += size;
}

static void declare(struct maker *maker, const char *declaration, size_t size, bool is_signed)
{
	buf_printf(&maker->fields, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", declaration,
		   maker->record.len, size, is_signed);
}

static void number(struct maker *maker, const char *declaration, size_t size, int64_t value)
{
	declare(maker, declaration, size, value < 0 && !strstr(declaration, "unsigned"));
	put(maker, &maker->record, size, (uint64_t)value);
}

static void bytes(struct maker *maker, const char *declaration, const void *data, size_t size)
{
	declare(maker, declaration, size, str_starts(declaration, "s"));
	buf_add(&maker->record, data, size);
}

/* The data goes after the fixed fields, which are padded to here. */
#define TAIL 200

static void locate(struct maker *maker, const void *data, size_t size)
{
	put(maker, &maker->record, 4, size << 16 | (TAIL + maker->tail.len));
	buf_add(&maker->tail, data, size);
}

static void dynamic(struct maker *maker, const char *declaration, const void *data, size_t size)
{
	declare(maker, declaration, 4, false);
	locate(maker, data, size);
}

static void begin(struct maker *maker, int id, int tid)
{
	maker->fields.len = maker->record.len = maker->tail.len = 0;
	number(maker, "unsigned short common_type", 2, id);
	number(maker, "unsigned char common_flags", 1, 0);
	number(maker, "unsigned char common_preempt_count", 1, 0);
	number(maker, "int common_pid", 4, tid);
}

static void emit(struct maker *maker, bool internal)
{
	if (maker->tail.len)
		buf_fill(&maker->record, 0, TAIL - (ptrdiff_t)maker->record.len);
	buf_add(&maker->record, buf_str(&maker->tail), maker->tail.len);
	maker->tail.len = 0;
	stream_write_record(
		&maker->stream,
		&(struct record){
			maker->ts, &(struct cpu_buffer){.cpu = maker->cpu, .internal = internal},
			(unsigned char *)maker->record.data, (uint32_t)maker->record.len, 0});
}

static void end(struct maker *maker, const char *system, const char *name, const char *print)
{
	int id = (int)machine_number(&maker->machine, maker->record.data, 2, false);
	AUTO(mem)
	char *text = str_format("name: %s\nID: %d\nformat:\n%s\nprint fmt: %s\n", name, id,
				buf_str(&maker->fields), print);
	struct error error;

	if (!formats_by_id(maker->formats, id)) {
		const struct format *format =
			formats_add(maker->formats, system, text, strlen(text), &error);

		if (!format)
			errx(1, "%s", error.message);
		vec_push(&maker->stream.formats, format);
	}
	emit(maker, str_eq(system, "kft"));
}

static void name_task(struct maker *maker, int tid, int pid, const char comm[16])
{
	begin(maker, 0xff00, tid);
	number(maker, "int pid", 4, pid);
	number(maker, "unsigned int role", 4, 0);
	bytes(maker, "char comm[16]", comm, 16);
	end(maker, "kft", "task", "\"\"");
}

static void make_fields(struct maker *maker)
{
	size_t word = maker->machine.long_size;

	begin(maker, 1, 7);
	number(maker, "s8 tiny", 1, INT8_MIN);
	number(maker, "unsigned char byte", 1, -1);
	number(maker, "short small", 2, INT16_MIN);
	number(maker, "int error", 4, -22);
	number(maker, "s64 least", 8, INT64_MIN);
	number(maker, "unsigned long long most", 8, -1);
	number(maker, "void * pointer", word, 0xc0ffee);
	number(maker, "void * work", word, 0x1004);
	number(maker, "const char * reason", word, 0x9000);
	bytes(maker, "char full[4]", "abcd", 4);
	bytes(maker, "s16 pair[2]", "\xff\xff\x01\x01", 4);
	bytes(maker, "struct odd three", "\1\2\3\0", 4);
	dynamic(maker, "__data_loc char[] path", "/etc", 5);
	dynamic(maker, "__data_loc u32[] words", "\1\1\1\1\2\2\2\2", 8);
	dynamic(maker, "__data_loc u8[] none", "", 0);
	declare(maker, "__data_loc char[][2] argv", 8, false);
	locate(maker, "ls", 3);
	locate(maker, "-l", 3);
	end(maker, "odd", "fields", "\"%ps %s\", REC->work, REC->reason");
	maker->ts++;
	maker->record.len = 16;
	emit(maker, false);
}

static void make_changed(struct maker *maker)
{
	buf_puts(&maker->stream.metadata.text, OTHER_HOST);
	name_task(maker, 7, 7, "\\xff\xff\\\0\0\0\0\0\0\0\0\0");
	begin(maker, 1, 7);
	number(maker, "s64 most", 8, INT64_MIN);
	number(maker, "int added", 4, 5);
	number(maker, "int cpu", 4, 6);
	number(maker, "int pair", 4, 7);
	bytes(maker, "char error[4]", "EIO", 4);
	end(maker, "odd", "fields", "\"\"");
}

static void make_names(struct maker *maker)
{
	static const char *const names[] = {
		"event", "_event",	 "align",	"int",	   "_Bool",	   "9lives",
		"a-b",	 "a.b",		 "caf\xc3\xa9", "perf_ip", "twice",	   "twice",
		"twice", "twice_dupl_1", "_",		"__",	   "_list_length", "q\"\\"};

	name_task(maker, 7, 7, "\"\\\n\xff}];,*/ comm\0");
	begin(maker, 1, 7);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO(mem) char *declaration = str_format("int %s", names[i]);

		number(maker, declaration, 4, (int64_t)i + 1);
	}
	dynamic(maker, "__data_loc u8[] list", "\1\2", 2);
	dynamic(maker, "__data_loc char[] text", NASTY "\n", sizeof(NASTY "\n"));
	end(maker, NASTY, NASTY, "\"\"");
	buf_puts(&maker->stream.metadata.text,
		 "command " NASTY "\nkernel " NASTY "\nkernel-map 10 " NASTY "\n");
}

static void make_formula(struct maker *maker)
{
	name_task(maker, 7, 7, "=\033[2J\",\n\xff\xc2\x9b;\0\0\0");
	begin(maker, 1, 7);
	dynamic(maker, "__data_loc char[] text", NASTY "\n", sizeof(NASTY "\n"));
	end(maker, "odd", "formula", "\"\"");
}

static void put_call(struct maker *maker, int tid, size_t depth, uint64_t func,
		     const uint64_t *began)
{
	begin(maker, began ? 2 : 1, tid);
	number(maker, "unsigned long func", maker->machine.long_size, (int64_t)func);
	number(maker, "int depth", 4, (int64_t)depth);
	if (began) {
		number(maker, "unsigned long long calltime", 8, (int64_t)*began);
		number(maker, "unsigned long long rettime", 8, (int64_t)maker->ts);
	}
	end(maker, "ftrace", began ? "funcgraph_exit" : "funcgraph_entry",
	    "\"%ps\", (void *)REC->func");
}

static void make_calls(struct maker *maker)
{
	struct {
		size_t depth;
		uint64_t funcs[FUNCTIONS], times[FUNCTIONS];
	} tasks[TASKS] = {0};
	unsigned int seed = 1;

	maker->ts = NS_PER_S * 86400 * 60;
	buf_puts(&maker->stream.metadata.text, "threshold 5\nlast-cpu 1\n");
	for (int step = 0; step < 3000; step++) {
		/* The first two are the idle tasks. */
		int which = rand_r(&seed) % TASKS, tid = which < 2 ? 0 : 100 + which;
		__typeof__(*tasks) *task = &tasks[which];
		size_t depth = task->depth;
		bool enters = !depth || (depth < FUNCTIONS && rand_r(&seed) % 2);

		maker->cpu = which % 2;
		maker->ts += (uint64_t)(rand_r(&seed) % 3 ? rand_r(&seed) % 40 : 0);
		if (enters) {
			task->funcs[depth] = 0x1000 * (uint64_t)(1 + rand_r(&seed) % FUNCTIONS);
			task->times[task->depth++] = maker->ts;
		} else {
			depth = --task->depth;
		}
		if (step % 200 == 199)
			stream_write_record(
				&maker->stream,
				&(struct record){maker->ts, &(struct cpu_buffer){.cpu = maker->cpu},
						 NULL, 0, 1});
		else
			put_call(maker, tid, depth, task->funcs[depth],
				 enters ? NULL : &task->times[depth]);
	}
}

static void make_crowd(struct maker *maker, long events, long cpus, long tasks)
{
	unsigned int seed = 1;

	buf_printf(&maker->stream.metadata.text, "command crowd\nlast-cpu %ld\n", cpus - 1);
	for (int tid = 1; tid <= tasks; tid++)
		name_task(maker, tid, tid, "one of a crowd\0");
	begin(maker, 1, 1);
	number(maker, "unsigned int n", 4, 0);
	number(maker, "void * work", 8, 0x1004);
	end(maker, "odd", "turn", "\"n=%u work=%pS\", REC->n, REC->work");
	for (long n = 1; n < events; n++) {
		if (n % 100000 == 0)
			stream_write_sync(&maker->stream, maker->ts);
		maker->ts += NS_PER_US;
		maker->cpu = (int)(rand_r(&seed) % cpus);
		machine_put(&maker->machine, maker->record.data + COMMON_PID, 4,
			    (uint64_t)(1 + rand_r(&seed) % tasks));
		machine_put(&maker->machine, maker->record.data + COMMON_SIZE, 4, (uint64_t)n);
		emit(maker, false);
	}
}

int main(int argc, char **argv)
{
	static struct maker maker = {.ts = NS_PER_S};

	if (argc < 2)
		errx(2, "usage: odd-recording fields|changed|names|formula|calls [big|other]");
	bool is_other = argc == 3 && str_eq(argv[2], "other"), is_big = argc == 3 && !is_other;

	maker.machine = (struct machine){is_big, is_big ? 4 : 8, 4096, NULL};
	maker.formats = formats_new(&maker.machine);
	stream_writer_init(&maker.stream, &maker.machine, STDOUT_FILENO, false);
	for (int i = 1; i <= FUNCTIONS; i++)
		buf_printf(&maker.stream.symbols.text, "%x t f%d\n", 0x1000 * i, i);
	buf_puts(&maker.stream.strings.text, "0x9000 : \"because\"\n");
	if (is_other)
		buf_puts(&maker.stream.metadata.text, OTHER_HOST);
	if (argc == 5)
		make_crowd(&maker, strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10),
			   strtol(argv[4], NULL, 10));
	else
		(str_eq(argv[1], "fields")    ? make_fields
		 : str_eq(argv[1], "changed") ? make_changed
		 : str_eq(argv[1], "names")   ? make_names
		 : str_eq(argv[1], "formula") ? make_formula
					      : make_calls)(&maker);
	stream_write_end(&maker.stream);
	return maker.stream.out.error != 0;
}
