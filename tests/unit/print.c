#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "format/print/limits.h"
#include "format/print/printer.h"
#include "sample.h"

#define TEXT(...) #__VA_ARGS__

static void make_sample(struct sample *sample, const struct machine *machine)
{
	AUTO(buf) struct buf words = {0};
	AUTO(buf) struct buf socket = {0};

	sample_init(sample, machine, "event");
	sample_put(sample, &words, machine->long_size, 0x10f);
	sample_put(sample, &socket, 2, 10);
	buf_add(&socket, "\0\x50\0\0\0\0\xfe\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0", 26);
	sample_number(sample, "int n", 4, true, (uint64_t)-22);
	sample_number(sample, "u32 flags", 4, false, 0x15);
	sample_number(sample, "unsigned long fn", machine->long_size, false,
		      SAMPLE_FUNCTION + 0x12);
	sample_number(sample, "const char * why", machine->long_size, false, SAMPLE_STRING);
	sample_bytes(sample, "char comm[4]", "ab\033d", 4);
	sample_bytes(sample, "u8 b[16]", "\1\2\3\4\5\6\7\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\xf0", 16);
	sample_bytes(sample, "u8 sa[28]", socket.data, socket.len);
	sample_dynamic(sample, "__data_loc char[] path", "/etc", 5);
	sample_dynamic(sample, "__rel_loc char[] near", "near", 5);
	sample_dynamic(sample, "__data_loc unsigned long[] mask", words.data, words.len);
}

/* Print formats for make_sample(), and what they give on every machine. */
static const char *const cases[][2] = {
	{TEXT("%d %u %x%%\n", REC->n, REC->n, (REC)->flags), "-22 4294967274 15%"},
	{TEXT("a\tb"
	      "\"%d\"",
	      REC->ent.pid),
	 "a\tb\"42\""},
	{TEXT("%s|%-6s|%6s|%.2s|%.*s", REC->comm, __get_str(path), __get_rel_str(near), REC->comm,
	      1, REC->comm),
	 "ab\\x1bd|/etc  |  near|ab|a"},
	{TEXT("%c%c%c", REC->n < 0 ? '-' : '+', REC->comm[1], REC->comm[2]), "-b\\x1b"},
	{TEXT("%s %s %s", REC->why, (char *)REC->fn, REC->n ? ((void *)0) : "a"),
	 "say \"hi\"\\n c1000012 (null)"},
	{TEXT("%ps %pS %pf %p %p %ps", REC->fn, (void *)REC->fn, REC->fn, REC->fn, 0, 16),
	 "vfs_read vfs_read+0x12 vfs_read 0xc1000012 (nil) 0x10"},
	{TEXT("%s", __print_flags(REC->flags, "|", {5, "AC"}, {1, "A"}, {0, "NONE"}, {2, "B"})),
	 "AC|0x10"},
	{TEXT("[%s]", __print_flags(REC->flags &(2 | 8), "|", {1, "A"}, {0, ((void *)0)})), "[]"},
	{TEXT("%-7s|%s", __print_symbolic(REC->n, {NAMED, "no"}, {-22, "EINVAL"}, {}),
	      __print_symbolic(REC->flags, {-1, 0}, {0x15, "late"})),
	 "EINVAL |0x15"},
	{TEXT("%s|%s|%s", __print_hex(REC->b, 2), __print_hex_str(REC->b + 14, 99),
	      __print_hex(&REC->b[1], -1)),
	 "01 02|0ff0|"},
	{TEXT("%s|%s", __print_array(REC->b, 3, sizeof(u8)),
	      __print_dynamic_array(mask, sizeof(long))),
	 "1 2 3|271"},
	{TEXT("%s %*pbl %*pb", __get_cpumask(mask), 4, __get_dynamic_array(mask), 12,
	      __get_dynamic_array(mask)),
	 "0-3,8 0-3 10f"},
	{TEXT("%lu %d %d", *(unsigned long *)__get_dynamic_array(mask),
	      __get_dynamic_array_len(path), ((s8 *)REC->b)[15]),
	 "271 5 -16"},
	{TEXT("%pM %pmR %pI4 %pi4 %pI4l", REC->b, REC->b, REC->b, REC->b, REC->b),
	 "01:02:03:04:05:06 060504030201 1.2.3.4 001.002.003.004 4.3.2.1"},
	{TEXT("%pI6 %pI6c", REC->b, &REC->sa[8]),
	 "0102:0304:0506:0708:090a:0b0c:0d0e:0ff0 fe80::1"},
	{TEXT("%pISpc %pISc %pISpc", REC->sa, REC->sa, REC->b), "[fe80::1]:80 fe80::1 ?"},
	{TEXT("%pU %pUL", REC->b, REC->b),
	 "01020304-0506-0708-090a-0b0c0d0e0ff0 04030201-0605-0807-090A-0B0C0D0E0FF0"},
	{TEXT("%*ph %3phD %*phN|%*ph|", 2, REC->b, REC->b, 2, REC->b, 0, REC->b),
	 "01 02 01-02-03 0102||"},
	{TEXT("%d %d", (gfp_t)REC->flags, (odd_t)REC->flags + __builtin_expect(!!(REC->n), 0)),
	 "21 22"},
	{TEXT("%d %d %d %d %d", 1 / (REC->n + 22), REC->b[16], REC->b[REC->n], 1 << REC->n, REC->b),
	 "? ? ? ? ?"},
	{TEXT("%d age=%lu", REC->n, jiffies - REC->n), "-22 age=?"},
	{TEXT("%lld", (-0x7fffffffffffffffLL - 1) / (REC->n + 21)), "-9223372036854775808"},
};

