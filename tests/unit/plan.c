/* What kft plans for given files. Only the live tests show what a kernel makes of it. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plan/script.h"
#include "plan/setting.h"
#include "spec/patterns.h"
#include "unit.h"

struct site {
	struct kernel kernel;
	struct spec spec;
	struct resolved_spec resolved;
	struct plan plan;
	struct error err;
	struct buf text;
};

static void put(struct site *site, const char *file, const char *text)
{
	AUTO(mem) char *path = str_dup(file);

	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdirat(site->kernel.fs.fd, path, 0700);
	}
	AUTO(fd) int fd = openat(site->kernel.fs.fd, path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	CHECK_INT(fd_write_all(fd, text, strlen(text)), 0);
}

/* An idle machine with two CPUs, and `-G vfs_read` for the whole system. */
static struct site site_new(bool graphs_in_instances)
{
	static const char *const files[][2] = {
		{"current_tracer", "nop"},
		{"tracing_on", "1"},
		{"set_event_pid", ""},
		{"options/event-fork", "0"},
		{"trace_clock", "[local] mono"},
		{"buffer_size_kb", "7 (expanded: 1408)"},
		{"tracing_cpumask", "3"},
		{"set_graph_function", "#### all functions enabled ####"},
		{"set_graph_notrace", ""},
		{"set_ftrace_filter", ""},
		{"set_ftrace_notrace", ""},
		{"set_ftrace_pid", "no pid"},
		{"set_ftrace_notrace_pid", "no pid"},
		{"max_graph_depth", "0"},
		{"tracing_thresh", "0"},
		{"options/sleep-time", "1"},
		{"options/funcgraph-irqs", "1"},
		{"options/function-fork", "0"},
		{"options/func_stack_trace", "0"},
		{"instances/other/current_tracer", "nop"},
	};
	struct site site = {.kernel = KERNEL_INIT,
			    .spec.tracer = TRACER_GRAPH,
			    .resolved.buffer_size = 1 << 20};

	site.kernel.fs.path = str_dup(P_tmpdir "/kft-unit-XXXXXX");
	if (!mkdtemp(site.kernel.fs.path))
		abort();
	site.kernel.fs.fd = open(site.kernel.fs.path, O_RDONLY | O_DIRECTORY);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		put(&site, files[i][0], files[i][1]);
	for (int cpu = 0; cpu < 2; cpu++) {
		vec_push(&site.kernel.cpus, cpu);
		vec_push(&site.kernel.possible_cpus, cpu);
	}
	symbols_parse(&site.kernel.symbols,
		      str_dup(graphs_in_instances ? "10 T allocate_fgraph_ops" : ""));
	strings_add(&site.resolved.sets[LIST_GRAPH].words, "vfs_read");
	return site;
}

static int remove_entry(const char *path, const struct stat *metadata, int kind, struct FTW *walk)
{
	(void)metadata;
	(void)kind;
	(void)walk;
	return remove(path);
}

