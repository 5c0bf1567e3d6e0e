# The call graph. Starting a tracer on every function is slow in a guest, so most tests give -T.
load ../helpers

# A vfs_read() of /dev/zero calls these two, and the first calls the third.
CALLEES=rw_verify_area,read_zero,security_file_permission

# The graph in out, without its columns.
shape() {
	sed -n 's/^[^|]*|[^|]*|  //p' out | join_leaves
}

# bats test_tags=any-kernel
@test "-G prints the whole graph of a command, in the kernel's layout" {
	trace -G vfs_read -o graph -- cat /etc/hostname
	equal "$(<out)" "$(</etc/hostname)"
	equal "$(<err)" ""
	assert_nested graph
	local task='^ +[0-9]+\) +cat-[0-9]+ +\|' time='[ +!#*@$]+[0-9.]+ us +\|'
	equal "$(grep -vE "$task($time| +\|)  " graph)" ""
	equal "$(grep -E '\|  [a-z_]' graph | grep -v '|  vfs_read() {$')" ""
	# The loader reads the C library's header, and cat reads the file and then its end.
	(($(count "$task$time  \} /\* vfs_read \*/$" graph) >= 3))
	grep -qE '\|    rw_verify_area\(\)' graph
	grep -qE '\| {4,}shmem_file_read_iter\(\)' graph
}

@test "a graph has each call that the command made, as the kernel itself prints them" {
	trace -G vfs_read -T "$CALLEES" -- reads 3
	local ours
	ours=$(shape | sed 's| /\*.*||')
	equal "$(count 'vfs_read\(\) \{')" 3

	later "echo nop >$T/current_tracer; : >$T/set_ftrace_filter; : >$T/set_ftrace_pid"
	later ": >$T/set_graph_function; echo 1 >$T/tracing_on"
	echo 0 >"$T/tracing_on"
	echo vfs_read >"$T/set_graph_function"
	echo "vfs_read ${CALLEES//,/ }" >"$T/set_ftrace_filter"
	echo function_graph >"$T/current_tracer"
	taskset -c 0 sh -c "echo \$\$ >$T/set_ftrace_pid; echo 1 >$T/tracing_on; exec reads 3"
	echo 0 >"$T/tracing_on"
	# Linux 6.12 can take a new task to be inside a root already, and show a call before the first.
	equal "$ours" "$(sed -n '/vfs_read/,$ { s| /\*.*||; s/^[^|]*|  //p }' "$T/trace")"
}

# bats test_tags=any-kernel
@test "--json gives an entry and an exit for each call, in time order" {
	trace --json -G vfs_read -T read_zero -- reads 40
	equal "$(query '[
		(map([.event, .fields.func, .fields.depth]) | group_by(.) | map(.[0] + [length])),
		(map(.ts) | . == sort),
		(map(.comm) | unique),
		(map(select(.fields.func == "vfs_read")) | map(.event) | . == [range(40) |
			"ftrace:funcgraph_entry", "ftrace:funcgraph_exit"]),
		all(.fields.duration != 0 and .pid == .tid)]')" \
		"$(printf '%s' '[[["ftrace:funcgraph_entry","read_zero",1,40],' \
			'["ftrace:funcgraph_entry","vfs_read",0,40],' \
			'["ftrace:funcgraph_exit","read_zero",1,40],' \
			'["ftrace:funcgraph_exit","vfs_read",0,40]],true,["reads"],true,true]')"
}

# bats test_tags=any-kernel,slow
@test "--depth, -g and -N each leave out their part of the graph" {
	trace -G vfs_read -T "$CALLEES" --depth 2 -- reads 1
	equal "$(shape)" $'vfs_read() {\n  rw_verify_area();\n  read_zero();\n} /* vfs_read */'
	trace -G vfs_read -T "$CALLEES" -g rw_verify_area -- reads 1
	equal "$(shape)" $'vfs_read() {\n  read_zero();\n} /* vfs_read */'
	trace -G vfs_read -T "$CALLEES" -N rw_verify_area -- reads 1
	equal "$(shape)" $'vfs_read() {\n  security_file_permission();\n  read_zero();\n} /* vfs_read */'
}

# bats test_tags=any-kernel
@test "--graph-depth and --graph-opts depth are --depth, and tail and verbose add their columns" {
	trace -G vfs_read -T "$CALLEES" --graph-depth 1 -- reads 1
	equal "$(shape)" 'vfs_read();'
	trace -G vfs_read -T "$CALLEES" --graph-opts depth=2,tail,verbose -- reads 1
	equal "$(count '^ *[0-9]+\.[0-9]{6} +\|')" 4
	equal "$(count '\} /\* vfs_read \*/')" 1
}

# bats test_tags=any-kernel
@test "thresh keeps the 2 slow reads among 600, with their entries" {
	trace -G vfs_read -T 'timerfd_read*' --graph-opts thresh=400000 -- slow-reads 600 500
	assert_nested
	equal "$(count '\|  vfs_read\(\) \{')" 2
	equal "$(count '\|    timerfd_read[a-z_]*\(\)')" 2
	equal "$(count '\|  vfs_read\(\);')" 0
}

# bats test_tags=any-kernel,slow
@test "a duration includes sleep, unless nosleep-time is given" {
	trace --json -t function_graph -T do_nanosleep -- marks 2 500
	equal "$(query '[.[1].fields.duration >= 499e6, length,
		(.[1].ts - .[0].ts - .[1].fields.duration | fabs < 100e6)]')" '[true,2,true]'
	trace --json -T do_nanosleep --graph-opts nosleep-time -- marks 2 500
	equal "$(query '[.[1].fields.duration < 250e6, length]')" '[true,2]'
}

# bats test_tags=two-kernels,slow
@test "noirqs leaves no interrupt's calls" {
	local irq='irq_enter_rcu,irq_exit_rcu,hrtimer_interrupt,__sysvec_apic_timer_interrupt'
	trace -G vfs_read -T "read_zero,$irq" -- reads 8000
	assert_nested
	(($(count hrtimer_interrupt) > 0))
	trace -G vfs_read -T "read_zero,$irq" --graph-opts noirqs -- reads 8000
	equal "$(count "${irq//,/|}")" 0
	equal "$(count 'read_zero\(\)')" 8000
}

# bats test_tags=two-kernels
@test "retaddr works where the kernel has it, and is refused elsewhere" {
	if [[ -e $T/options/funcgraph-retaddr ]]; then
		trace -G vfs_read -T read_zero --graph-opts retaddr -- reads 1
		matches "$(<out)" ksys_read
	else
		refused 1 'retaddr.*hint: ' -G vfs_read --graph-opts retaddr -- reads 1
	fi
}

# bats test_tags=any-kernel
@test "events show among the calls" {
	trace -t function_graph -T "$MARK_FUNCTION" -e "$MARK_EVENT" -- marks 2
	matches "$(<out)" "getsid.*0x0*1.*$MARK_FUNCTION\(\).*getsid.*0x0*2.*$MARK_FUNCTION\(\)"
}
