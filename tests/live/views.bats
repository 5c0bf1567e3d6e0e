#!/usr/bin/env bats
# The views, against workloads whose calls and sleeps are known.
# shellcheck disable=SC2016 # jq has its own variables
# bats file_tags=any-kernel
load ../helpers

@test "a profile and a tree are right under sleep, recursion and a move to another CPU" {
	trace profile --json -T 'do_nanosleep,ep_loop_check_proc,*sys_sched_setaffinity,ktime_get' \
		-- naps 6 20
	local slept
	slept=$(sed -n 's/^slept //p' err)
	equal "$(query 'INDEX(.func) | [.do_nanosleep.count, .'"$ENTRY"'sched_setaffinity.count,
		.ep_loop_check_proc.count]')" '[6,6,36]'
	# The workload's clock is not the tracer's, and may run a little slower.
	query 'INDEX(.func) | .do_nanosleep | .min >= 19e6 and .total <= '"$slept"' * 1.01' | grep -x true
	query 'INDEX(.func) | .ep_loop_check_proc | .total < .avg * .count and .total >= .self' | grep -x true
	query 'all(.cut == 0 and .incomplete == false and .min <= .p50 and .p99 <= .max)' | grep -x true
}

@test "a latency has one sleep in its bucket, and every one of 200,000 quick calls" {
	trace latency --json --hide-empty -T do_nanosleep,read_zero -m 32M \
		-- sh -c 'naps 1 100; reads 200000'
	local slept
	slept=$(sed -n 's/^slept //p' err)
	equal "$(query 'map(select(.func == "do_nanosleep") |
		[.count, .from <= '"$slept"', .to > 1e8, .to == 2 * .from or .to == 1e9])')" '[[1,true,true,true]]'
	equal "$(query '[(map(select(.func == "read_zero").count) | add), any(.incomplete)]')" '[200000,false]'
}

@test "a view of a trace that has lost events says so" {
	start_gated run 'reads 10000; : >flooded' latency --every-event -m 16K -T read_zero
	local kft=$! lost calls cut
	kill -STOP "$kft"
	open_gate run
	wait_until test -e flooded
	kill -CONT "$kft"
	finish "$kft"
	lost=$(sed -n 's/^incomplete: \([0-9]*\) events were lost$/\1/p' run.out)
	calls=$(sed -n 's/^read_zero: \([0-9]*\) calls.*/\1/p' run.out)
	cut=$(sed -n 's/^read_zero: .*, and \([0-9]*\) cut$/\1/p' run.out)
	equal "$((2 * calls + lost + cut))" 20000
	grep -q "^kft: warning: lost $lost events" run.err
}

@test "--for records what a view needs, and the report is what a live run prints" {
	local shape='map(del(.total, .self))'
	kft record --for tree -T ep_loop_check_proc -- naps 2 0
	kft report tree --json --comm naps >recorded
	trace tree --json --comm naps --time 1, -T ep_loop_check_proc -- sh -c 'naps 2 0; cp "$(command -v naps)" other; ./other 1 0'
	equal "$(query "$shape")" "$(query "$shape" recorded)"
	equal "$(query 'map([.depth, .count])')" '[[0,6],[1,4],[2,2]]'

	kft record --for latency -e sys_enter_read,sys_exit_read -- slow-reads 60 50
	kft report latency --json --min-latency 49ms --max-latency 10m --bucket-range 10m >out
	equal "$(query '[(map(.count) | add), .[1].count >= 2, .[0].event, .[0].unpaired]')" \
		'[60,true,"syscalls:sys_enter_read",0]'
}

@test "Ctrl-C prints the view, and a page on stdout has none of the command's output" {
	start_trace run summary --json -e "$MARK_EVENT"
	local kft=$!
	marks 7
	kill -INT "$kft"
	finish "$kft"
	equal "$(query '.[0] | [.events, .by_task[0].comm, .lost]' run.out)" '[7,"marks",0]'

	trace -7 flame -e "$MARK_EVENT" --call-graph -- sh -c 'echo spoken; marks 3; exit 7'
	equal "$(head -n 1 out) $(<err)" '<!DOCTYPE html> spoken'
	grep -qF '["marks","task",""]' out
}
