#!/usr/bin/env bats
# The views of a real recording, which report.bats describes, held to what jq makes of its events.
# shellcheck disable=SC2016,SC2154 # jq has its own variables; `run` sets $stderr
load ../helpers
load ../needs

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_TEST_DIRNAME/report.stream" stream
	repeat-recording stream 1 trace.dat
}

# refuses STATUS REGEX WORD...: kft prints only an error, and a hint.
refuses() {
	run "-$1" --separate-stderr kft "${@:3}"
	equal "$output" ''
	matches "$stderr" "^kft: .*$2"
	matches "$stderr" $'\nhint: '
}

@test "every view counts the calls that the trace shows, under every filter" {
	local filter want by_func='group_by(.func) | map([.[0].func, (map(.count) | add)] | select(.[1] > 0))'
	for filter in '' '-G __x64_sys_read -T vfs_read,rw_verify_area' '-g vfs_read' '-N schedule' \
		'--depth 2' '-p 177' '--tid 178' '--comm reads' '-C 1' '--time 15.5,16.5'; do
		read -ra words <<<"$filter"
		kft report --json "${words[@]}" >events
		want=$(query 'map(select(.event == "ftrace:funcgraph_exit").fields | select(.cut | not) |
			{func, count: 1}) | '"$by_func" events)
		for view in profile tree latency; do kft report "$view" --json "${words[@]}" >"$view.json"; done
		equal "$(jq -ncr '[inputs | {file: input_filename, row: .}] | group_by(.file)[] | map(.row) | '"$by_func" \
			{profile,tree,latency}.json | uniq)" "$want"
		equal "$(kft report flame --folded "${words[@]}" | awk '{ sum += $NF } END { printf "%.0f", sum }')" \
			"$(query 'map(.self) | add' profile.json)"
	done
}

@test "a profile's times are those of the trace's exits, in the order asked for" {
	kft report --json >events
	kft report profile --json --sort func >out
	equal "$(query 'map([.func, .total, .min, .max])')" "$(query 'map(.fields | select(.duration)) |
		group_by(.func) | map([.[0].func] + (map(.duration) | [add, min, max]))' events)"
	for key in count self p99; do
		kft report profile --json -s "$key" --top 4 >top
		equal "$(query "map(.$key)" top)" "$(query "map(.$key) | sort | reverse[:4]")"
	done
	equal "$(kft report profile --csv -s func | tail -n +2)" "$(jq -r '[.[]] | join(",")' out)"
	kft report profile - < <(cat stream) | diff - <(kft report profile)
}

# In late.dat, an interrupt shows inside __legitimize_mnt, which had returned. In early.dat, one shows
# before security_file_open, which had begun. Both are slices of a graph of ls on Linux 6.12.
@test "an interrupt between the kernel's clock and its record counts once, and alike in every view" {
	local by_path='map(select(.func as $func | .path | split(";") | map(select(. == $func)) | length == 1)) |
		group_by(.func) | map([.[0].func, (map(.total) | add)])'
	local file caller func total
	# The totals are the durations that the trace shows for the function's outermost calls.
	for file in 'late try_to_unlazy_next __legitimize_mnt 3275' \
		'early security_file_open do_dentry_open 12965588'; do
		read -r file caller func total <<<"$file"
		cp "$BATS_TEST_DIRNAME/$file.dat" trace.dat
		kft report tree --json >paths
		kft report profile --json --sort func >out
		equal "$(query "$by_path" paths)" "$(query 'map([.func, .total])')"
		equal "$(query 'map(select(.func == "irq_enter_rcu").path | split(";")[-2]) | unique' paths)" "[\"$caller\"]"
		equal "$(query "INDEX(.func).$func.total")" "$total"
	done
}

@test "a page names each filter, in words that make the same page again" {
	local filter named
	for filter in "-G __x64_sys_read -g rw_verify_area --depth 3 -p 177,182 -C 0,1 --comm 'read*'" \
		'-T vfs_read,schedule -N schedule --slower-than 1500ns --tid 182 --max-events 2' \
		"-T vfs_read -e sched_switch -f 'prev_pid > 0' --time 15.000000001, --stop-on sched_switch --after 2s"; do
		eval "kft report flame $filter" >page
		named=$(sed -n 's/.*"filters":\(".*"\),"gaps".*/\1/p' page | jq -r .)
		equal "$(xargs -n 2 <<<"$named" | sort)" "$(xargs -n 2 <<<"$filter" | sort)"
		eval "kft report flame $named" | cmp - page
	done
}

