/* Decoders for clock and timer system calls. */
#include <sys/time.h>
#include <time.h>

#include "syscall/tables.h"

/* 32-bit system calls from this number on use a 64-bit time_t. */
#define FIRST_TIME64_CALL 403

static const struct constant clocks[] = {
	NAME(CLOCK_, REALTIME),
	NAME(CLOCK_, MONOTONIC),
	NAME(CLOCK_, PROCESS_CPUTIME_ID),
	NAME(CLOCK_, THREAD_CPUTIME_ID),
	NAME(CLOCK_, MONOTONIC_RAW),
	NAME(CLOCK_, REALTIME_COARSE),
	NAME(CLOCK_, MONOTONIC_COARSE),
	NAME(CLOCK_, BOOTTIME),
	NAME(CLOCK_, REALTIME_ALARM),
	NAME(CLOCK_, BOOTTIME_ALARM),
	NAME(CLOCK_, TAI),
	{0},
};
static const struct constant timer_flags[] = {
	NAME(TIMER_, ABSTIME),
	{0},
};
static const struct constant itimers[] = {
	NAME(ITIMER_, REAL),
	NAME(ITIMER_, VIRTUAL),
	NAME(ITIMER_, PROF),
	{0},
};

static const struct decoder as_clock = ENUM(clocks);
static const struct decoder as_timer_flags = FLAGS(timer_flags);
static const struct decoder as_itimer = ENUM(itimers);

static const struct member long_time[] = {
	{"tv_sec", 0, 0, &as_s64},
	{"tv_nsec", 8, 0, &as_long},
	{.bytes = 16},
};
static const struct member short_time[] = {
	{"tv_sec", 0, 0, &as_int},
	{"tv_nsec", 4, 0, &as_int},
	{.bytes = 8},
};
static const struct member timeval_members[] = {
	{"tv_sec", 0, 0, &as_long},
	{"tv_usec", 0, 1, &as_long},
	{.words = 2},
};
static const struct decoder as_timeval = {.members = timeval_members};
static const struct member itimerval_members[] = {
	{"it_interval", 0, 0, &as_timeval},
	{"it_value", 0, 2, &as_timeval},
	{.words = 4},
};
static const struct decoder as_itimerval = {.members = itimerval_members};

static const struct decoder *time_of(const struct emitter *to)
{
	static const struct decoder as_long_time = {.members = long_time};
	static const struct decoder as_short_time = {.members = short_time};

	return emitter_word(to) == 4 && to->call->nr < FIRST_TIME64_CALL ? &as_short_time
									 : &as_long_time;
}

static void print_time(struct emitter *to, struct memory memory)
{
	decoder_print_memory(to, time_of(to), memory);
}

static void print_two(struct emitter *to, struct memory memory, const char *first,
		      const char *second)
{
	size_t size = decoder_size(time_of(to), to->call->signature);

	emit_open(to, '{');
	emit_key(to, first);
	print_time(to, memory);
	emit_key(to, second);
	print_time(to, memory_part(memory, size, size));
	emit_close(to, '}');
}

static void print_timer(struct emitter *to, struct memory memory)
{
	print_two(to, memory, "it_interval", "it_value");
}

static void print_file_times(struct emitter *to, struct memory memory)
{
	print_two(to, memory, "atime", "mtime");
}

/* The sizes are for a 64-bit time_t. */
const struct decoder as_timespec = {.print_memory = print_time, .size = 16};
static const struct decoder as_timer = {.print_memory = print_timer, .size = 32};
static const struct decoder as_file_times = {.print_memory = print_file_times, .size = 32};

const struct decoder as_time_in = POINTER_TO(&as_timespec, AT_ENTRY);
const struct decoder as_two_times_in = POINTER_TO(&as_file_times, AT_ENTRY);
const struct decoder as_timeval_in = POINTER_TO(&as_timeval, AT_ENTRY);
static const struct decoder as_time_out = POINTER_TO(&as_timespec, AT_SUCCESS);
static const struct decoder as_time_left = POINTER_TO(&as_timespec, AT_INTERRUPT);
static const struct decoder as_timeval_out = POINTER_TO(&as_timeval, AT_SUCCESS);
static const struct decoder as_timer_in = POINTER_TO(&as_timer, AT_ENTRY);
static const struct decoder as_timer_out = POINTER_TO(&as_timer, AT_SUCCESS);
static const struct decoder as_itimerval_in = POINTER_TO(&as_itimerval, AT_ENTRY);
static const struct decoder as_itimerval_out = POINTER_TO(&as_itimerval, AT_SUCCESS);

const struct call_row time_calls[] = {
	{"nanosleep", .args = {[1] = &as_time_left}},
	{"clock_nanosleep clock_nanosleep_time64",
	 .args = {&as_clock, &as_timer_flags, NULL, &as_time_left}},
	{"clock_gettime clock_getres clock_gettime64 clock_getres_time64",
	 .args = {&as_clock, &as_time_out}},
	{"clock_settime clock_settime64 clock_adjtime clock_adjtime64 timer_create",
	 .args = {&as_clock}},
	{"sched_rr_get_interval sched_rr_get_interval_time64", .args = {[1] = &as_time_out}},
	{"gettimeofday", .args = {&as_timeval_out}},
	{"settimeofday", .args = {&as_timeval_in}},
	{"timerfd_create", .args = {&as_clock, &as_cloexec_nonblock}},
	{"timerfd_settime timerfd_settime64 timer_settime timer_settime64",
	 .args = {[1] = &as_timer_flags}},
	{"setitimer", .args = {&as_itimer, &as_itimerval_in, &as_itimerval_out}},
	{"getitimer", .args = {&as_itimer, &as_itimerval_out}},
	{0},
};

const struct type_row time_types[] = {
	{"struct __kernel_timespec *", &as_time_in},
	{"const struct __kernel_timespec *", &as_time_in},
	{"const struct __kernel_itimerspec *", &as_timer_in},
	{"struct __kernel_itimerspec *", &as_timer_out},
	{0},
};
