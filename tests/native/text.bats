#!/usr/bin/env bats
# The text of a trace. The files in tests/text are of the buffers that live/text fills, on Linux 6.12.
# Each text is of the same buffer as the recording beside it, which trace-cmd extracted.
# shellcheck disable=SC2016,SC2154 # jq has its own variables; `run` sets $stderr
load ../helpers
load ../needs
load ../text

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
	cp "$ROOT"/tests/text/* .
	gunzip ./*.gz
}

# shows JQ [OPTION]...: what jq makes of the report of standard input, on one line.
shows() {
	kft report "${@:2}" --json - | jq -c "$1" | paste -sd ' '
}

# lacks REGEX ARGUMENT...
lacks() {
	run -1 --separate-stderr kft "${@:2}"
	matches "$stderr" "$1"
	equal "$output" ''
}

@test "the kernel's, trace-cmd's and kft's texts have the calls and events of the recording" {
	same_calls graph.dat graph.txt
	kft report --show-times graph.dat >own.txt
	for text in graph-columns.txt graph-trace-cmd.txt own.txt; do
		same_calls graph.dat $text
		same_events graph.dat $text
	done
	same_events function.dat function.txt
	same_events function.dat function-latency.txt
}

@test "a text has the kernel's arguments, callers and return values" {
	local values='select(.event != "kft:cut") | .fields | [.func, .args.val, .caller, .error]'
	local file=$ROOT/tests/recordings/v1-retval.dat
	diff <(kft report --json "$file" | jq -c "$values") <(kft report --json "$file.kernel" | jq -c "$values")
	equal "$(kft report --errors "$file.kernel" | grep -c 'ret=-EINVAL')" 2
}

@test "a pasted text reads as the clean one" {
	local file edit
	for file in graph.txt function.txt; do
		kft report --json $file >want
		for edit in 's/$/\r/' 's/^/> > /' '1s/^/\xef\xbb\xbf/' '/^#/d' 's/^/<4>[  12.345678][  T1] /' \
			's/^/Jan  2 03:04:05 host kernel: /' 's/^/2026-01-02T03:04:05.678Z /' 's/  / \xc2\xa0/g'; do
			LC_ALL=C sed "$edit" $file | kft report --json - 2>err | diff want -
			equal "$(<err)" ''
		done
		unexpand -a $file | kft report --json - | diff want -
		tr '\n' '\r' <$file | kft report --json - | diff want -
		{ echo '<!DOCTYPE html><script>' && head -c 100000 /dev/zero | tr '\0' x &&
			echo -e '\n<script class="trace-data">' && cat $file && echo '</script>'; } >page.html
		kft report --json page.html | diff want -
		{ printf 'Hi, \a see:\n1) open();\n' | sed '1s/^/A first line of some length, then: /' &&
			cat $file && echo Thanks; } >mail
		kft report --json mail 2>err | diff want -
		matches "$(<err)" '3 lines of mail not understood; the first is line 1: .*Hi, \\x07 see:$'
	done
	tr -s ' ' <graph.txt >squeezed.txt
	same_calls graph.dat squeezed.txt
}

@test "a graph may start and end within calls, lose events, and be interrupted at an exit" {
	cat >cut.txt <<'EOF'
 0)   1.000 us    |      inner();
 0)   5.000 us    |    } /* middle */
 0)               |    busy [mod]() {
 0)   2.000 us    |    irq_enter_rcu();
 0) + 20.000 us   |    }
 0)               |    doomed() {
CPU:0 [LOST 7 EVENTS]
 0)               |  open() {
EOF
	equal "$(shows 'select(.count > 0) | [.func, .module, .total, .self]' profile <cut.txt)" \
		'["busy","mod",20000,18000] ["irq_enter_rcu",null,2000,2000] ["inner",null,1000,1000]'
	run -0 kft report profile cut.txt
	matches "$output" '3 cut calls'
	matches "$output" 'lost 7 events'
	run -0 kft report count <(sed -E 's|(entries-written: [0-9]+)/[0-9]+|\1/100000|' function.txt)
	matches "$output" 'incomplete.*older events were overwritten'
}

