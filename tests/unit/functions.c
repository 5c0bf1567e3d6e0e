#include "kernel/functions.h"
#include "base/pattern.h"
#include "unit.h"

TEST(pattern_matches_names_copies_globs_and_modules)
{
	static const struct {
		const char *text, *name, *module;
		bool matches;
	} cases[] = {
		{"f", "f", "m", true},
		{"f", "f.isra.0", NULL, true},
		{"f", "f.cold", NULL, false},
		{"f", "f.part.0.cold", NULL, false},
		{"f", "fg", NULL, false},
		{"f", "F", NULL, false},
		{"f?[a-c]*", "fxbz", NULL, true},
		{"f*", "gf", NULL, false},
		{":mod:a-b", "f", "a_b", true},
		{"f:mod:[a-c]", "f", "b", true},
		{"f:mod:*", "f", NULL, false},
		{"f:mod:a", "f", "ab", false},
	};
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(pattern) struct pattern pattern = {0};

		if (CHECK_INT(pattern_parse(&pattern, cases[i].text, &err), 0))
			CHECK_INT(pattern_matches(&pattern, cases[i].name, cases[i].module),
				  cases[i].matches);
	}
}

TEST(pattern_refuses_what_tracefs_would_take_for_a_command)
{
	char huge[700] = "";
	const char *bad[] = {"",   "a b", "a\nb", "f:traceoff", "f:mod:", "f:mod:m:traceoff",
			     "f:", huge};
	struct pattern pattern;
	struct error err;

	memset(huge, 'a', sizeof(huge) - 1);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK(pattern_parse(&pattern, bad[i], &err) < 0 && err.status == STATUS_USAGE);
}

static const char *name_at(const struct symbols *symbols, uint64_t addr)
{
	const struct symbol *symbol = symbols_by_addr(symbols, addr);

	return symbol ? symbol->name : NULL;
}

TEST(symbols_name_only_what_is_sure)
{
	AUTO(symbols) struct symbols symbols = {0};
	AUTO(symbols) struct symbols hidden = {0};

	symbols_parse(&symbols,
		      str_dup("1000 T first\n1000 T alias\nrubbish\n2ff0 t __pfx_last\n2ff8 t $x\n"
			      "3000 T last\n9100 t two\t[m]\n9000 t one\t[m]\n"));
	CHECK_INT(symbols.len, 5);
	CHECK_STR(name_at(&symbols, 0xfff), NULL);
	CHECK_STR(name_at(&symbols, 0x2fff), "first");
	CHECK_STR(name_at(&symbols, 0x3fff), "last");
	CHECK_STR(name_at(&symbols, 0x4000), NULL);
	CHECK_STR(name_at(&symbols, 0x90ff), "one");
	CHECK_STR(name_at(&symbols, 0xa000), NULL);
	CHECK_STR(symbols_by_name(&symbols, "two")->module, "m");
	CHECK(!symbols_by_name(&symbols, "tw"));
	symbols_release(&symbols);
	symbols_parse(&symbols, str_dup("2000 A cpu_number\n37000 A __per_cpu_end\n"
					"ffffffff81000000 T _stext\n"));
	CHECK_STR(name_at(&symbols, 0x10000), NULL);
	CHECK_STR(name_at(&symbols, 0x401126), NULL);
	symbols_parse(&hidden, str_dup("0000 T a\n0000 T b\n"));
	CHECK_INT(hidden.len, 0);
}

/* The lines that were chosen and the note, or else the hint. */
static void check_match(const char *text, const char *wanted)
{
	AUTO(functions) struct functions all = {0};
	AUTO(symbols) struct symbols symbols = {0};
	struct error err;

	functions_parse(
		&all,
		str_dup("vfs_read\n__ftrace_invalid_address___64\ncopy.isra.0\ncopy.part.0\ntwin\n"
			"twin [ext4]\n__do_sys_getpid\n__x64_sys_sync\next4_sync [ext4]\n"
			"sys_fillrect\n__do_sys_sync\n"));
	symbols_parse(&symbols, str_dup("10 T vfs_read\n10 T other_name\n20 t __do_sys_getpid\n"
					"20 T __x64_sys_getpid\n30 T unhooked\n"));
	for (int pass = 0; pass < 2; pass++, functions_index(&all)) {
		AUTO(function_match) struct function_match match = {0};
		AUTO(buf) struct buf got = {0};

		if (functions_match(&all, &symbols, text, &match, &err) < 0) {
			CHECK_INT(err.code, ENOENT);
			CHECK_STR(strstr(err.hint, wanted) ? wanted : err.hint, wanted);
			continue;
		}
		vec_each(function, &match)
			buf_printf(&got, "%u;", (*function)->index);
		buf_puts(&got, match.note ? match.note : "");
		CHECK_STR(buf_str(&got), wanted);
	}
}

TEST(functions_match_says_what_it_chose)
{
	check_match("vfs_read", "1;");
	check_match("*", "1;3;4;5;6;7;8;9;10;11;");
	check_match("copy", "3;4;'copy' is copy.isra.0, copy.part.0 in this kernel");
	check_match("copy.part.0", "4;");
	check_match("twin", "5;6;2 functions are named 'twin'; all are chosen");
	check_match("twin:mod:ext4", "6;");
	check_match(":mod:ext*", "6;9;");
	check_match("other_name", "1;'other_name' is vfs_read in this kernel");
}

TEST(a_function_that_lto_renamed_is_found_by_its_plain_name)
{
	AUTO(functions) struct functions all = {0};
	AUTO(symbols) struct symbols symbols = {0};

	functions_parse(&all, str_dup("f.llvm.12\ng.isra.0\nh.llvm.12.cold\ni.llvm.3\ni\n"));
	functions_index(&all);
	symbols_parse(&symbols, str_dup("10 t f.llvm.12\n20 t g.isra.0\n30 t h.llvm.12.cold\n"
					"40 t i.llvm.3\n50 t i\n"));
	CHECK(functions_find_sole(&all, "f") == &all.at[0]);
	CHECK(symbols_by_name(&symbols, "f") == &symbols.at[0]);
	CHECK(!functions_find_sole(&all, "g") && !symbols_by_name(&symbols, "g"));
	CHECK(!functions_find_sole(&all, "h") && !symbols_by_name(&symbols, "h"));
	CHECK(!functions_find_sole(&all, "i"));
	CHECK(symbols_by_name(&symbols, "i") == &symbols.at[4]);
}

TEST(functions_match_explains_a_miss)
{
	check_match("vfs_raed", "did you mean 'vfs_read'?");
	check_match("unhooked", "no hook for ftrace");
	check_match("vfs_read:mod:ext4", "it is in the core kernel");
	check_match("zzz*", "kft list funcs");
	check_match("twin:mod:ext5", "'ext4'");
}

#ifdef __x86_64__
TEST(functions_match_finds_system_calls)
{
	check_match("sys_sync", "8;'sys_sync' is __x64_sys_sync in this kernel");
	check_match("sys_getpid", "7;'sys_getpid' is __do_sys_getpid in this kernel");
	check_match("sys_snyc", "'sys_sync'");
	check_match("sys_*", "7;8;'sys_*' selects system calls, and leaves out sys_fillrect; "
			     "'[s]ys_*' selects those");
	check_match("sys_s*", "8;");
	check_match("sys_f*", "10;");
	check_match("[s]ys_*", "10;");
}
#endif
