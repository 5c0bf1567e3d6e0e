#!/usr/bin/env bats
# kft trace, and kft record --syscalls.
# shellcheck disable=SC2016 # jq and sh have variables of their own
load ../helpers

# calls ARGS...: runs `kft trace`, leaving its calls in the file out and its messages in err.
calls() {
	timeout -k 5 "$PATIENCE" kft trace -o out "$@" >said 2>err 3>&- 4>&-
}

# has TEXT...: each is part of a line of out.
has() {
	local text all
	all=$(<out)
	for text; do [[ $all == *"$text"* ]] || { echo "no line has: $text" && return 1; }; done
}

# like_strace LIST COMMAND...: each task makes the same calls for both, in the same order.
like_strace() {
	rm -f strace.* copy
	setarch -R strace -ff -o strace -e "$1" "${@:2}" >said 3>&- 4>&-
	rm -f copy
	setarch -R kft trace --json -o out -e "${1/all/*}" "${@:2}" >said 3>&- 4>&-
	jq -L "$ROOT/tests" -Rnc 'include "strace"; of_strace' strace.* >want
	jq -L "$ROOT/tests" -nc 'include "strace"; of_kft' out >got
	(($(wc -l <want) > 20))
	diff want got
}

@test "ping's files and addresses show, and calls that are hard to read or to pair" {
	calls sh -c 'ping -c 1 ::1; odd-calls memory addresses compat interrupt exec /bin/true'
	equal "$(<err)" ''
	has 'openat(dfd: CWD, filename: /etc/ld.so.cache, flags: CLOEXEC) = 3' \
		'close(fd: 3</etc/ld.so.cache>) = 0' 'argv: ["ping", "-c", "1", "::1"]' \
		'uservaddr: { .family: INET6, port: 1025, addr: ::1 }, addrlen: 28) = 0' \
		'addr: { .family: INET6, port: 58, addr: ::1 }, addr_len: 28) = 64' \
		'CWD, filename: /etc/untouched, mode: F_OK) = -1 ENOENT (No such file or directory)' \
		'CWD, filename: 0x8 <unreadable>, mode: F_OK) = -1 EFAULT' '"/a\x1b[2J\n\"\xff"' \
		'xxx"..., mode: F_OK) = -1 ENAMETOOLONG' '"..., count: 18446744073709551615)' \
		'{ .family: INET, port: 7070, addr: 127.0.0.1 }' '{ .family: UNIX, abstract: hidden }' \
		'{ .family: UNIX, path: plain }' '{ .family: NETLINK, pid: 0, groups: 0x1 }' \
		'{ .family: PACKET, protocol: 0x0, ifindex: 1,' 'open(filename: /etc/low) = -1 ENOENT' \
		'syscall_900(arg0: 0x1, arg1: 0x2, arg2: 0x3, arg3: 0x4, arg4: 0x5, arg5: 0x6) = -1 ENOSYS' \
		'count: 1) = ? ERESTARTSYS' 'buf: "x", count: 1) = 1' 'rt_sigreturn() = -1 EINTR'
	equal "$(count '(odd-calls|program)/([0-9]+) getpid\(\) = \2$') $(count 'writev')" '1 1'
	equal "$(count 'execve\(filename: /bin/true, argv: \["/bin/true"\], .*\) = 0$')" 1
	equal "$(count 'exit_group\(error_code: 0\) = \?$') $(count $'\033')" '3 0'
}

# bats test_tags=any-kernel
@test "ping, a copy, a pipeline and a threaded server make the calls that strace shows" {
	like_strace %file,%network ping -c 1 ::1
	like_strace all cp /etc/passwd copy
	like_strace %file,%process,write sh -c 'cat /etc/passwd | sort | wc -l'
	like_strace %network,%process,close,openat odd-calls serve
}

@test "a recording has each call with the kernel's work under it, and gives the calls back" {
	kft record --syscalls=openat,read -T '*sys_openat,vfs_read' -t function_graph -- cat /etc/hostname 2>err
	kft report >out
	matches "$(grep -A 2 'syscall: .*/etc/hostname)' out | xargs)" \
		'filename: /etc/hostname\) .*'"$ENTRY"'openat\(\); .* syscall_exit: openat\(.*\) = [0-9] <'
	kft trace -i trace.dat --json -e read -o out
	equal "$(query 'map(.fields | select(.files.fd == "/etc/hostname") | .args.buf)')" \
		"[\"$(</etc/hostname)\\n\",\"\"]"
	equal "$(trace-cmd report | grep -c ' sys_read: ')" "$(query length)"
}

# bats test_tags=any-kernel
@test "with no functions chosen, the graph is of the recorded calls" {
	kft record --syscalls=getsid --depth 1 -- marks 3 2>err
	kft report --json >out
	equal "$(query 'map(.fields.name // .fields.func) | group_by(.) | map([.[0], length])')" \
		'[["'"$ENTRY"'getsid",6],["getsid",3]]'
}

