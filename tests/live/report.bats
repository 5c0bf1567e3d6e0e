#!/usr/bin/env bats
# Filters on a recording, held to the kernel's own.
# bats file_tags=any-kernel
load ../helpers

@test "-f keeps the events that the kernel's filter keeps" {
	local instance=$T/instances/filters
	mkdir "$instance"
	later "rmdir $instance"
	cat >work <<-'END'
		for step in rash:-5 dash:0 1ab:7 'a*b:1000' '[x]:-1000' fifteen-letters:3; do
			echo "${step#*:}" >/proc/$$/oom_score_adj
			printf %s "${step%:*}" >/proc/$$/comm
		done
	END
	cat >filters <<-'END'
		oom_score_adj < 0
		oom_score_adj == 0xfffb
		oom_score_adj >= 0x10003
		oom_score_adj & 4 && !(oom_score_adj <= 0) || newcomm == "dash"
		newcomm != "rash" && oldcomm != "das"
		newcomm ~ "?ash"
		newcomm ~ "*a*"
		newcomm ~ "!*a*"
		newcomm ~ "1*" || newcomm ~ "f*"
		newcomm ~ "a\*b"
		newcomm ~ "[!a-c]*"
		CPU == 1 && oom_score_adj > 3
		CPU & 1 || oom_score_adj == 7
	END
	kft record -e task_rename -- taskset 2 bash work
	# In a shell of its own, since bats makes each command of a loop slow.
	# shellcheck disable=SC2016
	taskset 2 bash -c 'event=$1/events/task/task_rename
		while IFS= read -r filter; do
			echo "common_pid == $$ && ($filter)" >"$event/filter"
			printf start >/proc/$$/comm
			echo 1 >"$event/enable"
			. ./work
			echo 0 >"$event/enable"
			echo "$filter" >"$1/trace_marker"
		done' - "$instance" <filters
	sed -n 's/.* newcomm=\([^ ]*\) .*/\1/p; s/.*tracing_mark_write: //p' "$instance/trace" >kernels
	# shellcheck disable=SC2016
	bash -c 'while IFS= read -r filter; do
			kft report -e task_rename -f "newcomm != \"bash\" && newcomm != \"taskset\"" -f "$filter"
			echo "$filter"
		done' <filters | sed 's/.* newcomm=\([^ ]*\) .*/\1/' >ours
	diff kernels ours
	[ "$(wc -l <ours)" -gt 40 ]
}

@test "-f compares a system call's argument as the type that it is printed in" {
	local filter want
	# As an int, the first three are -4321 and the last is 4321.
	# shellcheck disable=SC2016
	echo 'syscall $ENV{KILL}, $_, 0 for -4321, 0xffffef1f, 0x7ffffef1f, 0x7000010e1' >kills
	kft record -e sys_enter_kill -- perl kills
	while read -r want filter; do
		trace --json -e sys_enter_kill -f "$filter" -- perl kills
		equal "$filter: $(query 'map(.fields.pid)')" "$filter: $want"
		kft report --json -e sys_enter_kill -f "$filter" >out
		equal "$filter: $(query 'map(.fields.pid)')" "$filter: $want"
	done <<-'END'
		[-4321,-4321,-4321] pid < 0
		[-4321,-4321,-4321] pid == -4321 && sig == 0
		[4321] pid > -4321 && pid <= 4321
		[-4321] pid == 0xffffef1f
	END
}

# bats test_tags=slow
@test "-p follows the children in a file of trace-cmd's" {
	trace-cmd record -e sched_process_fork -e "$MARK_EVENT" bash -c 'family 2 2 >first; family 1 1'
	kft report --json -e "$MARK_EVENT" -p "$(awk '/^main/ { print $2 }' first)" >out
	diff <(cut -d ' ' -f 2 first | sort) <(jq .tid out | sort)
}
