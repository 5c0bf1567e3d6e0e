#!/usr/bin/env bats
# Signals, the ends of processes, calls in progress at attach, and events about the target.
# shellcheck disable=SC2016 # jq and sh have variables of their own
load ../helpers

# as_workload FILE: the signals and ends in kft's JSON, in the words of the workload `endings`.
as_workload() {
	jq -r '.fields as $f |
		if .event == "kft:signal" then "took \($f.pid) \($f.sig) \($f.sender)"
		elif .event == "kft:process_end" then "ended \($f.pid) \($f.exit_code) \($f.sig) \($f.sender)"
		else empty end' "$1" | sort
}

# start_reader: a cat that is blocked in a read of the FIFO `pipe`. Its id is then $reader.
start_reader() {
	mkfifo pipe
	spawn sh -c 'exec cat <>pipe >/dev/null'
	reader=$!
	wait_until grep -qx cat "/proc/$reader/comm"
	wait_until grep -q pipe_read "/proc/$reader/stack"
}

@test "each signal and each end is the one that the handlers and wait() report" {
	kft trace --json --signals -e kill -o out endings >told
	equal "$(as_workload out)" "$(sort told)"
	equal "$(query 'map(select(.event == "kft:signal" and .fields.sig == 11).fields.addr)')" '["0x1000"]'
}

# bats test_tags=any-kernel
@test "a recording and its filtered copy have the signals and ends, and plain JSON has only calls" {
	kft record --syscalls=kill -t nop -- endings >told 2>err
	kft trace -i trace.dat --json --signals -o out
	equal "$(as_workload out)" "$(sort told)"
	kft convert --to-dat copy.dat --comm endings 2>err
	kft trace -i copy.dat --json --signals -o out
	equal "$(as_workload out)" "$(sort told)"
	kft trace -i trace.dat --json -o out
	equal "$(query 'map(.event) | unique')" '["kft:syscall"]'
	kft trace -i trace.dat --no-signals -o out
	equal "$(count ' kill\(')" "$(wc -l <out)"
	kft trace -i trace.dat -o out
	local parent line
	read -r _ parent _ < <(tail -n 1 told)
	for line in 'exited with status 7' "killed by SIGKILL, sent by endings-$parent" \
		"killed by SIGTERM, sent by endings-$parent" 'killed by SIGALRM, sent by a timer' \
		'received SIGSEGV, sent by the kernel for a fault at 0x1000'; do
		equal "$(count "endings/[0-9]+ $line\$") $line" "1 $line"
	done
}

@test "a process that is blocked at attach shows its call, and then who killed it" {
	needs_feature open-syscalls
	start_reader
	spawn kft trace -o out -p "$reader" 2>err
	local kft=$!
	wait_until grep -qs attach out
	kill -KILL "$reader"
	finish "$kft"
	matches "$(head -n 1 out)" "cat/$reader read\(fd: 0<$PWD/pipe>, .*\) \.\.\. \[in progress at attach\]$"
	matches "$(tail -n 1 out)" "cat/$reader killed by SIGKILL, sent by $(<"/proc/$BASHPID/comm")-$BASHPID$"
	equal "$(wc -l <out)" 3
}

# bats test_tags=any-kernel
@test "a recording has a call that outlasts it, and a call that returns shows once" {
	needs_feature open-syscalls
	start_reader
	kft record --syscalls -t nop -p "$reader" --timeout 10ms 2>err
	kft trace -i trace.dat --json -o out
	equal "$(query 'map([.tid, (.fields | .name, .files.fd, .cut, .ret)])')" \
		"[[$reader,\"read\",\"$PWD/pipe\",true,null]]"
	spawn kft trace -o text -p "$reader" -e read --max-events 1 2>err
	local kft=$!
	wait_until grep -qs attach text
	echo late >pipe
	finish "$kft"
	matches "$(tail -n +2 text)" '^[^'$'\n'']*\[continued\]: read\(fd: 0<.*>, buf: "late\\n", .* = 5$'
}

@test "a signal, a wake-up and a switch are kept if they are about the target" {
	start_reader
	spawn sleep 1000
	local neighbour=$!
	start_trace about --json -p "$reader" -e signal_generate,sched_waking,sched_switch
	local kft=$!
	kill -USR1 "$neighbour"
	kill -TERM "$reader"
	finish "$kft"
	equal "$(query "map(select(.event == \"signal:signal_generate\" and .tid != $reader) |
		[.tid, .fields.pid, .fields.sig])" about.out)" "[[$BASHPID,$reader,15]]"
	equal "$(query "map(select(.event == \"sched:sched_waking\" and .fields.pid == $reader))[0].tid" about.out)" "$BASHPID"
	equal "$(query "any(.fields.next_pid == $reader)" about.out)" true
	equal "$(<about.err)" ''
}

# bats test_tags=any-kernel
@test "a recording keeps a signal sent to the target, and so does report's -p" {
	start_reader
	spawn kft record -p "$reader" -e signal_generate 2>err
	local kft=$!
	wait_until is_tracing "$kft"
	kill -TERM "$reader"
	finish "$kft"
	kft report --json -p "$reader" >out
	equal "$(query 'map(select(.fields.sig == 15) | [.tid, .fields.pid])')" "[[$BASHPID,$reader]]"
}

# bats test_tags=any-kernel
@test "with a target, an event that belongs to no task gets a note" {
	trace -e block_rq_complete -- true
	matches "$(<err)" 'block:block_rq_complete belongs to no task: .* -a shows them all'
	trace -a -e block_rq_complete -- true
	equal "$(count 'no task' err)" 0
}
