# Whose calls are traced, and how a run ends.
# bats file_tags=two-kernels
load ../helpers

# The name and id of the task behind each record, as `family` prints them.
traced_tasks() {
	query '.[] | "\(.comm) \(.tid)"' "$@" | sort
}

@test "a command is traced with its threads and hundreds of short-lived children, each by name" {
	trace --json -o records -T "$MARK_FUNCTION" -- family 3 200
	equal "$(wc -l <out)" 204
	equal "$(traced_tasks records)" "$(sort out)"
	equal "$(query 'map(select(.comm | startswith("child") | not).pid) | unique | .[]' records)" \
		"$(sed -n 's/^main-1 //p' out)"
}

# bats test_tags=any-kernel
@test "a shell's children are traced from their exec, and nobody else" {
	spawn marks 100000 10
	trace --json --inherit -G "$MARK_FUNCTION" -T "$MARK_FUNCTION" sh -c 'marks 2; sleep 0.1; renames & wait'
	equal "$(query 'map(select(.event == "ftrace:funcgraph_exit").comm)')" '["marks","marks","renames"]'
}

@test "nothing from before the command's exec shows" {
	trace --json -e raw_syscalls:sys_enter -- reads 1
	# A static program starts with brk(), and ends with exit_group().
	local numbers=12,231
	[[ $HOSTTYPE == x86_64 ]] || numbers=214,94
	equal "$(query '[(map(.comm) | unique), .[0].fields.id, .[-1].fields.id]')" "[[\"reads\"],$numbers]"
}

@test "--no-inherit leaves children out and keeps threads" {
	trace --json -o records --no-inherit -e "$MARK_EVENT" -- family 2 3
	equal "$(traced_tasks records)" "$(grep -v ^child out | sort)"
}

@test "-p traces threads that already exist and later children, and ends with the process" {
	start_family 4 3
	local family=$!
	start_trace run --json -T "$MARK_FUNCTION" -p "$family"
	marks 3
	kill -USR1 "$family"
	finish $!
	equal "$(wc -l <tasks)" 8
	equal "$(traced_tasks run.out)" "$(sort tasks)"
}

# bats test_tags=any-kernel
@test "--tid traces only the threads that it names" {
	start_family 4 0
	local family=$! chosen
	chosen=$(grep -E '^thread-[13] ' tasks | sort)
	start_trace run --json -e "$MARK_EVENT" --tid "$(cut -d ' ' -f 2 <<<"$chosen" | paste -sd ,)"
	kill -USR1 "$family"
	finish $!
	equal "$(traced_tasks run.out)" "$chosen"
}

