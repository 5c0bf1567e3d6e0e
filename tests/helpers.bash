# Loaded by every suite. Documentation/testing.md describes these helpers.
# shellcheck disable=SC2034,SC2119,SC2120 # the suites use the variables and give the arguments
bats_require_minimum_version 1.8.0

ROOT=${BASH_SOURCE[0]%/*}/..
PATH=$ROOT/${B:-build}:$ROOT:$ROOT/${B:-build}/workloads:$ROOT/${B:-build}/tools:$PATH
FAULTS_LIBRARY=$ROOT/${B:-build}/libfaults.so
# The prefix of a system call's function, that function's caller, the first frame of its stack,
# the register with a third argument, the event of a timer's interrupt, and numbers for perl.
if [[ $HOSTTYPE == aarch64 ]]; then
	ENTRY=__arm64_sys_ DISPATCHER=invoke_syscall VECTOR=el0t_64_sync THIRD=x2 TICK=irq:irq_handler_entry
	export GETPID=172 GETSID=156 KILL=129 PRCTL=167 SENDFILE=71 GETRANDOM=278
else
	ENTRY=__x64_sys_ DISPATCHER=do_syscall_64 VECTOR=entry_SYSCALL_64 THIRD=rdx TICK=irq_vectors:local_timer_entry
	export GETPID=39 GETSID=124 KILL=62 PRCTL=157 SENDFILE=40 GETRANDOM=318
fi
LIBC=/lib/$HOSTTYPE-linux-gnu/libc.so.6
# What the workloads' marks are to the kernel.
MARK_FUNCTION=${ENTRY}getsid
MARK_EVENT=syscalls:sys_enter_getsid
# In seconds. Only a failing test waits this long.
PATIENCE=90

if [[ $BATS_TEST_DIRNAME == */live && ! ${KFT_GUEST:-} ]]; then
	echo "The live suites change the kernel's tracing, so they run only in a guest: make test" >&2
	exit 1
fi

# equal GOT WANT
equal() {
	[[ $1 == "$2" ]] || { printf 'got:  %s\nwant: %s\n' "$1" "$2" && false; }
}

# matches TEXT REGEX
matches() {
	[[ $1 =~ $2 ]] || { printf 'got:  %s\nwant a match of: %s\n' "$1" "$2" && false; }
}

# wait_until COMMAND...
wait_until() {
	local deadline=$((SECONDS + PATIENCE))
	until "$@"; do
		((SECONDS < deadline)) || { echo "gave up waiting for: $*" && return 1; }
		sleep "${PACE:-0.1}"
	done
}

# is_gone PID: an unreaped process counts as gone.
is_gone() {
	local stat
	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ $stat == *") Z "* ]]
}

# spawn COMMAND...: starts it as a shell with a terminal would, in a process group of its own and
# open to SIGINT. Its id is then $!. It is killed when the test ends.
spawn() {
	env --default-signal setsid "$@" 3>&- 4>&- &
	spawned+=("$!")
}

# finish PID [STATUS]: waits for something that was spawned, and checks its exit status.
finish() {
	local status=0
	wait_until is_gone "$1"
	wait "$1" || status=$?
	equal "status $status" "status ${2:-0}"
}

# later CODE: runs when the test ends, newest first, before tracefs is compared.
later() {
	undo="$1; ${undo:-}"
}

# The rest is for the live suites.

# snapshot_tracefs [NAME]
snapshot_tracefs() {
	tracefs-state "$T" >"$BATS_TEST_TMPDIR/${1:-tracefs}.state"
}

# assert_tracefs_unchanged [NAME]
assert_tracefs_unchanged() {
	tracefs-state "$T" "$BATS_TEST_TMPDIR/${1:-tracefs}.state"
}

