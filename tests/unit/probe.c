/* The compiler from spec to lines. */
#include "made_kernel.h"
#include "unit.h"

struct outcome {
	struct strings lines; /* with any trigger last */
	char *text;	      /* the lines and notes, or the error and its hint */
	char *preview;
};

static void outcome_release(struct outcome *outcome)
{
	strings_release(&outcome->lines);
	free(outcome->text);
	free(outcome->preview);
}

static struct outcome describe(const struct probe *probe)
{
	AUTO(probe_lowered) struct probe_lowered lowered = {0};
	struct outcome outcome = {.preview = probe_format_preview(probe)};

	probe_lower(probe, probe->group, &lowered);
	vec_each(line, &lowered)
		strings_add(&outcome.lines, line->add);
	if (lowered.trigger)
		strings_add(&outcome.lines, lowered.trigger);
	AUTO(mem) char *lines = strings_join(&outcome.lines, "\n");
	AUTO(mem) char *notes = strings_join(&probe->notes, "\n");

	outcome.text = str_format("%s\n%s", lines, notes);
	return outcome;
}

static struct outcome compile(const char *readme, bool has_btf, const char *spec)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	AUTO(probe) struct probe probe = {0};
	struct prober *prober = made_prober(&kernel, readme, has_btf);
	struct error err;
	int result = probe_resolve(&probe, prober, &(struct probe_request){.spec = spec}, &err);

	prober_free(prober);
	if (result < 0)
		return (struct outcome){.text = str_format("error: %s\n%s", err.message, err.hint)};
	return describe(&probe);
}

static void check_gives(const char *readme, bool has_btf, const char *spec, const char *part)
{
	AUTO(outcome) struct outcome outcome = compile(readme, has_btf, spec);

	if (!strstr(outcome.text, part))
		CHECK_STR(outcome.text, part);
}

static void check_cases(const char *readme, bool has_btf, const char *const (*cases)[2])
{
	for (; (*cases)[0]; cases++)
		check_gives(readme, has_btf, (*cases)[0], (*cases)[1]);
}

#define CASES(...) ((const char *const[][2]){__VA_ARGS__, {0}})

TEST(probe_takes_types_from_btf)
{
	check_cases(
		OLD_README, true,
		CASES({"work $params", "p:probe/work work task=$arg1:x64 count=$arg2:s32\n"},
		      {"work%return $retval", "r4096:probe/work__return work arg1=$retval:s32\n"},
		      {"work task->next->pid", " pid=+0(+16($arg1)):s32\n"},
		      {"work $arg1->comm", " comm=+8($arg1):string\n"},
		      {"work task->path", " path=+24($arg1):x64\n"},
		      {"work task->path:string", " path=+0(+24($arg1)):string\n"},
		      {"work task->path[-1]", " path=-1(+24($arg1)):u8\n"},
		      {"work task->pair", " pair=+32($arg1):s32[2]\n"},
		      {"work task->pair[1]:x", " pair=+36($arg1):x32\n"},
		      {"work +4(task->pair):u8", " arg1=+36($arg1):u8\n"},
		      {"work task->flag", " flag=+4($arg1):b3@2/32\n"},
		      {"work $arg2:string", " arg2=+0($arg2):string\n"},
		      {"work @ticks-8:u8[2]", " arg1=@ticks-8:u8[2]\n"}));
}