@test "a summary counts by event and by task" {
	kft report --json >events
	kft report summary --json >out
	equal "$(query '.[0] | [.events, .first, .last, (.by_event, .by_task | map([.[]]) | sort)]')" \
		"$(query '[length, .[0].ts, .[-1].ts, (group_by(.event) | map([.[0].event, length])),
			(group_by([.tid, .comm]) | map([.[0].tid, .[0].comm, length]))]' events)"
	kft report summary | grep -qx ' *5  syscalls:sys_enter_getsid'
	kft report summary --csv | grep -qx 'task,reads,182,[0-9]*'
}

@test "latency takes perf's flags, with units or without" {
	buckets() { kft report latency --json -T do_nanosleep "$@" | jq -sc 'map([.from, .to, .count])'; }
	equal "$(buckets)" '[[32000000,64000000,1]]'
	equal "$(buckets --bucket-range 10000)" '[[50000000,60000000,1]]'
	equal "$(buckets --bucket-range 10000000 -n)" '[[50000000,60000000,1]]'
	equal "$(buckets --bucket-range 1us)" '[[1000000,null,1]]'
	equal "$(buckets --min-latency '40 MS' --max-latency 0.1s)" \
		'[[0,40000000,0],[40000000,64000000,1],[64000000,100000000,0],[100000000,null,0]]'
	equal "$(buckets --min-latency 1 --max-latency 1ms --hide-empty)" '[[1000000,null,1]]'
	equal "$(kft report latency --json -G __x64_sys_read | jq -r .func | uniq)" __x64_sys_read
}

@test "diff finds what appeared, vanished and grew, though a filter matches in only one" {
	repeat-recording stream 3 thrice.dat
	kft report profile --json -T vfs_read >once
	kft report diff --json -T vfs_read stream thrice.dat >out
	equal "$(query 'map([.kind, .change, .delta, .count_after])')" \
		"$(query '.[0] | [("path", "function") as $kind | [$kind, "changed", 2 * .total, 3 * .count]]' once)"
	matches "$(kft report diff stream trace.dat)" $'\nnothing changed$'
	head -c 20000 stream >start
	run -1 --separate-stderr kft report diff -T do_nanosleep,vfs_read start stream
	matches "$output" $'\nappeared +54.727 ms +- +54.727 ms +0 +1  do_nanosleep\ngrew .*\nincomplete: in start, '
	run -1 --separate-stderr kft report diff --json -T do_nanosleep stream start
	equal "$(jq -r '"\(.change) \(.path) \(.incomplete)"' <<<"$output" | head -n 1)" 'vanished do_nanosleep true'
	refuses 1 "matches 'vfs_raed'" report diff -T vfs_raed stream trace.dat
}

@test "a view of a damaged recording says that it is incomplete" {
	head -c 20000 stream >start
	for view in summary profile tree latency; do
		run -1 --separate-stderr kft report "$view" start
		equal "${lines[-1]}" 'incomplete: the recording is damaged or cut short'
		run -1 --separate-stderr kft report "$view" --json start
		equal "$(jq .incomplete <<<"$output" | uniq)" true
	done
}

@test "a view that the events cannot give says what to record, and leaves the output as it was" {
	echo precious >kept
	refuses 1 'no calls with durations.*kft record --for profile' report profile -e sched_switch -o kept
	refuses 1 'no stacks.*--call-graph' report flame --paths stacks -o kept
	refuses 1 'stream: .*no stacks' report diff --paths stacks stream stream -o kept
	refuses 1 "matches 'vfs_raed'" report tree -T vfs_raed -o kept
	refuses 1 'in the same task' report latency -e sys_enter_getsid,sys_enter_getsid --tid 178 --comm 'thread*' -o kept
	equal "$(<kept)" precious
	refuses 2 overwrite report diff trace.dat stream -o stream
	run -0 kft report profile --time 1,2
	matches "$output" '^kft: no event passes'
}

@test "a mistyped or misplaced view is named, unless it is a file or a command" {
	refuses 2 "did you mean 'profile'" report profil
	refuses 2 "did you mean 'diff'" report dif stream trace.dat
	refuses 2 "did you mean 'flame'" ftrace flamegraph -T vfs_read
	refuses 2 'kft ftrace latency' ftrace -T vfs_read latency
	refuses 2 'kft report tree' report -i stream tree
	refuses 2 'kft record --for profile' record profile -T vfs_read
	refuses 2 "did you mean 'latency'" record --for latncy
	cp stream profil
	kft report profil | diff - <(kft report)
	install /dev/null summry
	PATH=$PWD:$PATH refuses 1 no-tracefs ftrace summry
	refuses 1 no-tracefs ftrace -- profil
	equal "$(kft __complete report d | tail -n +2 | cut -f1)" diff
	equal "$(kft __complete ftrace profile --sort p | tail -n +2 | cut -f1 | xargs)" 'p50 p99'
}

