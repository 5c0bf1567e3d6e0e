#include <stdlib.h>

#include "sample.h"

static const struct format *add(struct formats *formats, const char *text, struct error *err)
{
	return formats_add(formats, "test", text, strlen(text), err);
}

TEST(format_gives_each_field_its_name_type_and_kind)
{
	static const struct {
		const char *declaration;
		uint32_t size;
		const char *type;
		enum field_place place;
		enum field_kind kind;
		uint32_t element_size;
	} cases[] = {
		{"unsigned long f", 8, "unsigned long", FIELD_FIXED, FIELD_NUMBER, 8},
		{"const char * f", 8, "const char *", FIELD_FIXED, FIELD_ADDRESS, 8},
		{"void *f", 8, "void *", FIELD_FIXED, FIELD_ADDRESS, 8},
		{"char f[TASK_COMM_LEN]", 16, "char[TASK_COMM_LEN]", FIELD_FIXED, FIELD_STRING, 1},
		{"__u8 f[sizeof(struct a)]", 28, "__u8[sizeof(struct a)]", FIELD_FIXED, FIELD_ARRAY,
		 1},
		{"u16 f[]", 4, "u16[]", FIELD_FIXED, FIELD_ARRAY, 2},
		{"odd_t f[3]", 12, "odd_t[3]", FIELD_FIXED, FIELD_ARRAY, 4},
		{"struct odd f", 12, "struct odd", FIELD_FIXED, FIELD_ARRAY, 1},
		{"char f", 0, "char", FIELD_TRAILING, FIELD_STRING, 1},
		{"unsigned long f[]", 0, "unsigned long[]", FIELD_TRAILING, FIELD_ARRAY, 8},
		{"__data_loc char[] f", 4, "__data_loc char[]", FIELD_DATA_LOC, FIELD_STRING, 1},
		{"__rel_loc u64[] f", 4, "__rel_loc u64[]", FIELD_REL_LOC, FIELD_ARRAY, 8},
		{"__data_loc cpumask_t f", 4, "__data_loc cpumask_t", FIELD_DATA_LOC, FIELD_CPUMASK,
		 8},
		{"__data_loc char[][2] f", 8, "__data_loc char[][2]", FIELD_FIXED, FIELD_STRINGS,
		 4},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(sample) struct sample sample;

		sample_init(&sample, sample_machines, "event");
		sample_bytes(&sample, cases[i].declaration, (char[28]){0}, cases[i].size);
		const struct format *format = sample_payload(&sample, "test", "\"\"").format;
		const struct field *field = format_field(format, "f");

		if (!CHECK(field == &format->fields[4] && format->common_count == 4))
			continue;
		CHECK_STR(field->type, cases[i].type);
		CHECK_INT(field->place, cases[i].place);
		CHECK_INT(field->kind, cases[i].kind);
		CHECK_INT(field->element_size, cases[i].element_size);
	}
}

TEST(formats_are_found_by_id_and_name_and_the_first_keeps_its_id)
{
	struct formats *formats = formats_new(sample_machines);
	struct error err;
	const struct format *first = add(
		formats, "name: a\r\nID: 65535\r\n\tfield:int x;\toffset:0;\tsize:4;\r\n", &err);

	CHECK(first && formats_by_id(formats, 65535) == first);
	CHECK(formats_by_name(formats, "test", "a") == first);
	CHECK(add(formats, "name: b\nID: 65535\nfield:int y; offset:0; size:4;", &err) == first);
	CHECK(!formats_by_name(formats, "test", "b") && !formats_by_name(formats, "other", "a"));
	CHECK(!formats_by_id(formats, 1) && !formats_by_id(formats, -1));
	CHECK(!formats_need_strings(formats));
	add(formats, "name: c\nID: 1\nfield:char * s; offset:0; size:8;\nprint fmt: \"%s\", REC->s",
	    &err);
	CHECK(formats_need_strings(formats));
	formats_free(formats);
}

TEST(a_bad_format_is_refused_with_its_cause)
{
	static const char *const cases[][2] = {
		{"", "it has no name"},
		{"name: a\nID: 65536\n", "it has no ID from 0 to 65535"},
		{"name: a\nID: 1\n", "it has no fields"},
		{"name: a\nID: 1\nfield:int x; offset:0; si",
		 "field 1 lacks a name, an offset or a size"},
		{"name: a\nID: 1\nfield:int x; offset:-1; size:4;",
		 "field 1 lacks a name, an offset or a size"},
	};
	struct formats *formats = formats_new(sample_machines);
	AUTO(buf) struct buf text = {0};
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (CHECK(!add(formats, cases[i][0], &err)))
			CHECK_STR(err.message + strlen("bad event format: "), cases[i][1]);
	for (size_t i = 0; i <= FORMAT_MAX_FIELDS; i++)
		buf_puts(&text, "field:int x; offset:0; size:4;\n");
	CHECK(!add(formats, buf_str(&text), &err) && strstr(err.message, "more than 512 fields"));
	buf_fill(&text, ' ', FORMAT_MAX_TEXT);
	CHECK(!add(formats, buf_str(&text), &err) && strstr(err.message, "over 256 KB"));
	formats_free(formats);
}

