#include "probe/syntax.h"
#include "unit.h"

/* The rest of the spec from where the caret points, or NULL if it parses. */
static const char *blamed(const char *text, struct error *err)
{
	AUTO(probe_spec) struct probe_spec spec = {0};

	if (probe_spec_parse(&spec, text, false, err) == 0)
		return NULL;
	char *caret = strrchr(err->message, '\n');

	*caret++ = '\0';
	return strrchr(err->message, '\n') + strlen(caret);
}

TEST(spec_has_its_parts)
{
	AUTO(probe_spec) struct probe_spec spec = {0};
	struct error err;

	if (!CHECK(!probe_spec_parse(&spec, "g:e=dm-mod:f+0x10 n=-u8(a->b.c[2]):x16[3] $stack7",
				     false, &err)) ||
	    !CHECK_INT(spec.len, 2) || !CHECK_INT(spec.at[0].len, 4))
		return;
	CHECK_STR(spec.group, "g");
	CHECK_STR(spec.event, "e");
	CHECK_STR(spec.module, "dm-mod");
	CHECK_STR(spec.function, "f");
	CHECK_INT(spec.offset, 16);
	CHECK_STR(spec.at[0].name, "n");
	CHECK_STR(spec.at[0].word, "a");
	CHECK_STR(spec.at[0].at[1].member, "c");
	CHECK_INT(spec.at[0].at[2].number, 2);
	CHECK_INT(spec.at[0].at[3].number, -8);
	CHECK(spec.at[0].at[3].is_user);
	CHECK_INT(field_type_bytes(&spec.at[0].type), 6);
	CHECK_INT(spec.at[1].root, ROOT_STACK_SLOT);
	CHECK_INT(spec.at[1].number, 7);
}

TEST(spec_ignores_spacing)
{
	AUTO(probe_spec) struct probe_spec spec = {0};
	struct error err;

	CHECK(!probe_spec_parse(&spec, " f %return\r\n\tr = $retval -> a : s32  +0( %ax )\r\n",
				false, &err));
	CHECK_STR(spec.text, "f%return r=$retval->a:s32 +0(%ax)");
}

TEST(spec_errors_point_at_the_fault)
{
	static const char *const cases[][3] = {
		{"", "", "a function is missing"},
		{"f $retval", "$retval", "only in a return probe"},
		{"f%retrun", "%retrun", "only '%return'"},
		{"f+4%return", "+4%return", "cannot have an offset"},
		{"vfs_*", "*", "not a pattern"},
		{"f:12%return", "%return", "cannot have a line"},
		{"f:12+4", "+4", "expected a space"},
		{"fs/read.c:0", "0", "a line must be from 1"},
		{"0x10:3", ":3", "not an address"},
		{"f@read.c", "@read.c", "does not take '@'"},
		{"1e=f", "1e=f", "cannot start with a digit"},
		{"f $curent", "$curent", "unknown variable"},
		{"f $arg0", "0", "from 1 to"},
		{"f a:strnig", "strnig", "unknown type"},
		{"f a:u8[65]", "65]", "from 1 to 64"},
		{"f a:b9@0/8", "9@0/8", "ends outside"},
		{"f a:symstr[2]", "[2]", "no arrays"},
		{"f +8(a", "", "')' is missing"},
		{"f +4294967296(a)", "4294967296(a)", "from 0 to 2147483647"},
		{"f a->", "", "a member is missing"},
		{"f a#b", "#b", "not '#'"},
		{"f a\n-:probe/x", ":probe/x", "expected an offset"},
		{"f x=$params", "$params", "takes no name"},
		{"f a23456789012345678901234567890123=b", "3=b", "at most 32"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error err = {0};

		CHECK_STR(blamed(cases[i][0], &err), cases[i][1]);
		if (!strstr(err.message, cases[i][2]))
			CHECK_STR(err.message, cases[i][2]);
	}
}

TEST(spec_keeps_the_caret_in_a_long_spec)
{
	AUTO(buf) struct buf text = {0};
	struct error err;

	buf_puts(&text, "f");
	for (int i = 0; i <= PROBE_MAX_FIELDS; i++)
		buf_printf(&text, " field%d=%%ax", i);
	CHECK_STR(blamed(buf_str(&text), &err), "field128=%ax");
	CHECK(strstr(err.message, "at most 128 arguments"));
}

TEST(spec_takes_a_name_as_stacks_print_it)
{
	static const char *const names[] = {
		"Wal::append(char const*, long) const",
		"(anonymous namespace)::descend",
		"std::map<int, std::pair<int, long> >::at",
		"Key::operator==",
		"operator==(Key const&, Key const&)",
		"Key::operator()",
		"Key::operator<",
		"Key::operator[](int)",
		"Key::operator bool",
		"operator new[]",
		"name[abi:cxx11]",
		"main::{lambda(int)#1}::operator()",
		"<app::Log as std::io::Write>::flush",
		"app::run::{{closure}}",
		"net/http.(*Server).Serve",
		"gopkg.in/go-yaml%2ev3.Max[...]",
	};
	static const char *const forms[][2] = {
		{"", " a=$arg1"}, {"e=", "%return $retval"}, {"g:e=", " $stack"}};

	for (size_t i = 0; i < ARRAY_SIZE(names) * ARRAY_SIZE(forms); i++) {
		const char *name = names[i / ARRAY_SIZE(forms)],
			   *const *form = forms[i % ARRAY_SIZE(forms)];
		AUTO(mem) char *text = str_format("%s%s%s", form[0], name, form[1]);
		AUTO(probe_spec) struct probe_spec spec = {0};
		struct error err = {0};

		probe_spec_parse(&spec, text, true, &err);
		CHECK_STR(err.message, "");
		CHECK_STR(spec.function, name);
		CHECK_INT(spec.len, 1);
	}
}
