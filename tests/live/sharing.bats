# Other people's tracing is unharmed, and tracefs is put back however a run ends. Each test's
# teardown compares tracefs with what it was at the start.
load ../helpers

# A run that changes global settings as well as a buffer's. With -p 1 it has nothing to print.
GRAPH=(-G vfs_read -T read_zero --depth 4)

# Settings that somebody made by hand, and is not tracing with now.
make_settings() {
	later ": >$T/set_ftrace_filter; : >$T/set_graph_function; echo 0 >$T/max_graph_depth"
	later "echo 0 >$T/options/funcgraph-proc; echo 0 >$T/tracing_thresh; echo local >$T/trace_clock"
	later "echo -:mine/probe >>$T/kprobe_events; rmdir $T/instances/mine; : >$T/set_ftrace_pid"
	echo 'vfs_write vfs_fsync*' >"$T/set_ftrace_filter"
	echo vfs_write >"$T/set_graph_function"
	echo 1 | tee "$T"/{max_graph_depth,options/funcgraph-proc,set_ftrace_pid} >/dev/null
	echo 900000 >"$T/tracing_thresh"
	echo global >"$T/trace_clock"
	echo 'p:mine/probe vfs_unlink' >>"$T/kprobe_events"
	mkdir "$T/instances/mine"
	snapshot_tracefs handmade
}

# Leaves what a run would if it and its guardian were both killed. The dead kft's id is in $dead.
abandon_run() {
	start_trace dead "${GRAPH[@]}" -p 1
	dead=$!
	later 'kft clean'
	local guardian
	guardian=$(guardian_of "$dead")
	kill -STOP "$dead"
	kill -KILL "$guardian"
	wait_until is_gone "$guardian"
	kill -KILL "$dead"
	finish "$dead" 137
}

# second_run HOLDER ARGS...: either it traces the checks of `reads 9`, or it is refused and names the holder.
second_run() {
	local status=0
	timeout "$PATIENCE" kft ftrace "${@:2}" >out 2>err || status=$?
	if ((status == 0)); then
		equal "$(count ' reads-.*rw_verify_area\(')" 9
	else
		equal "$status" 1
		matches "$(<err)" "^kft: .*$1"
	fi
}

# bats test_tags=two-kernels
@test "hand-made settings do not affect a run, and are there after it, and after a refusal" {
	make_settings
	trace "${GRAPH[@]}" -- reads 6
	equal "$(count '\|    read_zero\(\)')" 6
	assert_tracefs_unchanged handmade
	trace -t function_graph -T read_zero -- reads 6
	equal "$(count '\|  read_zero\(\)')" 6
	refused 2 banana "${GRAPH[@]}" --graph-opts banana -- reads 6
	refused 127 no-such-program "${GRAPH[@]}" -- no-such-program
	assert_tracefs_unchanged handmade
}

# bats test_tags=two-kernels
@test "a second run works beside the first or names it, and the first loses nothing" {
	start_gated first 'exec reads 50' "${GRAPH[@]}"
	local first=$!
	second_run "\b$first\b" -G ksys_read -T rw_verify_area -- reads 9
	second_run "\b$first\b" -t function_graph -T rw_verify_area -- reads 9
	trace -T read_zero -e "$MARK_EVENT" -- reads 9
	equal "$(count read_zero)" 9
	run -0 kft status
	matches "$output" "\b$first\b"
	kft clean
	open_gate first
	finish "$first"
	equal "$(count '\|    read_zero\(\)' first.out)" 50
}

