#!/usr/bin/env bats
# Counting and timing in the kernel, against --every-event and the workloads' own counts.
# shellcheck disable=SC2016 # jq and the inner shells have variables of their own
load ../helpers

# Shell code that succeeds while no tracer and no mark's event is on.
NO_TRACER="! grep -qs '^function\|getsid' $T/current_tracer $T/instances/*/current_tracer $T/instances/*/set_event"
TOTALS='group_by([.func, .by]) | map([.[0].func, (.[0].by // {})[], (map(.count) | add), .[0].cut])'

# needs_tallies ARGS...: skips the rest of the test if this kernel cannot count for such a run.
needs_tallies() {
	if [[ " $* " == *" -T "* ]]; then needs_feature function-tallies; else needs_feature tallies; fi
}

# in_kernel ARGS... -- CODE: traces the shell code as JSON, and fails if that takes the event path.
in_kernel() {
	needs_tallies "$@"
	trace "$1" --json "${@:2:$#-2}" sh -c "${*: -1}; $NO_TRACER"
}

# both JQ WANT ARGS... -- CODE: each path gives that answer. The kernel's output stays in `out`.
both() {
	trace "$3" --every-event --json "${@:4:$#-4}" sh -c "${*: -1}; ! { $NO_TRACER; }"
	equal "$(query "$1")" "$2"
	in_kernel "${@:3}"
	equal "$(query "$1")" "$2"
}

# start_in_kernel NAME ARGS...
start_in_kernel() {
	needs_tallies "$@"
	start_trace "$@"
	sh -c "$NO_TRACER"
}

# end_trace PID
end_trace() {
	kill -INT "$1"
	finish "$1"
}

# bats test_tags=any-kernel
@test "functions and events are counted in the kernel as they are from events" {
	both 'group_by(.by.func // .by.event) | map(map("\(.by.comm) \(.count)") | sort) | [length, unique[]]' \
		'[3,["a 2","b 1","marks 300","renames 1"]]' \
		count -T "$MARK_FUNCTION" -e "$MARK_EVENT,sys_exit_getsid" --by comm,func,event -- \
		'marks 300; renames a b a'
}

# bats test_tags=slow
@test "a count with no keys has the target's calls, or with -a everyone's" {
	local counts='map([.by.func // .by.event, .count]) | sort' kft
	start_in_kernel all count -T "$MARK_FUNCTION" -e "$MARK_EVENT" --json
	kft=$!
	start_gated own 'marks 20' count -T "$MARK_FUNCTION" -e "$MARK_EVENT" --json
	marks 300
	open_gate own
	finish "$!"
	end_trace "$kft"
	equal "$(query "$counts" own.out)" "[[\"$MARK_FUNCTION\",20],[\"$MARK_EVENT\",20]]"
	equal "$(query "$counts" all.out)" "[[\"$MARK_FUNCTION\",320],[\"$MARK_EVENT\",320]]"
}

# bats test_tags=slow
@test "a call in an interrupt is timed, and shows as slow, with the interrupt's own depth" {
	both 'map(select(.event == "ftrace:funcgraph_exit").fields.depth) | [length >= 5, unique]' '[true,[0]]' \
		trace -a --slower-than 0ns -T hrtimer_interrupt -- 'marks 6 20'
	in_kernel latency -a -T hrtimer_interrupt -- 'marks 6 20'
	query 'map(.count) | add >= 5' | grep -x true
}

# bats test_tags=two-kernels
@test "calls are timed in the kernel under sleep, recursion and a move to another CPU" {
	in_kernel latency --hide-empty --min-latency 19ms --bucket-range 1ms \
		-T do_nanosleep,ep_loop_check_proc,sys_sched_setaffinity -- 'naps 5 20; naps 1 100'
	equal "$(query "$TOTALS")" \
		'[["'"$ENTRY"'sched_setaffinity",6,0],["do_nanosleep",6,0],["ep_loop_check_proc",36,0]]'
	# The workload's clock is not the tracer's, and may run a little slower.
	query 'map(select(.func == "do_nanosleep")) | .[0].from >= 19e6 and .[-1].from >= 99e6 and
		(map(.from * .count) | add) <= '"$(awk '/^slept/ { ns += $2 } END { print ns }' err)"' * 1.01' |
		grep -x true
}

# bats test_tags=slow
@test "both paths time the command's own exec, a second thread's exec, and cut a call that is open" {
	mkfifo gate
	both "$TOTALS"' | map(select(.[0] == "fifo_open" or .[1] == "sh" or .[1] == "true"))' \
		'[["'"$ENTRY"'execve","sh",1,0],["'"$ENTRY"'execve","true",1,0],["fifo_open","cat",0,1]]' \
		latency -T sys_execve,fifo_open --by comm -- \
		'odd-calls exec /bin/true; cat gate & echo $! >>waiters; until grep -q fifo_open /proc/$!/stack; do :; done'
	xargs kill <waiters
}

