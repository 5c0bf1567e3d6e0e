#!/usr/bin/env bats
# --slower-than, --errors, and the values of a graph.
# shellcheck disable=SC2016 # jq has variables of its own
load ../helpers

EXITS='map(select(.event == "ftrace:funcgraph_exit").fields)'

has_fprobes() {
	grep -qF '<func-name>[%return]' "$T/README"
}

@test "--errors gives the chain down to the call that refused, and the file has every value" {
	local functions='tcp_setsockopt,tcp_sock_set_keepidle_locked,release_sock'
	kft record --errors --graph-opts args -G sys_setsockopt -T "$functions" -- \
		keepidle 5 0 7 2>said
	equal "$(grep -c ': ok$' said) $(grep -c 'keepidle 0: EINVAL' said)" '2 1'
	kft report >out 2>err
	equal "$(<err)" ''
	assert_nested
	matches "$(cut -d '|' -f 3- out | xargs)" '^'"$ENTRY"'setsockopt\(.*\) \{ tcp_setsockopt\(sk=0x[0-9a-f]+, level=6, optname=4, [^{]*\) \{ tcp_sock_set_keepidle_locked\(sk=0x[0-9a-f]+, val=0\); /\* ret=-EINVAL \*/ \} /\* tcp_setsockopt ret=-EINVAL \*/ \} /\* '"$ENTRY"'setsockopt ret=-EINVAL \*/$'
	kft report --json >out
	equal "$(query "$EXITS | map([.retval, .error]) | unique")" '[[-22,"EINVAL"]]'
	kft report profile --json >out
	equal "$(query 'map(.count)')" '[1,1,1]'
}

@test "--slower-than gives the two slow reads of 600, which slept, live and from a pipe" {
	kft record -o - --slower-than 150ms -G vfs_read -T 'timerfd_read*,read_zero,schedule' -- \
		slow-reads 600 200 >stream 2>err
	kft report --json stream >out
	# On a busy host others may be slow too, but they do not sleep.
	local slept="$EXITS"' | map(select(.split.asleep > 100e6))'
	equal "$(query "$slept | map([.func, .duration == (.split | add), .split.unknown])")" \
		'[["vfs_read",true,0],["vfs_read",true,0]]'
	equal "$(query "$EXITS"' | map(select(.depth == 0) | .duration > 150e6) | unique')" '[true]'
	equal "$(query "$EXITS"' | map(select(.func | startswith("timerfd"))) | length')" 2
	equal "$(query 'map(.event | select(startswith("ftrace:") | not))')" '[]'
	kft report --json --slower-than 0ns -T read_zero stream >out
	equal "$(query "$EXITS | length")" 598
	kft report -e sched_switch stream >out
	(($(count 'sched_switch: +prev_comm=slow-reads') >= 2))
}

# bats test_tags=any-kernel
@test "a task that shares its CPU waits for it, and repeats fold" {
	spawn taskset -c 0 sh -c 'while :; do :; done'
	trace --slower-than 40ms -G sys_getrandom -T chacha_block_generic -- \
		taskset -c 0 perl -e '$b = "x" x 1e6; syscall($ENV{GETRANDOM}, $b, 1e6, 0)'
	assert_nested
	matches "$(<out)" 'more times \*/.*waiting for a CPU [1-9][0-9]+\.[0-9]+ ms, interrupts'
}

# bats test_tags=any-kernel
@test "retval shows an int's error by name and nothing for void, and a kill leaves no probe" {
	start_gated run 'keepidle 0 9; sleep 60' --graph-opts retval -T tcp_setsockopt,release_sock
	local pid=$! guardian
	guardian=$(guardian_of "$pid")
	open_gate run
	wait_until grep -q 'tcp_setsockopt ret=0 ' run.out
	equal "$(cut -d '|' -f 3 run.out | join_leaves | head -n 6 | xargs)" \
		'tcp_setsockopt() { release_sock(); } /* tcp_setsockopt ret=-EINVAL */ tcp_setsockopt() { release_sock(); } /* tcp_setsockopt ret=0 */'
	kill -KILL -- "-$pid"
	wait_until is_gone "$guardian"
}

# bats test_tags=two-kernels
@test "without fprobes, --errors says which values it lacks and how to get them" {
	[[ ! -e $T/options/funcgraph-retval ]] || skip "this kernel's graph has every return value"
	if has_fprobes; then
		kft ftrace --errors -G sys_mount --dry-run -- true >out 2>err
		matches "$(<err)$(<out)" 'a probe on every function.*f:kft_[0-9a-f_]+/returned \*%return'
		return
	fi
	refused 1 'every function.*hint: name at most 200 with -T' --errors --graph-opts args -- true
}

@test "a probe at a root's entry or return shows with each slow call, and with no other" {
	echo text >file
	local probes=(--probe 'in=vfs_read n=file:%pD' --probe 'out=vfs_read%return')
	trace --json --slower-than 1ns -T vfs_read "${probes[@]}" -- dd if=file of=/dev/null status=none
	equal "$(query 'map(.fields.n | select(. == "file")) | length')" 2
	kft record --slower-than 150ms -T vfs_read "${probes[@]}" -- slow-reads 30 200 2>err
	matches "$(<err)" "wrote trace.dat: ([0-9]+) events.*counts every event in the file"
	local recorded=${BASH_REMATCH[1]} calls
	kft report --json >out
	calls=$(query "$EXITS | length")
	((calls >= 2 && calls < 30))
	equal "$(count ':in"') $(count ':out"') $(count '"n":"\[timerfd\]"')" "$calls $calls 2"
	kft report summary --json >counts 2>err
	equal "$(jq .events counts)" "$(count .)"
	matches "$(<err)" "counts the $(count .) events that 'kft report' shows; trace.dat holds $recorded in all"
}

# bats test_tags=two-kernels
@test "--errors shows the probe of the call that failed, and of no other" {
	mkdir folder
	trace -1 --json --errors -T vfs_read --probe 'in=vfs_read n=file:%pD' -- dd if=folder status=none
	equal "$(query 'map(.fields | .n // .error // .func) | sort')" '["EISDIR","folder","vfs_read"]'
}
