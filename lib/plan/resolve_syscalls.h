/* Resolves a spec's system calls. */
#pragma once

#include "base/map.h"
#include "format/page.h"
#include "kernel/kernel.h"
#include "syscall/fetch.h"
#include "syscall/request.h"

/* The tracepoint at which perf copies the user stack of a call. */
#define SYSCALL_HIT_EVENT "raw_syscalls:sys_enter"

struct resolved_syscalls {
	struct syscall_rule *rules; /* for the BPF program, by type; NULL if no call is traced */
	char *hit_filter;	    /* on SYSCALL_HIT_EVENT, or NULL */

	/* These are used only without BPF. */
	struct strings events; /* the tracepoints, or whole systems, to enable */
	struct map types;      /* event id to its rule; an exit event maps to `types` itself */
	uint32_t nr_offset;    /* of the call's number in their records */
};

/* Adds the formats of the calls' records to the kernel's set. */
int resolve_syscalls(struct resolved_syscalls *resolved, struct kernel *kernel,
		     const struct syscall_request *request, struct error *err);
/* For a run that cannot use BPF. */
int resolve_syscall_events(struct resolved_syscalls *resolved, struct kernel *kernel,
			   const struct syscall_request *request, struct error *err);
/* Converts those tracepoints' records to kft's own, in place. */
void resolved_syscalls_convert(const struct resolved_syscalls *resolved,
			       const struct machine *machine, struct page *page);
void resolved_syscalls_release(struct resolved_syscalls *resolved);
