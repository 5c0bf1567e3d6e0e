# User stacks. The workload is built with -O2 and no frame pointers, and knows its own paths.
# shellcheck disable=SC2016 # the dollars are jq's, the probes' and the workload's shell's
load ../helpers

WORKLOADS=$ROOT/${B:-build}/workloads
# For jq: a stack's functions in the workload's own files, and how it ends.
OWN='def own: [(.ustack[] | select(.file // "" | test("/lib(c|pthread)[.-]|/ld-") | not)
	| .func // "?" | select(. != "_start") | sub("[.].*"; "")), .ustack_end] | join(" ");'

# told [FILE]: for each event with a stack, the task's name and that stack.
told() {
	jq -r "$OWN"'select(.ustack) | "\(.comm): \(own)"' "${1:-out}"
}

# tally: for each kind of event of the workload's threads, how many have the path that is next in
# their thread's order.
tally() {
	query "$OWN"'map(select(.ustack and (.comm | startswith("worker")))) | group_by(.event)[]
		| "\(.[0].event) \([group_by(.tid)[] | to_entries[]
			| ((.value.comm[7:] | tonumber) + .key) as $turn
			| select(.value | own == "leaf path_\($turn % 5) work whole")] | length)"'
}

# bats test_tags=main-job
@test "one stack leads from a kernel function through the system call and libc to main" {
	trace -T vfs_fsync_range --call-graph uk --show-lines -- callers save
	equal "$(<err)" ''
	local line user='save_config handle_request event_loop main [^ ]+ __libc_start_main _start '
	local kernel="vfs_fsync_range [a-z0-9_ ]*sys_[fm]sync [a-z0-9_. ]*${VECTOR}[a-z_]*"
	# The newest kernel has the function inlined in fsync.
	matches "$(awk '{ printf "%s ", $1 == "=>" ? $2 : $4 }' out)" \
		"^(function: kernel_stack: $kernel fsync $user)?function: kernel_stack: $kernel msync $user\$"
	line=$(grep -n 'if (msync' "$ROOT/tests/workloads/callers.c")
	matches "$(grep save_config out)" "/workloads/callers at [^ ]*callers.c:${line%%:*}\$"
}

@test "threads have their own stacks at a function, a tracepoint and each kind of probe" {
	local chained='pid=$current->pid' caller=\"$DISPATCHER\"
	kernel_has return-stacks || caller=null
	kernel_has current || chained='$cpu'
	kft probe add -x callers leaf
	later 'kft probe del probe_callers:leaf'
	trace --json --call-graph uk -T "$MARK_FUNCTION" -e "$MARK_EVENT" \
		--probe "entered=$MARK_FUNCTION" --probe "left=$MARK_FUNCTION%return" \
		--probe "chained=$MARK_FUNCTION $chained" \
		-e probe_callers:leaf -- callers threads 4 25
	equal "$(grep -v 'counts each user stack as a missed hit' err)" ''
	equal "$(tally)" "$(printf '%s 100\n' ftrace:function probe:{chained,entered,left} \
		probe_callers:leaf "$MARK_EVENT")"
	# All that the kernel does at a user probe is the tracer's own work. A task can be preempted
	# there, and its kernel stack then comes on its own.
	equal "$(query 'map(select(.ustack)) | group_by(.event) | map(map(.kstack[0].func) | unique[]) | .[:5]')" \
		"[\"$MARK_FUNCTION\",\"$MARK_FUNCTION\",\"$MARK_FUNCTION\",$caller,null]"
	# Newer kernels inline the function that has the tracepoint.
	matches "$(query "map(select(.event == \"$MARK_EVENT\").kstack[0].func // empty) | unique[]")" \
		'^(syscall_trace_enter[a-z0-9.]*|do_syscall_64)$'
}

# bats test_tags=any-kernel
@test "threads have their own stacks at a graph's root, and the tracer shows in none" {
	trace --json --call-graph uk -G "$MARK_FUNCTION,__set_task_comm" -T '*kprobe*,perf_*' \
		-e "$MARK_EVENT,task:task_rename" -- callers threads 4 25
	equal "$(query 'map(select(.event == "ftrace:funcgraph_entry" and .kstack)
		| .kstack[0].func == .fields.func) | unique')" '[true]'
	equal "$(query '[.[] | .fields.func, .kstack[]?.func | strings
		| select(test("probe|ftrace|trace_event|perf_(tp|trace)"))] | unique')" '[]'
	# An interrupt can part a stack from its entry.
	sed -i 's/"kft:stack_[0-9]*"/"ftrace:funcgraph_entry"/' out
	equal "$(tally | head -n 2)" "$(printf '%s 100\n' ftrace:funcgraph_entry "$MARK_EVENT")"
}

