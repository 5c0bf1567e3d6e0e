# What each architecture does in its own way.
# shellcheck disable=SC2016 # the dollar signs are kft's
# bats file_tags=main-job,two-kernels
load ../helpers

# assert_layouts FILE: it has the values in tests/workloads/layouts.c.
assert_layouts() {
	matches "$(<"$1")" 'filename: folder, flags: DIRECTORY\|NOFOLLOW\).*st_mode: DIR\|0751, .*st_uid: 12, st_gid: 34,'
	matches "$(<"$1")" 'fadvise64\(fd: [^,]*, offset: 5, len: 6, advice: RANDOM\)'
	matches "$(<"$1")" 'epoll_pwait.*events: IN, data: 0x1111 }, \{ events: IN, data: 0x2222 }'
}

@test "each call of a function has its own user stack, also from a signal handler" {
	trace --json --call-graph u -T "$MARK_FUNCTION" -- callers mark signal threads 1 2
	equal "$(grep -v 'counts each user stack as a missed hit' err)" ''
	equal "$(query 'map([(.ustack[] | select(.file // "" | endswith("callers")).func), .ustack_end] | join(" "))[]')" \
		"$(printf '%s whole\n' 'on_left main _start' 'handler interrupted main _start' 'leaf path_'{0,1}' work')"
}

@test "calls in quick succession have their own arguments, and a graph has no probe or clock in it" {
	trace --json -t function_graph -T find_task_by_vpid --graph-opts args -- marks 30
	equal "$(query 'map(.fields.args.vnr // empty)')" "[$(seq -s, 30)]"
	trace -G sys_getsid -T 'find_task_by_vpid,*kprobe*,*kretprobe*,*debug*,*brk*,*step*,*counter_read*' \
		--graph-opts noirqs --probe find_task_by_vpid --probe find_task_by_vpid%return -- marks 3
	equal "$(grep -oE '\| +[a-z_0-9.]+\(' out | tr -d '| (' | sort | uniq -c | xargs)" "3 $MARK_FUNCTION 3 find_task_by_vpid"
}

@test "a probe's kernel stack has the direct caller, as the function tracer's has" {
	trace --json --call-graph k -T find_task_by_vpid --probe find_task_by_vpid -- marks 1
	equal "$(query 'map(.kstack // empty | map(.func)[:2]) | [length, unique[]]')" \
		"[2,[\"find_task_by_vpid\",\"$MARK_FUNCTION\"]]"
}

@test "flags and structs are decoded by the tables of the machine that recorded them" {
	kft trace -o here layouts
	assert_layouts here
	kft trace -o there -i "$ROOT/tests/recordings/arm64-16k.dat"
	assert_layouts there
	kft report --show-lines -i "$ROOT/tests/recordings/v1-calls.dat" 2>&1 |
		diff "$ROOT/tests/recordings/v1-calls.dat.txt" -
}
