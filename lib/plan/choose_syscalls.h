/* The part of a choice that concerns system calls. */
#pragma once

#include "base/map.h"
#include "kernel/kernel.h"
#include "stream/page.h"
#include "syscall/fetch.h"
#include "syscall/request.h"

/* The tracepoint at which perf copies the user stack of a call. */
#define SYSCALL_HIT_EVENT "raw_syscalls:sys_enter"

struct syscall_choice {
	struct syscall_rule *rules; /* for the BPF program, by type; NULL if no call is traced */
	char *hit_filter;	    /* on SYSCALL_HIT_EVENT, or NULL */

	/* Without BPF. */
	struct strings events; /* the tracepoints to enable; a system alone is all of it */
	struct map types;      /* the rule, by the id of each; `types` itself for an exit */
};

/* Adds the formats of the calls' records to the kernel's set. */
int choose_syscalls(struct syscall_choice *choice, struct kernel *kernel,
		    const struct syscall_request *request, struct error *err);
/* For a run that cannot use BPF. */
int choose_syscall_events(struct syscall_choice *choice, struct kernel *kernel,
			  const struct syscall_request *request, struct error *err);
/* Turns the records of those events into kft's own, which are laid out alike. */
void syscall_choice_convert(const struct syscall_choice *choice, const struct machine *machine,
			    struct page *page);
void syscall_choice_release(struct syscall_choice *choice);
