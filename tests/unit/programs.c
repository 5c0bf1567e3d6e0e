#include "elf/instruction.h"
#include "elf/markers.h"
#include "probe/syntax.h"
#include "unit.h"

static char *describe_argument(const char *text)
{
	struct marker_argument at;

	if (!marker_argument_parse(&at, text))
		return str_dup("?");
	return str_format("%c%u %c %s %s%+lld", at.is_signed ? 's' : 'u', at.size, "crm"[at.kind],
			  at.reg, at.symbol, (long long)at.number);
}

TEST(a_markers_operands_are_read_as_the_assembler_wrote_them)
{
	static const char *const cases[][2] = {
		{"-4@%eax", "s4 r ax +0"},
		{"1@%sil", "u1 r si +0"},
		{"1@%bl", "u1 r bx +0"},
		{"-2@%r12w", "s2 r r12 +0"},
		{"-4@$-5", "s4 c  -5"},
		{"8@-24(%rbp)", "u8 m bp -24"},
		{"8f@(%rdi)", "u8 m di +0"},
		{"4@8+pair(%rip)", "u4 m ip pair+8"},
		{"4@pair.1-4(%rip)", "u4 m ip pair.1-4"},
		{"-8@x19", "s8 r x19 +0"},
		{"4@[sp, 12]", "u4 m sp +12"},
		{"1@%ah", "?"},
		{"8f@%xmm0", "?"},
		{"8@8(%rax,%rdx,8)", "?"},
		{"8@%fs:16", "?"},
		{"8@table(%rax)", "?"},
		{"8@16(%rip)", "?"},
		{"3@%eax", "?"},
		{"8@4294967296(%rax)", "?"},
		{"8@", "?"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(mem) char *got = describe_argument(cases[i][0]);

		CHECK_STR(got, cases[i][1]);
	}
}

/* The copy has no room after it, so the sanitizers see a read past its end. */
TEST(an_instruction_never_depends_on_bytes_past_its_end)
{
	for (int round = 0; round < 100000; round++) {
		unsigned char bytes[16];
		struct instruction whole, again;

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (unsigned char)unit_random();
		if (!x86_decode(bytes, sizeof(bytes), &whole))
			continue;
		AUTO(mem) unsigned char *copy = memcpy(mem_zalloc(whole.len), bytes, whole.len);

		if (!CHECK(x86_decode(copy, whole.len, &again) && again.len == whole.len) ||
		    !CHECK(!x86_decode(copy, whole.len - 1, &again)))
			return;
	}
}

/* Whatever pieces it is made of, a place is refused with a caret or is a part of the spec. */
TEST(any_place_in_a_binary_parses_or_is_blamed)
{
	static const char *const pieces[] = {"usdt:", "a", "::", ":",	    "operator", "(", ")",
					     "<",     ">", "[",	 "]",	    "{",	"}", " ",
					     "=",     "+", "-",	 "%return", " const",	"/", "%2e",
					     "$arg1", "*", ",",	 ".",	    "1"};

	for (int round = 0; round < 20000; round++) {
		AUTO(buf) struct buf text = {0};
		AUTO(probe_spec) struct probe_spec spec = {0};
		struct marker_argument argument;
		struct error err = {0};

		for (uint64_t count = unit_random() % 9; count; count--)
			buf_puts(&text, pieces[unit_random() % ARRAY_SIZE(pieces)]);
		marker_argument_parse(&argument, buf_str(&text));
		if (probe_spec_parse(&spec, buf_str(&text), true, &err) < 0
			    ? !CHECK(str_ends(err.message, "^"))
			    : !CHECK(*spec.function && strstr(spec.text, spec.function) &&
				     !(spec.provider && (spec.is_return || spec.has_offset))))
			return;
	}
}