# bats test_tags=slow
@test "a call that its task dies in is cut, and leaves no trampoline in the kernel" {
	echo 1 >/proc/sys/net/core/bpf_jit_kallsyms
	trace latency --json -T get_signal --by comm -- sh -c \
		'for i in $(seq 20); do sleep 99 & until grep -q nanosleep /proc/$!/stack; do :; done; kill $!; wait; done'
	equal "$(query "$TOTALS"' | map(select(.[1] == "sleep")[2:])')" '[[0,20]]'
	wait_until eval '! grep -q "bpf_trampoline_[0-9]" /proc/kallsyms'
}

# bats test_tags=slow
@test "calls beyond those that can be open at once are lost, with the cause" {
	in_kernel latency -T sys_futex -- 'ulimit -s 64; family 8000 0 >tasks'
	matches "$(<err)" 'too many calls were open at once.*--every-event'
	equal "$(query 'all(.incomplete)') $(grep -c 'larger buffer' err)" 'true 0'
}

# bats test_tags=slow
@test "a call whose exit is lost is not taken to have hung" {
	needs_feature function-tallies
	mkfifo answer never
	start_gated run 'sh -c "exec 3<>answer; : >waits; read x <&3; : <never" &
		until [ -e full ]; do sleep 0.1; done; reads 4000; echo >answer; sleep 0.3; : >answered; : <run.gate' \
		trace -m 64K --slower-than 0ns -T vfs_read
	local kft=$!
	sh -c "$NO_TRACER"
	open_gate run
	wait_until test -e waits
	sleep 1
	kill -STOP "$kft"
	: >full
	wait_until test -e answered
	kill -CONT "$kft"
	sleep 1
	open_gate run
	finish "$kft"
	: >never
	matches "$(<run.err)" 'lost [0-9]+ events'
	equal "$(grep -c 'until the trace ended' run.out)" 0
}

# bats test_tags=slow
@test "--slower-than gives the same trees on both paths, and counts the quick calls" {
	local shape='map(select(.event | startswith("ftrace:")) | [.comm, .fields.func, .fields.depth, (keys + (.fields | keys) | length)])'
	local slept='map(.fields | select(.split.asleep > 300e6) | .duration == (.split | add) and .split.unknown == 0)'
	local args=(trace --slower-than 350ms -T vfs_read) want
	trace "${args[@]}" --every-event --json -- slow-reads 300 400
	want=$(query "$shape")
	equal "$(jq length <<<"$want")" 4
	in_kernel "${args[@]}" -- 'slow-reads 300 400'
	equal "$(query "$shape") $(query "$slept")" "$want [true,true]"
	in_kernel trace --slower-than 20ms -T do_nanosleep -- 'marks 3 25'
	equal "$(query 'map(select(.fields.duration > 20e6)) | length')" 2
	in_kernel trace --slower-than 1m -T do_nanosleep -- 'marks 8 20'
	matches "$(<err)" 'no root call took that long.*the slowest of 7 took (19|[2-9][0-9]|[0-9]{3,})\.'
}

# bats test_tags=slow
@test "--slower-than shows a call that never returns, and recursion, on both paths" {
	mkfifo gate
	both 'map(select(.fields.func == "fifo_open") | [.comm, .event])' \
		'[["cat","ftrace:funcgraph_entry"],["cat","kft:cut"]]' trace --slower-than 200ms -T fifo_open -- \
		'cat gate & echo $! >>waiters; until grep -q fifo_open /proc/$!/stack; do :; done; sleep 0.4'
	xargs kill <waiters
	both 'map(select(.event == "ftrace:funcgraph_exit").fields.depth) | group_by(.) | map(length)' '[6,4,2]' \
		trace --slower-than 0ns -T ep_loop_check_proc -- 'naps 2 0'
}

# bats test_tags=slow
@test "the kernel follows a target's threads and children, and leaves other tasks out" {
	local family kft option
	for option in --inherit --no-inherit; do
		start_family 2 3
		family=$!
		start_in_kernel run count -p "$family" "$option" -e "$MARK_EVENT" --by comm,tid --json
		kft=$!
		marks 3
		kill -USR1 "$family"
		finish "$kft"
		[[ $option == --inherit ]] || sed -i '/^child/d' tasks
		equal "$(query 'map("\(.by.comm) \(.by.tid) \(.count)") | sort[]' run.out)" "$(sort tasks | sed 's/$/ 1/')"
		rm tasks
	done
}

# bats test_tags=slow
@test "-a counts the interrupts that land on kft, and none of its own calls" {
	both '[any(.by.comm == "kft" and .by.func == "vfs_read"), any(.by.comm == "swapper/0"), (.[] | select(.by.comm == "reads" and .by.func == "read_zero").count)]' \
		'[false,false,500]' count -a -T vfs_read,read_zero,hrtimer_interrupt --by comm,func -- 'reads 500; sleep 0.3'
	query 'any(.by.comm == "<idle>")' | grep -x true
}

# bats test_tags=slow
@test "a wake-up counts for the task that is woken" {
	both 'map(select(.by.comm != "marks" and .by.comm != "sh").count) | add >= 5' true \
		count -e "sched_waking,$MARK_EVENT" --by comm -- 'marks 11 30'
}