# bats test_tags=any-kernel
@test "filters, summaries, stacks and the limit" {
	calls --failure --call-graph --json -e faccessat odd-calls memory
	# Where there is no access(), the loader's call comes first.
	equal "$(query '.[-4:] | map(.fields.errno)')" '["ENOENT","EFAULT","ENOENT","ENAMETOOLONG"]'
	equal "$(query '.[-4:] | map([.ustack[].func] | index("memory") + 1 == index("main")) | unique')" '[true]'
	calls --duration 250 --json -e read,clock_nanosleep odd-calls interrupt
	equal "$(query 'map(.fields | select(.errno) | [.name, .duration >= 250e6])')" \
		'[["read",true],["clock_nanosleep",true]]'
	calls -s --summary-mode total -e getsid family 2 2
	matches "$(<out)" $'\ngetsid +5 '
	calls -S --max-events 3 sleep 1000
	equal "$(count ' ms\): ') $(count ': 3 calls$')" '3 1'
}

# bats test_tags=any-kernel
@test "a running process is traced with its threads, and its neighbours are not" {
	start_family 2 0
	local family=$!
	spawn kft trace -o out -p "$family" -e getsid,getppid 2>err
	local kft=$!
	wait_until is_taking_calls "$kft"
	marks 2
	kill -USR1 "$family"
	finish "$kft"
	equal "$(count getsid) $(count marks/)" '3 0'
}

# The lock on tracefs is given up, and its buffers are open, just before the program is switched on.
is_taking_calls() {
	find "/proc/$1/fd" -lname '*trace_pipe_raw' | grep -q . && sleep 1
}

# bats test_tags=any-kernel
@test "processes with the highest ids are traced, as children and with -a" {
	local ids=/proc/sys/kernel
	later "echo $(<$ids/pid_max) >$ids/pid_max; echo $(<$ids/ns_last_pid) >$ids/ns_last_pid"
	echo 4194304 >$ids/pid_max
	calls -e getsid sh -c "echo 4194302 >$ids/ns_last_pid; marks 2; marks 1"
	equal "$(count 'marks/4194303 getsid') $(count getsid)" '2 3'
	mkfifo go over
	spawn sh -c ": <go; echo 4194302 >$ids/ns_last_pid; marks 2; : >over"
	calls -a -e getsid sh -c ': >go; : <over'
	equal "$(count 'marks/4194303 getsid')" 2
}

# bats test_tags=any-kernel
@test "calls that are delivered and calls that are reported lost add up" {
	calls -m 4K --json -e read reads 20000
	local lost
	lost=$(query 'map(.fields.count // 0) | add')
	equal "$(($(count '"ret":1,') + lost))" 20000
	((lost == 0)) || matches "$(<err)" "lost $lost events"
}

# bats test_tags=any-kernel
@test "without BPF the tracepoints stand in, and kft says what is missing" {
	setpriv --bounding-set -bpf,-sys_admin,-perfmon kft trace -o out reads 7 2>err
	matches "$(<err)" 'may not load BPF programs, so strings, structures.* are missing'
	equal "$(count 'read\(fd: [0-9], buf: 0x[0-9a-f]+, count: 1\) = 1$') $(count 'exit_group.* = \?')" '7 1'
}

# bats test_tags=two-kernels
@test "execveat shows a path and an argv that the program never touched" {
	calls --json -e execveat sh -c 'odd-calls execat /bin/true ""; odd-calls execat /bin true
		odd-calls execat /etc /bin/true'
	equal "$(query 'map(.fields.args.filename)')" '["","true","/bin/true"]'
	equal "$(query 'map(.fields.args.argv) | unique')" '[["far","","near"]]'
}

# bats test_tags=any-kernel
@test "the kernel's skips of the BPF program are no loss on a CPU where no target runs" {
	# These preempt each other, and spend much of their time in the program.
	spawn taskset -c 0 dd if=/dev/zero of=/dev/null bs=1
	spawn taskset -c 0 dd if=/dev/zero of=/dev/null bs=1
	mkfifo gate
	spawn taskset -c 1 chrt -f 1 sh -c ': <gate; exec marks 100'
	run -143 taskset -c 0 kft trace --call-graph u -e getsid -o out -p "$!" -- sh -c 'sleep 2; : >gate; exec sleep 100'
	equal "$(count ' getsid\(pid') $(count LOST)" '100 0'
}

@test "no call is lost among tasks that preempt each other" {
	spawn taskset -c 0 dd if=/dev/zero of=/dev/null bs=1
	spawn taskset -c 0 dd if=/dev/zero of=/dev/null bs=1
	kft trace -e getsid -o out -- taskset -c 0 perl -e \
		'for (1..1000) { syscall($ENV{GETSID}, 1); select(undef, undef, undef, 0.001) if $_ % 10 == 0 }'
	equal "$(count getsid) $(count LOST)" '1000 0'
}