@test "fields are typed by all their values, and can be filtered and counted" {
	cat >events.txt <<'EOF'
net:  my-task - 1-10    (    9) [001] d.s2.     5.000001: odd: n=9 who=7 ptr=00000000abcd0123 runtime=54 [ns]
           <...>-11    (-----) [000] .....     5.000001: odd: n=-10 who=a b ptr=0000000012340123 runtime=6 [ns]
             cat-12    (   12) [000] .....     5.000002: softirq_entry: vec=1 [action=TIMER]
             cat-12    (   12) [000] .....     5.000003: p: (vfs_read+0x0/0x10) name="a b=c" count=0x10
             cat-12    (   12) [000] .....     5.000004: tracing_mark_write: C|12|a=b|3
             dog-12    (   12) [000] .....     5.000005: block_rq_issue: 8,1 WS 4096 () 2048 + 8 [cat]
             dog-12    (   12) [000] .....     5.000009: block_rq_complete: 8,1 WS () 2048 + 8 [0]
EOF
	sed -i '1s/net: /net:     /' events.txt
	equal "$(shows '[.instance, .comm, .pid, .fields]' -e mine:odd -f 'n > 8' <events.txt)" \
		'["net","my-task - 1",9,{"n":9,"who":"7","ptr":"0xabcd0123","runtime":54}]'
	equal "$(shows '[.by.who, .sum]' count -e odd --by who --sum runtime <events.txt)" '["7",54] ["a b",6]'
	equal "$(shows '.fields' -e irq:softirq_entry,kprobes:p,ftrace:print <events.txt)" \
		'{"vec":1,"action":"TIMER"} {"__probe_ip":"vfs_read","name":"a b=c","count":16} {"ip":"tracing_mark_write","buf":"C|12|a=b|3\n"}'
	equal "$(shows .comm --tid 12 <events.txt)" '"cat" "cat" "cat" "dog" "dog"'
	equal "$(shows '[.count, .from]' latency -e block_rq_issue,block_rq_complete <events.txt)" '[1,4000]'
	diff <(kft report count --by prev_state -e sched_switch function.txt) \
		<(kft report count --by prev_state -e sched_switch function.dat)
}

@test "what a text lacks is refused or left out, also in a copy" {
	kft convert --to-dat copy.dat -i graph.txt
	diff <(kft report --json graph.txt) <(kft report --json copy.dat)
	equal "$(shows .ts <graph.txt | tr ' ' '\n' | sort -u)" null
	lacks 'needs the times of calls.*funcgraph-abstime' convert --to-chrome - -i copy.dat
	lacks 'needs the times of calls' report --time 1,2 graph.txt
	printf '# tracer: function_graph\nf() {\n  g();\n}\n' >bare.txt
	equal "$(shows '[.cpu, .tid, .fields]' <bare.txt | cut -d ' ' -f 3)" '[null,null,{"func":"g","depth":1}]'
	lacks 'needs durations.*funcgraph-duration' report profile bare.txt
	lacks 'needs tasks.*funcgraph-proc' report count --by comm bare.txt
	lacks 'needs CPUs.*funcgraph-cpu' report -C 0 bare.txt
}

@test "stacks, counter clocks and system calls" {
	printf '%s\n' 'a-1 [000] 70: ev: x=1' 'a-1 [000] 71: <stack trace>' ' => f+0x1/0x9' ' => g' >ticks.txt
	equal "$(shows '[.ts, .kstack]' <ticks.txt)" '[70,[{"func":"f"},{"func":"g"}]]'
	matches "$(kft report ticks.txt)" ' 70: ev: +x=1.*=> f.=> g$'
	printf '%s\n' 'a-1 [000] 1.000000: sys_close(fd: 1f)' 'a-1 [001] 1.002000: sys_close -> 0xfffffffffffffff7' >calls.txt
	matches "$(kft trace -i calls.txt 2>&1)" '2.000 ms\): a/1 close\(fd: 31\) = -1 EBADF'
}

@test "a pipe's lines are shown while it is still open" {
	mkfifo pipe
	kft report pipe >out 3>&- &
	exec 5>pipe
	echo 'a-1 [000] 1.000000: first: x=1' >&5
	wait_until grep -q first out
	echo 'a-1 [000] 2.000000: first: x=word' >&5
	exec 5>&-
	wait $!
	equal "$(count 'first: +x=(1|word)$')" 2
}