TEST(print_formats_give_the_same_text_on_each_machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(sample_machines); i++) {
		AUTO(sample) struct sample sample;

		make_sample(&sample, &sample_machines[i]);
		for (size_t j = 0; j < ARRAY_SIZE(cases); j++)
			CHECK_STR(sample_print(&sample, "test", cases[j][0]), cases[j][1]);
		CHECK_STR(
			sample_print(&sample, "test", TEXT("%lx %s", REC->n, __get_bitmask(mask))),
			sample.machine.long_size == 8 ? "ffffffffffffffea 00000000,0000010f"
						      : "ffffffea 0000010f");
	}
}

/* Formats give an int to %hhx and %hu, as C allows and clang objects to. */
#pragma GCC diagnostic ignored "-Wformat"

/* The same source goes to kft and to the C compiler, which is what the kernel's text comes from. */
#define CHECK_AS_C(...)                                                       \
	do {                                                                  \
		snprintf(want, sizeof(want), __VA_ARGS__);                    \
		CHECK_STR(sample_print(&sample, "test", #__VA_ARGS__), want); \
	} while (0)

TEST(arithmetic_and_conversions_agree_with_the_c_compiler)
{
	const struct machine host = {HOST_BIG_ENDIAN, sizeof(long), 4096, NULL};
	char want[512];

	for (int batch = 0; batch < 200; batch++) {
		const struct {
			int8_t c;
			int16_t h;
			int32_t i;
			uint32_t u;
			long long q;
		} record = {(int8_t)unit_random(), (int16_t)unit_random(),
			    (int32_t)unit_random() >> (batch % 31 + 1),
			    (uint32_t)unit_random() >> batch % 32,
			    (long long)unit_random() >> (batch % 62 + 2)},
		  *REC = &record;
		AUTO(sample) struct sample sample;

		sample_init(&sample, &host, "event");
		sample_number(&sample, "s8 c", 1, true, (uint64_t)REC->c);
		sample_number(&sample, "short h", 2, true, (uint64_t)REC->h);
		sample_number(&sample, "int i", 4, true, (uint64_t)REC->i);
		sample_number(&sample, "u32 u", 4, false, REC->u);
		sample_number(&sample, "s64 q", 8, true, (uint64_t)REC->q);
		CHECK_AS_C("%d %u %hhx %hu %lld %llu", REC->c, REC->h, REC->i, REC->i, REC->q,
			   REC->q);
		CHECK_AS_C("%+d|% d|%08d|%-8d|%.5d|%9.4d", REC->i, REC->i, REC->i, REC->i, REC->i,
			   REC->i);
		CHECK_AS_C("%#x|%#010X|%#o|%#08o|%*u", REC->u, REC->u, REC->u, REC->u, REC->c / 8,
			   REC->u);
		CHECK_AS_C("%d %d %d %u", REC->i / 7, REC->i % -7, REC->i >> 3,
			   (REC->i + REC->u) / 7);
		CHECK_AS_C("%d %d %d", REC->c - REC->h - 3 * REC->c, -REC->h * 2 + 1,
			   ~REC->c ^ !REC->i);
		CHECK_AS_C("%lld %lld %lld", REC->q + REC->u, REC->q - ~REC->u,
			   REC->q & 0xffff0000);
		CHECK_AS_C("%d %d %d",
			   REC->q<REC->u, REC->h >= REC->c, (unsigned int)REC->i> 1U << 31);
		CHECK_AS_C("%d %d %d", (short)REC->u, (unsigned char)REC->h, (_Bool)(REC->u & 6));
		CHECK_AS_C("%d %s", (REC->c > 0 && REC->h > 0) || REC->i == 0,
			   REC->c < -9	 ? "low"
			   : REC->c <= 9 ? "middle"
					 : "high");
	}
}

TEST(a_print_format_that_cannot_be_used_prints_by_field)
{
	static const char *const unusable[][2] = {
		{TEXT("%s", name_of(REC->n)), "it calls a kernel function"},
		{TEXT("%d", REC->n - jiffies), "it needs a kernel variable"},
		{TEXT("%d", REC->other), "it uses a field that the event lacks"},
		{TEXT("%d %d", REC->n), "it has too few arguments"},
		{TEXT("%n", REC->n), "it has an unknown conversion"},
		{"\"%d", "a quote is not closed"},
	};
	AUTO(sample) struct sample sample;

	sample_init(&sample, sample_machines, "event");
	sample_number(&sample, "int n", 4, true, (uint64_t)-1);
	sample_bytes(&sample, "u8 b[2]", "\1\2", 2);
	for (size_t i = 0; i < ARRAY_SIZE(unusable); i++) {
		CHECK_STR(sample_print(&sample, "test", unusable[i][0]), "n=-1 b=[1,2]");
		CHECK_STR(printer_failure(formats_by_id(sample.formats, 7)->printer),
			  unusable[i][1]);
	}
	/* libtraceevent ignores the spare argument. */
	CHECK_STR(sample_print(&sample, "test", TEXT("%d", REC->n, 1)), "-1");
}

static const char *print_repeated(struct sample *sample, const char *before, const char *after,
				  int count)
{
	AUTO(buf) struct buf print = {0};

	buf_puts(&print, "\"%d\", ");
	for (int i = 0; i < count; i++)
		buf_puts(&print, before);
	buf_puts(&print, "REC->n");
	for (int i = 0; i < count; i++)
		buf_puts(&print, after);
	return sample_print(sample, "test", buf_str(&print));
}

TEST(printing_stays_within_its_limits)
{
	static const char *const nestings[][2] = {
		{"(", ")"}, {"- ", ""}, {"", "+0"}, {"0?0:", ""}, {"(int)", ""}};
	AUTO(buf) struct buf wide = {0};
	AUTO(sample) struct sample sample;

	sample_init(&sample, sample_machines, "event");
	sample_number(&sample, "int n", 4, true, 1);
	for (size_t i = 0; i < ARRAY_SIZE(nestings); i++) {
		CHECK_STR(print_repeated(&sample, nestings[i][0], nestings[i][1], 100), "1");
		/* libtraceevent prints it, unless it overflows its stack or its limits. */
		const char *deep = print_repeated(&sample, nestings[i][0], nestings[i][1], 40000);

		CHECK(str_eq(deep, "1") || str_eq(deep, "n=1"));
		CHECK(printer_failure(formats_by_id(sample.formats, 7)->printer));
	}
	CHECK_INT(strlen(sample_print(&sample, "test", "\"%99999999999d\", 1")), PRINT_MAX_WIDTH);
	CHECK_INT(strlen(sample_print(&sample, "test", "\"%*d\", -2147483648, 1")),
		  PRINT_MAX_WIDTH);
	buf_putc(&wide, '"');
	for (int i = 0; i < 1000; i++)
		buf_puts(&wide, "%4096d");
	buf_putc(&wide, '"');
	for (int i = 0; i < 1000; i++)
		buf_puts(&wide, ",1");
	CHECK_INT(strlen(sample_print(&sample, "test", buf_str(&wide))),
		  PRINT_MAX_OUTPUT + PRINT_MAX_WIDTH);
}

TEST(a_return_probe_names_its_caller_first)
{
	AUTO(sample) struct sample sample;

	sample_init(&sample, sample_machines, "probe");
	sample_number(&sample, "unsigned long __probe_func", 8, false, SAMPLE_FUNCTION);
	sample_number(&sample, "unsigned long __probe_ret_ip", 8, false, 0x10);
	CHECK_STR(sample_print(&sample, "kprobes",
			       TEXT("(%lx <- %lx)", REC->__probe_func, REC->__probe_ret_ip)),
		  "(0x10 <- vfs_read)");
}

static void start_message(struct sample *sample, const struct machine *machine, const char *name)
{
	sample_init(sample, machine, name);
	sample_number(sample, "unsigned long ip", machine->long_size, false, SAMPLE_FUNCTION);
}

TEST(a_marker_and_a_constant_message_lose_only_their_last_newline)
{
	AUTO(sample) struct sample marker;
	AUTO(sample) struct sample constant;

	start_message(&marker, sample_machines, "print");
	sample_trailing(&marker, "char buf[]");
	buf_add(&marker.record, "a\nb\n\0junk", 9);
	CHECK_STR(sample_print(&marker, "ftrace", TEXT("%ps: %s", (void *)REC->ip, REC->buf)),
		  "vfs_read: a\\nb");
	start_message(&constant, sample_machines, "bputs");
	sample_number(&constant, "const char * str", 8, false, SAMPLE_STRING);
	CHECK_STR(sample_print(&constant, "ftrace", TEXT("%ps: %s", (void *)REC->ip, REC->str)),
		  "vfs_read: say \"hi\"");
}

#define BPRINT TEXT("%ps: %s", (void *)REC->ip, REC->fmt)

static void make_bprint(struct sample *sample, const struct machine *machine)
{
	start_message(sample, machine, "bprint");
	sample_number(sample, "const char * fmt", machine->long_size, false, SAMPLE_STRING + 0x10);
	sample_trailing(sample, "u32 buf[]");
	buf_add(&sample->record, "x.", 2);
	sample_put(sample, &sample->record, 2, (uint64_t)-3);
	buf_add(&sample->record, "text\0...", 8);
	sample_put(sample, &sample->record, 8, (uint64_t)-4);
	sample_put(sample, &sample->record, 4, 3);
	sample_put(sample, &sample->record, machine->long_size, 0xab);
	sample_put(sample, &sample->record, machine->long_size, SAMPLE_FUNCTION);
	buf_add(&sample->record, "1.2.3.4", 8);
}

TEST(trace_printk_arguments_are_unpacked_on_each_machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(sample_machines); i++) {
		AUTO(sample) struct sample sample;

		make_bprint(&sample, &sample_machines[i]);
		CHECK_STR(sample_print(&sample, "ftrace", BPRINT),
			  "vfs_read: x -3 text -4  ab vfs_read 1.2.3.4 100%");
		sample.record.len -= 9;
		CHECK_STR(sample_print(&sample, "ftrace", BPRINT), "vfs_read: x -3 text -4  ab ?");
	}
}

static void mutate(struct buf *bytes, size_t from, const char *alphabet)
{
	for (uint64_t edits = unit_random() % 4; edits--;) {
		size_t at = from + unit_random() % (bytes->len - from);

		bytes->data[at] =
			(char)(alphabet && unit_random() % 8
				       ? (uint64_t)alphabet[unit_random() % strlen(alphabet)]
				       : unit_random());
	}
	if (unit_random() % 8 == 0)
		bytes->len = from + unit_random() % (bytes->len - from);
}

/* The record is in a block of exactly its size, so that the sanitizers see a read past it. */
static void print_damaged(const struct format *format, const struct buf *intact)
{
	AUTO(buf) struct buf record = {0};
	AUTO(buf) struct buf out = {0};

	buf_add(&record, intact->data, intact->len);
	mutate(&record, 1, NULL);
	AUTO(mem) void *exact = memcpy(mem_zalloc(record.len), record.data, record.len);
	struct payload payload = {format, exact, (uint32_t)record.len};

	payload_print(&out, &payload, &sample_symbols);
	payload_json(&out, &payload, &sample_symbols);
	CHECK(strlen(buf_str(&out)) == out.len && !strpbrk(out.data, "\033\r\a\b\x7f"));
}

static int64_t children_cpu_ms(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

/* An old libtraceevent loops on many of these until kft stops it. A few such cases are enough. */
TEST(damaged_formats_and_records_print_safely)
{
	int printed = 0, loops = 0;

	for (size_t batch = 0; batch < 4000; batch++) {
		const struct machine *machine =
			&sample_machines[unit_random() % ARRAY_SIZE(sample_machines)];
		size_t pick = batch % (ARRAY_SIZE(cases) + 1);
		bool bprint = pick == ARRAY_SIZE(cases);
		AUTO(buf) struct buf text = {0};
		AUTO(sample) struct sample sample;
		struct error err;

		(bprint ? make_bprint : make_sample)(&sample, machine);
		buf_puts(&text, sample_payload(&sample, "ftrace", bprint ? BPRINT : cases[pick][0])
					.format->text);
		mutate(&text, unit_random() % 2 ? sample.text.len : 0,
		       "0123489()[]{}\"'\\%*&?:,-<>/ sp");
		struct formats *formats = formats_new(machine);
		const struct format *format =
			formats_add(formats, "ftrace", text.data, text.len, &err);

		formats_add_strings(formats, "0xc2000010 : \"%c %hd %s %lld %*lx %.*s %pI4\"");
		int64_t before = children_cpu_ms();

		for (int i = 0; format && i < 4 && (loops < 3 || format_prepare(format)); i++)
			print_damaged(format, &sample.record);
		printed += format && !printer_failure(format->printer);
		formats_free(formats);
		loops += children_cpu_ms() - before > 1000;
	}
	CHECK(printed > 1000);
}
