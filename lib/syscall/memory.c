/* Decoders for memory mapping and futex system calls. */
#include <linux/futex.h>
#include <sys/mman.h>

#include "syscall/recent.h"
#include "syscall/tables.h"

#define FUTEX_COMMAND ((uint32_t)FUTEX_CMD_MASK)

static const struct constant protections[] = {
	NAME(PROT_, NONE),
	NAME(PROT_, READ),
	NAME(PROT_, WRITE),
	NAME(PROT_, EXEC),
	NAME(PROT_, GROWSDOWN),
	NAME(PROT_, GROWSUP),
	{0},
};
static const struct constant map_flags[] = {
	FIELD(MAP_, SHARED, MAP_TYPE),
	FIELD(MAP_, PRIVATE, MAP_TYPE),
	FIELD(MAP_, SHARED_VALIDATE, MAP_TYPE),
	NAME(MAP_, FIXED),
	NAME(MAP_, ANONYMOUS),
	NAME(MAP_, GROWSDOWN),
	NAME(MAP_, DENYWRITE),
	NAME(MAP_, EXECUTABLE),
	NAME(MAP_, LOCKED),
	NAME(MAP_, NORESERVE),
	NAME(MAP_, POPULATE),
	NAME(MAP_, NONBLOCK),
	NAME(MAP_, STACK),
	NAME(MAP_, HUGETLB),
	NAME(MAP_, SYNC),
	NAME(MAP_, FIXED_NOREPLACE),
	{0},
};
static const struct constant remap_flags[] = {
	NAME(MREMAP_, MAYMOVE),
	NAME(MREMAP_, FIXED),
	NAME(MREMAP_, DONTUNMAP),
	{0},
};
static const struct constant sync_flags[] = {
	NAME(MS_, ASYNC),
	NAME(MS_, INVALIDATE),
	NAME(MS_, SYNC),
	{0},
};
static const struct constant lock_flags[] = {
	NAME(MCL_, CURRENT),
	NAME(MCL_, FUTURE),
	NAME(MCL_, ONFAULT),
	{0},
};
static const struct constant memfd_flags[] = {
	NAME(MFD_, CLOEXEC),
	NAME(MFD_, ALLOW_SEALING),
	NAME(MFD_, HUGETLB),
	{0},
};
static const struct constant advices[] = {
	NAME(MADV_, NORMAL),	     NAME(MADV_, RANDOM),
	NAME(MADV_, SEQUENTIAL),     NAME(MADV_, WILLNEED),
	NAME(MADV_, DONTNEED),	     NAME(MADV_, FREE),
	NAME(MADV_, REMOVE),	     NAME(MADV_, DONTFORK),
	NAME(MADV_, DOFORK),	     NAME(MADV_, MERGEABLE),
	NAME(MADV_, UNMERGEABLE),    NAME(MADV_, HUGEPAGE),
	NAME(MADV_, NOHUGEPAGE),     NAME(MADV_, DONTDUMP),
	NAME(MADV_, DODUMP),	     NAME(MADV_, WIPEONFORK),
	NAME(MADV_, KEEPONFORK),     NAME(MADV_, COLD),
	NAME(MADV_, PAGEOUT),	     NAME(MADV_, POPULATE_READ),
	NAME(MADV_, POPULATE_WRITE), {0},
};
static const struct constant futex_ops[] = {
	FIELD(FUTEX_, WAIT, FUTEX_COMMAND),
	FIELD(FUTEX_, WAKE, FUTEX_COMMAND),
	FIELD(FUTEX_, REQUEUE, FUTEX_COMMAND),
	FIELD(FUTEX_, CMP_REQUEUE, FUTEX_COMMAND),
	FIELD(FUTEX_, WAKE_OP, FUTEX_COMMAND),
	FIELD(FUTEX_, LOCK_PI, FUTEX_COMMAND),
	FIELD(FUTEX_, UNLOCK_PI, FUTEX_COMMAND),
	FIELD(FUTEX_, TRYLOCK_PI, FUTEX_COMMAND),
	FIELD(FUTEX_, WAIT_BITSET, FUTEX_COMMAND),
	FIELD(FUTEX_, WAKE_BITSET, FUTEX_COMMAND),
	FIELD(FUTEX_, WAIT_REQUEUE_PI, FUTEX_COMMAND),
	FIELD(FUTEX_, CMP_REQUEUE_PI, FUTEX_COMMAND),
	FIELD(FUTEX_, LOCK_PI2, FUTEX_COMMAND),
	NAME(FUTEX_, PRIVATE_FLAG),
	NAME(FUTEX_, CLOCK_REALTIME),
	{0},
};

