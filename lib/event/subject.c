#include "event/subject.h"

#include "base/pattern.h"

static const struct subject_rule rules[] = {
	{"sched", "sched_switch", "next_pid", false, true},
	{"sched", "sched_waking", "pid", true, true},
	{"sched", "sched_wakeup", "pid", true, true},
	{"sched", "sched_wakeup_new", "pid", true, true},
	{"sched", "sched_migrate_task", "pid", true, false},
	{"sched", "sched_pi_setprio", "pid", true, false},
	{"sched", "sched_process_free", "pid", true, false},
	{"sched", "sched_process_hang", "pid", true, false},
	{"sched", "sched_stat_blocked", "pid", false, false},
	{"sched", "sched_stat_iowait", "pid", false, false},
	{"sched", "sched_stat_sleep", "pid", false, false},
	{"sched", "sched_stat_wait", "pid", false, false},
	{"signal", "signal_generate", "pid", true, false},
	{"oom", "mark_victim", "pid", true, false},
	{"oom", "oom_score_adj_update", "pid", true, false},
	{"cgroup", "cgroup_attach_task", "pid", true, false},
};

static const char *const taskless[] = {
	"block:block_*_complete",
	"block:block_io_done",
	"block:block_rq_error",
	"irq:*",
	"irq_vectors:*",
	"jbd2:jbd2_commit_*",
	"jbd2:jbd2_*_commit",
	"napi:napi_poll",
	"net:napi_gro_*",
	"net:netif_receive_skb*",
	"nvme:nvme_complete_rq",
	"power:cpu_idle",
	"scsi:scsi_dispatch_cmd_done",
	"tcp:tcp_retransmit_*",
	"timer:*timer_expire_e*",
	"workqueue:workqueue_execute_*",
	NULL,
};

const struct subject_rule *subject_rule_for(const struct format *format)
{
	for (const struct subject_rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if (*format->name == *rule->name && str_eq(format->name, rule->name) &&
		    str_eq(format->system, rule->system))
			return rule;
	return NULL;
}

bool event_is_taskless(const char *name)
{
	return glob_matches_any(taskless, name);
}
