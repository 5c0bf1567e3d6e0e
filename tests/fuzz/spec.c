/* Probe specs, from the text to the lines that tracefs would get. */
#include "fuzz.h"
#include "probe/syntax.h"
#include "tests/unit/made_kernel.h"

/* tracefs runs each line as a command, and takes # for the start of a comment. */
static void require_one_command(const char *line)
{
	REQUIRE(!line || !strpbrk(line, "\n\r#"));
}

static void check_probe(const struct probe *probe)
{
	AUTO(probe_lowered) struct probe_lowered lowered = {0};
	AUTO(mem) char *preview = probe_format_preview(probe);
	struct formats *formats = formats_new(&(struct machine){false, 8, 4096, NULL});
	struct error err;

	REQUIRE(formats_add(formats, probe->group, preview, strlen(preview), &err));
	formats_free(formats);
	require_text(probe->spec, strlen(probe->spec));
	REQUIRE(!strchr(probe->spec, '\n'));
	probe_lower(probe, probe->group, &lowered);
	REQUIRE(lowered.len && lowered.at[0].remove);
	vec_each(line, &lowered) {
		require_one_command(line->add);
		require_one_command(line->remove);
	}
	require_one_command(lowered.trigger);
}

static void compile(const char *text, const char *readme, bool has_btf)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	AUTO(probe) struct probe probe = {0};
	struct prober *prober = made_prober(&kernel, readme, has_btf);
	struct error err = {0};

	if (probe_resolve(&probe, prober, &(struct probe_request){.spec = text}, &err) < 0)
		require_cause(&err);
	else
		check_probe(&probe);
	prober_free(prober);
}

/* Completion splits what is typed so far, which can be anything. */
static void check_words(const char *text)
{
	AUTO(strings) struct strings words = {0};

	spec_split_words(&words, text, true);
	vec_each(word, &words)
		REQUIRE(**word && strstr(text, *word));
}

static void run(const unsigned char *data, size_t size)
{
	AUTO(mem) char *text = str_ndup((const char *)data, size);
	AUTO(probe_spec) struct probe_spec in_a_binary = {0};
	struct error err = {0};

	if (probe_spec_parse(&in_a_binary, text, true, &err) < 0)
		require_cause(&err);
	check_words(text);
	/* The length picks the kernel, so that an input is a spec and nothing else. */
	compile(text, size % 2 ? OLD_README : NEW_README " char, symstr %pd/%pD", size % 8 < 6);
}

static void seed(struct seeds *seeds)
{
	seeds_add_texts(
		seeds,
		(const char *[]){
			"work $params",
			"g:e=work%return r=$retval:s32 $arg1 $comm",
			"work task->next->comm:string task->flag task->pair[1] count:x16",
			"work+4 %ax $stack $stack3 +8(-16(%di)):u8[4] +u0($arg2):ustring",
			"split%return pid=$current->pid $cpu",
			"twin @ticks+8:b4@2/32 @0x3000:symbol",
			"my_mod:first \\42 \\\"text\" task->path:string[2]",
			"0x1100 @+0x10:char",
			"lone task->pid:symstr $arg1:%pd",
			"work ((const struct task_struct *) task->comm)->next->port (enum mood)count",
			"twin ((unsigned int __user **)%di)[1][2] a=$arg1:ipv6 b=$arg2:be32 c=$arg3:mac",
			"work%return $retval:errno ((struct task_struct *)$current)->level @ticks:ipv4",
			"e=usdt:python:gc-start $arg1",
			"src/a.cc:12 this->n",
			"work:3 count",
			"Wal::put(std::map<int, long> const&) const%return $retval",
			"Key::operator== ((class Key *)%di)->id",
			"<a::B as c::D>::flush::{{closure}}",
			"net/http.(*conn).serve $arg2",
			"skb:kfree_skb skb->len",
			"sys_work",
			"again",
			"banned",
			NULL});
}

const struct fuzz_target spec_target = {"spec", run, seed};