static const struct decoder as_protection = LONG_FLAGS(protections);
static const struct decoder as_map_flags = LONG_FLAGS(map_flags);
static const struct decoder as_remap_flags = LONG_FLAGS(remap_flags);
static const struct decoder as_sync_flags = FLAGS(sync_flags);
static const struct decoder as_lock_flags = FLAGS(lock_flags);
static const struct decoder as_memfd_flags = FLAGS(memfd_flags);
static const struct decoder as_advice = ENUM(advices);
static const struct decoder as_futex_op = FLAGS(futex_ops);

static const struct decoder *choose_new_address(const struct syscall *call)
{
	return call->args[3] & MREMAP_FIXED ? &as_pointer : NULL;
}

#define OP(name) (1U << FUTEX_##name)
#define WITH_TIMEOUT (OP(WAIT) | OP(LOCK_PI) | OP(LOCK_PI2) | OP(WAIT_BITSET) | OP(WAIT_REQUEUE_PI))
#define WITH_COUNT (OP(REQUEUE) | OP(CMP_REQUEUE) | OP(WAKE_OP) | OP(CMP_REQUEUE_PI))

static bool futex_is(const struct syscall *call, unsigned int ops)
{
	uint32_t op = (uint32_t)call->args[1] & FUTEX_COMMAND;

	return op < 32 && ops >> op & 1;
}

static const struct decoder *choose_futex_timeout(const struct syscall *call)
{
	if (futex_is(call, WITH_TIMEOUT))
		return &as_time_in;
	return futex_is(call, WITH_COUNT) ? &as_uint : NULL;
}

static const struct decoder *choose_other_futex(const struct syscall *call)
{
	return futex_is(call, WITH_COUNT | OP(WAIT_REQUEUE_PI)) ? &as_pointer : NULL;
}

static const struct decoder *choose_futex_value(const struct syscall *call)
{
	return futex_is(call, (WITH_COUNT & ~OP(REQUEUE)) | OP(WAIT_BITSET) | OP(WAKE_BITSET))
		       ? &as_hex32
		       : NULL;
}

static const struct decoder as_new_address = {.choose = choose_new_address};
static const struct decoder as_futex_timeout = {.choose = choose_futex_timeout,
						.target = &as_timespec,
						.how = FETCH_FIXED,
						.when = AT_ENTRY,
						.most = MAX_FETCH_SIZE};
static const struct decoder as_other_futex = {.choose = choose_other_futex};
static const struct decoder as_futex_value = {.choose = choose_futex_value};

const struct call_row memory_calls[] = {
	{"mmap mmap2", {[2] = &as_protection, [3] = &as_map_flags, [5] = &as_hex}, &as_pointer},
	{"mprotect pkey_mprotect", .args = {[2] = &as_protection}},
	{"mremap", {[3] = &as_remap_flags, [4] = &as_new_address}, &as_pointer},
	{"brk shmat map_shadow_stack", .result = &as_pointer},
	{"msync", .args = {[2] = &as_sync_flags}},
	{"mlockall", .args = {&as_lock_flags}},
	{"madvise", .args = {[2] = &as_advice}},
	{"memfd_create", .args = {[1] = &as_memfd_flags}},
	{"futex futex_time64",
	 .args = {NULL, &as_futex_op, NULL, &as_futex_timeout, &as_other_futex, &as_futex_value}},
	{0},
};
