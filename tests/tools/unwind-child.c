/*
 * unwind-child [-iIlps] [-b COMMAND] [-a COMMAND] [-n COUNT] [-r COUNT] PROGRAM [ARG...]
 *
 * Runs a program as a debugger would, and prints its stack at each breakpoint instruction.
 *   -i  identify files by inode, not by build ID
 *   -I  print inlined calls, as [FUNCTION], each with the line that calls it
 *   -l  print source lines
 *   -p  print the address of the instruction first
 *   -s  also at every instruction from the first breakpoint to the second
 *   -b  run a shell command before the mappings are reported
 *   -a  after they are reported, end the program and run a shell command; then unwind
 *   -n  unwind each sample this many times more, and print the time that one takes
 *   -r  unwind this many seeded corruptions of each sample too
 */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "elf/elf_file.h"

#ifdef __x86_64__
#define CODE_SEGMENT_32 0x23

struct session {
	struct unwinder *unwinder;
	int pid;
	bool by_inode, prints_pc, steps;
	unsigned int details;
	const char *before, *after;
	long repeats, corruptions;
};

struct snapshot {
	uint64_t regs[17];
	unsigned char stack[32768];
	struct user_sample sample;
};

static void report_mapping(const struct session *session, char *line)
{
	AUTO(strings) struct strings fields = {0};
	AUTO(elf_file) struct elf_file file = {0};
	struct stat status;
	char *end;

	strings_split(&fields, line, " ");
	if (fields.len < 5 || fields.at[1][2] != 'x')
		return;
	struct mapping mapping = {
		.start = strtoull(line, &end, 16),
		.file_offset = strtoull(fields.at[2], NULL, 16),
		.path = fields.len > 5 ? strstr(line, fields.at[5]) : "",
	};
	AUTO(mem) char *path = str_format("/proc/%d/root%s", session->pid, mapping.path);
	struct build_id id = {0};

	mapping.size = strtoull(end + 1, NULL, 16) - mapping.start;
	if (!session->by_inode && elf_file_begin(&file, regular_open(AT_FDCWD, path, 0, &status)))
		id = build_id_of(file.elf);
	memcpy(mapping.build_id, id.bytes, sizeof(id.bytes));
	mapping.build_id_size = id.size;
	mapping.inode = id.size ? 0 : strtoull(fields.at[4], NULL, 10);
	unwinder_map(session->unwinder, session->pid, &mapping);
}

static void report_mappings(const struct session *session)
{
	AUTO(mem) char *path = str_format("/proc/%d/maps", session->pid);
	AUTO(mem) char *text = file_read(AT_FDCWD, path);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		report_mapping(session, line);
}

static void take_snapshot(int pid, int tid, struct snapshot *snapshot)
{
	AUTO(mem) char *path = str_format("/proc/%d/mem", tid);
	AUTO(fd) int memory = open(path, O_RDONLY);
	struct user_regs_struct r = {0};

	ptrace(PTRACE_GETREGS, tid, NULL, &r);
	*snapshot = (struct snapshot){.regs = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp,
					       r.rsp, r.rip, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13,
					       r.r14, r.r15}};
	ssize_t got = pread(memory, snapshot->stack, sizeof(snapshot->stack), (off_t)r.rsp);

	snapshot->sample = (struct user_sample){.pid = pid,
						.is_32_bit = r.cs == CODE_SEGMENT_32,
						.regs = snapshot->regs,
						.stack = snapshot->stack,
						.stack_size = (size_t)MAX(got, 0)};
}

static void print_stack(const struct session *session, const struct user_sample *sample)
{
	uint32_t frames[MAX_USER_DEPTH];
	size_t depth;
	enum user_stack_end end = unwinder_unwind(session->unwinder, sample, frames, &depth);

	for (size_t i = 0; i < depth; i++) {
		const struct user_frame *frame = unwinder_frame(session->unwinder, frames[i]);

		if (!i && session->prints_pc)
			printf("0x%" PRIx64 " ", frame->addr);
		for (size_t j = 0; j < frame->inlined_count; j++) {
			const struct inlined_call *call = &frame->inlined[j];

			printf("[%s]", call->func);
			if (call->source)
				printf("@%s:%d", basename(call->source), call->line);
			putchar(' ');
		}
		if (frame->func)
			printf("%s", frame->func);
		else
			printf("%s+0x%" PRIx64, frame->file ? basename(frame->file) : "?",
			       frame->offset);
		if (frame->source)
			printf("@%s:%d", basename(frame->source), frame->line);
		putchar(' ');
	}
	puts(end == USER_STACK_WHOLE ? "whole" : "cut");
	uint64_t start = monotonic_ns();

	for (long i = 0; i < session->repeats; i++)
		unwinder_unwind(session->unwinder, sample, frames, &depth);
	if (session->repeats)
		printf("%" PRIu64 " ns\n", (monotonic_ns() - start) / (uint64_t)session->repeats);
}

