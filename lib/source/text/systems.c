/* The systems of well-known events. */
#include "source/text/fields.h"

/* The first row with a prefix of the name counts. A system with no list is its own prefix. */
static const struct {
	const char *system, *prefixes;
} systems[] = {
	{"sched", NULL},
	{"raw_syscalls", "sys_enter sys_exit"},
	{"irq_vectors", "local_timer_ reschedule_ call_function_ irq_work_ x86_platform_ipi_ "
			"spurious_apic_ error_apic_ thermal_apic_ threshold_apic_ vector_"},
	{"irq", "irq_handler_ softirq_ tasklet_"},
	{"preemptirq", "irq_enable irq_disable preempt_"},
	{"timer", "timer_ hrtimer_ itimer_ tick_stop"},
	{"power", "cpu_idle cpu_frequency clock_ suspend_resume wakeup_source_ pstate_sample"},
	{"filemap", "mm_filemap_"},
	{"vmscan", "mm_vmscan_ mm_shrink_slab_"},
	{"compaction", "mm_compaction_"},
	{"skb", "kfree_skb consume_skb skb_"},
	{"kmem", "kmalloc kfree kmem_cache_ mm_page_ rss_stat"},
	{"exceptions", "page_fault_"},
	{"net", "net_dev_ netif_ napi_gro_"},
	{"sock", "sock_ inet_sock_"},
	{"printk", "console"},
	{"lock", "lock_ contention_"},
	{"task", NULL},
	{"signal", NULL},
	{"block", NULL},
	{"workqueue", NULL},
	{"ipi", NULL},
	{"rcu", NULL},
	{"cgroup", NULL},
	{"module", NULL},
	{"writeback", NULL},
	{"tcp", NULL},
	{"ext4", NULL},
	{"jbd2", NULL},
	{"xfs", NULL},
	{"btrfs", NULL},
	{"f2fs", NULL},
	{"scsi", NULL},
	{"nvme", NULL},
	{"kvm", NULL},
	{"tlb", NULL},
	{"io_uring", NULL},
	{"binder", NULL},
};

const char *event_system(struct span name)
{
	for (size_t i = 0; i < ARRAY_SIZE(systems); i++) {
		struct span rest = name;

		if (!systems[i].prefixes && span_take(&rest, systems[i].system) &&
		    span_peek(rest) == '_')
			return systems[i].system;
		for (const char *at = systems[i].prefixes ?: ""; *at; at += *at == ' ') {
			size_t len = strcspn(at, " ");

			if (span_len(name) >= len && memcmp(name.at, at, len) == 0)
				return systems[i].system;
			at += len;
		}
	}
	return NULL;
}
