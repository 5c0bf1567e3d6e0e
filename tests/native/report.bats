#!/usr/bin/env bats
# kft report, on a real recording: --header shows its command. The shell is 174; family is 177, with
# threads 178 and 179 and children 180 and 181; 182 reads 3 times on CPU 0, and 183 twice on CPU 1.
# shellcheck disable=SC2016,SC2154 # jq has its own variables; `run` sets $stderr
load ../helpers
load ../needs

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_TEST_DIRNAME/report.stream" stream
	repeat-recording stream 1 trace.dat
}

# keeps CONDITION OPTION...: the filters keep what jq's condition does, levels and cuts aside.
keeps() {
	local facts='select(.event != "kft:cut") | del(.fields.depth, .fields.cut)'
	kft report --json | jq -c "select($1) | $facts" >want
	[ -s want ]
	kft report --json "${@:2}" | jq -c "$facts" | diff want -
	kft report "${@:2}" >out
	! grep -q ' | ' out || assert_nested
}

# unmatched REGEX OPTION...: refused before any output for a file, and at the end for a pipe.
unmatched() {
	run -1 --separate-stderr kft report "${@:2}"
	equal "$output" ''
	matches "$stderr" "$1"
	run -1 --separate-stderr kft report - "${@:2}" < <(cat stream)
	matches "$stderr" "$1"
}

@test "a file, a stream and a pipe print the same, wherever it goes" {
	kft report >out
	assert_nested
	kft report trace -i stream | diff out -
	kft report - < <(cat stream) | diff out -
	kft report stream -o copy
	diff out copy
}

@test "--header tells how it was made" {
	for file in stream trace.dat; do
		kft report --header --json "$file" >out
		jq -e '.events == 1514 and .lost == 0 and .probes == [] and (.kernel | test("6.12"))' out
		kft report --header "$file" | grep -q '^command  *kft record .* sleep 0.05.$'
	done
}

@test "the recording is never overwritten, and a refusal leaves the output as it was" {
	ln -s stream link
	run -2 kft report stream -o link
	run -2 bash -c 'kft report stream >>stream'
	cmp stream "$BATS_TEST_DIRNAME/report.stream"
	echo precious >kept
	run -1 kft report -T nothing -o kept
	equal "$(<kept)" precious
}

