# Choosing functions and events.
# bats file_tags=any-kernel
load ../helpers

# On x86, a call with no parameters has several names, and ftrace lists only one.
getpid_function() {
	if [[ $HOSTTYPE == x86_64 ]]; then echo __do_sys_getpid; else echo "${ENTRY}getpid"; fi
}

# How often each function in out was called, such as "read_zero=3 vfs_read=3".
calls() {
	query 'map(select(.event == "ftrace:function").fields.func) | group_by(.) |
		map("\(.[0])=\(length)") | join(" ")'
}

@test "-T traces functions, in trace-cmd's layout" {
	trace -T vfs_read -- reads 7
	equal "$(count '^ +reads-[0-9]+ +\[[0-9]{3}\] +[0-9]+\.[0-9]{6}: function: +vfs_read')" 7
	equal "$(wc -l <out)" 7
}

@test "-T takes lists, repeats and globs, and -N takes away" {
	trace --json -T 'vfs_rea?,read_zer[a-z]' -T 'rw_verify_*' -N rw_verify_area -t function -- reads 3
	equal "$(calls)" 'read_zero=3 vfs_read=3'
}

@test "@FILE reads names with comments, blank lines, spaces and CRLF" {
	printf '# the read path\r\n\r\n  vfs_read \r\nread_zero # the driver\r\nrw_verify_area' >names
	trace --json -T @names -- reads 2
	equal "$(calls)" 'read_zero=2 rw_verify_area=2 vfs_read=2'
	printf '# nothing\r\n' >names
	run ! kft ftrace -T @names -- touch ran
	matches "$output" '^kft: .*names'
	run ! kft ftrace -T @absent -- touch ran
	matches "$output" '^kft: .*absent.*No such file'
	[[ ! -e ran ]]
}

@test "a plain name finds the compiler's copy, and sys_NAME the system call, with a note" {
	grep -q '^finish_task_switch\.' "$T/available_filter_functions" || skip 'this kernel has no such copy'
	local copy
	copy=$(grep -m 1 '^finish_task_switch\.' "$T/available_filter_functions")
	trace -G finish_task_switch -T finish_task_switch -- marks 3 20
	grep -qF "$copy" err
	(($(count '\|  finish_task_switch') >= 2))
	trace --json -T sys_getsid,sys_getpid -- marks 4
	equal "$(calls)" "$MARK_FUNCTION=4"
	matches "$(<err)" "$MARK_FUNCTION.*$(getpid_function)|$(getpid_function).*$MARK_FUNCTION"
}

# bats test_tags=any-kernel
@test "a glob that starts with sys_ selects system calls, and names what it leaves out" {
	# shellcheck disable=SC2016 # perl expands these
	trace --json -G 'sys_get[sp]id' -T 'sys_get[sp]id' -- perl -e 'syscall $ENV{GETPID}; syscall $ENV{GETSID}, 0'
	equal "$(query 'map(.fields.func) | unique | join(" ")')" "$(getpid_function) $MARK_FUNCTION"
	kft list funcs 'sys_*' >out 2>err
	equal "$(count '^__(x64|arm64|do)_sys_')" "$(wc -l <out)"
	(($(wc -l <out) > 300))
	matches "$(<err)" 'leaves out .*sys_ni_syscall'
}

# bats test_tags=slow
@test ":mod: traces a module that is loaded later, by name, and one that is loaded" {
	later 'modprobe -r dummy'
	trace --json -T :mod:dummy -- modprobe dummy numdummies=2
	matches "$(<err)" dummy
	matches "$(calls)" '^(dummy_[a-z_0-9]+=[0-9]+ ?)+$'
	matches "$(calls)" 'dummy_setup=2'
	trace -G 'dummy_get_stats*:mod:dummy' -T :mod:dummy -- cat /proc/net/dev
	equal "$(count '\|  dummy_get_stats64 \[dummy\]\(\)')" 2
}

# bats test_tags=slow
@test "a name that matches nothing is refused with the nearest, and nothing runs" {
	local flag
	for flag in -T -N -G -g; do
		refused 1 "vfs_raed.*hint: .*'vfs_read'" -T vfs_write "$flag" vfs_raed -- touch ran
	done
	refused 1 VFS_READ -T VFS_READ -- touch ran
	refused 1 no_such_module -T :mod:no_such_module -- touch ran
	refused 1 dummy -G :mod:dummy -- touch ran
	refused 1 'sched_swtich.*hint: .*sched_switch' -e sched:sched_swtich -- touch ran
	[[ ! -e ran ]]
}

@test "a pattern is never a command to the kernel" {
	local pattern
	for pattern in vfs_read:traceoff '!vfs_read' 1 $'vfs_read:stacktrace\n' ''; do
		run ! kft ftrace -T "$pattern" -- touch ran
		matches "$output" '^kft: '
	done
	[[ ! -e ran ]]
}

@test "a run that traces nothing says so" {
	trace -T "$MARK_FUNCTION" -- reads 1
	[[ ! -s out ]]
	matches "$(<err)" '^kft: .*([Nn]othing|[Nn]o events).*inlined'
}

@test "-e traces events by full name, bare name and glob, and -f filters the one before it" {
	trace --json -e sys_enter_getsid -f 'pid > 7' -e 'syscalls:sys_exit_getsi*' -- marks 10
	equal "$(query 'group_by(.event) | [(.[0] | .[0].event, map(.fields.pid)),
		(.[1] | .[0].event, length, .[0].fields.ret >= 0)]')" \
		"[\"$MARK_EVENT\",[8,9,10],\"syscalls:sys_exit_getsid\",10,true]"
}

@test "a bad filter is refused, with the nearest field" {
	run ! kft ftrace -e sched:sched_switch -f 'next_pdi == 1' -- touch ran
	matches "$output" '^kft: .*next_pdi.*hint: .*next_pid'
	run ! kft ftrace -e sched:sched_switch -f 'next_pid ==' -- touch ran
	matches "$output" '^kft: .*filter'
	refused 2 '(-f|filter)' -f 'pid == 1' -T vfs_read -- touch ran
	[[ ! -e ran ]]
}

@test "--call-graph k gives each function and event its own stack" {
	trace --json -T read_zero --call-graph k -- reads 3
	equal "$(query 'map([.fields.func, (.kstack | map(.func) | .[:2])]) | [length, unique]')" \
		'[3,[["read_zero",["read_zero","vfs_read"]]]]'
	trace --json -e "$MARK_EVENT" --call-graph -- marks 3
	equal "$(query 'map([.event, any(.kstack[]; .func | IN("do_syscall_64", "do_el0_svc"))]) | [length, unique]')" \
		"[3,[[\"$MARK_EVENT\",true]]]"
}

@test "--func-opts adds stacks and interrupt flags" {
	trace -T read_zero --func-opts call-graph,irq-info -- reads 2
	equal "$(count '[.dDb][.NnplLbB][.Hhs][.0-9].* function: +read_zero')" 2
	equal "$(count '=> vfs_read')" 2
}

@test "-F lists the functions that the kernel does" {
	trace -F 'vfs_rea*'
	equal "$(sort out)" "$(grep ^vfs_rea "$T/available_filter_functions" | sort -u)"
}

@test "-m sets each CPU's buffer, in any spelling" {
	start_trace run -e "$MARK_EVENT" -m ' 3mb'
	local kft=$! size
	size=$(cat "$T"/instances/kft-"$kft"*/buffer_size_kb)
	grep -qE '^307[2-9]$' <<<"$size"
	kill -INT "$kft"
	finish "$kft"
}
