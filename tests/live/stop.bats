#!/usr/bin/env bats
# --stop-on, --after, --max-events, and what `record` keeps with --overwrite and --only-matches.
load ../helpers

start_flood() {
	spawn reads 2000000000
}

@test "a flight recorder has the slow call that stopped it, whole, under a flood of the same call" {
	start_flood
	kft record -a --overwrite -m 64K -T vfs_read -T rw_verify_area --slower-than 900ms --stop-on slow \
		-- sh -c 'slow-reads 3 1000; exec sleep 80' 2>err
	matches "$(<err)" "--stop-on fired.*[1-9][0-9]{3,} overwritten"
	kft report --json --comm slow-reads >out
	# The sleep is in the exit's duration, and the entry is no stand-in.
	equal "$(query 'map(select(.fields.func == "vfs_read") | [.event, .fields.duration > 9e8, .fields.cut])')" \
		'[["ftrace:funcgraph_entry",false,null],["ftrace:funcgraph_exit",true,null]]'
	kft report --slower-than 0ns --comm reads >out
	(($(count vfs_read) > 10))
}

@test "a flight recorder ends with the first event that passes the filter of --stop-on" {
	start_flood
	kft record -a --overwrite -m 64K -T vfs_read --stop-on "$MARK_EVENT" -f 'pid == 3' \
		-- sh -c 'marks 5; exec sleep 80'
	kft report --json >out
	equal "$(query 'map(select(.event | test("getsid")) | .fields.pid)') $(query 'last.fields.pid')" "[3] 3"
	(($(query length) > 100))
}

# bats test_tags=any-kernel
@test "--after goes on for that long, an event is not doubled, and a report stops as the run did" {
	kft record -e "$MARK_EVENT" --stop-on "$MARK_EVENT" -f 'pid == 3' --after 1s -- marks 2000 40
	kft report --json >out
	equal "$(query 'map(.fields.pid) == [range(1; length + 1)]')" true
	equal "$(query 'last.ts - .[2].ts | . > 5e8 and . <= 1e9')" true
	kft report --json --stop-on sys_enter_getsid -f 'pid == 2' >out
	equal "$(query 'map(.fields.pid)')" "[1,2]"
	trace -T vfs_read --where 'count == 77' --stop-on "$MARK_EVENT" -- marks 2000 40
	matches "$(<err)" "--stop-on fired"
	trace --probe 'mark=sys_getsid pid' --stop-on mark -f 'pid == 2' --json -- marks 2000 40
	equal "$(query 'map(.fields.pid)')" "[1,2]"
}

# bats test_tags=any-kernel
@test "--max-events counts events or root calls, and --stop-on error the first failure" {
	trace -e "$MARK_EVENT" --max-events 3 --json -- marks 2000 40
	equal "$(query 'map(.fields.pid)')" "[1,2,3]"
	kft record -G vfs_read -T rw_verify_area --max-events 4 -- reads 2000000000
	kft report >out
	equal "$(count 'vfs_read\(\) \{') $(count .)" "4 12"
	trace -G vfs_read -T rw_verify_area --stop-on error -- sh -c 'reads 3; cat / /; exec sleep 80'
	equal "$(count 'reads-.*ret=1 ') $(count EISDIR) $(tail -n 1 out | grep -c EISDIR)" "3 1 1"
	kft trace -e getsid --stop-on error --json -o out -- unshare -pf marks 9
	equal "$(query 'map(.fields.args.pid)')" "[1,2]"
}

# bats test_tags=two-kernels
@test "--overwrite keeps the newest system calls, with their paths and user stacks" {
	kft record --overwrite -m 16K --syscalls=read -t nop --call-graph u -- reads 1000 2>err
	[[ $(<err) =~ ([0-9]+)\ events.*\ ([0-9]+)\ overwritten ]]
	kept=${BASH_REMATCH[1]}
	equal "$((kept + BASH_REMATCH[2]))" 2000
	kft trace -i trace.dat -o out
	equal "$(count 'read\(fd: [0-9]+</dev/zero>') $(count '=> main ')" "$((kept / 2)) $((kept / 2))"
	((kept > 20 && kept < 1000))
}

# bats test_tags=any-kernel
@test "a system call that fires --stop-on is saved, though its entry is long overwritten" {
	kft record --overwrite -m 16K --syscalls=flock,read -t nop --stop-on error -- sh -c \
		'flock lock sh -c "taskset -c 0 flock -w 4 lock true & sleep 0.5; taskset -c 1 reads 1500; wait"' 2>err || true
	matches "$(<err)" "--stop-on fired.* [1-9][0-9]+ overwritten"
	kft trace -i trace.dat --json -o out
	equal "$(query 'map(.fields | select(.name == "flock") | .duration > 1e9)')" "[true]"
}

# bats test_tags=any-kernel
@test "on a recording, only a selected task fires --stop-on" {
	kft record -e "$MARK_EVENT" -- sh -c 'marks 3; marks 4 & echo $! >pid; wait'
	kft report -p "$(<pid)" --stop-on "$MARK_EVENT" -f 'pid == 2' --json >out
	equal "$(query 'map(.fields.pid)')" "[1,2]"
	refused 2 "only events are traced" -e "$MARK_EVENT" --stop-on error
}

# bats test_tags=any-kernel
@test "SIGUSR2 writes what such a recorder has, and it goes on" {
	mkfifo gate
	spawn kft record --overwrite --syscalls=getsid -t nop -- sh -c 'marks 2; : >began; : <gate; marks 3'
	recorder=$!
	wait_until test -e began
	kill -USR2 $recorder
	wait_until test -e trace.dat
	kft trace -i trace.dat --json -o out
	equal "$(query 'map(.fields.args.pid)')" "[1,2]"
	tee gate </dev/null
	finish $recorder
	kft trace -i trace.dat --json -o out
	equal "$(query 'map(.fields.args.pid)')" "[1,2,1,2,3]"
}

@test "--only-matches stores the slow trees, with their waits, and none of the others" {
	kft record -G vfs_read -T rw_verify_area --slower-than 700ms --only-matches -- slow-reads 3000 800
	kft report --slower-than 0ns >out
	assert_nested
	equal "$(count 'vfs_read\(\) \{') $(count rw_verify_area) $(count 'asleep in .*timerfd_read')" "2 2 2"
	equal "$(trace-cmd report | grep -c 'funcgraph_entry.* vfs_read()')" 2
}

# bats test_tags=any-kernel
@test "--only-matches goes by --where and --errors too, and refuses to keep everything" {
	kft record -T vfs_read --where "\$retval == -EISDIR" --only-matches -- sh -c 'reads 500; cat /; reads 500'
	equal "$(trace-cmd report | grep -c 'funcgraph_entry.* vfs_read()') $(kft report | grep -c cat-)" "1 1"
	kft record -T vfs_read --errors --only-matches -- sh -c 'reads 500; cat /; reads 500'
	equal "$(trace-cmd report | grep -c 'funcgraph_entry.* vfs_read()') $(kft report | grep -c EISDIR)" "1 1"
	run -2 kft record -T vfs_read --only-matches
	matches "$output" "needs something to match"
}