TEST(json_gives_each_kind_of_field_on_each_machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(sample_machines); i++) {
		size_t word = sample_machines[i].long_size;
		AUTO(buf) struct buf mask = {0};
		AUTO(sample) struct sample sample;

		sample_init(&sample, &sample_machines[i], "event");
		sample_put(&sample, &mask, word, 0x105);
		sample_number(&sample, "short s", 2, true, (uint64_t)-2);
		sample_number(&sample, "u64 u", 8, false, UINT64_MAX);
		sample_number(&sample, "void * p", word, false, 0xf00d);
		sample_number(&sample, "unsigned long ip", word, false, SAMPLE_FUNCTION + 4);
		sample_number(&sample, "unsigned long parent_ip", word, false, 0x10);
		sample_number(&sample, "unsigned long site", word, false, SAMPLE_FUNCTION);
		sample_number(&sample, "const char * why", word, false, SAMPLE_STRING);
		sample_bytes(&sample, "char comm[4]", "a\"\n\xff", 4);
		sample_bytes(&sample, "char raw[3]", "\1\0\xff", 3);
		sample_dynamic(&sample, "__data_loc char[] path", "/a\0b", 4);
		sample_dynamic(&sample, "__rel_loc char[] near", "near", 5);
		sample_dynamic(&sample, "__data_loc cpumask_t cpus", mask.data, mask.len);
		CHECK_STR(
			sample_json(
				&sample, "test",
				"\"%pS %s %s\", (void *)REC->site, REC->why, __print_hex(REC->raw, 3)"),
			"{\"s\":-2,\"u\":18446744073709551615,\"p\":\"0xf00d\",\"ip\":\"vfs_read\","
			"\"parent_ip\":\"0x10\",\"site\":\"vfs_read\",\"why\":\"say \\\"hi\\\"\\n\","
			"\"comm\":\"a\\\"\\n\\\\xff\",\"raw\":[1,0,255],\"path\":\"/a\",\"near\":\"near\","
			"\"cpus\":[0,2,8]}");
	}
}

TEST(json_gives_a_system_calls_arguments_their_declared_types)
{
	AUTO(sample) struct sample sample;

	sample_init(&sample, sample_machines, "sys_enter_openat");
	sample_number(&sample, "int dfd", 8, false, 0xffffff9c);
	sample_number(&sample, "umode_t mode", 8, false, 0xdead0000 | 0644);
	sample_number(&sample, "loff_t pos", 8, false, UINT64_MAX);
	CHECK_STR(sample_json(&sample, "syscalls", "\"\""),
		  "{\"dfd\":-100,\"mode\":420,\"pos\":-1}");
}

TEST(json_keeps_a_probes_own_field_names_from_meaning_anything)
{
	AUTO(sample) struct sample sample;

	sample_init(&sample, sample_machines, "probe");
	sample_number(&sample, "unsigned long __probe_ip", 8, false, SAMPLE_FUNCTION);
	sample_number(&sample, "u64 ip", 8, false, 5);
	sample_number(&sample, "__data_loc char[][2] two", 8, false,
		      (2 << 16 | 34) * 0x100000000 + (2 << 16 | 32));
	buf_add(&sample.record, "a\0b", 4);
	CHECK_STR(sample_json(&sample, "kprobes", "\"\""),
		  "{\"__probe_ip\":\"vfs_read\",\"ip\":5,\"two\":[\"a\",\"b\"]}");
	CHECK_STR(sample_print(
			  &sample, "kprobes",
			  "\"(%lx) %s,%s\", REC->__probe_ip, __get_str(two[0]), __get_str(two[1])"),
		  "(vfs_read) a,b");
}

TEST(a_short_record_shows_what_it_lacks)
{
	AUTO(sample) struct sample sample;

	sample_init(&sample, sample_machines, "event");
	sample_number(&sample, "__data_loc char[] s", 4, false, 0xffff0000 | 4000);
	sample_number(&sample, "int n", 4, true, 1);
	sample.record.len--;
	CHECK_STR(sample_json(&sample, "test", "\"%d\", REC->n"), "{\"s\":\"\",\"n\":null}");
	CHECK_STR(sample_print(&sample, "test", "\"%d\", REC->n"), "s= n=?");
}