# bats test_tags=slow
@test "the kernel counts a cgroup's tasks from the moment that they join, and after a restart" {
	local group=/sys/fs/cgroup/counted kft
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 cgroup2 /sys/fs/cgroup
	mkdir -p $group/below
	later "find $group -depth -type d -exec rmdir {} +"
	start_in_kernel run latency --cgroup /counted -T "$MARK_FUNCTION" --json
	kft=$!
	marks 100
	clone-into $group marks 1
	sh -c "echo \$\$ >$group/below/cgroup.procs; marks 2; echo \$\$ >$group/../cgroup.procs; marks 200"
	rmdir $group/below $group
	mkdir $group
	clone-into $group marks 4
	end_trace "$kft"
	equal "$(query '[(map(.count) | add), any(.incomplete)]' run.out)" '[7,false]'
}

# bats test_tags=slow
@test "an interval has its own calls, even while kft is stopped" {
	needs_feature tallies
	start_gated run 'for n in 1 2 3; do marks $n; sleep 0.5; done; : >marked' \
		count -e "$MARK_EVENT" --by tid --interval 250ms --json
	local kft=$!
	sh -c "$NO_TRACER"
	kill -STOP "$kft"
	open_gate run
	wait_until test -e marked
	kill -CONT "$kft"
	finish "$kft"
	equal "$(query 'group_by(.by.tid) | map(map(.count) | add)' run.out)" '[1,2,3]'
	query 'group_by(.interval) | length >= 3 and all(length == 1)' run.out | grep -x true
}

# bats test_tags=slow
@test "every interval that a loss may reach is incomplete, on both paths" {
	local flood='taskset -c 1 renames $(seq 9000)' kft path
	for path in '' --every-event; do
		rm -f run.* flooded
		start_gated run "sleep 0.6; $flood; taskset -c 0 marks 6 200; $flood; : >flooded" \
			count ${path:+"$path"} -m 16K -e "$MARK_EVENT" --by comm --interval 250ms --json
		kft=$!
		kill -STOP "$kft"
		open_gate run
		wait_until test -e flooded
		kill -CONT "$kft"
		finish "$kft"
		equal "$(query '[(map(.interval) | unique | length > 1), all(.incomplete)]' run.out)" '[true,true]'
	done
}

# bats test_tags=slow
@test "keys beyond the kernel's slots are all counted, or reported as lost" {
	local names="renames \$(seq 9000); : >renamed" kft lost
	in_kernel count -e "$MARK_EVENT" --by comm -- "$names"
	equal "$(query '[length, (map(.count) | unique[]), any(.incomplete)]')" '[9001,1,false]'
	rm renamed
	start_gated run "$names" count -m 16K -e "$MARK_EVENT" --by comm --json
	kft=$!
	kill -STOP "$kft"
	open_gate run
	wait_until test -e renamed
	kill -CONT "$kft"
	finish "$kft"
	lost=$(sed -n 's/^kft: warning: lost \([0-9]*\) events$/\1/p' run.err)
	equal "$(query "[length + $lost, all(.incomplete)]" run.out)" '[9001,true]'
}

# bats test_tags=slow
@test "busy tasks that share a CPU lose no call" {
	in_kernel latency -T read_zero -- 'for i in 1 2 3; do taskset -c 0 reads 50000 & done; chrt -f 1 taskset -c 0 marks 200 2; wait'
	equal "$(query '[(map(.count) | add), .[0].cut, any(.incomplete)]')" '[150000,0,false]'
}

# bats test_tags=slow
@test "--dry-run names the path, and what the kernel cannot count takes the other one" {
	needs_feature function-tallies
	local words
	trace count --dry-run -T "$MARK_FUNCTION" -- marks 3
	matches "$(<err)" 'would count in the kernel'
	sh out >traced
	equal "$(count "$MARK_FUNCTION" traced)" 3
	for words in '-T m_start:several functions' '-T vfs_*:1 to 16' '-T vfs_read --comm a:filter' \
		'-T _raw_spin_lock_irqsave:may call' '-e sched_switch --by next_pid:key' '-e sched_switch --every-event:--every-event'; do
		# shellcheck disable=SC2086 # several words
		(set -f && trace count --dry-run ${words%:*})
		matches "$(<err)" "would take every event: .*${words##*:}"
	done
	setpriv --bounding-set -bpf,-sys_admin,-perfmon kft ftrace count -e "$MARK_EVENT" --csv -- \
		sh -c "marks 3; ! { $NO_TRACER; }" >out 2>err
	equal "$(tail -n 1 out)$(<err)" "$MARK_EVENT,,3,false"
}

# bats test_tags=slow
@test "a killed run leaves no program attached" {
	start_in_kernel run latency -T "$MARK_FUNCTION"
	local kft=$!
	grep -q "$MARK_FUNCTION" "$T/enabled_functions"
	kill -KILL "$kft"
	finish "$kft" 137
	wait_until eval "! grep -q $MARK_FUNCTION $T/enabled_functions && ! compgen -G '$T/instances/kft-*'"
}