# bats test_tags=any-kernel
@test "in a flood, each stack is its own event's or is marked as lost" {
	start_gated run 'callers threads 3 100; : >flooded; : <run.gate; callers threads 3 300' \
		--json --call-graph u -m 256K -e "$MARK_EVENT" \
		--probe "entered=sys_getsid pid"
	local kft=$! lost
	kill -STOP "$kft"
	open_gate run
	wait_until test -e flooded
	kill -CONT "$kft"
	wait_until test -s run.out
	open_gate run
	finish "$kft"
	lost=$(sed -n 's/^kft: warning: lost \([0-9]*\) user stacks.*/\1/p' run.err)
	((lost > 500 && lost < 2400))
	equal "$(jq -r "$OWN"'if own == "leaf path_\(.fields.pid) work whole" then "right" else own end' \
		run.out | sort | uniq -c | xargs)" "$lost lost $((2400 - lost)) right"
}

# bats test_tags=any-kernel
@test "an exec drops a process's names, and a rename keeps them" {
	trace --json --call-graph u -e "$MARK_EVENT" --show-task-events --show-mmap-events -- \
		callers mark name renamed mark be-named 'by another' mark \
		load "$WORKLOADS/libcallers-left.so" load "$WORKLOADS/libcallers-right.so" \
		exec callers-right mark thread-exec callers mark
	equal "$(told)" "callers: on_left main whole
renamed: on_left main whole
by another: on_left main whole
by another: on_left side load main whole
by another: on_right side load main whole
callers-right: on_right main whole
callers: on_left main whole"
	# The two programs had one address, and so had the two libraries.
	equal "$(query 'map(.ustack[1].addr // empty) | unique | length')" 2
	equal "$(query 'map(select(.event | test("kft:(exec|comm|fork|exit)"))
		| .event[4:] + " " + (.fields | .filename // .comm | sub(".*/"; ""))) | join(", ")')" \
		"exec callers, comm renamed, fork renamed, comm by another, exit renamed, exec callers-right, fork callers-right, exit callers-right, exec callers, exit callers"
	equal "$(query '[.[0].pid] == (map(.pid) | unique)')" true
	equal "$(query 'map(select(.event == "kft:mmap").fields | select(.from_proc == 0).filename
		| sub(".*/"; "") | select(test("callers"))) | join(" ")')" \
		'callers libcallers-left.so libcallers-right.so callers-right callers'
}

# bats test_tags=any-kernel
@test "a reused id, another mount namespace and a smashed stack disturb no names" {
	: >app
	# ftrace stops following an id when its dead task is freed, which is a grace period later.
	trace --json --call-graph u -e "$MARK_EVENT" -- sh -c '
		callers fork "$(callers-right say mark; sleep 1.5)" mark smash mark
		mkfifo ready
		unshare -m sh -c "mount --bind $0 app && exec ./app mark say wait" >ready &
		read -r id <ready
		until [ "$(wc -l <out)" = 5 ]; do sleep 0.1; done
		kill -USR1 "$id"; wait' "$WORKLOADS/callers-right"
	equal "$(told)" "callers-right: on_right main whole
callers: on_left main whole
callers: smash cut
callers: on_left main whole
app: on_right main whole"
	equal "$(query '.[0].tid == .[1].tid')" true
}

# bats test_tags=any-kernel
@test "a file with no build ID that is overwritten lends no names to its last run" {
	cp "$WORKLOADS/callers-bare" app
	sed s/on_left/on_next/g app >next
	start_gated run './app mark; sleep 0.1; cat next >app; ./app mark; : >ran' \
		--json --call-graph u -e "$MARK_EVENT"
	local kft=$!
	kill -STOP "$kft"
	open_gate run
	wait_until test -e ran
	kill -CONT "$kft"
	finish "$kft"
	equal "$(told run.out)" $'app: ? cut\napp: on_next main whole'
	equal "$(query 'map(.ustack[1] | [.addr, .file]) | unique | map(.[1])' run.out)" "[\"$PWD/app\"]"
}

# bats test_tags=any-kernel
@test "a running process is described from /proc, even if its program is deleted" {
	cp "$WORKLOADS/callers" app
	spawn ./app say wait mark threads 1 1 >id
	local app=$!
	wait_until test -s id
	rm app
	start_trace run --call-graph u -T "$MARK_FUNCTION" --show-task-events --show-mmap-events -p "$app"
	# A deleted file can be opened only while its process lives.
	wait_until grep -q deleted run.out
	kill -USR1 "$app"
	finish "$!"
	matches "$(<run.out)" "^ +app-$app .* comm: +pid=$app comm=app \\(from /proc\\)
.* mmap: +pid=$app .* filename=$PWD/app \\(deleted\\) \\(from /proc\\)
.*=> on_left .*=> main .* comm: +pid=$app comm=worker-0
.*=> path_0 "
	equal "$(count 'cut short|lost' run.out)" 0
}

