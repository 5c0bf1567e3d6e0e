#!/usr/bin/env bats
# kft convert, with each format's real reader. report.bats describes the recording.
# shellcheck disable=SC2016,SC2154 # jq has its own variables; `run` sets $stderr
load ../helpers
load ../needs
load ../readers/readers

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs TZ=UTC
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_TEST_DIRNAME/report.stream" stream
	cp "$ROOT/tests/recordings/v1.dat" stacks.dat
	repeat-recording stream 1 trace.dat
}

# refuses STATUS REGEX OPTION...: and leaves the folder as it was.
refuses() {
	local before
	before=$(find . -type f -exec cksum {} + -o -print | sort)
	run "-$1" kft convert "${@:3}"
	matches "$output" "$2.*hint: "
	equal "$(find . -type f -exec cksum {} + -o -print | sort)" "$before"
}

# pprof TYPE: "function flat cum" for each function of out.pprof.
pprof() {
	go tool pprof -top -nodefraction 0 -nodecount 0 -unit ns -sample_index "$1" out.pprof |
		awk 'seen { gsub(/ns/, "", $1); gsub(/ns/, "", $4); print $6, $1, $4 } /flat%/ { seen = 1 }' | sort
}

@test "babeltrace2 reads every value of a report in CTF" {
	needs babeltrace2 node
	ctf_agrees trace.dat
	equal "$(echo ctf/*)" 'ctf/metadata ctf/perf_stream_0 ctf/perf_stream_1'
	matches "$(babeltrace2 -c sink.text.details ctf | grep -m 1 -A 10 Environment)" 'domain: kernel.*release: 6\.12.*tracer_name: perf'
	ctf_agrees stacks.dat
	grep -q 'perf_callchain_sym = .*"do_syscall_64".*"\[user\]".*"main"' ctf.txt
	ctf_agrees stream -G vfs_read --time 16.3,16.75
	ctf_agrees stream --slower-than 20ms
}

@test "each kind of field keeps its type, from either byte order" {
	needs babeltrace2 speedscope
	for order in '' big; do
		odd-recording fields $order >odd
		ctf_agrees odd
		grep -qF 'tiny = -128, byte = 255, small = -32768, error = -22, least = -9223372036854775808, most = 0xFFFFFFFFFFFFFFFF, pointer = 0xC0FFEE' ctf.txt
		grep -qF 'full = "abcd", pair = [ [0] = -1, [1] = 257 ]' ctf.txt
		grep -qF 'argv = [ [0] = "ls", [1] = "-l" ], work_sym = "f1", reason_str = "because" }' ctf.txt
		chrome_agrees odd
		dat_agrees odd
	done
}

@test "names and strings that are syntax give valid exports" {
	needs babeltrace2 speedscope
	odd-recording names >odd
	kft convert --all --to-ctf ctf odd
	babeltrace2 ctf >out
	equal "$(count .)" 3
	grep -qF 'event = 1, event_dupl_1 = 2, align = 3, int = 4, _Bool = 5, 9lives = 6, a_b = 7, a_b_dupl_1 = 8, caf__ = 9, perf_ip_dupl_1 = 10, twice = 11, twice_dupl_1 = 12, twice_dupl_2 = 13, twice_dupl_1_dupl_1 = 14' out
	grep -qF '/*\\t\\x1b[2J\\xff\\xc3 café\\n" }' out
	grep -q ' _event;' ctf/metadata
	chrome_agrees odd
	equal "$(jq '.traceEvents[] | select(.name == "thread_name").args.name' chrome.json)" "$(jq .comm report.json)"
	iconv -f UTF-8 -t UTF-8 chrome.json ctf/metadata out >/dev/null
	dat_agrees odd
}

