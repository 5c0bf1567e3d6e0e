/* Decoded fields and enums' names: printed, in JSON and in filters. */
#include "format/decoding.h"

#include "btf/build.h"
#include "event/filter_eval.h"
#include "kernel/enums.h"
#include "sample.h"

#define PRINT_FORMAT                                                                             \
	"\" port=%u to=%u mac={%u,%u,%u,%u,%u,%u} m=%d ret=%d bits=%u\", REC->port, REC->to, "   \
	"REC->mac[0], REC->mac[1], REC->mac[2], REC->mac[3], REC->mac[4], REC->mac[5], REC->m, " \
	"REC->ret, REC->bits"
#define DECODINGS                                                               \
	"port=kft_be16;to=kft_ipv4;mac=kft_mac;ret=kft_errno;bits=kft_signed4;" \
	"m=enum mode={ -1, \"MODE_OFF\" }, { 2, \"MODE_A_ON\" }, { 3, \"MODE_B_ON\" };"

/* An event in the kernel's own words, and then with kft's decodings. */
static struct payload make_event(struct sample *sample, const struct machine *machine, int port,
				 int bits)
{
	struct error err;

	sample_init(sample, machine, "event");
	sample_bytes(sample, "u16 port", (unsigned char[]){(uint8_t)(port >> 8), (uint8_t)port}, 2);
	sample_bytes(sample, "u32 to", "\x0a\0\1\xff", 4);
	sample_bytes(sample, "u8 mac[6]", "\2\0\0\xab\0\1", 6);
	sample_number(sample, "s32 m", 4, true, UINT64_MAX);
	sample_number(sample, "s32 ret", 4, true, (uint64_t)-2);
	sample_number(sample, "u8 bits", 1, false, (uint64_t)bits & 15);
	struct payload payload = sample_payload(sample, "probe", "\"\"");
	AUTO(mem)
	char *text = str_format("%s\nprint fmt: %s\n", buf_str(&sample->text), PRINT_FORMAT);

	text = decodings_apply(text, DECODINGS);
	formats_free(sample->formats);
	sample->formats = formats_new(machine);
	payload.format = formats_add(sample->formats, "probe", text, strlen(text), &err);
	return payload;
}

TEST(decoded_fields_print_by_type_and_keep_their_json_values)
{
	for (size_t i = 0; i < ARRAY_SIZE(sample_machines); i++) {
		AUTO(sample) struct sample sample;
		struct payload payload = make_event(&sample, &sample_machines[i], 5555, -3);

		payload_print(&sample.out, &payload, NULL);
		CHECK_STR(
			buf_str(&sample.out),
			" port=5555 to=10.0.1.255 mac=02:00:00:ab:00:01 m=MODE_OFF ret=-ENOENT bits=-3");
		sample.out.len = 0;
		payload_json(&sample.out, &payload, NULL);
		payload_names_json(&sample.out, &payload);
		CHECK(str_starts(buf_str(&sample.out),
				 sample.machine.big_endian ? "{\"port\":5555,\"to\":167772671,"
							   : "{\"port\":45845,\"to\":4278255626,"));
		CHECK_STR(strstr(sample.out.data, "\"m\""),
			  "\"m\":-1,\"ret\":-2,\"bits\":13},\"names\":{\"port\":\"5555\",\"to\":"
			  "\"10.0.1.255\",\"mac\":\"02:00:00:ab:00:01\",\"m\":\"MODE_OFF\","
			  "\"ret\":\"-ENOENT\",\"bits\":\"-3\"}");
	}
}

/* Evaluates the line that the kernel would get. A refusal gives -1. */
static int holds(const struct payload *payload, const char *filter, struct error *err)
{
	AUTO(mem) char *line = expr_check(filter, payload->format, err);
	struct expr *expr = line ? expr_parse(line, payload->format, err) : NULL;
	const struct event event = {.task = &(struct task){0}, .payload = *payload};
	int result = expr ? eval_holds(expr, &event, &(struct eval_machine){0}) : -1;

	if (line && strpbrk(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ.\""))
		CHECK_STR(line, "a line with only numbers");
	expr_free(expr);
	return result;
}

static void check_comparisons(const struct payload *payload, const char *field, int value,
			      int other)
{
	static const char *const ops[] = {"==", "!=", "<", "<=", ">", ">="};
	const bool wanted[] = {value == other, value != other,
			       value<other, value <= other, value> other, value >= other};
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		AUTO(mem) char *filter = str_format("%s %s %d", field, ops[i], other);

		if (holds(payload, filter, &err) != wanted[i])
			unit_fail(__FILE__, __LINE__, filter);
	}
}

