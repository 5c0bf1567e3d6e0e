load ../helpers

# record [-STATUS] ARGS...: runs `kft record`, leaving its diagnostics in the file err.
record() {
	local want=0 status=0
	if [[ $1 == -[0-9]* ]]; then want=${1#-} && shift; fi
	timeout -k 5 "$PATIENCE" kft record "$@" >workload.out 2>err 3>&- 4>&- || status=$?
	equal "status $status" "status $want"
}

# shape FILE: a trace less what differs between two runs.
shape() {
	sed -E 's/^ *[0-9]+\) +([a-z]+)-[0-9]+ +\|[^|]*\|/\1/; s/^ *([a-z]+)-[0-9]+ +\[[0-9]+\] +[0-9.]+:/\1/
		s/=0x[0-9a-f]{8,}/=ADDRESS/g' "$1" | tr -d '\n' |
		sed -E 's/\) \{[a-z]+ +\} \/\* [a-z_]+ \*\//);/g; s/(;|\{|\*\/)/\1\n/g'
}

# marks_in FILE: the marks that can be read from it, whether or not it is whole.
marks_in() {
	kft report --json -i "$1" 2>report.err | grep -c "$MARK_EVENT" || true
}

has_marks() {
	(($(marks_in "$1") >= $2))
}

# shellcheck disable=SC2016 # the dollar sign is kft's
@test "a recording reads as the live trace does, also to trace-cmd and KernelShark" {
	local what=(-G vfs_read -T 'read_zero,rw_verify_area' -e "$MARK_EVENT" --call-graph
		--probe 'zero=read_zero%return got=$retval:s64' --graph-opts noirqs)
	[[ ! -e $T/options/funcgraph-args ]] || what+=(--graph-opts args)
	trace "${what[@]}" -- reads 5
	mv out live
	record "${what[@]}" -- reads 5
	equal "$(stat -c %a trace.dat) $(echo trace.dat*)" '600 trace.dat'
	kft report >out
	diff <(shape live) <(shape out)
	equal "$(count 'vfs_read\(') $(count 'got=1$')" '5 5'

	trace-cmd report -t -N | grep -v '^kft:' >peer
	matches "$(<err)" "wrote trace.dat: $(count '\] +[0-9.]+: (funcgraph|stack_|zero)' peer) events, [0-9.]+ kB, 0 lost"
	kft report --json >out
	diff <(sed -nE 's/ *([a-z]+)-([0-9]+) +\[0*([0-9]+)\] +([0-9]+)\.([0-9]+): (funcgraph_e[a-z]+): +[-<>]+ ([a-z0-9_.]+) .*/\1 \2 \3 \4\5 ftrace:\6 \7/p' peer) \
		<(jq -r 'select(.fields.func) | "\(.comm) \(.tid) \(.cpu) \(.ts) \(.event) \(.fields.func)"' out)
	equal "$(count 'zero: .*got=1$' peer)" 5
	[[ $HOSTTYPE == x86_64 ]] || return 0 # kshark-events is not cross-compiled
	kshark-events trace.dat >shark
	diff <(grep funcgraph shark | sort) \
		<(jq -r 'select(.fields.func) | "\(.ts) \(.cpu) \(.tid) \(.event | sub(":"; "/"))"' out | sort)
}

# bats test_tags=two-kernels
@test "what is recorded and what is lost add up, in the file and to trace-cmd" {
	# shellcheck disable=SC2016 # the workload expands it
	record -m 16K -e "$MARK_EVENT" -- sh -c 'kill -STOP $PPID; marks 20000; kill -CONT $PPID'
	local lost
	lost=$(sed -n 's/^kft: warning: lost \([0-9]*\) events$/\1/p' err)
	((lost > 10000))
	equal "$((lost + $(marks_in trace.dat)))" 20000
	equal "$(head -n 1 report.err)" "kft: warning: lost $lost events"
	matches "$(trace-cmd report | grep DROPPED)" '\[[0-9]+ EVENTS DROPPED\]'
}

# bats test_tags=any-kernel,slow
@test "a recording reads the same without root, tracefs or the module that it traced" {
	later 'rmmod dummy 2>/dev/null || true'
	record -T ':mod:dummy' -- sh -c 'modprobe dummy numdummies=1
		until grep -qs "dummy_setu[p]" trace.dat.part; do sleep 0.2; done; rmmod dummy'
	kft report >out
	(($(count 'dummy_setup <-- alloc_netdev') == 1))
	chmod 644 trace.dat
	unshare -m sh -c "umount $T && umount -l /proc &&
		setpriv --reuid 65534 --regid 65534 --clear-groups kft report -i -" <trace.dat | diff out -
}

# bats test_tags=any-kernel
@test "after KILL the events can be read, and no earlier recording is lost" {
	record -e "$MARK_EVENT" -- marks 3
	cp trace.dat first
	spawn kft record -e "$MARK_EVENT" -- sh -c 'marks 50; exec sleep 100' 2>killed.err
	local kft=$! guardian
	wait_until has_marks trace.dat.part 50
	record -1 -e "$MARK_EVENT" -- true
	matches "$(<err)" 'another kft is recording to trace.dat'
	guardian=$(guardian_of "$kft")
	kill -KILL -- "-$kft"
	finish "$kft" 137
	wait_until is_gone "$guardian"
	cmp first trace.dat
	run -1 --separate-stderr kft report
	equal "${#lines[@]}" 50
	# shellcheck disable=SC2154 # run sets it
	matches "$stderr" "reading trace.dat.part.*it ends at byte $(stat -c %s trace.dat.part)"

	printf '#!/no/such/shell\n' >broken && chmod +x broken
	record -127 -e "$MARK_EVENT" -- ./broken
	cmp first trace.dat
	equal "$(marks_in trace.dat.part.1)" 50
	record -7 -e "$MARK_EVENT" -- sh -c 'marks 4; exit 7'
	cmp first trace.dat.old
	equal "$(marks_in trace.dat) $(echo trace.dat*)" '4 trace.dat trace.dat.old trace.dat.part.1'
}

# bats test_tags=any-kernel
@test "a flood is whole, in order and named, in the finished file and after KILL" {
	local options=(-m 16M -e "$MARK_EVENT" -t function -T sys_getsid)
	# It comes all at once, however slow the guest is.
	# shellcheck disable=SC2016 # the workload expands it
	local flood='kill -STOP $PPID; marks 30000; kill -CONT $PPID'
	is_counted() {
		kft report count --by comm,func -i "$1" --json >out 2>report.err || true
		equal "$(query 'map([.by.comm, .by.func, .count]) | sort')" \
			'[["marks",null,30000],["marks","'"$ENTRY"'getsid",30000]]'
	}
	spawn kft record "${options[@]}" -- sh -c "$flood; exec sleep 100" 2>killed.err
	local kft=$! guardian
	PACE=1 wait_until is_counted trace.dat.part
	guardian=$(guardian_of "$kft")
	kill -KILL -- "-$kft"
	finish "$kft" 137
	wait_until is_gone "$guardian"
	is_counted trace.dat.part
	# Only pages that were left uncompressed make it this large.
	(($(stat -c %s trace.dat.part) > 500000))

	record -o whole.dat "${options[@]}" -- sh -c "$flood"
	is_counted whole.dat
	(($(stat -c %s whole.dat) < 500000))
	trace-cmd report -N whole.dat |
		awk '/sys_enter_getsid/ && $NF != sprintf("0x%08x", ++n) { exit 1 } END { if (n != 30000) exit 1 }'
}

# bats test_tags=any-kernel
@test "a full disk stops the run, and leaves what was written and the earlier recording" {
	mkdir small && mount -t tmpfs -o size=256K small small
	later "umount $PWD/small"
	record -o small/t.dat -e "$MARK_EVENT" -- marks 3
	cp small/t.dat first
	record -1 -o small/t.dat -e "$MARK_EVENT" -- marks 100000000
	matches "$(<err)" 'cannot write small/t.dat.part: No space left'
	cmp first small/t.dat
	run -1 kft report --json -i small/t.dat -o out
	matches "$output" 'it ends at byte'
	equal "$(head -n 1000 out | jq -s 'map(.fields.pid) == [range(1; 1001)]')" true
}

# bats test_tags=any-kernel
@test "a limit on a file's size stops the run as a full disk does" {
	(ulimit -f 64 && record -1 -e "$MARK_EVENT" -- marks 100000000)
	matches "$(<err)" 'cannot write trace.dat.part: File too large.*ulimit -f'
	(($(marks_in trace.dat.part) > 1000))
}

# bats test_tags=any-kernel
@test "a stream shows in a pipe while it is made, and the command's output stays out of it" {
	mkfifo gate
	spawn bash -c "kft record -o - -e $MARK_EVENT -- sh -c 'echo hello; marks 5; : <gate' 2>err |
		kft report -i - >out"
	wait_until grep -qs 'pid: 0x0*5$' out
	: >gate
	finish $!
	equal "$(count getsid) $(count ^hello err)" '5 1'
	matches "$(<err)" 'wrote the stream: 5 events'
}

# bats test_tags=any-kernel
@test "--overwrite keeps the newest events, and writes them on SIGUSR2 and at the end" {
	mkfifo gate
	spawn kft record --overwrite -m 16K -e "$MARK_EVENT" -- \
		taskset 1 sh -c 'marks 20000; : >ready; : <gate; marks 7' 2>err
	local kft=$!
	wait_until test -e ready
	[[ ! -e trace.dat && ! -s trace.dat.part ]]
	kill -USR2 "$kft"
	wait_until test -e trace.dat
	kft report --json >out
	equal "$(query '.[-1].fields.pid, (.[0].fields.count + length - 1)')" $'20000\n20000'
	(($(count .) < 2000))
	: >gate
	finish "$kft"
	kft report --json >out
	equal "$(query '.[-8:] | map(.fields.pid)')" '[20000,1,2,3,4,5,6,7]'
	equal "$(echo trace.dat*)" trace.dat
}

# bats test_tags=any-kernel
@test "a terminal gets a progress line, and never the recording itself" {
	TERM=xterm script -qec "kft record -e $MARK_EVENT -- marks 9 100" /dev/null >out
	grep -q 'recording: [0-9]* events' out
	grep -q 'wrote trace.dat: 9 events' out
	run -2 script -qec "kft record -o - -e $MARK_EVENT -- true" /dev/null
	matches "$output" 'cannot go to a terminal'
}

# bats test_tags=any-kernel
@test "a run that is refused makes no file" {
	record -1 -T vfs_raed -- true
	record -127 -e "$MARK_EVENT" -- no-such-command
	record -1 -o no/such/folder -e "$MARK_EVENT" -- true
	matches "$(<err)" 'cannot write no/such/folder'
	equal "$(echo *.dat*)" '*.dat*'
}