@test "no command writes text over any recording, by any of its names" {
	local name words
	cp stream b.dat.part && cp trace.dat trace.dat.old && ln trace.dat.old hard && ln -s trace.dat.old soft
	printf 'PERFILE2 and the rest' >perf.data
	gzip -c trace.dat >b.dat.gz
	cksum ./* >"$BATS_TEST_TMPDIR/.before"
	for name in b.dat.part trace.dat.old hard soft perf.data b.dat.gz; do
		for words in report 'report summary' 'report --header' 'report diff stream trace.dat' 'trace -i stream' \
			'ftrace -a' 'ftrace --dry-run -a' 'trace -a' 'probe run vfs_read'; do
			# shellcheck disable=SC2086 # several words
			run -1 kft $words -o "$name"
			matches "$output" "^kft: $name is a recording.*hint: "
		done
		run -1 kft convert -f --to-chrome "$name"
	done
	run -1 kft convert -f --to-dat perf.data
	run -1 bash -c 'kft report >>b.dat.part'
	run -1 bash -c 'kft report -o /dev/stdout >>hard'
	cksum ./* | diff .before -
	run -1 flock new.part kft report -o new.part
	echo kept >log
	kft report --header -o /dev/stdout >>log
	equal "$(head -n 1 log)" kept
}

@test "an output is open to no more users than its inputs" {
	mode() { kft "$@" && stat -c %a out && rm out; }
	umask 022
	chmod 600 stream && chmod 664 trace.dat
	equal "$(mode report -o out stream) $(mode report summary -o out stream) $(mode report -o out)" '600 600 644'
	equal "$(mode report diff -o out trace.dat stream) $(mode report -o out - < <(cat trace.dat))" '600 600'
	chmod 640 stream
	equal "$(mode report -o out stream) $(umask 077 && mode report -o out stream)" '640 600'
	install -m 666 /dev/null out
	run -1 kft report -T nothing -o out stream
	equal "$(stat -c %a out) $(mode report -o out stream)" '666 640'
}

@test "a limit on a file's size is an error, and no signal" {
	local words
	for words in 'report -o out' 'report >out' 'report flame -o out' 'report tree --json -o out' \
		'convert --to-chrome - >out' 'report -h >out'; do
		run -1 bash -c "ulimit -f 1; kft $words"
		matches "$output" $'^kft: cannot write .*: File too large\nhint: .ulimit -f. limits a file to 1024 bytes'
	done
}

@test "a pipe's events show as they arrive, and a cut one fails after them" {
	mkfifo pipe
	kft report -i pipe >out 2>err 3>&- &
	exec 5>pipe
	head -c 20000 stream >&5
	wait_until grep -q 'main-1-177' out
	exec 5>&-
	finish $! 1
	assert_nested
	matches "$(<err)" $'^kft: pipe is incomplete: it ends at byte 20000.*\nhint: '
}

@test "a closed pipe ends it quietly, and a full disk does not" {
	repeat-recording stream 20 long.dat
	run -0 --separate-stderr bash -o pipefail -c 'kft report long.dat | head -n 1'
	equal "${#lines[@]} $stderr" '1 '
	run -1 kft report -o /dev/full
	matches "$output" 'No space left'
}

@test "a terminal gets the pager and colour" {
	needs script
	TERM=xterm NO_COLOR='' PAGER='cat >paged' script -qec 'kft report' /dev/null </dev/null
	kft --color always report | diff paged -
	grep -q $'\033\\[' paged
}

@test "-p, --tid, --comm, -C and --time keep what they say" {
	keeps 'any(.tid, .fields.next_pid; IN(177, 178, 179, 180, 181))' -p 177
	keeps '.tid == 182 or .fields.next_pid == 182' -p 182
	keeps '.comm | test("^(thread-.|reads)$")' --comm 'thread-*,reads'
	keeps '.cpu == 1' -C 1
	keeps '.ts >= 15746090500 and .ts < 15759100500' --time 15.746091,15.759100
	keeps '.ts <= 15746000000' --time ,15746000000ns
	keeps '.ts >= 16999999500 and .cpu == 0' --time '17000 MS,' -C 0
	kft report --json -e sys_enter_getsid --tid 177,179 >out
	equal "$(jq .fields.pid out | sort | xargs)" '177 179 180 181'
}

@test "functions and events are chosen as they are live" {
	keeps '.event == "syscalls:sys_enter_getsid"' -e syscalls/
	keeps '.fields.func == "vfs_read"' -T vfs_read
	keeps '.fields.func != "schedule"' -N schedule
	printf '# two\r\nvfs_read\r\n\r\nsys_getsid\r\n' >list
	keeps '(.fields.func | IN("vfs_read", "__x64_sys_getsid")) or .fields.next_pid == 177' \
		-T @list -e sched_switch -f 'next_pid == 177'
	run -0 --separate-stderr kft report -G sys_read -N ksys_read -g rw_verify_area,schedule \
		--comm reads -C 1
	equal "$stderr" "kft: 'sys_read' matches __x64_sys_read in this recording"
	equal "$(cut -d '|' -f 3 <<<"$output")" \
		"$(printf '  __x64_sys_read() {\n    vfs_read();\n  } /* __x64_sys_read */\n%.0s' 1 2)"
}

@test "a call that sleeps through the time asked for is cut" {
	middle=$(kft report --json -T do_nanosleep | jq -s 'map(.ts) | add / 2 | floor')
	run -0 kft report -T do_nanosleep --time "${middle}ns,${middle}ns"
	matches "$output" '^[^}]* do_nanosleep\(\) \{[^{]*\} /\* do_nanosleep: cut \*/$'
}

@test "what the recording lacks is an error, with the nearest that it has" {
	unmatched "matches 'vfs_raed'.*did you mean 'vfs_read'" -T vfs_read,vfs_raed
	unmatched "matches ':mod:ext4'.*no call in a module" -N :mod:ext4
	unmatched "did you mean 'sched_switch'" -e sched_swich
	unmatched "matches 'task_rename'.*it has sched:sched_switch, syscalls:" -e task_rename
	unmatched "sys_enter_getsid has no field 'prev_pid'" -e '*' -f 'prev_pid > 0'
	unmatched 'process 999.*sleep-184' -p 177,999
	unmatched 'CPU 2.*on 0,1' -C 1-2
	unmatched "did you mean 'reads'" --comm raeds
}

