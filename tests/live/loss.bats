# Loss is forced by stopping kft while the workload overfills a small buffer.
load ../helpers

# overflow FLOOD AFTER ARGS...: kft is stopped while FLOOD runs, and is running again for AFTER.
overflow() {
	start_gated run "$1; : >flooded; : <run.gate; $2" -m 16K "${@:3}"
	local kft=$!
	kill -STOP "$kft"
	open_gate run
	wait_until test -e flooded
	kill -CONT "$kft"
	wait_until test -s run.out
	open_gate run
	finish "$kft"
	lost=$(sed -n 's/^kft: warning: lost \([0-9]*\) events.*/\1/p' run.err)
	((lost > 0))
}

@test "events delivered and events lost add up to those made, and the gap is marked in its place" {
	overflow 'taskset -c 0 marks 20000' 'marks 5' --json -e "$MARK_EVENT"
	equal "$(query '[(map(select(.event == "kft:lost").fields.count) | add),
		(map(select(.event != "kft:lost")) | length),
		.[0].fields.count + 1 == .[1].fields.pid, (.[-6:] | map(.fields.pid))]' run.out)" \
		"[$lost,$((20005 - lost)),true,[20000,1,2,3,4,5]]"
}

# bats test_tags=two-kernels
@test "a graph's loss is exact too" {
	overflow 'reads 10000' 'reads 5' --json -t function_graph -T read_zero
	equal "$(query '[(map(select(.event == "kft:lost").fields.count) | add),
		(map(select(.event | startswith("ftrace:"))) | length)]' run.out)" \
		"[$lost,$((2 * 10005 - lost))]"
}

# bats test_tags=any-kernel
@test "a graph stays nested after loss" {
	overflow 'reads 5000 & reads 5001; wait' 'reads 3' \
		-G vfs_read -T rw_verify_area,security_file_permission,read_zero
	assert_nested run.out
	grep -qi lost run.out
	equal "$(tail -n 18 run.out | count '\|  vfs_read\(\) \{' -)" 3
}

# bats test_tags=any-kernel
@test "a reader that stalls loses nothing that the spool can hold" {
	kft ftrace -e "$MARK_EVENT" -m 256K -- sh -c 'for i in 1 2 3 4; do marks 3000; sleep 0.3; done
		: >finished' 2>err | { wait_until test -e finished && cat >out; }
	equal "$(<err)" ""
	equal "$(wc -l <out)" 12000
}

# The kernel can drop events during such a read. On one CPU, no event is ever half written.
# bats test_tags=any-kernel
@test "an empty buffer is never read" {
	taskset -c 0 env LD_PRELOAD="$FAULTS_LIBRARY" kft ftrace -e "$MARK_EVENT" -- \
		sh -c 'marks 500; marks 3 150' >out 2>err
	equal "$(count getsid)$(<err)" 503
	[[ ! -e empty-reads ]]
}

# bats test_tags=any-kernel
@test "events that the kernel counts are waited for at the end, and are lost if it never gives them" {
	local run=(env LD_PRELOAD="$FAULTS_LIBRARY" kft ftrace --json -e "$MARK_EVENT" -- taskset -c 0 marks 137)
	FAULT_EMPTY=3 "${run[@]}" >out 2>err
	equal "$(count getsid) $(wc -l <empty-reads)$(<err)" '137 3'
	FAULT_EMPTY=1000000 "${run[@]}" >out 2>err
	equal "$(query 'map([.event, .fields.count])')" '[["kft:lost",137]]'
	matches "$(<err)" 'recorded 137 events that never reached kft.*lost 137 events$'
}

# interfere CODE: runs CODE in kft's instance, where 300 marks are unread. 2 come before, 5 after.
interfere() {
	start_gated run 'marks 2; : <run.gate; marks 300; : >made; : <run.gate; marks 5' \
		--json -e "$MARK_EVENT"
	local kft=$! instances=("$T/instances/kft-$!"-????)
	taskset -p 1 "$(pgrep -x -P "$kft" sh)"
	open_gate run
	wait_until grep -q '"pid":2}' run.out
	kill -STOP "$kft"
	wait_until grep -q '^State:.T' "/proc/$kft/status"
	open_gate run
	wait_until test -e made
	(cd "${instances[0]}" && eval "$1")
	kill -CONT "$kft"
	open_gate run
	finish "$kft"
}

@test "events that another reader takes are counted as lost, in their place" {
	interfere 'grep -c -m 300 getsid trace_pipe'
	equal "$(query 'map(.fields | .pid // -.count)' run.out)" '[1,2,-300,1,2,3,4,5]'
	matches "$(<run.err)" 'recorded 300 events that never reached kft.*lost 300 events$'
}

# bats test_tags=any-kernel
@test "a buffer that something else clears has a gap with no count" {
	interfere ': >trace'
	equal "$(query 'map(.fields.pid // .event)' run.out)" '[1,2,"kft:lost",1,2,3,4,5]'
	matches "$(<run.err)" 'lost events in 1 places that have no count$'
}

# Where the kernel lacks it, $current takes a chain of events, which leaves a discarded record.
@test "times stay right where a read ends in a page that has discarded records" {
	needs_feature current
	trace --json --probe "$MARK_FUNCTION pid=\$current->pid" -- taskset -c 0 marks 8 110
	equal "$(query '[length, ([.[1:], .[:-1]] | transpose | map(.[0].ts - .[1].ts) | min >= 110e6)]')" \
		'[8,true]'
}