@test "options that a view cannot use are wrong usage, before tracefs is looked for" {
	needs script
	refuses 2 "'trace' has no --sort.*profile" report --sort self
	refuses 2 "'flame' has no --json" ftrace flame --json
	refuses 2 'needs durations' record --for profile -t function
	refuses 2 'needs something to time' ftrace latency
	refuses 2 'two events, not 3' ftrace latency -e a,b -e c
	refuses 2 'not both' report latency -T vfs_read -e a,b
	refuses 2 'more than 1000 buckets' report latency --bucket-range 1us --max-latency 1s
	refuses 2 'no room' report latency --min-latency 2ms --max-latency 1ms
	refuses 2 'no room' report latency --bucket-range 0
	refuses 2 'two recordings' report diff stream
	refuses 2 'kft report diff --flame' report diff flame stream stream
	refuses 2 'kft report diff --flame' report flame stream stream
	refuses 2 '--json is for a table' report diff --flame --json stream stream
	run -2 script -qec 'kft report diff --flame stream stream' /dev/null </dev/null
	matches "$output" 'give -o diff.html'
	refuses 2 'is past' ftrace --time 0,1us
	run -2 script -qec 'kft report flame' /dev/null </dev/null
	matches "$output" 'give -o flame.html'
}

@test "a function's callers, callees and single calls are those of the trace" {
	kft report --json >events
	# Each whole call, with the function of the entry around it.
	jq -nc 'foreach (inputs | select(.event | test("funcgraph|cut"))) as $e ({};
		($e.tid | tostring) as $t | .call = null |
		if $e.event == "ftrace:funcgraph_entry" then .open[$t] += [$e]
		else .call = ($e | select(.fields.duration and (.fields.cut | not)) | .fields) +
			{ts: .open[$t][-1].ts, tid: $e.tid, caller: (.open[$t][-2].fields.func // "[root]")} |
			.open[$t] |= .[:-1] end; .call | select(.duration))' events >calls
	local sums='map([.[0][$key], length, (map(.duration) | add)]) | sort'
	kft report profile --json --callers-of vfs_read >out
	equal "$(query 'map([.caller, .count, .total]) | sort')" \
		"$(query '"caller" as $key | map(select(.func == "vfs_read")) | group_by(.caller) | '"$sums" calls)"
	kft report profile --json --called-by '[root]' >out
	equal "$(query 'map(select(.count > 0) | [.func, .count, .total]) | sort')" \
		"$(query '"func" as $key | map(select(.caller == "[root]")) | group_by(.func) | '"$sums" calls)"
	kft report profile --json --calls-of vfs_read --called-by ksys_read --top 5 >out
	equal "$(query 'map([.duration, .ts, .tid])')" "$(query 'map(select(.func == "vfs_read" and
		.caller == "ksys_read")) | sort_by(-.duration)[:5] | map([.duration, .ts, .tid])' calls)"
	kft report profile --calls-of vfs_read | grep -qx 'the 20 slowest of 26 calls'
	refuses 1 "no call of 'vfs_raed'" report profile --calls-of vfs_raed
	refuses 2 '--by cannot be used with --callers-of' report profile --callers-of vfs_read --by cpu
}

@test "explain takes its roots from -G and -T, in a recording of a graph" {
	local option
	cp "$BATS_TEST_DIRNAME/slow.dat" trace.dat
	for option in -G -T; do
		kft report --json "$option" anon_pipe_read --slower-than 100ms >events
		kft report explain --json "$option" anon_pipe_read --slower-than 100ms >out
		equal "$(query 'map([.func, .tid]) | sort')" "$(query 'map(select(.fields.duration and
			.fields.depth == 0) | [.fields.func, .tid]) | sort' events)"
		equal "$(query length)" 2
	done
	refuses 1 "matches 'vfs_raed'" report explain -T vfs_raed
}

@test "no caller's row of a recursive function exceeds its total, and sys_NAME is a function" {
	printf ' 0) %s\n' '              |  f() {' '              |    f() {' '  2.000 us    |      f();' \
		'  5.000 us    |    }' '  9.000 us    |  }' >text
	kft report profile --json --callers-of f text >out
	equal "$(query 'map([.caller, .count, .total])')" '[["[root]",1,9000],["f",2,5000]]'
	diff <(kft report profile --called-by sys_read) <(kft report profile --called-by __x64_sys_read)
}

@test "--wakers names the wakers that explain does, in trees that a filter holds" {
	cp "$BATS_TEST_DIRNAME/slow.dat" trace.dat
	kft report flame --wakers --folded --slower-than 100ms >out
	equal "$(sed -E 's/;.*\[woken by ([^]]*)\].*/ \1/' out | sort)" "$(kft report explain --json \
		--slower-than 100ms | jq -r '"\(.comm) \(.parts[0].waker.comm)"' | sort)"
	grep -q '^stalls;.*woken by writer.*pipe_write' out
}