@test "a -G run does not narrow another kft's graph" {
	start_gated first 'exec marks 50' -t function_graph -T "$MARK_FUNCTION"
	local first=$!
	# The first run's calls are made while the second is tracing, if it is allowed to.
	second_run "\b$first\b" -G vfs_read -T rw_verify_area -- sh -c \
		": >first.gate; while [ -e /proc/$(pgrep -x -P "$first" sh) ]; do sleep 0.1; done; exec reads 9"
	[[ -s out ]] || open_gate first
	finish "$first"
	equal "$(count "$MARK_FUNCTION\(" first.out)" 50
}

@test "a -G run does not narrow another tool's graph" {
	local theirs=$T/instances/theirs holder=theirs
	later "echo nop >$T/current_tracer; : >$T/set_ftrace_filter; rmdir $theirs"
	mkdir "$theirs"
	grep -qw function_graph "$theirs/available_tracers" || theirs=$T holder=top
	echo "$MARK_FUNCTION" >"$theirs/set_ftrace_filter"
	echo function_graph >"$theirs/current_tracer"
	second_run "$holder" -G vfs_read -T rw_verify_area -- sh -c 'marks 5; exec reads 9'
	[[ -s out ]] || marks 5
	equal "$(count "$MARK_FUNCTION\(\)" "$theirs/trace")" 5
}

@test "unread entries in the top-level buffer survive a graph" {
	later ": >$T/trace"
	echo precious >"$T/trace_marker"
	snapshot_tracefs marked
	second_run "hint: .*$T/trace" -G vfs_read -T rw_verify_area -- reads 9
	assert_tracefs_unchanged marked
	grep -q precious "$T/trace"
}

# bats test_tags=two-kernels
@test "INT, TERM, HUP, KILL and KILL to the process group all leave tracefs as it was" {
	local way kft guardian
	for way in 'INT ' 'TERM ' 'HUP ' 'KILL ' 'KILL -'; do
		echo "ending with $way"
		start_trace run "${GRAPH[@]}" -p 1
		kft=$!
		guardian=$(guardian_of "$kft")
		kill -s "${way% *}" -- "${way#* }$kft"
		wait_until is_gone "$kft"
		wait_until is_gone "$guardian"
		assert_tracefs_unchanged
		[[ $way != INT* ]] || finish "$kft"
	done
}

# bats test_tags=any-kernel
@test "the guardian does not wait for a command that outlives kft" {
	start_gated run true "${GRAPH[@]}"
	local kft=$! guardian
	guardian=$(guardian_of "$kft")
	later "kill -- -$kft || true"
	kill -KILL "$kft"
	wait_until is_gone "$guardian"
}

# bats test_tags=any-kernel
@test "a closed pipe ends a run quietly" {
	spawn marks 100000 10
	timeout "$PATIENCE" kft ftrace -G "$MARK_FUNCTION" -T "$MARK_FUNCTION" -p $! 2>err | head -n 2 >out
	matches "${PIPESTATUS[0]}" '^(0|141)$'
	equal "$(count "$MARK_FUNCTION")" 2
	equal "$(<err)" ""
}

# bats test_tags=any-kernel
@test "output that cannot be written is an error" {
	refused 1 'No space left' "${GRAPH[@]}" -o /dev/full -- reads 5
	refused 1 'absent/file.*No such file' "${GRAPH[@]}" -o absent/file -- touch ran
	[[ ! -e ran ]]
}

# bats test_tags=two-kernels
@test "status shows what a dead run left, and clean removes that and nothing else" {
	make_settings
	abandon_run
	run -0 kft status
	matches "$(grep -i left <<<"$output")" "\b$dead\b"
	run -0 kft clean --dry-run
	matches "$output" set_graph_function
	equal "$(<"$T/set_graph_function")" vfs_read
	run -0 kft clean
	assert_tracefs_unchanged handmade
	run -0 kft status
	[[ ! $output =~ [^0-9]${dead}[^0-9] ]]
}

# bats test_tags=two-kernels
@test "the next run cleans up after a dead one, but keeps what was changed since" {
	later "echo 0 >$T/max_graph_depth"
	abandon_run
	echo 9 >"$T/max_graph_depth"
	trace "${GRAPH[@]}" -- reads 4
	equal "$(count 'read_zero\(\)')" 4
	equal "$(<"$T/max_graph_depth")" 9
}

# bats test_tags=any-kernel
@test "status says what this kernel can do, and who else is tracing" {
	later "rmdir $T/instances/theirs"
	mkdir "$T/instances/theirs"
	echo "$MARK_EVENT" >"$T/instances/theirs/set_event"
	run -0 kft status
	matches "$output" "$(uname -r | sed 's/[+.]/[&]/g')"
	matches "$output" "graph +yes.*theirs +tracing +event $MARK_EVENT"
	kft status --json >out
	equal "$(query 'map(type) | unique')" '["object"]'
	grep -q theirs out
}

# start_contained ARGS...: start_trace in a container with its own /run. The container's id is $!.
start_contained() {
	# shellcheck disable=SC2016 # for the inner shell
	spawn unshare -pf --mount-proc --kill-child sh -c 'mount -t tmpfs run /run; exec kft ftrace "$@"' \
		sh "$@" -- sh -c ': >began; exec sleep 1000' >contained.out 2>contained.err
	later 'kft clean'
	wait_until test -e began
	rm began
}

has_dead_run() {
	kft status | grep -q '^leftover'
}

@test "what a killed container left is shown and undone on the host, and a live one is left alone" {
	make_settings
	# The old filter makes a journal line that needs many markers.
	echo 'tcp_* ext4_* '"$ENTRY"'*' >>"$T/set_ftrace_filter" || true
	snapshot_tracefs handmade
	start_contained "${GRAPH[@]}" --probe "$MARK_FUNCTION"
	local container=$!
	equal "$(kft clean)" 'nothing to clean'
	equal "$(<"$T/set_graph_function")" vfs_read
	kill -KILL "$container"
	wait_until has_dead_run
	run -0 kft status
	matches "$output" 'dead +kft ftrace -G vfs_read.*leftover +set_graph_function'
	[[ $output != *stray* ]]
	run -0 kft clean
	matches "$output" '^undid what was left by'
	assert_tracefs_unchanged handmade
}

# bats test_tags=any-kernel
@test "the next run, in another container, cleans up after a killed one" {
	start_contained "${GRAPH[@]}"
	kill -KILL "$!"
	wait_until has_dead_run
	unshare -pf --mount-proc sh -c 'mount -t tmpfs -o ro run /run; exec "$@"' sh \
		kft ftrace -e "$MARK_EVENT" -- marks 3 >out 2>err
	equal "$(count getsid)" 3
	matches "$(<err)" 'undid what was left by'
	assert_tracefs_unchanged
}

# bats test_tags=any-kernel
@test "a signal during the set-up ends it before the next step" {
	run -143 env LD_PRELOAD="$FAULTS_LIBRARY" FAULT_AT=2 FAULT_SIGNAL=15 \
		kft ftrace "${GRAPH[@]}" -- touch ran
	[[ ! -e ran ]]
	# Only the removal of the first instance follows.
	equal "$(wc -l <fault)" 1
}

# bats test_tags=any-kernel,slow
@test "a run waits for each holder of the lock in turn, and names the one that keeps it" {
	local first second kft
	spawn flock -F "$T" sleep infinity
	first=$!
	wait_until grep -q "FLOCK.* $first " /proc/locks
	spawn kft ftrace -e "$MARK_EVENT" -- true 2>err
	kft=$!
	# It sleeps only between tries at the lock. It is stopped so that it cannot take its turn.
	wait_until grep -q nanosleep "/proc/$kft/wchan"
	kill -STOP "$kft"
	kill "$first"
	spawn flock -F "$T" sleep infinity
	second=$!
	wait_until grep -q "FLOCK *ADVISORY *WRITE $second " /proc/locks
	wait_until is_gone "$first"
	kill -CONT "$kft"
	PATIENCE=300 PACE=1 finish "$kft" 1
	matches "$(<err)" "held for a minute.*sleep \(pid $second\) holds it"
}
