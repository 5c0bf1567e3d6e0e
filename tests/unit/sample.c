#include "sample.h"

const struct machine sample_machines[4] = {
	{false, 8, 4096, NULL},
	{true, 8, 4096, NULL},
	{false, 4, 4096, NULL},
	{true, 4, 4096, NULL},
};

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	(void)context;
	(void)module;
	*offset = addr - SAMPLE_FUNCTION;
	return *offset < 0x100 ? "vfs_read" : NULL;
}

const struct symbolizer sample_symbols = {find_symbol, NULL};

void sample_put(const struct sample *sample, struct buf *out, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		buf_putc(out, (char)(value >> 8 * (sample->machine.big_endian ? size - 1 - i : i)));
}

static void declare(struct sample *sample, const char *declaration, size_t size, bool is_signed)
{
	buf_printf(&sample->text, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", declaration,
		   sample->record.len, size, is_signed);
}

void sample_number(struct sample *sample, const char *declaration, size_t size, bool is_signed,
		   uint64_t value)
{
	declare(sample, declaration, size, is_signed);
	sample_put(sample, &sample->record, size, value);
}

void sample_bytes(struct sample *sample, const char *declaration, const void *bytes, size_t size)
{
	declare(sample, declaration, size, false);
	buf_add(&sample->record, bytes, size);
}

void sample_dynamic(struct sample *sample, const char *declaration, const void *bytes, size_t size)
{
	size_t from = str_starts(declaration, "__rel_loc") ? sample->record.len + 4 : 0;

	sample_number(sample, declaration, 4, false,
		      size << 16 | (SAMPLE_TAIL + sample->tail.len - from));
	buf_add(&sample->tail, bytes, size);
}

void sample_trailing(struct sample *sample, const char *declaration)
{
	declare(sample, declaration, 0, false);
}

void sample_init(struct sample *sample, const struct machine *machine, const char *name)
{
	*sample = (struct sample){.machine = *machine};
	buf_printf(&sample->text, "name: %s\nID: 7\nformat:\n", name);
	sample_number(sample, "unsigned short common_type", 2, false, 7);
	sample_number(sample, "unsigned char common_flags", 1, false, 0);
	sample_number(sample, "unsigned char common_preempt_count", 1, false, 0);
	sample_number(sample, "int common_pid", 4, true, 42);
	buf_putc(&sample->text, '\n');
}

void sample_release(struct sample *sample)
{
	formats_free(sample->formats);
	buf_release(&sample->text);
	buf_release(&sample->record);
	buf_release(&sample->out);
	buf_release(&sample->tail);
}

struct payload sample_payload(struct sample *sample, const char *system, const char *print)
{
	AUTO(mem) char *text = str_format("%s\nprint fmt: %s\n", buf_str(&sample->text), print);
	struct error err;

	if (sample->tail.len && sample->record.len <= SAMPLE_TAIL) {
		buf_fill(&sample->record, '\0', SAMPLE_TAIL - (ptrdiff_t)sample->record.len);
		buf_add(&sample->record, sample->tail.data, sample->tail.len);
	}
	formats_free(sample->formats);
	sample->formats = formats_new(&sample->machine);
	formats_add_strings(sample->formats,
			    "0xc2000000 : \"say \\\"hi\\\"\\n\"\n"
			    "0xc2000010 : \"%c %hd %s %lld %*lx %ps %pI4 100%%\\n\"\n");
	const struct format *format =
		formats_add(sample->formats, system, text, strlen(text), &err);

	if (!format)
		CHECK_STR(err.message, "");
	sample->out.len = 0;
	return (struct payload){format, (unsigned char *)sample->record.data,
				(uint32_t)sample->record.len};
}

const char *sample_print(struct sample *sample, const char *system, const char *print)
{
	struct payload payload = sample_payload(sample, system, print);

	payload_print(&sample->out, &payload, &sample_symbols);
	return buf_str(&sample->out);
}

const char *sample_json(struct sample *sample, const char *system, const char *print)
{
	struct payload payload = sample_payload(sample, system, print);

	payload_json(&sample->out, &payload, &sample_symbols);
	return buf_str(&sample->out);
}

struct payload sample_of_every_kind(struct sample *sample, const struct machine *machine)
{
	AUTO(buf) struct buf mask = {0};

	sample_init(sample, machine, "event");
	sample_number(sample, "short adj", 2, true, (uint64_t)-5);
	sample_number(sample, "u16 port", 2, false, 0xfffe);
	sample_number(sample, "int target", 4, true, 2);
	sample_number(sample, "unsigned long site", machine->long_size, false, SAMPLE_FUNCTION + 4);
	sample_number(sample, "const char * pointer", machine->long_size, false, SAMPLE_STRING);
	sample_bytes(sample, "char name[8]", "bash\0xyz", 8);
	sample_dynamic(sample, "__data_loc char[] path", "1/a*b", 6);
	sample_put(sample, &mask, machine->long_size, 0x5);
	sample_dynamic(sample, "__data_loc cpumask_t mask", mask.data, mask.len);
	sample_bytes(sample, "kft_be16 dport", "\x15\xb3", 2);
	sample_bytes(sample, "kft_ipv4 daddr", "\x7f\0\0\1", 4);
	sample_number(sample, "kft_signed3 level", 1, false, 5);
	sample_number(sample, "enum mode mode", 4, true, 1);
	return sample_payload(
		sample, "test",
		"\"%s\", __print_symbolic(REC->mode, { -1, \"MODE_OFF\" }, { 1, \"A|B\" })");
}