TEST(a_filter_compares_the_decoded_number)
{
	for (int round = 0; round < 64; round++) {
		AUTO(sample) struct sample sample;
		int port = (int)(unit_random() % 65536), bits = round % 16 - 8;
		struct payload payload =
			make_event(&sample, &sample_machines[round / 16], port, bits);
		const int ports[] = {0, port, port ^ 1, port ^ 256, 1024, 65535, 65536};

		for (size_t i = 0; i < ARRAY_SIZE(ports); i++)
			check_comparisons(&payload, "port", port, ports[i]);
		for (int other = -10; other <= 10; other++)
			check_comparisons(&payload, "bits", bits, other);
	}
}

TEST(a_narrow_result_ignores_the_rest_of_its_register)
{
	for (int round = 0; round < 64; round++) {
		AUTO(sample) struct sample sample;
		int low = round % 8 - 4;
		uint64_t word = unit_random() << 8 | (uint8_t)low;
		struct error err;

		sample_init(&sample, sample_machines, "event");
		sample_number(&sample, "u64 s", 8, false, word);
		sample_number(&sample, "u64 u", 8, false, word);
		sample_number(&sample, "u64 e", 8, false, word);
		struct payload payload = sample_payload(&sample, "probe", "\"\"");
		AUTO(mem)
		char *text = str_format("%s\nprint fmt: %s\n", buf_str(&sample.text),
					"\" s=0x%Lx u=0x%Lx e=0x%Lx\", REC->s, REC->u, REC->e");
		AUTO(mem) char *start = str_format(" s=%d u=%d e=", low, (uint8_t)low);

		text = decodings_apply(
			text,
			"s=kft_signed8;u=kft_unsigned8;e=kft_signed8={ -3, \"NEG\" }, { 2, \"TWO\" };");
		formats_free(sample.formats);
		sample.formats = formats_new(sample_machines);
		payload.format = formats_add(sample.formats, "probe", text, strlen(text), &err);
		payload_print(&sample.out, &payload, NULL);
		CHECK(str_starts(buf_str(&sample.out), start));
		CHECK_INT(str_ends(sample.out.data, "=NEG"), low == -3);
		CHECK_INT(holds(&payload, "e == NEG", &err), low == -3);
		CHECK_INT(holds(&payload, "e >= TWO", &err), low >= 2);
		for (int other = -5; other <= 5; other++) {
			check_comparisons(&payload, "s", low, other);
			check_comparisons(&payload, "u", (uint8_t)low, (uint8_t)other);
		}
	}
}

TEST(a_filter_takes_names_errors_and_addresses)
{
	static const char *const refused[][2] = {
		{"m == ON", "could be MODE_A_ON or MODE_B_ON"},
		{"m == OFFF", "column 6: m has no value named 'OFFF'"},
		{"port == OFF", "expected a number"},
		{"ret == -ENOPE", "no error has that name"},
		{"mac == 1", "cannot compare an IPv6 or MAC address"},
	};
	AUTO(sample) struct sample sample;
	struct payload payload = make_event(&sample, sample_machines, 80, 0);
	struct error err;

	CHECK_INT(holds(&payload, "m == MODE_OFF && m == OFF && m < A_ON && m != \"B_ON\"", &err),
		  1);
	CHECK_INT(holds(&payload, "m==A_ON||m>OFF||ret==-EPERM||to==10.0.1.254", &err), 0);
	CHECK_INT(holds(&payload, "ret == -ENOENT && to > 10.0.0.255 && to < 11.0.0.0", &err), 1);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		if (CHECK_INT(holds(&payload, refused[i][0], &err), -1) &&
		    !strstr(err.message, refused[i][1]))
			CHECK_STR(err.message, refused[i][1]);
}

TEST(a_print_formats_constants_get_their_values_from_btf)
{
	AUTO(kernel_types) struct kernel_types types = {.has_modules = true};
	struct btf *btf = btf_create(NULL, sizeof(void *));

	btf_add_enum(btf, "one", 4, true);
	btf_add_enum_value(btf, "ABS", 4);
	btf_add_enum_value(btf, "lower", -2);
	btf_add_enum_value(btf, "TWICE", 1);
	btf_add_enum(btf, "two", 4, false);
	btf_add_enum_value(btf, "TWICE", 2);
	kernel_types_add(&types, NULL, btf);
	AUTO(mem)
	char *text = enums_resolve(str_dup("ABS\nprint fmt: \"\\\"ABS\", REC->ABS, __get_str(ABS), "
					   "f(1 << ABS, { lower, \"ABS\" }, { TWICE }, { GONE })"),
				   "event", &types);

	CHECK_STR(text, "ABS\nprint fmt: \"\\\"ABS\", REC->ABS, __get_str(ABS), "
			"f(1 << 4, { -2, \"ABS\" }, { TWICE }, { GONE })");
}
