/* A task's role in the run. A new task inherits its parent's. A BPF program includes this too. */
#pragma once

enum task_role {
	ROLE_TRACED = 1 << 0,
	ROLE_WITH_THREADS = 1 << 1,
	ROLE_WITH_CHILDREN = 1 << 2,
	ROLE_BEFORE_EXEC = 1 << 3, /* it will exec the command, but still runs kft's code */
	ROLE_KFT = 1 << 4,
};

static inline unsigned int role_of_child(unsigned int parent, int is_thread)
{
	if (is_thread)
		return parent & (ROLE_WITH_THREADS | ROLE_KFT) ? parent : 0;
	return parent & ROLE_WITH_CHILDREN ? parent | ROLE_WITH_THREADS : 0;
}
