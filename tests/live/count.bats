#!/usr/bin/env bats
# count, --by and --key, against the workload's own counts and jq's pairing of the same file.
# shellcheck disable=SC2016,SC2153 # jq has variables of its own, and disk.bash sets DISK
load ../helpers

# Older kernels have the first inlined in the second.
keepidle_caller() {
	grep -om1 -w do_tcp_setsockopt /proc/kallsyms || echo tcp_setsockopt
}
load disk

# paired START START_KEY END END_KEY: the durations, where a later start replaces an earlier one.
paired() {
	query 'reduce .[] as $e ({open: {}, times: []};
		if $e.event == "'"$1"'" then .open[$e.fields | '"$2"' | tostring] = $e.ts
		elif $e.event == "'"$3"'" then ($e.fields | '"$4"' | tostring) as $key |
			(if .open[$key] then .times += [$e.ts - .open[$key]] | del(.open[$key]) else . end) |
			if $e.fields.prev_state and $e.fields.prev_state % 256 == 0
			then del(.open[$e.fields.prev_pid | tostring]) else . end
		else . end) | .times' events
}

# has_buckets DURATIONS: the histogram in out has all of them, each in its bucket.
has_buckets() {
	equal "$(query 'map(.count) | [add, .]')" "$(query "$1"' as $times | [($times | length),
		map(. as $row | $times | map(select(. >= $row.from and . < $row.to)) | length)]')"
}

@test "bytes are summed by process and file name, and errors counted by system call" {
	local name=$'=a\e,"b'
	head -c 3000 /dev/zero >"$name"
	trace count --probe 'vfs_read name=file:%pD count' --by comm,name --sum count --json -- \
		dd if="$name" of=/dev/null bs=1000 count=3 status=none
	equal "$(query 'map(select(.by.name | startswith("=a")) | [.by.comm, .count, .sum])')" '[["dd",3,3000]]'
	trace count --syscalls=setsockopt --by func,error --csv -- keepidle 0 5 0
	equal "$(xargs <out)" 'func,error,count,incomplete setsockopt,EINVAL,2,false setsockopt,,1,false'
	refused 2 "the key 'next_com'.*next_comm" count -e sched_switch --by next_com -- true
}

# bats test_tags=any-kernel
@test "a function's calls are counted by argument, return value and caller" {
	trace count -T tcp_sock_set_keepidle_locked --by val,error --json -- keepidle 0 5 0
	equal "$(query 'map([.by.val, .by.error, .count])')" '[[0,"EINVAL",2],[5,null,1]]'
	trace count -T tcp_sock_set_keepidle_locked --by caller --json -- keepidle 0 5 0
	equal "$(query 'map([.by.caller, .count])')" "[[\"$(keepidle_caller)\",3]]"
	trace profile -T tcp_sock_set_keepidle_locked --by caller --json -- keepidle 0 5 0
	equal "$(query 'map([.by.caller, .count])')" "[[\"$(keepidle_caller)\",3]]"
}

