#!/usr/bin/env bats
# kft record --extract: the kernel's own text and stats are the answers.
load ../helpers

make_theirs() {
	theirs=$T/instances/theirs
	mkdir "$theirs"
	later "rmdir $theirs"
}

# cannot STATUS REGEX ARGS...: it is refused, and the earlier recording stays.
cannot() {
	local status=0
	kft record "${@:3}" 2>err || status=$?
	equal "$status $(echo trace.dat*) $(<trace.dat)" "$1 trace.dat earlier"
	matches "$(<err)" "$2"
}

@test "a graph is saved whole, twice, though its own text has no times or tasks" {
	later "echo nop >$T/current_tracer; echo >$T/set_ftrace_filter; echo 1 >$T/tracing_on"
	echo "$MARK_FUNCTION" >"$T/set_ftrace_filter"
	echo function_graph >"$T/current_tracer"
	marks 7 &
	local tid=$!
	wait "$tid"
	echo 0 >"$T/tracing_on"
	cat "$T/trace" >before
	snapshot_tracefs theirs
	kft record --extract
	kft record --extract -o - | kft report --json -i - >again
	assert_tracefs_unchanged theirs
	cmp before "$T/trace"
	kft report --json >out
	cmp out again
	equal "$(query 'map("\(.comm) \(.tid) \(.fields.func) \(.ts > 1e9)") | unique[]')" \
		"marks $tid $MARK_FUNCTION true"
	# The kernel prints at most seven digits.
	equal "$(query 'map(.fields.duration // empty | . / 1000 | floor) | join(" ")')" \
		"$(grep -oP '\d+(?=\.\d+ us)' before | xargs)"
}

# bats test_tags=two-kernels
@test "an instance that prints hex has its newest events saved, and the others counted" {
	make_theirs
	echo 8 >"$theirs/buffer_size_kb"
	echo "$MARK_EVENT" >"$theirs/set_event"
	taskset -c 0 marks 2000
	local kept
	kept=$(count sys_getsid "$theirs/trace")
	((kept < 2000))
	echo 1 >"$theirs/options/hex"
	snapshot_tracefs theirs
	kft record --extract=theirs 2>err
	assert_tracefs_unchanged theirs
	matches "$(<err)" "$kept events, .*, $((2000 - kept)) overwritten"
	kft report --json >out
	equal "$(query '[.[0].fields.count, length - 1] | join(" ")')" "$((2000 - kept)) $kept"
	equal "$(grep ^entries "$theirs/per_cpu/cpu0/stats")" "entries: $kept"
}

# bats test_tags=two-kernels
@test "a buffer that records kft's own reads gives a finite file" {
	make_theirs
	echo 16 >"$theirs/buffer_size_kb"
	echo 'vfs_* seq_* rw_verify_area' >"$theirs/set_ftrace_filter"
	echo function >"$theirs/current_tracer"
	timeout "$PATIENCE" kft record --extract=theirs 2>err
	matches "$(<err)" 'recorded nothing while kft read it.*: [1-9][0-9]* events'
	equal "$(cat "$theirs"/{tracing_on,options/pause-on-trace} | xargs)" '1 0'
	echo again >"$theirs/trace_marker"
	echo nop >"$theirs/current_tracer"
	echo 1 >"$theirs/options/stacktrace"
	echo raw_syscalls:sys_enter >"$theirs/set_event"
	timeout "$PATIENCE" kft record --extract=theirs 2>err
	matches "$(<err)" 'what it held when kft began.*: [1-9][0-9]* events'
}

# bats test_tags=any-kernel
@test "what cannot be extracted is refused with the cause" {
	make_theirs
	echo earlier >trace.dat
	cannot 1 "instance 'theirs' is empty.*no tracer and no events" --extract=theirs
	echo kept >"$theirs/trace_marker"
	cannot 1 'top-level buffer is empty.*--extract=theirs has' --extract
	cannot 1 "no instance 'thiers'.*theirs" --extract=thiers
	cannot 2 "runs no command, such as 'theirs'" --extract theirs
	cannot 2 '-e cannot go with --extract' -e sched_switch --extract
	exec 8<"$theirs/trace_pipe"
	later "exec 8<&-"
	cannot 1 "pid [0-9]+\) is reading its trace_pipe" --extract=theirs
}