@test "endless input that is no trace is refused in little memory" {
	ulimit -v 200000
	run -1 bash -c 'yes | kft report -'
	matches "$output" 'it is text, not a recording, and no line in its first 16 MB'
	run -1 bash -c 'yes | tr -d "\n" | kft report -'
	matches "$output" 'line 1 is longer than 16 KB'
	run -1 bash -c '{ echo "a-1 [000] 1.0: ev: x=1"; yes | tr -d "\n"; } | kft report -'
	matches "$output" 'ev: +x=1.*line 2 is longer than 16 KB'
	run -1 bash -c 'yes | awk "{ print \"a-1 [000] 1.0: e\" NR \": x=1\" }" | kft report count -'
	matches "$output" 'too many kinds of event'
}

@test "a cut line, an overrun, other bases and Latin-1 give no silent or wrong answer" {
	local start='sh-1 [000] 1.00000' switch='sched_switch: prev_comm=sh prev_pid=1 prev_prio=120 prev_state=64'
	printf '%s\n' $'J\xfcrgen wrote:' "${start}1: $switch ==> next_comm=a next_pid=7 next_prio=120" \
		"${start}2: $switch" '##### CPU 1 buffer started ####' \
		"${start}3: task_newtask: pid=7 comm=sh clone_flags=1200000 mode=0644" >pasted
	run -0 --separate-stderr kft report --json pasted
	equal "$(jq -c '.fields | [.next_pid, .prev_state, .clone_flags, .mode] | map(values)' <<<"$output" | xargs)" \
		"[7,64] [$((0x1200000)),$((0644))]"
	matches "$stderr" 'older events were overwritten.*2 lines of'
	kft convert --to-dat copy.dat pasted
	run -0 kft report summary copy.dat
	matches "$output" 'incomplete: older events were overwritten.*warning: older events'
}

@test "the stacks that kft prints read back as the recording's, also from a copy" {
	local file stacks='select(.kstack or .ustack) | [.tid, (.event | sub(".*:"; "")), .fields.func,
		(.kstack, .ustack | map(del(.module, if .func then .offset else empty end))?), .ustack_end]'
	for file in recordings/v1.dat recordings/v1-calls.dat native/inlined.dat; do
		kft report --show-times "$ROOT/tests/$file" >own.txt
		kft report --json "$ROOT/tests/$file" | jq -c "$stacks" >want
		grep -q '"main"' want
		kft convert --to-dat copy.dat --force own.txt
		for text in own.txt copy.dat; do
			kft report --json $text 2>err | jq -c "$stacks" | diff want -
			equal "$(<err)" ''
		done
		diff <(grep '^=> ' own.txt) <(kft report own.txt | grep '^=> ')
	done
}

@test "every form of frame reads back, and a call's stack goes to its entry" {
	cat >own.txt <<'EOF'
               a-1     [000]     1.000001: ev:                   x=1
               a-1     [000]     1.000002: kernel_stack:         <stack trace >
=> uprobe_mmap (ffffffff81000105)
=> 0xffffffffc0000010 (ffffffffc0000010)
=> [kernel stack cut short]
=> jitted (7f0000000010)
=> (anonymous namespace)::f(void (*)(int)) const (inlined) at a b.h:3
=> g<int>(int) (55550010) /my dir/app (deleted) at g.cc:20
=> /usr/lib/libstdc++.so+0x11c2 (7f00000111c2)
=> [unknown] (1234)
=> [user stack cut short]
               b-2     [001]     1.000003: ev:                   x=2
               b-2     [001]     1.000003: user_stack:           <user stack trace >
=> [user stack lost]
 0)      a-1       |   1.000 us    |  uprobe_mmap();