@test "filters that leave nothing say so, and wrong ones are wrong usage" {
	run -0 kft report --time 1,2
	matches "$output" '^kft: no event passes.*--time 15\.[0-9]+,17\.121037$'
	run -0 kft report --comm reads -p 177
	matches "$output" '^kft: no event passes.*fewer$'
	for words in '--time 5' '--time 2,1' '--time x,' '-f a==1' '-e sched_switch -f prev_pid' \
		'--header -C 0' '-i stream trace.dat' '--comm ,'; do
		# shellcheck disable=SC2086 # several words
		run -2 kft report $words
	done
}

@test "completion offers what the recording has, and leaves a pipe alone" {
	offers() { kft __complete report "$@" | tail -n +2 | xargs; }
	equal "$(offers -T vfs_)" 'vfs_read vfs_write'
	equal "$(offers stream -G schedule,sys_g)" schedule,sys_getsid
	equal "$(offers -i stream -e '')" 'sched:sched_switch syscalls:sys_enter_getsid'
	mkfifo pipe
	equal "$(offers -i pipe -e '')$(offers -i missing -T '')" ''
}

@test "one core, all cores and a stream give the same bytes, of many chunks" {
	odd-recording crowd 200000 3 1000 >stream
	kft convert --to-dat crowd.dat stream 2>err
	for form in --show-lines --json; do
		kft report "$form" stream >want
		kft report "$form" crowd.dat | cmp want -
		taskset -c "$(taskset -pc $$ | grep -oE '[0-9]+$')" kft report "$form" crowd.dat | cmp want -
	done
	jq .fields.n want | cmp - <(seq 0 199999)
}

@test "--time gives exactly its events wherever it falls, and does not read the rest of the file" {
	odd-recording crowd 300000 2 10 | kft convert --to-dat crowd.dat -i - 2>err
	local first last
	RANDOM=1
	for first in 0 299990 $((RANDOM * 9)) $((RANDOM * 9)) $((RANDOM * 9)) $((RANDOM * 9)); do
		last=$((first + RANDOM))
		kft report --time "$((1000000 + first))us,$((1000000 + last))us" crowd.dat | grep -oE 'n=[0-9]+' |
			cmp - <(seq -f n=%.0f "$first" $((last < 299999 ? last : 299999)))
	done
	run -0 kft report --time 5,6 crowd.dat
	matches "$output" 'its events are at --time 1.000000,1.299999'
	# Damage near the end of the last CPU's data, which a search for the start never comes to.
	printf spoilt | dd of=crowd.dat bs=1 seek=$(($(stat -c %s crowd.dat) * 9 / 10)) conv=notrunc status=none
	run -1 kft report crowd.dat -o out
	run -0 kft report --time 1.001,1.001 crowd.dat
	matches "$output" ' n=1000 '
}

@test "-e takes a system call by its own name, or all by their name in JSON" {
	cp "$ROOT/tests/recordings/v1-calls.dat" trace.dat
	keeps '.event == "kft:syscall"' -e kft:syscall
	keeps '.fields.name == "getsid"' -e sys_getsid
}

@test "--slower-than splits a call's time by the recording's switches, even before the first" {
	for file in stream trace.dat; do
		kft report --json --slower-than 10ms "$file" >out 2>err
		equal "$(<err)" ''
		equal "$(query 'map(.fields | select(.depth == 0 and .duration) | .duration == (.split | add)) | unique')" '[true]'
	done
}

@test "--no-inherit leaves out child processes, and keeps threads" {
	local tids='map(select(.event | test("sched") | not).tid) | unique'
	kft report --json -p 177 >out
	equal "$(query "$tids")" '[177,178,179,180,181]'
	kft report --json -p 177 --no-inherit >out
	equal "$(query "$tids")" '[177,178,179]'
	run -2 kft report --no-inherit
	matches "$output" 'means nothing without -p or --tid'
}
