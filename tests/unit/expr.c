#include "format/filter.h"

#include <stdlib.h>

#include "sample.h"

static const struct format *make_event(struct sample *sample)
{
	sample_init(sample, sample_machines, "event");
	sample_number(sample, "pid_t pid", 4, true, 0);
	sample_number(sample, "unsigned long site", 8, false, 0);
	sample_number(sample, "const char * path", 8, false, 0);
	sample_bytes(sample, "u8 addr[6]", "abcdef", 6);
	return sample_payload(sample, "test", "\"\"").format;
}

static void describe(struct buf *out, const struct expr *expr)
{
	static const char *const ops[] = {"||", "&&", "!",  "==", "!=", "<",
					  "<=", ">",  ">=", "&",  "~"};
	static const char *const values[] = {"", "string:", "user:", "function:", "cpus:"};

	buf_printf(out, "(%s", ops[expr->op]);
	for (const struct expr *operand = expr->operands; operand; operand = operand->next)
		describe(out, operand);
	if (!expr->operands) {
		buf_printf(out, " %s %s",
			   expr->field		       ? expr->field->name
			   : expr->subject == EXPR_CPU ? "CPU"
						       : "COMM",
			   values[expr->value]);
		if (expr->text)
			buf_puts(out, expr->text);
		else
			buf_i64(out, (int64_t)expr->number);
	}
	buf_putc(out, ')');
}

TEST(a_filter_parses_to_a_tree_with_cs_precedence)
{
	static const char *const cases[][2] = {
		{"pid==-1||pid<010&&!pid&0x10||cpu>=2",
		 "(||(== pid -1)(&&(< pid 8)(!(& pid 16)))(>= CPU 2))"},
		{"(pid > 1 || pid <= 2) && comm ~ 'a)*'",
		 "(&&(||(> pid 1)(<= pid 2))(~ COMM string:a)*))"},
		{"path.ustring != \"/a\"", "(!= path user:/a)"},
		{"site.function == f.isra.0 && CPU & CPUS{0-3,8}",
		 "(&&(== site function:f.isra.0)(& CPU cpus:0-3,8))"},
	};
	AUTO(sample) struct sample sample;
	const struct format *format = make_event(&sample);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(buf) struct buf tree = {0};
		struct error err;
		struct expr *expr = expr_parse(cases[i][0], format, &err);

		if (expr)
			describe(&tree, expr);
		CHECK_STR(expr ? buf_str(&tree) : err.message, cases[i][1]);
		expr_free(expr);
	}
}

TEST(a_filter_becomes_one_line)
{
	AUTO(sample) struct sample sample;
	struct error err;
	AUTO(mem)
	char *line =
		expr_check("\r\n pid == 1 &&\r\n\tpath == \"a  b\"\r\n", make_event(&sample), &err);

	CHECK_STR(line, "pid == 1 &&   path == \"a  b\"");
}

TEST(a_bad_filter_is_refused_with_its_cause_and_place)
{
	static const char *const cases[][2] = {
		{" \n", "bad filter: it is empty"},
		{"0", "column 1: expected a field's name"},
		{"pid == 1 &&", "column 12: expected a field's name"},
		{"pid = 1", "column 5: expected ==, !=, <, <=, >, >=, & or ~"},
		{"pid == 1 pid", "column 10: expected && or ||"},
		{"!(pid == 1", "column 2: this parenthesis is never closed"},
		{"pid == 1)", "column 9: this parenthesis was never opened"},
		{"pid ~ 1", "column 5: a number takes ==, !=, <, <=, >, >= or &"},
		{"site == -1",
		 "column 9: this field is unsigned, so write a negative value in hex"},
		{"comm == bash", "column 9: this field is a string, so its value needs quotes"},
		{"comm ==", "column 8: this field is a string, so its value needs quotes"},
		{"comm == \"a\nb\"", "column 9: a string cannot hold a tab or a line break"},
		{"pid == 1\033", "column 9: this is a control character"},
		{"addr == 1", "column 5: the kernel cannot compare a field of type u8[6]"},
	};
	AUTO(sample) struct sample sample;
	const struct format *format = make_event(&sample);
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK(!expr_check(cases[i][0], format, &err) && err.status == STATUS_USAGE);
		CHECK_STR(str_ends(err.message, cases[i][1]) ? cases[i][1] : err.message,
			  cases[i][1]);
	}
	CHECK(!expr_check("comm == \"é\"\t&& pid = 1", format, &err));
	CHECK_STR(err.hint, "comm == \"é\" && pid = 1\n                   ^");
}

