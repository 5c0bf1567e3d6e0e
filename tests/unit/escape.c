#include "base/escape.h"

#include <stdio.h>

#include "base/file.h"
#include "unit.h"

static void check_escapes(void (*escape)(struct buf *, const char *), const char *const (*cases)[2])
{
	for (; (*cases)[0]; cases++) {
		AUTO(buf) struct buf got = {0};

		escape(&got, (*cases)[0]);
		CHECK_STR(buf_str(&got), (*cases)[1]);
	}
}

TEST(escape_text_passes_only_printable_utf8)
{
	static const char *const cases[][2] = {
		{"é€😀 \"x\"", "é€😀 \"x\""},
		{"a\033[2J\n\t\177", "a\\x1b[2J\\n\\t\\x7f"},
		{"\xc2\x9b", "\\xc2\\x9b"},		      /* the one-character CSI */
		{"\xc0\xaf", "\\xc0\\xaf"},		      /* too long a form */
		{"\xed\xa0\x80", "\\xed\\xa0\\x80"},	      /* a surrogate */
		{"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* past the last character */
		{"\xe2\x82", "\\xe2\\x82"},		      /* cut short */
		{"\xff", "\\xff"},
		{"a\u2028z", "a\\xe2\\x80\\xa8z"},
		{"\u202e\u202c", "\\xe2\\x80\\xae\\xe2\\x80\\xac"},
		{"\u061c\u200b\ufeff", "\\xd8\\x9c\\xe2\\x80\\x8b\\xef\\xbb\\xbf"},
		{"\u05d0\u200d\u2027\u202f", "\u05d0\u200d\u2027\u202f"},
		{0},
	};

	check_escapes(escape_text_str, cases);
}

TEST(escape_json_gives_a_valid_string)
{
	static const char *const cases[][2] = {
		{"", "\"\""},
		{"a\"b\\c\n\001é", "\"a\\\"b\\\\c\\n\\u0001é\""},
		{"\xff", "\"\\\\xff\""},
		{"\u2029z\U000e0041", "\"\\u2029z\\udb40\\udc41\""},
		{0},
	};

	check_escapes(escape_json_str, cases);
}

TEST(escape_csv_quotes_and_defuses_formulas)
{
	static const char *const cases[][2] = {
		{"plain", "plain"}, {"a,\"b\"", "\"a,\"\"b\"\"\""},
		{"=1+1", "'=1+1"},  {" @x", "' @x"},
		{"a\nb", "a\\nb"},  {0},
	};

	check_escapes(escape_csv, cases);
}

TEST(escape_shell_gives_words_that_the_shell_reads_back)
{
	static const char letters[] = "a '\"\\$`*?~#;&|<>(){}[]=!\n\t";
	AUTO(buf) struct buf command = {0};
	AUTO(buf) struct buf want = {0};
	AUTO(buf) struct buf got = {0};

	buf_puts(&command, "cd /proc && printf %s/");
	for (int i = 0; i < 500; i++) {
		char text[9] = {0};

		for (int at = 0; at < i % 9; at++)
			text[at] = letters[unit_random() % (sizeof(letters) - 1)];
		buf_putc(&command, ' ');
		escape_shell(&command, text);
		buf_printf(&want, "%s/", text);
	}
	FILE *shell = popen(buf_str(&command), "re");

	if (!CHECK(shell))
		return;
	CHECK_INT(fd_read_all(fileno(shell), &got, SIZE_MAX), 0);
	CHECK_INT(pclose(shell), 0);
	CHECK_STR(buf_str(&got), buf_str(&want));
}
