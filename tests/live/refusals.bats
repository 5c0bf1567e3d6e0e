# What cannot work is refused with its cause, before anything changes or runs.
# bats file_tags=any-kernel
load ../helpers

# perf and trace-cmd mount it unasked, in earlier tests, and it offers a tracefs too.
WITHOUT_DEBUGFS='! mountpoint -q /sys/kernel/debug || umount -l /sys/kernel/debug'

@test "bad values and options that conflict are wrong usage" {
	local words
	while read -ra words; do
		echo "trying ${words[*]}"
		refused 2 "${words[0]}" "${words[@]:1}" -- touch ran </dev/null
	done <<-END
		banana -G vfs_read --depth banana
		-1 -G vfs_read --depth -1
		12Q -T vfs_read -m 12Q
		soon -T vfs_read --timeout soon
		1x -T vfs_read -D 1x
		graph-opts -G vfs_read --graph-opts thresh=
		noirq.*hint:.*noirqs -G vfs_read --graph-opts noirq
		irq-inf.*hint:.*irq-info -T vfs_read --func-opts irq-inf
		functoin.*hint:.*function -T vfs_read -t functoin
		-G -G vfs_read -t function
		-p -T vfs_read -a -p 1
		hint:.*-t.function_graph -p function_graph
		hint:.*-T -l vfs_read
		stack.*hint:.*-T -t function --call-graph k
	END
	[[ ! -e ran ]]
}

@test "a process, thread or CPU that does not exist is refused" {
	refused 1 4000000 -T vfs_read -p 1,4000000
	refused 1 4000000 -T vfs_read --tid 4000000
	run ! kft ftrace -T vfs_read -C 0,63 -- true
	matches "$output" '^kft: .*63'
}

@test "a buffer larger than memory is refused" {
	run ! kft ftrace -T vfs_read -m 100G -- touch ran
	matches "$output" '^kft: .*(memory|buffer).*hint: '
	[[ ! -e ran ]]
}

@test "without root, the error says to use sudo" {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups /tmp/kft)
	later 'rm /tmp/kft'
	install -m 755 "$(command -v kft)" /tmp/kft
	run -1 "${nobody[@]}" ftrace -G vfs_read -- true
	matches "$output" '^kft: .*hint: .*sudo'
	run "${nobody[@]}" status
	matches "$output" 'root|sudo'
}

@test "a hint names the cause that kft has checked" {
	refused 1 "hint: 'binfmt_script' is built into" -T '*:mod:binfmt_script' -- true
	refused 1 "hint: no module 'nothing' is loaded or installed$" -T '*:mod:nothing' -- true
	trace -D 1ms -e "$MARK_EVENT" -- sleep 0.1
	matches "$(<err)" 'hint: .*try a shorter -D'
	run -1 unshare -U --map-user=0 --map-group=0 setpriv --bounding-set=-all kft ftrace -G vfs_read -- true
	matches "$output" 'hint: .*user namespace'
	later "echo $(</proc/sys/kernel/kptr_restrict) >/proc/sys/kernel/kptr_restrict"
	echo 2 >/proc/sys/kernel/kptr_restrict
	refused 1 'hint: kernel.kptr_restrict is 2' -G vfs_read -- true
}

@test "without tracefs, the error says how to mount it, and kft does not" {
	unshare -m sh -ec "umount $T; $WITHOUT_DEBUGFS
		kft ftrace -G vfs_read -- true 2>err || echo \$? >status
		kft status >out 2>&1 || true
		kft clean || true
		cat /proc/mounts >mounts"
	equal "$(<status)" 1
	matches "$(<err)" '^kft: .*tracefs.*hint: .*mount -t tracefs'
	matches "$(<out)" 'not mounted'
	equal "$(count tracefs mounts)" 0
}

# bats test_tags=slow
@test "a tracefs that is mounted elsewhere is found, and --tracefs names one" {
	mkdir 'else where'
	unshare -m sh -ec "umount $T; mount -t tracefs tracefs 'else where'
		kft ftrace -T read_zero -- reads 2
		kft --tracefs 'else where' ftrace -T read_zero -- reads 3" >out
	equal "$(count read_zero)" 5
	run -1 kft --tracefs /tmp ftrace -T read_zero -- true
	matches "$output" '^kft: /tmp.*tracefs'
}

# bats test_tags=two-kernels
@test "a tracefs that only debugfs offers works at the first run" {
	unshare -m sh -ec "umount $T; $WITHOUT_DEBUGFS; mount -t debugfs debugfs /sys/kernel/debug
		kft ftrace -T read_zero -- reads 2" >out
	equal "$(count read_zero)" 2
}

@test "with ftrace_enabled=0, functions are refused and events still work" {
	echo 0 >/proc/sys/kernel/ftrace_enabled || skip "this kernel cannot turn ftrace off"
	later 'echo 1 >/proc/sys/kernel/ftrace_enabled'
	refused 1 'ftrace_enabled.*hint: .*ftrace_enabled=1' -G vfs_read -- true
	trace -e "$MARK_EVENT" -- marks 2
	equal "$(count getsid)" 2
	run kft status
	matches "$output" ftrace_enabled
}