static void site_release(struct site *site)
{
	CHECK_INT(nftw(site->kernel.fs.path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
	kernel_release(&site->kernel);
	spec_release(&site->spec);
	resolved_spec_release(&site->resolved);
	plan_release(&site->plan);
	buf_release(&site->text);
}

/* A line for each step, with its undo in brackets, or else the error. */
static const char *steps(struct site *site)
{
	static const char *const verbs[] = {[ACTION_MKDIR] = "mkdir",
					    [ACTION_WRITE_TARGETS] = "TARGETS",
					    [ACTION_WRITE_OWN] = "OWN",
					    [ACTION_SAVE] = "SAVE",
					    [ACTION_GIVE_BACK] = "BACK"};

	if (plan_make(&site->plan, &site->kernel, &site->spec, &site->resolved, "1", &site->err) <
	    0)
		return site->err.message;
	vec_each(step, &site->plan) {
		/* The first phase and the instance for ids differ inside a PID namespace. */
		if (step->phase == PHASE_PREPARE || str_ends(step->path, "-ids"))
			continue;
		buf_printf(&site->text, "%s %s", step->path,
			   step->action == ACTION_WRITE ? step->value : verbs[step->action]);
		if (step->undo)
			buf_printf(&site->text, " [%s]",
				   step->undo == UNDO_RMDIR ? "rmdir" : step->old_value);
		buf_putc(&site->text, '\n');
	}
	return buf_str(&site->text);
}

static void check_has(const char *text, const char *part)
{
	CHECK_STR(strstr(text, part) ? part : text, part);
}

TEST(plan_assumes_no_file)
{
	static const struct {
		const char *file, *narrow, *wide;
	} cases[] = {
		{"set_ftrace_notrace_pid", "current_tracer function_graph",
		 "lacks set_ftrace_notrace_pid"},
		{"options/function-fork", "lacks options/function-fork",
		 "current_tracer function_graph"},
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		AUTO(site) struct site site = site_new(true);

		CHECK_INT(unlinkat(site.kernel.fs.fd, cases[i / 2].file, 0), 0);
		if (i % 2)
			vec_push(&site.spec.target.pids, 1);
		check_has(steps(&site), i % 2 ? cases[i / 2].narrow : cases[i / 2].wide);
	}
}

TEST(plan_at_the_top_level_undoes_every_change)
{
	AUTO(site) struct site site = site_new(false);

	put(&site, "set_ftrace_filter", "a\nb [m]\n");
	vec_push(&site.spec.target.pids, 7);
	CHECK_STR(steps(&site), "set_graph_function vfs_read []\n"
				"tracing_on 0 [1]\n"
				"trace_clock mono [local]\n"
				"buffer_size_kb 1024 [1408]\n"
				"set_ftrace_filter  [a b:mod:m]\n"
				"options/function-fork 1 [0]\n"
				"set_ftrace_pid TARGETS []\n"
				"current_tracer function_graph [nop]\n"
				"tracing_on 1 [0]\n"
				"tracing_on 0\n");
	CHECK(site.plan.len && str_eq(site.plan.at[0].path, "instances/kft-1-tasks") &&
	      site.plan.at[0].undo == UNDO_RMDIR);
}

TEST(plan_in_an_instance_changes_only_what_is_shared)
{
	AUTO(site) struct site site = site_new(true);

	CHECK_STR(steps(&site), "set_graph_function vfs_read []\n"
				"instances/kft-1 mkdir [rmdir]\n"
				"instances/kft-1/tracing_on 0\n"
				"instances/kft-1/trace_clock mono\n"
				"instances/kft-1/buffer_size_kb 1024\n"
				"instances/kft-1/options/sleep-time 1\n"
				"instances/kft-1/options/funcgraph-irqs 1\n"
				"instances/kft-1/set_ftrace_notrace_pid OWN\n"
				"instances/kft-1/current_tracer function_graph\n"
				"instances/kft-1/tracing_on 1\n"
				"instances/kft-1/tracing_on 0\n");
}

TEST(plan_takes_stacks_only_once_the_functions_are_narrowed)
{
	AUTO(site) struct site site = site_new(false);

	site.spec = (struct spec){.tracer = TRACER_FUNCTION, .function_stacks = true};
	strings_add(&site.resolved.sets[LIST_TRACE].words, "f");
	check_has(steps(&site), "instances/kft-1/set_ftrace_filter f\n"
				"instances/kft-1-tasks/options/func_stack_trace 1 [0]\n"
				"instances/kft-1/options/func_stack_trace 1\n"
				"instances/kft-1/current_tracer function\n"
				/* This site is a kernel that needs the change while it traces. */
				"instances/kft-1/options/func_stack_trace 0\n"
				"instances/kft-1/options/func_stack_trace 1\n"
				"instances/kft-1-tasks/options/func_stack_trace BACK\n");
}

TEST(plan_sets_funcgraph_args_only_where_a_graph_runs)
{
	AUTO(site) struct site site = site_new(true);
	AUTO(site) struct site left_on = site_new(true);

	put(&site, "options/funcgraph-args", "0");
	site.resolved.values.graph_has_args = true;
	check_has(steps(&site), "OWN\n"
				"instances/kft-1/current_tracer function_graph\n"
				"instances/kft-1-tasks/options/funcgraph-args SAVE [0]\n"
				"instances/kft-1/options/funcgraph-args 1\n"
				"instances/kft-1-tasks/options/funcgraph-args BACK\n");
	/* Once it was cleared, it could not safely be set again. */
	put(&left_on, "options/funcgraph-args", "1");
	CHECK(!strstr(steps(&left_on), "funcgraph-args"));
}

TEST(plan_shares_funcgraph_retaddr_only_while_it_is_off)
{
	for (int i = 0; i < 4; i++) {
		AUTO(site) struct site site = site_new(true);

		put(&site, "current_tracer", "function_graph");
		put(&site, "options/funcgraph-retaddr", i & 1 ? "1" : "0");
		site.spec.graph.retaddr = i & 2;
		strings_add(&site.resolved.sets[LIST_TRACE].words, "vfs_*");
		check_has(steps(&site), i ? "all graphs share options/funcgraph-retaddr"
					  : "instances/kft-1/options/funcgraph-retaddr 0");
	}
}

TEST(plan_refuses_to_disturb_another_tracer)
{
	static const char *const cases[][3] = {
		{"current_tracer", "function", "has the tracer 'function'"},
		{"set_event", "sched:sched_switch", "has the event 'sched:sched_switch' enabled"},
		{"set_ftrace_filter", "f:traceoff:unlimited", "command 'f:traceoff'"},
		{"per_cpu/cpu1/stats", "entries: 3", "has unread entries"},
		{"instances/other/current_tracer", "function_graph",
		 "set_graph_function, and it is in use by instance 'other'"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(site) struct site site = site_new(false);

		put(&site, cases[i][0], cases[i][1]);
		check_has(steps(&site), cases[i][2]);
		CHECK_INT(site.err.code, EBUSY);
	}
}

TEST(plan_joins_another_graph_only_if_nothing_shared_is_set)
{
	for (int is_set = 0; is_set < 2; is_set++) {
		AUTO(site) struct site site = site_new(true);

		put(&site, "current_tracer", "function_graph");
		put(&site, "set_graph_function", is_set ? "vfs_read" : "");
		strings_add(&site.resolved.sets[LIST_TRACE].words, "vfs_*");
		CHECK(str_starts(steps(&site), is_set ? "cannot graph: all graphs share"
						      : "instances/kft-1 mkdir"));
		CHECK_INT(site.plan.notes.len, !is_set);
	}
}

TEST(script_undoes_in_reverse_and_quotes_words)
{
	AUTO(site) struct site site = site_new(true);
	AUTO(buf) struct buf out = {0};

	site.spec.target.command = (char *[]){(char[]){"echo"}, (char[]){"$(it's)"}, NULL};
	steps(&site);
	mem_release(&site.plan.id_instance);
	CHECK_INT(plan_script(&out, &site.plan, "/a b", &site.spec.target, &site.err), 0);
	check_has(buf_str(&out), "\nT='/a b'\n");
	check_has(out.data, "\trmdir \"$T\"/instances/kft-1\n\ttrue > \"$T\"/set_graph_function\n");
	check_has(out.data,
		  "\techo 1 > \"$T\"/instances/kft-1/tracing_on\n\texec echo '$(it'\\''s)'\n");
	site.plan.id_instance = str_dup("ids");
	CHECK_INT(plan_script(&out, &site.plan, "/", &site.spec.target, &site.err), -1);
}

TEST(setting_reads_back_as_it_is_written)
{
	static const char *const cases[][3] = {
		{"instances/a/trace_clock", "local [global] mono", "global"},
		{"buffer_size_kb", "1410", "1410"},
		{"set_graph_function", "a\nb [m]", "a b"},
		{"set_event_pid", "1\n22", "1 22"},
		{"set_ftrace_notrace", "__ftrace_invalid_address___4\nb [m]", "b:mod:m"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(mem) char *text = str_dup(cases[i][1]);
		AUTO(mem) char *value = setting_from_text(cases[i][0], text);

		CHECK_STR(value, cases[i][2]);
	}
}

TEST(patterns_come_from_files_as_people_save_them)
{
	static const char *const cases[][2] = {
		{"\xef\xbb\xbf# list\r\n\r\n  a  # why\r\nb [ext4]\rc*", "x|a|b:mod:ext4|c*"},
		{"a\r\n\r\nb:traceoff\r\n", "list:3: 'b:traceoff' is not a function pattern"},
		{"# only this\n", "names no function"},
	};
	AUTO(site) struct site site = site_new(false);
	AUTO(mem) char *text = str_format(" x ,, @%s/list", site.kernel.fs.path);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(strings) struct strings list = {0};

		put(&site, "list", cases[i][0]);
		bool failed = patterns_add(&list, text, &site.err) < 0;
		AUTO(mem) char *got = failed ? str_dup(site.err.message) : strings_join(&list, "|");

		CHECK(str_ends(got, cases[i][1]));
		CHECK_INT(patterns_add(&list, " , ", &site.err), -1);
	}
}

TEST(selection_settles_the_tracer_or_refuses)
{
	const struct strings one = {.len = 1};
	const struct {
		struct spec spec;
		enum tracer wanted; /* TRACER_DEFAULT for a refusal */
	} cases[] = {
		{{.tracer = TRACER_DEFAULT}, TRACER_GRAPH},
		{{.tracer = TRACER_DEFAULT, .functions[LIST_NOTRACE] = one}, TRACER_FUNCTION},
		{{.tracer = TRACER_DEFAULT, .functions[LIST_TRACE] = one, .graph.given = true},
		 TRACER_GRAPH},
		{{.tracer = TRACER_DEFAULT, .events.len = 1, .kernel_stacks = true}, TRACER_NONE},
		{{.tracer = TRACER_FUNCTION, .functions[LIST_GRAPH] = one}, TRACER_DEFAULT},
		{{.tracer = TRACER_FUNCTION, .kernel_stacks = true}, TRACER_DEFAULT},
		{{.tracer = TRACER_GRAPH, .function_stacks = true}, TRACER_DEFAULT},
		{{.target = {.all = true, .pids.len = 1}}, TRACER_DEFAULT},
		{{.target.no_inherit = true}, TRACER_DEFAULT},
	};
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct spec spec = cases[i].spec;

		CHECK_INT(spec_finish(&spec, &err) < 0 ? TRACER_DEFAULT : spec.tracer,
			  cases[i].wanted);
	}
}