# bats test_tags=any-kernel
@test "in a PID namespace, stacks and records go to the right tasks" {
	unshare -pf --mount-proc kft ftrace --json --call-graph u -T "$MARK_FUNCTION" \
		--show-task-events -- sh -c 'callers name inside mark threads 2 5; true' >out
	equal "$(told | head -n 1)" 'inside: on_left main whole'
	equal "$(tally)" 'ftrace:function 10'
	equal "$(query 'map(select(.event == "kft:comm") | [.tid, .fields.comm]) | sort')" \
		"$(query 'map(select(.ustack) | [.tid, .comm]) | unique')"
}

# bats test_tags=any-kernel
@test "when records of mappings are lost, names are withheld until /proc has been read" {
	spawn taskset -c 0 callers say wait churn 8000 thread-exec callers-right say \
		wait mark wait mark >id
	local app=$! kft
	wait_until test -s id
	start_trace run --json --call-graph u -e "$MARK_EVENT" -p "$app"
	kft=$!
	kill -STOP "$kft"
	kill -USR1 "$app"
	wait_until awk 'END { exit NR < 2 }' id
	kill -CONT "$kft"
	kill -USR1 "$app"
	wait_until test -s run.out
	kill -USR1 "$app"
	finish "$kft"
	equal "$(told run.out)" $'callers-right: ? cut\ncallers-right: on_right main whole'
	matches "$(<run.err)" 'lost records of mappings'
}

# bats test_tags=any-kernel
@test "a call that taking a stack causes does not get the next one's" {
	[[ $HOSTTYPE == x86_64 ]] || skip "here, taking a stack causes no traced call"
	# The copy of a thread's stack runs off its top, and faults.
	trace --json --call-graph u -T fixup_exception -e "$MARK_EVENT" -- taskset -c 0 callers fault
	matches "$(query "$OWN"'map(select(.ustack and .tid != .pid) | own) | join(", ")')" \
		'^((lost, )+on_left fault whole, ){2}fault whole'
}

# bats test_tags=any-kernel
@test "a recording keeps its frames when the program is gone, and trace-cmd reads it" {
	cp "$WORKLOADS/callers" app
	kft record --call-graph uk -T "$MARK_FUNCTION" -- ./app mark name renamed threads 2 150 2>err
	rm app
	kft report --json >out
	equal "$(told | head -n 1)" 'app: on_left main whole'
	equal "$(tally)" 'ftrace:function 300'
	kft report --show-lines --show-task-events --show-mmap-events --comm app >out
	matches "$(<out)" "mmap: .*filename=$PWD/app.* exec: .*=> main [^=]*callers.c:[0-9]+"
	trace-cmd report >out
	equal "$(count "function: +$MARK_FUNCTION")" 301
	# The copies of the stacks were over a megabyte.
	(($(stat -c %s trace.dat) < 50000))
}

# bats test_tags=any-kernel
@test "stacks that cannot be had are refused, with the reason" {
	refused 2 'every kernel function would stall.*hint: .*-T' --call-graph u -- true
	refused 1 'probes on [0-9]+ functions.*hint: narrow -T' --call-graph u -T 'tcp_*' -- true
	refused 2 'is for user stacks.*hint: add --call-graph u' --show-lines -e "$MARK_EVENT" -- true
}

# bats test_tags=any-kernel
@test "a root whose entry an interrupt follows at once still has its stack, if on its own" {
	# With this many functions, only the root gets a probe.
	trace --json --call-graph uk -G "$MARK_FUNCTION" -T 'perf_*,tcp_*' -- callers threads 4 300
	equal "$(count "\"kstack\":\[.\"addr\":\"0x[0-9a-f]+\",\"func\":\"$MARK_FUNCTION\"")" 1200
}

@test "threads that exit lose no stacks" {
	trace --json -e sched_waking --call-graph u -- family 24 0
	equal "$(<err)" ''
	equal "$(grep -c '"ustack_end":"lost"' out)" 0
	(($(count '"ustack_end":"whole"') >= 24))
}

# bats test_tags=two-kernels
@test "kft and a perf session beside it do not spoil each other's mappings" {
	local perf=(perf record -q -BN --no-bpf-event --synth=no -e dummy)
	cp "$(command -v marks)" .
	"${perf[@]}" -o beside.data -- kft ftrace -e "$MARK_EVENT" --call-graph u -- ./marks 1 >out
	perf script -i beside.data --show-mmap-events | grep 'MMAP2.*/marks$' >mappings
	matches "$(<mappings)" " $(stat -c %i marks) [0-9]+\]"
	needs_feature mmap-build-ids
	trace -e "$MARK_EVENT" --call-graph u -- "${perf[@]}" -a --buildid-mmap -o ids.data -- ./marks 1
	grep -qw main out
}