@test "a graph with losses, held calls and equal times stays in order and nested" {
	needs babeltrace2 speedscope
	odd-recording calls >odd
	ctf_agrees odd
	[[ -f ctf/perf_stream_0.1 ]]
	equal "$(count 'discarded 1 event between' ctf.err)" 15
	grep -q 'kft_lost = 15;' ctf/metadata
	chrome_agrees odd
	equal "$(jq -c '.otherData | [.origin, .lost]' chrome.json)" "[$((60 * 86400)),15]"
	equal "$(query '[.[].thread | capture(", (?<name>.*) \\(").name] | unique' slices)" '["<...>","<idle> CPU 0","<idle> CPU 1"]'
	dat_agrees odd
}

@test "--all has the family's forks, names and exits, and mappings from before --time" {
	needs babeltrace2
	kft data convert --all --to-ctf ctf
	babeltrace2 ctf | sed -nE 's/.* perf_([a-z]+): \{[^}]*\}, \{ (.*) \}/\1 \2/p' | sed 's/, time.*//; s/ = /=/g' >out
	diff - <(grep -E 'tid=(178|180)\b' out) <<-'END'
		fork pid=177, ppid=177, tid=178, ptid=177
		comm pid=177, tid=178, comm="thread-1"
		exit pid=177, ppid=177, tid=178, ptid=177
		fork pid=180, ppid=177, tid=180, ptid=177
		comm pid=180, tid=180, comm="child-1"
		exit pid=180, ppid=177, tid=180, ptid=177
	END
	kft report --json stacks.dat >out
	kft convert -f --to-dat late.dat --time "$(query 'map(select(.fields.ret))[-1].ts')ns," stacks.dat
	kft convert -f --all --to-ctf ctf late.dat
	diff <(query '.[] | select(.event == "kft:mmap") | .fields | "\(.pid) \(.start | ascii_upcase[2:]) \(.filename)"') \
		<(babeltrace2 ctf | sed -nE 's/.*perf_mmap2:.* tid = (.*), start = 0x(.*), filename = "(.*)".*/\1 \2 \3/p')
}

@test "speedscope nests the calls, with their threads' names and a report's times" {
	needs speedscope
	chrome_agrees trace.dat
	grep -q '"thread":"main-1 (pid 177), thread-1 (tid 178)"' slices
	grep -q '"path":"__x64_sys_read;ksys_read;vfs_read;rw_verify_area"' slices
	diff <(jq -r 'select(.fields.func == "vfs_read") | .fields.duration // .ts' report.json | sort) \
		<(jq '.traceEvents[] | select(.name == "vfs_read") | .ts, .dur | . * 1000 | round' chrome.json | sort)
	kft convert --to-chrome - <stream -i - | cmp - chrome.json
	chrome_agrees stream --time 16.3,16.75 -C 0
	chrome_agrees stacks.dat
	jq -e '[.traceEvents[] | select(.ph == "X").args.ustack // empty] | length == 4 and all(index("main"))' chrome.json
}

@test "pprof has a report's calls, time and stacks" {
	needs go
	kft convert --to-pprof out.pprof -G vfs_read
	kft report --json -G vfs_read >out
	diff <(pprof calls | cut -d ' ' -f 1,2) <(query 'map(.fields | select(.duration).func) | group_by(.)[] | "\(.[0]) \(length)"' | sort)
	diff <(pprof time | cut -d ' ' -f 1,3 | grep ^vfs_read) <(query '"vfs_read \(map(.fields | select(.depth == 0).duration) | add)"')
	kft convert -f --to-pprof out.pprof stacks.dat
	kft report --json stacks.dat >out
	equal "$(pprof stacks | grep '^main ')" "main 0 $(query 'map(select(.ustack)) | length')"
	refuses 1 'neither a graph of calls nor stacks' -f --to-pprof out.pprof -e sched_switch
}

@test "--to-dat keeps what the filters pass" {
	dat_agrees stream
	dat_agrees stacks.dat
	dat_agrees stacks.dat -T sys_getsid
	dat_agrees stacks.dat --time "$(query 'map(select(.fields.depth == 1))[0].ts' <(kft report --json stacks.dat))ns,"
	dat_agrees trace.dat --time 16.3,16.75
	dat_agrees trace.dat -p 177
	dat_agrees trace.dat --slower-than 20ms
	dat_agrees "$ROOT/tests/recordings/v1-why.stream" --depth 2
	grep -q '"split"' report.json
	dat_agrees "$ROOT/tests/recordings/v1-calls.dat" --comm "$(query 'map(select(.fields.name == "execve"))[0].comm' <(kft report --json "$ROOT/tests/recordings/v1-calls.dat"))"
	grep -q '"name":"execve"' report.json
	dat_agrees trace.dat -G vfs_read --depth 2 --comm reads
	dat_agrees trace.dat -e sched_switch --filter 'next_pid == 0' -C 1
	equal "$(kft report --header --json 6.dat | jq .events)" "$(wc -l <report.json)"
	equal "$(head -c 11 6.dat | tail -c 1) $(head -c 11 7.dat | tail -c 1)" '6 7'
}

@test "--to-dat finishes an interrupted recording, which other formats call damaged" {
	head -c -60 stream >crashed.dat.part
	run -1 kft report --json -i crashed.dat -o want
	run -1 kft convert -i crashed.dat --to-chrome chrome.json
	matches "$output" 'wrote chrome.json.*it ends at byte'
	run -0 kft convert -i crashed.dat --to-dat crashed.dat
	matches "$output" 'crashed.dat.part was interrupted'
	run -0 kft report --json -i crashed.dat -o got
	matches "$output" '^kft: crashed.dat was made from an interrupted recording'
	cmp want got
	(($(wc -l <got) > 1000))
}

@test "an output is kept without -f, and -f replaces only what is an export's" {
	mkdir empty mine && echo notes >mine/metadata
	kft convert --to-ctf empty
	kft convert --to-chrome chrome.json
	ln -s trace.dat link
	refuses 1 'empty exists' --to-ctf empty
	refuses 1 'chrome.json exists' --to-chrome chrome.json
	refuses 1 'stacks.dat exists' --to-dat stacks.dat
	refuses 1 "has 'metadata', which is no part" -f --to-ctf mine
	refuses 1 "has 'chrome.json', which is no part" -f --to-ctf .
	refuses 1 'is not a folder' -f --to-ctf chrome.json
	refuses 1 'is a folder' -f --to-chrome mine
	refuses 1 'is a recording' -f --to-chrome stacks.dat
	refuses 2 'would overwrite the recording' -f --to-dat link
	refuses 1 "vfs_raed" -f --to-ctf empty -T vfs_raed
	touch empty/.keep
	kft convert -f --to-ctf empty/ -C 1 -e sched_switch
	equal "$(cd empty && echo .k* *)" '.keep metadata perf_stream_1'
	equal "$(stat -c %a chrome.json empty/metadata | xargs)" '600 600'
}

@test "a full disk or a signal leaves no result, and the earlier one whole" {
	kft convert --to-ctf old
	for format in ctf chrome dat; do
		(ulimit -f 4 && refuses 1 'cannot write new: File too large' "--to-$format" new)
	done
	(ulimit -f 4 && refuses 1 'cannot write old' -f --to-ctf old)
	mkfifo pipe
	spawn kft convert -i pipe --to-ctf new
	local kft=$!
	exec 5>pipe
	head -c -60 stream >&5
	wait_until compgen -G '.kft-convert-*'
	kill -INT "$kft"
	finish "$kft" 130
	equal "$(find . -name '.kft*' -o -name new)" ''
}

@test "a terminal sees progress, and never a binary format" {
	needs script
	echo 'head -c 2000 stream; until ls -d .kft-* >/dev/null 2>&1; do sleep 0.1; done; sleep 1; tail -c +2001 stream' >slowly
	TERM=xterm script -qec 'sh slowly | kft convert -i - --to-ctf ctf' /dev/null >out
	grep -qE 'converting: [0-9]+ events' out
	grep -q 'wrote ctf: 1458 events' out
	run -2 script -qec 'kft convert --to-pprof -' /dev/null
	matches "$output" 'cannot go to a terminal'
}

@test "what cannot be done is refused, with what to do" {
	refuses 2 'no format'
	refuses 2 'cannot be used with --to-ctf' --to-ctf a --to-dat b
	refuses 2 'file-version does not apply to --to-ctf' --to-ctf a --file-version 6
	refuses 2 "unknown value '5'" --to-dat a --file-version 5
	refuses 2 'tod does not apply' --to-dat a --tod
	refuses 2 'two files to read' --to-ctf a -i stream trace.dat
	refuses 2 "perf's JSON" --to-json a
	refuses 2 'cannot go to a pipe' --to-ctf -
	refuses 2 'needs a file' --to-dat a -C 0 -i - <stream
	refuses 2 'needs a file' --to-dat a --single-buffer -i - <stream
	refuses 1 'does not say when' --to-ctf a --tod
	refuses 1 'cannot write no/a' --to-chrome no/a
	refuses 1 'cannot read none' --to-chrome a -i none
}

@test "both spellings complete the options, and the recording's names" {
	equal "$(kft __complete data c | tail -n +2 | cut -f 1)" convert
	for command in convert 'data convert'; do
		# shellcheck disable=SC2086 # one or two words
		equal "$(kft __complete $command --to-c | tail -n +2 | cut -f 1 | xargs) $(kft __complete $command --to-ctf a -G vfs_r | tail -n +2)" \
			'--to-chrome --to-ctf vfs_read'
	done
}

@test "system calls are slices in Chrome's JSON, and survive a copy" {
	needs babeltrace2
	kft convert --to-dat calls.dat "$ROOT/tests/fuzz/calls.stream" 2>err
	dat_agrees calls.dat
	kft convert --to-chrome chrome.json calls.dat 2>err
	diff <(jq -r 'select(.fields.duration).fields.name' report.json | sort) \
		<(jq -r '.traceEvents[] | select(.ph == "X" and .args.ret != null and .dur > 0).name' chrome.json | sort)
	kft convert --to-ctf ctf calls.dat 2>err
	babeltrace2 ctf | grep -q /etc/untouched
}

@test "an old recording says that it lacks the wall clock and the kernel's address" {
	refuses 1 'does not say when it was recorded' --to-chrome a --tod stacks.dat
	matches "$output" 'did not store the wall clock'
	run -0 kft convert --all --to-ctf ctf stacks.dat
	matches "$output" 'does not say where the kernel and its modules were loaded'
}
