# Ways in which a trace could miss something without saying so.
load ../helpers

@test "a graph does not rely on a setting that another run will put back" {
	graphs_in_instances || skip "this kernel runs one graph at a time"
	echo vfs_write >"$T/set_graph_function"
	later "true >$T/set_graph_function"
	start_trace first -t function_graph -T do_nanosleep
	local first=$!
	refused 1 "set_graph_function.*pid $first" -t function_graph -T do_nanosleep -- true
	kill -INT "$first"
	finish "$first"
}

# bats test_tags=two-kernels
@test "a snapshot in the top-level buffer survives" {
	! graphs_in_instances || skip "this kernel graphs without the top-level buffer"
	later "echo 0 >$T/snapshot"
	echo evidence >"$T/trace_marker"
	echo 1 >"$T/snapshot"
	refused 1 snapshot -t function_graph -T do_nanosleep -- true
	grep -q evidence "$T/snapshot"
}

# bats test_tags=two-kernels
@test "a long hand-made filter comes back whole" {
	! graphs_in_instances || skip "this kernel graphs without the top-level buffer"
	echo 'vfs_*' >"$T/set_ftrace_filter"
	later "true >$T/set_ftrace_filter"
	snapshot_tracefs filtered
	trace -t function_graph -T do_nanosleep -- sleep 0.01
	equal "$(count 'do_nanosleep\(')" 1
	assert_tracefs_unchanged filtered
}

# bats test_tags=any-kernel
@test "another tool's change to a shared setting is reported" {
	later "echo 0 >$T/max_graph_depth"
	trace -t function_graph -T do_nanosleep -- sh -c "echo 1 >$T/max_graph_depth"
	matches "$(<err)" '^kft: warning: something else changed max_graph_depth'
	equal "$(count inlined err)" 0
}

# bats test_tags=any-kernel
@test "the whole machine's interrupts show, also those that land on kft" {
	mkdir "$T/instances/witness"
	later "rmdir $T/instances/witness"
	echo mono >"$T/instances/witness/trace_clock"
	echo 1 >"$T/instances/witness/events/${TICK/://}/enable"
	trace -a --json -e "$TICK,sys_enter_read" -- reads 20000
	echo 0 >"$T/instances/witness/tracing_on"
	grep "$TICK" out >timers
	local from to
	read -r from to < <(query '"\(.[0].ts / 1e9 + 0.0005) \(.[-1].ts / 1e9 - 0.0005)"' timers)
	local want got
	want=$(awk -v from="$from" -v to="$to" '/_entry: / { at = $0; sub(/: .*/, "", at); sub(/.* /, "", at) }
		/_entry: / && at + 0 > from && at + 0 < to' "$T/instances/witness/trace" | wc -l)
	got=$(query "map(select(.ts / 1e9 > $from and .ts / 1e9 < $to)) | length" timers)
	# The two buffers stamp one event microseconds apart, which matters at the two ends.
	((want > 10 && got >= want - 2 && got <= want + 2))
	equal "$(grep -c '"comm":"kft".*sys_enter_read' out)" 0
}

# bats test_tags=any-kernel
@test "a call that is under way at the exec shows" {
	trace --json -G load_elf_binary -T setup_new_exec -- true
	equal "$(query 'map("\(.event[17:]) \(.fields.func)") | join(", ")')" \
		'entry load_elf_binary, entry setup_new_exec, exit setup_new_exec, exit load_elf_binary'
}

# bats test_tags=any-kernel
@test "-p takes in children that already run" {
	mkfifo gate
	spawn sh -c 'sh -c ": >ready; : <gate; exec reads 7"; :'
	local parent=$!
	wait_until test -e ready
	start_trace run -T vfs_read -p "$parent"
	: >gate
	finish $!
	equal "$(count 'reads-.* vfs_read' run.out)" 7
}

# bats test_tags=any-kernel
# shellcheck disable=SC2016 # the reader expands it
# bats test_tags=slow
@test "TERM does not cut a slow reader short" {
	mkfifo pipe
	spawn bash -c 'exec <pipe; while head -c 65536 >>out && sleep 0.2 && read -rn 1; do
		echo "$REPLY" >>out; done'
	local reader=$!
	spawn kft ftrace -T vfs_read -- sh -c 'reads 20000; : >ready; exec sleep 100' >pipe 2>err
	local kft=$!
	wait_until test -e ready
	kill "$kft"
	finish "$kft" 143
	finish "$reader"
	equal "$(<err)" ''
	(($(wc -l <out) >= 20000))
}

# bats test_tags=two-kernels
@test "a CPU that comes online during a run is traced" {
	local online=/sys/devices/system/cpu/cpu1/online
	echo 0 >$online
	later "echo 1 >$online"
	trace -t function_graph -T vfs_read -- \
		sh -c "echo 1 >$online; taskset -c 1 sh -c 'reads 9; :'"
	equal "$(count '^ 1\) +reads-.* vfs_read\(\)')" 9
}

# bats test_tags=any-kernel
@test "an instance of kft's that has no journal is pointed out and left alone" {
	mkdir "$T/instances/kft-1-abcd"
	later "rmdir $T/instances/kft-1-abcd"
	matches "$(kft status)" 'stray +kft-1-abcd +unowned'
	matches "$(kft clean 2>&1)" "rmdir $T/instances/kft-1-abcd"
	[[ -d $T/instances/kft-1-abcd ]]
}