@test "system calls are counted by their arguments, live and from a recording" {
	local script='dd if=data of=/dev/null bs=1000 count=9; cat "no such" "no such" .; true'
	local keys=(--by 'comm,fd' --sum retval --json) long
	head -c 2500 /dev/zero >data
	trace count --syscalls=read "${keys[@]}" -- sh -c "$script"
	# The last read of `data` returns 0, and that of the folder fails.
	equal "$(query "map(select(.by.fd | contains(\"$PWD\")) | [.by[], .count, .sum])")" \
		"[[\"dd\",\"0<$PWD/data>\",4,2500],[\"cat\",\"3<$PWD>\",1,0]]"
	kft record --for count --syscalls=read "${keys[@]::4}" -- sh -c "$script" 3>&- 4>&-
	kft report count "${keys[@]}" | diff out -
	printf -v long '%0200d' 0
	trace -1 count --syscalls=openat --by filename,comm,error -- cat 'no such' 'no such' "$long"
	equal "$(count '^"no such" {1,80}cat +ENOENT +2$') $(count "^$long  cat +ENOENT +1$")" '1 1'
	refused 2 "the key 'whichh'.*which" count --syscalls=getitimer --by whichh -- true
}

@test "drops are counted by the name of their reason" {
	needs_feature drop-reasons
	# ksoftirqd may be the one that drops a packet, and a moment later.
	local send='for i in 1 2 3; do echo x >/dev/udp/127.0.0.1/9; done; sleep 0.3'
	trace count -a -e skb:kfree_skb --by reason -- bash -c "$send"
	equal "$(count '^NO_SOCKET +3$')" 1
	trace count -a -e skb:kfree_skb --by reason --json -- bash -c "$send"
	equal "$(query 'map(select(.names.reason == "NO_SOCKET") | "{ \(.by.reason), \"NO_SOCKET\" }")[]')" \
		"$(grep -o '{ [0-9]*, "NO_SOCKET" }' "$T/events/skb/kfree_skb/format")"
}

@test "the scheduler's and the block layer's events pair across tasks" {
	make_slow_disk
	kft record -a -e sched_waking,sched_switch,block_rq_issue,block_rq_complete -- \
		dd if="$DISK" of=/dev/null iflag=direct bs=4k count=20
	kft report --json >events
	kft report latency -n -e block_rq_issue,block_rq_complete --json >out
	equal "$(query 'map(select(.from >= 1e6).count) | add')" 20
	has_buckets "$(paired block:block_rq_issue .sector block:block_rq_complete .sector)"
	kft report latency -n -e sched_waking,sched_switch --json >out
	has_buckets "$(paired sched:sched_waking .pid sched:sched_switch .next_pid)"
	kft report latency -n -e sched_waking,sched_switch --key pid=next_pid --json | diff out -
	kft report latency -e sched_waking,sched_switch --by comm --json >out
	(($(query 'map(select(.by.comm == "dd").count) | add') > 0))
}

# bats test_tags=two-kernels
@test "record --for records what the view's keys need" {
	local keys=(--by 'val,error,caller' --sum retval)
	trace count -T tcp_sock_set_keepidle_locked "${keys[@]}" --json -- keepidle 0 5 0
	equal "$(query 'map([.by[], .count]) | sort')" \
		"$(jq -nc --arg caller "$(keepidle_caller)" '[[0,"EINVAL",$caller,2],[5,null,$caller,1]]')"
	kft record --for count -T tcp_sock_set_keepidle_locked "${keys[@]}" -- keepidle 0 5 0
	kft report count "${keys[@]}" --json | diff out -
}

# bats test_tags=any-kernel
@test "record --for latency and profile take keys too" {
	for view in latency profile; do
		kft record --for "$view" -T tcp_sock_set_keepidle_locked --by error -- keepidle 0 5 0
		kft report "$view" --by error --json >out
		equal "$(query 'group_by(.by.error) | map([.[0].by.error, (map(.count) | add)])')" '[[null,1],["EINVAL",2]]'
	done
}

# bats test_tags=any-kernel
@test "a system call that outlasts the run at both ends is not counted" {
	spawn sleep 1000
	wait_until grep -q nanosleep "/proc/$!/stack"
	trace count -a --syscalls=clock_nanosleep,getsid --by func,comm --json -- marks 2
	equal "$(query 'map(select(.by.comm | IN("sleep", "marks")) | [.by.func, .count])')" '[["getsid",2]]'
}

# bats test_tags=any-kernel
@test "a live table is redrawn on a terminal, and appended on a pipe or between calls" {
	local clear=$'\e\\[H\e\\[2Jfrom [0-9.]+:' count="kft ftrace count -e $MARK_EVENT --by fields.pid --interval 200ms"
	export NO_COLOR=1
	# on_terminal ROWS COMMAND
	on_terminal() { script -qec "stty rows $1; $2" /dev/null </dev/null | tr -d '\r' >out; }

	on_terminal 6 "$count -- sh -c 'marks 20; sleep 0.5; marks 1'"
	(($(count "$clear") >= 3))
	equal "$(count 'from [0-9]')" "$(count "$clear")"
	(($(count '^\.\.\. [0-9]+ more lines$') > 0))
	on_terminal 50 "$count -- marks 3 250 | cat"
	equal "$(count '^from ') $(count '^[123] +1$') $(count $'\e')" '3 3 0'
	on_terminal 50 'kft trace -s -e getsid --interval 200ms marks 3 250'
	(($(count "$clear") >= 3))
	equal "$(count '^getsid +1 ')" 3
	on_terminal 50 'kft trace -S -e getsid --interval 200ms marks 3 250'
	equal "$(count '^from ') $(count '^getsid +1 ') $(count 'getsid\(pid') $(count $'\e')" '3 3 3 0'
}