TEST(an_unknown_field_gets_the_nearest_names_or_all_of_them)
{
	AUTO(sample) struct sample sample;
	const struct format *format = make_event(&sample);
	struct error err;

	CHECK(!expr_check("ptah == 1", format, &err) && err.code == ENOENT);
	CHECK_STR(err.message, "bad filter: test:event has no field 'ptah'");
	CHECK_STR(err.hint, "did you mean 'path'?");
	CHECK(!expr_check("nothing == 1", format, &err));
	CHECK_STR(err.hint, "its fields are pid, site, path, addr, common_pid, CPU and COMM");
}

TEST(a_filter_past_a_limit_is_refused)
{
	AUTO(sample) struct sample sample;
	const struct format *format = make_event(&sample);
	AUTO(buf) struct buf text = {0};
	struct error err;

	buf_fill(&text, '!', EXPR_MAX_DEPTH + 1);
	buf_puts(&text, "pid == 1");
	AUTO(mem) char *deepest = expr_check(buf_str(&text) + 1, format, &err);

	CHECK(deepest);
	CHECK(!expr_check(text.data, format, &err) && strstr(err.message, "more than 64 deep"));
	buf_fill(&text, '1', EXPR_MAX_LENGTH);
	CHECK(!expr_check(buf_str(&text), format, &err) && strstr(err.message, "over 4094 bytes"));
}

TEST(any_run_of_tokens_is_accepted_as_one_line_or_refused_with_a_cause)
{
	static const char *const tokens[] = {
		"pid == 1",  "comm ~ 'a'", "&&", "||",	  "!",	"(", ")",    "site",
		".function", "==",	   "&",	 "CPUS{", "0-", "1", "}",    "\"",
		"-",	     "0x",	   "\n", "path",  ":",	"/", "\xff",
	};
	AUTO(sample) struct sample sample;
	const struct format *format = make_event(&sample);

	for (int batch = 0; batch < 20000; batch++) {
		AUTO(buf) struct buf text = {0};
		struct error err = {0};

		for (int i = batch % 7; i >= 0; i--)
			buf_puts(&text, tokens[unit_random() % ARRAY_SIZE(tokens)]);
		AUTO(mem) char *exact = str_dup(buf_str(&text));
		AUTO(mem) char *line = expr_check(exact, format, &err);

		CHECK(line ? !strchr(line, '\n') : str_starts(err.message, "bad filter"));
	}
}

TEST(a_cast_in_a_condition_is_not_a_group)
{
	static const char *const cases[][2] = {
		{"((struct a *)p)->x == 1", "((struct a *)p)->x"},
		{"(((struct a *)p)->x==1 || (n > 2))&&!((u8) n&4)", "((struct a *)p)->x;n;(u8) n"},
		{"( (struct a *) +8(p) )->s:string ~ \")<\"", "( (struct a *) +8(p) )->s:string"},
		{"(s == \")<\") && (n<1)", "s;n"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(operands) struct operands operands = {0};
		struct error err;
		struct expr *expr = expr_parse_operands(cases[i][0], &operands, &err);
		AUTO(mem) char *texts = strings_join(&operands.texts, ";");

		CHECK_STR(expr ? texts : err.message, cases[i][1]);
		expr_free(expr);
	}
}