TEST(probe_casts_as_c_does)
{
	check_cases(
		OLD_README, true,
		CASES({"work ((struct task_struct *)$arg3)->next->pid",
		       " pid=+0(+16($arg3)):s32\n"},
		      {"twin ( (const struct task_struct*) %di )->comm", " comm=+8(%di):string\n"},
		      {"work ((struct task_struct *)task->path)->pid count",
		       "=+0(+24($arg1)):s32 count="},
		      {"work ((struct task_struct *)task->comm)->pair[1]",
		       " pair=+44($arg1):s32\n"},
		      {"work ((int *)task->path)[3]", " path=+12(+24($arg1)):s32\n"},
		      {"work ((int __user *)$arg1)[1]", " arg1=+u4($arg1):s32\n"},
		      {"work ((struct task_struct **)$arg1)[1]->pid", " pid=+0(+8($arg1)):s32\n"},
		      {"work (char *)task->pair:string", " pair=+32($arg1):string\n"},
		      {"work (unsigned) count (task)->pid", " count=$arg2:u32 pid=+0($arg1):s32\n"},
		      {"work (int)task", " task=$arg1:s32\n"},
		      {"work ((struct task_strcut *)task)->pid", "did you mean 'task_struct'?"},
		      {"work ((task_struct *)task)->pid", "did you mean 'struct task_struct'?"},
		      {"work ((struct task_struct *)task)->pdi", "did you mean 'pid'?"},
		      {"work ((struct task_struct *)task).pid", "write '->pid'"},
		      {"work ((struct task_struct *)count)->pid", "cannot widen it to 8"},
		      {"work (struct task_struct)task", "put a * after"},
		      {"work (struct task_struct *task", "the cast's ')' is missing"},
		      {"work (int *)task->comm", "cannot record it"},
		      {"work (int)task->flag", "a bit-field cannot be cast"},
		      {"work ((struct task_struct *)task)->next->next->next->next->next->next->next"
		       "->next->next->next->next->pid",
		       "at most 11 pointers"}));
	check_gives(OLD_README, false, "work ((struct task_struct *)$arg1)->pid", "needs BTF");
}