EOF
	diff -b <(kft report own.txt | sort) <(sort own.txt)
	equal "$(shows '[.event, .ustack_end, .kstack_end]' <own.txt)" \
		'["unknown:ev",null,null] ["unknown:ev","lost",null] ["ftrace:funcgraph_entry","cut","cut"] ["ftrace:funcgraph_exit",null,null]'
	cat >want <<'EOF'
{"addr":"0xffffffff81000105","func":"uprobe_mmap"}
{"addr":"0xffffffffc0000010"}
{"addr":"0x7f0000000010","func":"jitted"}
{"addr":"0x55550010","func":"g<int>(int)","file":"/my dir/app (deleted)","source":"a b.h","line":3,"inlined":[{"func":"(anonymous namespace)::f(void (*)(int)) const","call_source":"g.cc","call_line":20}]}
{"addr":"0x7f00000111c2","offset":4546,"file":"/usr/lib/libstdc++.so"}
{"addr":"0x1234"}
EOF
	kft report --json own.txt | jq -c 'select(.kstack) | .kstack[], .ustack[]' | diff want -
}

@test "hex with no prefix is not taken for a decimal" {
	printf 'a-1 [000] 1.000000: %s\n' 'signal_deliver: sig=17 sa_handler=401136 sa_flags=14000000' \
		'signal_deliver: sig=10 sa_handler=40113a sa_flags=0' 'sched_skip_vma_numa: vm_start=7F00' \
		'ev: p=1234567890123456 q=10 reg=00000010 n=10 target_cpu=010' \
		'ev: p=123456789012345a q=1a reg=00000020 n=11 target_cpu=001' >hex.txt
	equal "$(shows '[.fields[]]' <hex.txt)" "[17,$((0x401136)),$((0x14000000))] [10,$((0x40113a)),0] [$((0x7f00))] \
"'["0x1234567890123456","10","00000010",10,10] ["0x123456789012345a","1a","00000020",11,1]'
	{ yes 'a-1 [000] 1.000000: ev: q=10' | head -n 200000 || true; } >late.txt
	echo 'a-1 [000] 1.000000: ev: q=1a' >>late.txt
	run -0 --separate-stderr kft report count --json --by q late.txt
	equal "$(jq .by.q <<<"$output" | paste -s -d ' ') $stderr" '"10" "1a" '
	run -0 kft report count <(cat late.txt)
	matches "$output" "'q' of ev seems to be in hex at line 200001"
}

@test "lines that a mail program has wrapped, joined or encoded give a warning" {
	local event='             cat-12    [000] .....     5.000001:' file width tail text
	for file in graph.txt graph-columns.txt graph-trace-cmd.txt function.txt function-latency.txt; do
		for width in 64 72 80; do
			grep -v '^#' $file | fold -s -w $width | sed 's/^/> /' >wrapped
			matches "$(kft report count wrapped 2>&1)" 'not understood.*seems to have wrapped'
		done
	done
	# Each of these alone could be a line that tells nothing.
	for tail in '[0]' '[kworker/0:1]' 'cpus=3' '#12' '12:00:01'; do
		run -0 kft report count <(printf '%s\n' "$event ev: first=1 second=2" "$tail")
		matches "$output" 'incomplete: a mail program.*seems to have wrapped line 1,'
	done
	for text in "$event ev: x=1 $event ev: x=2" "$event f <-g $event f <-g" \
		' 0)   1.000 us    |  f();  0)   2.000 us    |  g();' \
		' 0)               |  /* ev: x=1 */  0)   2.000 us    |  g();'; do
		matches "$(kft report count - <<<"$text" 2>&1)" 'joined two lines in line 1,'
	done
	for text in "$event ev: x=3D1" ' 0)   1.000 us    |  f(); /* ret=3D0x0 */'; do
		matches "$(kft report count - <<<"$text" 2>&1)" 'quoted-printable in line 1,'
	done
	printf '%s\n' ' 1)   1.000 us    |  f();' ' 1)' '2.000 us    |  g();' >torn
	equal "$(shows .fields.func <torn)" '"f" "f"'
}

@test "a file, a pipe and a copy cut the same calls" {
	local calls='select(.fields.duration or .event == "kft:cut") | [.fields.func, .event == "kft:cut" or .fields.cut == true]'
	# Ties across CPUs, a leaf that seems to outlast its task's move, and losses on either side of a move.
	cat >moves.txt <<'EOF'
 1.000001 |   1)  a-1  |               |  moves() {
 1.000001 |   0)  a-1  |   1.000 us    |  }
 1.000002 |   1)  a-1  |               |  skewed() {
 1.000002 |   1)  a-1  |   9.000 us    |    leaf();
 1.000003 |   0)  a-1  | + 10.000 us   |  }
 1.000020 |   0)  b-2  |               |  spared() {
 1.000020 |   1)  b-2  |   0.000 us    |    leaf();