@test "-a traces everyone but kft, and prints while it runs" {
	start_trace run --json -a -T "$MARK_FUNCTION,vfs_read,vfs_write"
	local kft=$!
	marks 5
	wait_until grep -q "$MARK_FUNCTION" run.out
	kill -INT "$kft"
	finish "$kft"
	equal "$(query "[(map(select(.fields.func == \"$MARK_FUNCTION\").comm)),
		map(select(.pid == $kft or (.comm | test(\"^kft|<[.]+>\"))))]" run.out)" \
		'[["marks","marks","marks","marks","marks"],[]]'
}

# bats test_tags=any-kernel
@test "-a with a command traces the whole system for as long as the command runs" {
	start_family 0 0
	trace --json -a -e "$MARK_EVENT" -- \
		sh -c "kill -USR1 $!; while grep -qs ' [RS] ' /proc/$!/stat; do sleep 0.1; done; renames"
	equal "$(query 'map(.comm)')" '["main-1","renames"]'
}

# bats test_tags=any-kernel
@test "-C keeps to its CPUs, and a task that moves keeps its name" {
	trace --json -C 1 -e "$MARK_EVENT" -- \
		taskset -c 0 sh -c 'marks 3; taskset -c 1 renames moved'
	equal "$(query 'map([.cpu, .comm])')" '[[1,"renames"],[1,"moved"]]'
}

# bats test_tags=any-kernel
@test "-D starts late" {
	trace --json -D 1500 -e "$MARK_EVENT" -- marks 2 3000
	equal "$(query 'map([.comm, .fields.pid])')" '[["marks",2]]'
}

# bats test_tags=any-kernel
@test "--timeout ends a run, and closes the call that was still going as cut" {
	spawn marks 100000 300
	trace -t function_graph -T do_nanosleep -p $! --timeout 1S
	assert_nested
	matches "$(tail -n 1 out)" '\} /\* do_nanosleep: cut \*/$'
}

@test "in a PID namespace, a command and -p give the same calls as outside" {
	trace -G vfs_read -T rw_verify_area -o outside -- cat /etc/hostname
	unshare -pf --mount-proc kft ftrace -G vfs_read -T rw_verify_area -o inside -- cat /etc/hostname
	assert_nested inside
	equal "$(sed 's/.*|//' inside)" "$(sed 's/.*|//' outside)"
	equal "$(grep -v ' cat-' inside)" ""

	spawn unshare -pf --mount-proc --kill-child sh -c "family 2 1 wait >tasks &
		until grep -qs ^main tasks; do sleep 0.1; done
		kft ftrace --json -e $MARK_EVENT -p \$! >out 2>err"
	local namespace=$! shell
	wait_until is_tracing
	shell=$(pgrep -P "$namespace")
	kill -USR1 "$(pgrep -x -P "$shell" main-1)"
	finish "$namespace"
	# A mark's argument is the id that the task knows itself by.
	equal "$(query '.[] | "\(.comm) \(.fields.pid)"' | sort)" "$(sort tasks)"
}

# bats test_tags=any-kernel
@test "a task's name stays text, and changes when the task changes it" {
	local names=($'a\e[2J\nb' '"q" \ | }' $'\xff\xfe')
	trace --json -e "$MARK_EVENT" -- renames "${names[@]}"
	equal "$(query 'map(.comm)')" '["renames","a\u001b[2J\nb","\"q\" \\ | }","\\xff\\xfe"]'
	trace -t function_graph -T "$MARK_FUNCTION" -- renames "${names[@]}"
	equal "$(wc -l <out)" 4
	equal "$(LC_ALL=C count '[^[:print:]]')" 0
}

# bats test_tags=any-kernel
@test "--comm takes a name as the output shows it, or one with a comma" {
	local shown
	kft record -e "$MARK_EVENT" -- renames $'a\e[2J\nb' 'a,b' a
	shown=$(kft report | sed -En 's/^ *(a.*2J.*b)-[0-9]+ .*/\1/p')
	kft report --json --comm "$shown" >out
	equal "$(query 'map(.comm)')" '["a\u001b[2J\nb"]'
	kft report --json --comm a,b >out
	equal "$(query 'map(.comm)')" '["a,b","a"]'
}

# bats test_tags=any-kernel
@test "the command's status is kft's" {
	trace -7 -e "$MARK_EVENT" -- sh -c 'exit 7'
	trace -139 -e "$MARK_EVENT" -- sh -c 'kill -SEGV $$'
	refused 127 no-such-program -e "$MARK_EVENT" -- no-such-program
	refused 126 'hostname.*Permission denied' -e "$MARK_EVENT" -- /etc/hostname
	start_gated run true -e "$MARK_EVENT"
	kill -INT -- "-$!"
	finish $! 130
}

# bats test_tags=any-kernel
@test "the command has its own streams and options, and none of kft's descriptors or signal state" {
	local show="cat; echo \$0; echo to stderr >&2; ls /proc/self/fd"
	show+='; grep -E "^Sig(Blk|Ign)" /proc/self/status'
	trace -o records -e "$MARK_EVENT" sh -c "marks 1; $show" --json <<<input
	equal "$(<out)" "$(timeout 9 sh -c "$show" --json <<<input 2>/dev/null 3>&- 4>&-)"
	equal "$(<err)" 'to stderr'
	equal "$(count sys_enter_getsid records)" 1
}