TEST(probe_decodes_by_type)
{
	static const char *const cases[][3] = {
		{"work task->port", ":u16\n", "kft_be16 port;"},
		{"work task->port:u16", ":u16\n", "u16 port;"},
		{"work task->level", "b3@5/32\n", "kft_signed3 level;"},
		{"work task->mood", ":u32\n",
		 "(REC->mood, { 0, \"MOOD_CALM\" }, { 7, \"MOOD_SAD\" })"},
		{"work a=count:ipv4", " a=$arg2:u32\n", "kft_ipv4 a;"},
		{"work task->path:ipv4", "=+0(+24($arg1)):u32\n", "kft_ipv4 path;"},
		{"work task->path:mac", "=+0(+24($arg1)):u8[6]\n", "kft_mac[6] path;"},
		{"work task->comm:ipv6", "=+8($arg1):u8[16]\n", "kft_ipv6[16] comm;"},
		{"work task:errno $arg3:errno", ":x64 arg3=$arg3:s32\n", "kft_errno * task;"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(outcome) struct outcome outcome = compile(OLD_README, true, cases[i][0]);

		check_gives(OLD_README, true, cases[i][0], cases[i][1]);
		if (outcome.preview && !strstr(outcome.preview, cases[i][2]))
			CHECK_STR(outcome.preview, cases[i][2]);
	}
	check_cases(OLD_README, true,
		    CASES({"work count:mac", "takes 6 bytes, and the value has 4"},
			  {"work task->port:ipv4", "takes 4 bytes, and the value has 2"},
			  {"work count:be16[2]", "no arrays"},
			  {"work task->comm:errno", "an errno is in a number"},
			  {"work count:ipv5", "did you mean"}));
}

TEST(probe_finds_every_site)
{
	check_cases(
		OLD_README, true,
		CASES({"twin", "p:probe/twin _stext+512\np:probe/twin _stext+768\n2 functions"},
		      {"0x1300+5", "p:probe/twin _stext+773\n"},
		      {"split", "p:probe/split split\np:probe/split split.part.0\n"},
		      {"split", "gives two events"}, {"split+0", "p:probe/split split\n"},
		      {"split count",
		       "split count=$arg2:s32\ncalls that go straight to split.part.0 are missed"},
		      {"lone", "p:probe/lone lone.isra.0\n'lone' is probed at the compiler's"},
		      {"g:e=first:mod:my-mod", "p:g/e my_mod:first\n"},
		      {"my_mod:again", "my_mod:first+256\np:probe/again my_mod:first+512\n"}));
}

TEST(probe_refusals_name_the_cause)
{
	check_cases(
		OLD_README, true,
		CASES({"wrok", "did you mean 'work'?"}, {"absent", "inlined"},
		      {"hidden", "error: 'hidden' is notrace"},
		      {"banned", "error: 'banned' is blacklisted"},
		      {"ticks", "error: 'ticks' is data"}, {"my_mod:work", "is in the core kernel"},
		      {"work+256", "error: the offset is outside"}, {"twin+4", "0x1200, 0x1300"},
		      {"work+4 count", "error: past a function's start"},
		      {"split.cold%return", "error: a cold part"},
		      {"lone count", "error: lone.isra.0 is the compiler's copy"},
		      {"work%return count", "error: this kernel's probes do not keep"},
		      {"work cuont", "did you mean 'count'?"},
		      {"work count:string", "error: 'int' is not a string"},
		      {"work task[0]", "error: a field cannot hold a whole"},
		      {"work task->flag:u8", "error: a bit-field has"},
		      {"work count:char", "error: cannot read a character: this kernel lacks"},
		      {"work $comm:u8", "error: this is a string"},
		      {"work task->pid task->next->pid", "'pid' is used twice"},
		      {"work common_pid=count", "is reserved"},
		      {"work +1000000000(+1000000000(+1000000000(+1000000000(+1000000000(task)))))",
		       "at most 63"},
		      {"work a=task:u64[64] b=task:u64[64] c=task:u64[64] d=task:u64[64] e=task:u64[64] "
		       "f=task:u64[64] count",
		       "at most 3072 bytes"},
		      {"work $cpu $stack0 $stack1 $stack2 $stack3 $stack4 $stack5 $stack6 $stack7 $stack8 "
		       "$stack9 $stack10 $stack11 $stack12 $stack13 $stack14",
		       "at most 14"}));
}

TEST(probe_without_btf_says_what_works)
{
	check_cases(OLD_README, false,
		    CASES({"work count", "these need no types: $argN"},
			  {"work $current->pid", "these need no types: $argN"},
			  {"work%return $retval", "an int needs $retval:s32"},
			  {"work p=+8($current):s32", " p=+8(+256(+0($s))):s32\n"}));
}

TEST(probe_emulates_only_what_the_kernel_lacks)
{
	static const char spec[] = "work $cpu $current->pid task->comm task->flag";

	check_gives(NEW_README, true, spec,
		    "p:probe/work work cpu=this_cpu_read(@cpu_number):u32 pid=+0($current):s32 ");
	check_gives(OLD_README, true, spec, " work v0=$arg1:u64\n");
	check_gives(
		OLD_README, true, spec,
		" cpu=$c:u32 pid=+0(+256(+0($s))):s32 comm=+8($v0):string flag=+4($v0):b3@2/32\n");
	check_gives(OLD_README, true, spec, ":s=12288+common_cpu*8:");
	check_gives(OLDEST_README, true, "work $cpu", "needs event probes");
	check_gives(NEW_README, true, "work%return count", " count=$arg2:s32\n");
}

TEST(probe_is_refused_where_the_kernel_lacks_its_syntax)
{
	/* What the README says in Linux 5.2 and 5.15. */
	static const char old[] = "dynamic_events kprobe_events $arg<N>";
	static const char no_arithmetic[] =
		OLDEST_README " s:[synthetic/] <attached-group>.<attached-event>";

	check_gives("kprobe_events", true, "work", "lacks kernel probes");
	check_gives(old, true, "work count", " count=$arg2:s32\n");
	check_gives(old, true, "work x=\\1", "lacks constants in probes");
	check_gives(old, true, "work x=+u0($arg1):u8", "lacks reads of user memory");
	check_gives(old, true, "twin", "lacks probes at several places");
	check_gives(no_arithmetic, true, "work $current->pid", "has no $current");
}

TEST(probe_needs_no_symbols_for_a_sole_function)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	AUTO(probe) struct probe probe = {0};
	struct prober *prober = prober_new(&kernel);
	struct probe_request request = {.spec = "first $arg1:u8"};
	struct error err;

	functions_parse(&kernel.functions, str_dup(made_functions));
	kernel.readme = str_dup(OLD_README);
	prober_set_quick(prober, true);
	if (CHECK(!probe_resolve(&probe, prober, &request, &err))) {
		AUTO(outcome) struct outcome outcome = describe(&probe);

		CHECK_STR(outcome.text, "p:probe/first my_mod:first arg1=$arg1:u8\n");
	}
	CHECK_INT(kernel.symbols.len, 0);
	prober_free(prober);
}