# trace [-STATUS] ARGS...: runs `kft ftrace`, leaving its streams in the files out and err.
trace() {
	local want=0 status=0
	if [[ $1 == -[0-9]* ]]; then want=${1#-} && shift; fi
	timeout -k 5 "$PATIENCE" kft ftrace "$@" >out 2>err 3>&- 4>&- || status=$?
	equal "status $status" "status $want"
}

# refused STATUS REGEX ARGS...: `kft ftrace` prints only an error that matches.
refused() {
	trace "-$1" "${@:3}"
	matches "$(<err)" "^kft: .*$2"
	[[ ! -s out ]]
}

# is_tracing [PID]: the kft with this id, or any, has turned tracing on.
is_tracing() {
	local dir tracer event on
	for dir in "$T"/instances/kft-${1:-[0-9]*}{,[!0-9]*} "$T"; do
		[[ -d $dir && $dir != *-tasks && $dir != *-ids ]] || continue
		# An instance that is being made lacks some files.
		read -r tracer 2>/dev/null <"$dir/current_tracer" || continue
		[[ $tracer != nop ]] || read -r event 2>/dev/null <"$dir/set_event" || continue
		read -r on 2>/dev/null <"$dir/tracing_on" || continue
		[[ $on == 0 ]] || return 0
	done
	[[ ${1:-} ]] && is_tallying "$1"
}

# is_tallying PID: with no tracer or event, the signs are its BPF links, and a raised wait for records.
is_tallying() {
	local stat
	read -ra stat 2>/dev/null <"/proc/$1/stat" && [[ ${stat[18]} == -20 ]] &&
		grep -qs do_sys_poll "/proc/$1/stack" && grep -qs '^link_type' "/proc/$1"/fdinfo/*
}

is_tracing_or_gone() {
	is_tracing "$1" || is_gone "$1"
}

# start_trace NAME ARGS...: starts `kft ftrace` with its streams in NAME.out and NAME.err, and
# waits until it traces. Its id is then $!.
start_trace() {
	spawn kft ftrace "${@:2}" >"$1.out" 2>"$1.err"
	wait_until is_tracing_or_gone "$!"
	if is_gone "$!"; then return 1; fi
}

# as_nobody ARGS...: runs kft through a descriptor, because the checkout may be closed to other users.
as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/7 "$@" 7<"$(command -v kft)"
}

graphs_in_instances() {
	grep -qw allocate_fgraph_ops /proc/kallsyms
}

# accepts_probe LINE: the kernel takes this definition of the event trial/trial.
accepts_probe() {
	echo "$1" 2>/dev/null >>"$T/dynamic_events" && echo -:trial/trial >>"$T/dynamic_events"
}

# kernel_has FEATURE: most are rows of `kft status`, but none is found the way that kft finds it.
# shellcheck disable=SC2016 # the kernel reads these
kernel_has() {
	case $1 in
	graph-instances)
		local answer=0
		mkdir "$T/instances/trial"
		grep -qw function_graph "$T/instances/trial/available_tracers" || answer=1
		rmdir "$T/instances/trial"
		return "$answer"
		;;
	module-btf) [[ -e /sys/kernel/btf/9p ]] ;;
	fprobes) accepts_probe 'f:trial/trial vfs_read' ;;
	return-args) accepts_probe 'r:trial/trial vfs_read $arg1' ;;
	char | symstr) accepts_probe "p:trial/trial vfs_read \$stack0:$1" ;;
	current | added-cpu) [[ -e $T/synthetic_events ]] && accepts_probe 'e:trial/trial sched.sched_switch' ;;
	open-syscalls) grep -qw bpf_task_pt_regs /proc/kallsyms ;;
	tallies) grep -qw bpf_kallsyms_lookup_name /proc/kallsyms ;;
	function-tallies) [[ $(uname -v) != *PREEMPT_RT* ]] && kernel_has tallies ;;
	drop-reasons) grep -q ' reason;' "$T/events/skb/kfree_skb/format" ;;
	tmpfs-attributes) grep -qw shmem_fileattr_set /proc/kallsyms ;;
	return-stacks) ! grep -qw kretprobe_trampoline /proc/kallsyms ;;
	mmap-build-ids) grep -qw build_id_parse /proc/kallsyms ;;
	*) echo "no test for the feature $1" && exit 1 ;;
	esac
}

# needs_feature FEATURE...: skips the test unless the kernel has them.
needs_feature() {
	local feature
	for feature; do kernel_has "$feature" || skip "this kernel lacks $feature"; done
}

# guardian_of PID
guardian_of() {
	pgrep -x -P "$1" kft-guardian
}

# query FILTER [FILE]: asks jq about the array of all records in out.
query() {
	jq -rcs "$1" "${2:-out}"
}

# Filters a graph's last column. A leaf takes two lines if the guest stalls in it, and gets one here.
join_leaves() {
	sed -zE 's|([a-z_0-9]+)\(\) \{\n *\} /\* \1 \*/|\1();|g'
}

# count REGEX [FILE]: how many lines of out match.
count() {
	grep -cE -- "$1" "${2:-out}" || true
}

# start_gated NAME CODE ARGS...: start_trace with a shell that runs CODE after `open_gate NAME`.
start_gated() {
	mkfifo "$1.gate"
	start_trace "$1" "${@:3}" -- sh -c ": >$1.began; : <$1.gate; $2"
	wait_until test -e "$1.began"
}

open_gate() {
	timeout "$PATIENCE" tee "$1.gate" </dev/null
}

# start_family THREADS CHILDREN: a family that waits for SIGUSR1, and lists its tasks in the file
# tasks. Its id is then $!.
start_family() {
	spawn family "$1" "$2" wait >tasks
	wait_until grep -q ^main tasks
}

# assert_nested [FILE]: in a graph's text, each task closes every call it opens, at its indentation.
assert_nested() {
	awk -F '|' -f "$ROOT/tests/nested.awk" "${1:-out}"
}

# A live test works in an empty folder, and fails if it ends with tracefs changed.
setup() {
	[[ $BATS_TEST_DIRNAME == */live ]] || return 0
	# Bats notes every command, at some milliseconds each in a guest. The test's own lines suffice.
	set +o functrace
	declare -ft "$BATS_TEST_NAME" bats_error_trap bats_check_status_from_trap
	cd "$BATS_TEST_TMPDIR" && snapshot_tracefs
}

teardown() {
	local pid
	if [[ ! ${BATS_TEST_COMPLETED:-} ]]; then
		tail -vn 15 "$BATS_TEST_TMPDIR"/*{out,err} 2>/dev/null | cut -c -200
	fi
	for pid in "${spawned[@]}"; do
		is_gone "$pid" && continue
		# It has no group of its own until it has got as far as setsid().
		kill -- "-$pid" 2>/dev/null || kill "$pid"
		kill -CONT -- "-$pid" 2>/dev/null
		wait_until is_gone "$pid"
	done
	eval "${undo:-}"
	[[ -f $BATS_TEST_TMPDIR/tracefs.state ]] || return 0
	assert_tracefs_unchanged || { kft clean; false; }
}