CPU:0 [LOST 1 EVENTS]
 1.000020 |   1)  b-2  |   1.000 us    |  }
 1.000030 |   1)  b-2  |               |  doomed() {
CPU:1 [LOST 1 EVENTS]
 1.000030 |   0)  b-2  |   1.000 us    |  } /* doomed */
EOF
	kft convert --to-dat copy.dat moves.txt
	for file in moves.txt copy.dat; do
		equal "$(shows "$calls" < <(cat $file) | tr -d '"')" \
			'[moves,false] [leaf,false] [skewed,false] [leaf,false] [spared,false] [doomed,true] [doomed,true]'
	done

	{ echo ' 0)               |  outer() {' && { yes ' 0)   1.000 us    |    f();' | head -n 200000 || true; }; } >start
	printf '%s\n' ' 0)  a-1  =>  b-2' ' 0)   1.000 us    |  g();' ' 0)  b-2  =>  a-1' ' 0) # 9000.000 us |  }' \
		' 0)   1.000 us    |  later();' | cat start - >late.txt
	kft report profile late.txt >want
	equal "$(grep -c cut want) $(grep -c outer want)" '0 1'
	kft report profile - < <(cat late.txt) 2>&1 | diff want -
	equal "$(shows '[.comm, .tid]' -T later < <(cat late.txt))" '["a",1] ["a",1]'
	printf '%s\n' ' 1)  c-3  =>  a-1' ' 1) # 9000.000 us |  }' ' 0)  a-1  =>  b-2' | cat start - >moved.txt
	matches "$(kft report profile - < <(cat moved.txt) 2>&1)" 'line 200004 names its CPU.s first task too late'
}

@test "no export shows a stand-in for a task, a CPU, an address, flags or a time" {
	cat >cpus.txt <<'EOF'
 1.000001 |   3)               |  f() { /* <-h */
 1.000002 |   3)               |    /* r: (g+0x0/0x10 <- f) x=1 */
 1.000003 |   3)               |    /* B|7|x */
 1.000005 |   3)   3.000 us    |  }
EOF
	sed 's/  3)//' cpus.txt >bare.txt
	local names='[.traceEvents[] | select(.name == "thread_name").args]'
	kft convert --to-chrome cpus.json cpus.txt
	kft convert --to-chrome bare.json bare.txt
	equal "$(jq -c "$names" cpus.json)" '[{"name":"<...> CPU 3"},{"name":"<...> CPU 3 markers"}]'
	equal "$(jq -c "$names" bare.json)" '[{"name":"<...>"},{"name":"<...> markers"}]'
	equal "$(jq -c '[.traceEvents[] | .pid, .tid, .args.real_pid | values] | min' cpus.json bare.json | xargs)" '0 0'
	equal "$(jq -c '[.traceEvents[].args.common_cpu | values]' cpus.json bare.json | xargs)" '[3] []'
	lacks 'needs tasks' report count --by common_pid -e r bare.txt

	needs babeltrace2
	kft convert --to-ctf cpus cpus.txt
	babeltrace2 cpus >out
	equal "$(count 'cpu_id = 3 .*perf_tid = -1,.*common_pid = -1,') $(count 'FEED|common_flags')" '4 0'
	equal "$(count 'probe_func = 0x0, .*probe_func_sym = "f"')" 1
	kft convert --to-ctf bare bare.txt
	babeltrace2 bare >out
	equal "$(count 'common_pid = -1,') $(count cpu_id)" '4 0'

	needs go
	kft convert --to-pprof timed.pprof cpus.txt
	kft convert --to-pprof untimed.pprof graph.txt
	matches "$(go tool pprof -top timed.pprof)" 'Duration: 4us'
	go tool pprof -top untimed.pprof >out
	equal "$(count Duration) $(count vfs_read)" '0 1'
}