TEST(probe_preview_is_a_format)
{
	AUTO(outcome)
	struct outcome outcome = compile(OLD_README, true, "work count task->comm $cpu");
	struct formats *formats = formats_new(&(struct machine){.long_size = 8});
	struct error err;
	const char *text = outcome.preview ? outcome.preview : "";
	const struct format *format = formats_add(formats, "probe", text, strlen(text), &err);

	if (CHECK(format) && CHECK_INT(format->field_count - format->common_count, 3)) {
		CHECK(format_field(format, "count")->is_signed);
		CHECK_INT(format_field(format, "comm")->kind, FIELD_STRING);
		CHECK_INT(format_field(format, "cpu")->size, 4);
	}
	formats_free(formats);
}

#define PICK(array) (array)[unit_random() % ARRAY_SIZE(array)]

/* A valid spec, in which `faults` bytes are then replaced. */
static char *random_spec(int faults)
{
	static const char *const places[] = {"work", "e=work", "g:e=split", "split+0"};
	static const char *const gaps[] = {" ", "\t", "\r\n", "  "};
	static const char *const args[] = {
		"count",
		"task->next->comm",
		"task->path:string",
		"$cpu",
		"$current->pid",
		"$comm",
		"$stack3:x8",
		"-u8(+0($arg3)):s16[4]",
		"@ticks+4:b2@3/32",
		"\\-7",
		"\\\"a.b\"",
		"task->pair[1]",
		"@0x3200:symbol",
		"((struct task_struct *)$arg4)->next->pid",
		"( (int *) task->comm )[1]",
		"(unsigned int) count",
		"(enum mood)count",
		"task->port",
		"task->path:mac",
		"$arg2:errno",
	};
	static const char marks[] = "\n#; \"\\()[]:=$%@+-.>/*0a\xa0\x01";
	struct buf text = {0};

	buf_puts(&text, PICK(places));
	for (uint64_t i = unit_random() % 6; i; i--) {
		buf_puts(&text, PICK(gaps));
		buf_printf(&text, "f%d=%s", (int)i, PICK(args));
	}
	while (faults--) {
		size_t at = unit_random() % text.len;

		text.data[at] = marks[unit_random() % strlen(marks)];
	}
	return buf_detach(&text);
}

static bool is_one_command(const char *line)
{
	for (; *line; line++)
		if (*line < ' ' || *line > '~' || *line == '#')
			return false;
	return true;
}

TEST(probe_gives_whole_commands_or_a_caret)
{
	for (int batch = 0; batch < 3000; batch++) {
		AUTO(mem) char *spec = random_spec(batch % 3);
		AUTO(outcome)
		struct outcome outcome = compile(batch % 2 ? OLD_README : NEW_README, true, spec);
		bool is_right = outcome.lines.len || (batch % 3 && strstr(outcome.text, "^\n"));

		vec_each(line, &outcome.lines)
			is_right &= is_one_command(*line);
		if (!is_right && !CHECK_STR(outcome.text, spec))
			return;
	}
}