/* Mixes noise with words from elsewhere in the sample, which lead further than noise does. */
static void unwind_corrupted(const struct session *session, const struct snapshot *good,
			     unsigned int seed)
{
	size_t wanted = 8 + (size_t)rand_r(&seed) % 8192, depth;
	size_t size = MIN(wanted, good->sample.stack_size), words = MIN(size / 8, 128);

	if (!words)
		return;
	AUTO(mem) unsigned char *stack = memcpy(mem_zalloc(size), good->stack, size);
	struct user_sample sample = good->sample;
	uint64_t regs[ARRAY_SIZE(good->regs)];
	uint32_t frames[MAX_USER_DEPTH];

	memcpy(regs, good->regs, sizeof(regs));
	for (int left = rand_r(&seed) % 64; left; left--) {
		uint64_t word;

		memcpy(&word, stack + (size_t)rand_r(&seed) % words * 8, 8);
		word += rand_r(&seed) % 2 ? 0 : (uint64_t)(rand_r(&seed) % 65536 - 32768);
		if (rand_r(&seed) % 8)
			memcpy(stack + (size_t)rand_r(&seed) % words * 8, &word, 8);
		else
			regs[(size_t)rand_r(&seed) % ARRAY_SIZE(regs)] = word;
	}
	sample.regs = regs;
	sample.stack = stack;
	sample.stack_size = size;
	if (unwinder_unwind(session->unwinder, &sample, frames, &depth) &&
	    (!depth || depth > MAX_USER_DEPTH))
		abort();
}

static void run_shell(const char *command)
{
	if (command && system(command) != 0)
		exit(1);
}

static void on_trap(const struct session *session, int tid)
{
	struct snapshot snapshot;

	take_snapshot(session->pid, tid, &snapshot);
	run_shell(session->before);
	report_mappings(session);
	if (session->after) {
		kill(session->pid, SIGKILL);
		waitpid(session->pid, NULL, 0);
		unwinder_exit(session->unwinder, session->pid, session->pid);
		run_shell(session->after);
	}
	print_stack(session, &snapshot.sample);
	for (unsigned int seed = 0; seed < session->corruptions; seed++)
		unwind_corrupted(session, &snapshot, seed);
}

static void follow(const struct session *session)
{
	bool is_stepping = false;
	int status;

	waitpid(session->pid, &status, 0);
	ptrace(PTRACE_SETOPTIONS, session->pid, NULL,
	       (long)(PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL));
	ptrace(PTRACE_CONT, session->pid, NULL, NULL);
	for (int tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
		long signal = WSTOPSIG(status);
		siginfo_t info;

		if (!WIFSTOPPED(status))
			continue;
		if (status >> 16 == PTRACE_EVENT_EXEC)
			unwinder_exec(session->unwinder, session->pid);
		if (signal == SIGTRAP && !(status >> 16)) {
			if (!ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) &&
			    info.si_code == SI_KERNEL)
				is_stepping = session->steps && !is_stepping;
			on_trap(session, tid);
		}
		ptrace(is_stepping ? PTRACE_SINGLESTEP : PTRACE_CONT, tid, NULL,
		       signal == SIGTRAP || signal == SIGSTOP ? 0 : signal);
	}
}

int main(int argc, char **argv)
{
	struct session session = {0};

	for (int option; (option = getopt(argc, argv, "+iIlpsb:a:n:r:")) != -1;) {
		session.by_inode |= option == 'i';
		session.details |= option == 'l'   ? FRAME_LINES
				   : option == 'I' ? FRAME_INLINED_CALLS
						   : 0;
		session.prints_pc |= option == 'p';
		session.steps |= option == 's';
		session.before = option == 'b' ? optarg : session.before;
		session.after = option == 'a' ? optarg : session.after;
		session.repeats = option == 'n' ? strtol(optarg, NULL, 10) : session.repeats;
		session.corruptions =
			option == 'r' ? strtol(optarg, NULL, 10) : session.corruptions;
	}
	if (optind == argc || (session.pid = fork()) < 0)
		return 2;
	if (!session.pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execvp(argv[optind], argv + optind);
		_exit(127);
	}
	session.unwinder = unwinder_new(session.details);
	unwinder_task(session.unwinder, session.pid, session.pid, 0);
	follow(&session);
	unwinder_free(session.unwinder);
	return 0;
}
#else
int main(void)
{
	return 2;
}
#endif
