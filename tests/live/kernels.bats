#!/usr/bin/env bats
# What differs between kernels: `kft status`, the refusals, and kft's ways around a missing feature.
# shellcheck disable=SC2016 # a spec's $ is kft's
load ../helpers

# says NAME: the state of that feature in the file `features`. A minor one is listed only if missing.
says() {
	query "map(select(.kind == \"feature\" and .name == \"$1\").state)[0] // \"yes\"" features
}

# works_or_is_refused NAME REGEX ARGS...: as status says, `kft ARGS` prints a match, or refuses to
# plan the run and gives the same advice.
works_or_is_refused() {
	echo "$1: $(says "$1")"
	if [[ $(says "$1") == yes ]]; then
		kft "${@:3}" >out 2>err 3>&- 4>&-
		matches "$(<out)" "$2"
		return
	fi
	run -1 kft "${@:3:2}" --dry-run "${@:5}"
	grep -F -- "$(query "map(select(.name == \"$1\").detail[6:])[]" features)" <<<"$output"
}

# bats test_tags=main-job
@test "status agrees with the kernel, and \$current works or is refused as it says" {
	local name want
	kft status --json >features
	equal "$(query 'map(select(.kind == "feature").name)[:10] | join(" ")' features)" \
		'functions graph graph-instances args retval stacks retaddr kprobes uprobes btf'
	(($(wc -l <features) <= 25))
	for name in graph-instances module-btf fprobes return-args current added-cpu char symstr \
		open-syscalls tallies; do
		if kernel_has "$name"; then want=yes; else want=no; fi
		equal "$name $(says "$name")" "$name $want"
	done
	works_or_is_refused current 'name="?marks' probe run 'sys_getsid name=$current->comm' -- marks 1
}

# bats test_tags=slow
@test "each feature of probes works or is refused as status says" {
	kft status --json >features
	works_or_is_refused return-args 'count=1\b' probe run 'vfs_read%return count' -- reads 1
	works_or_is_refused char "c='A'" probe run 'sys_getsid c=\65:char' -- marks 1
	works_or_is_refused symstr 's="?[a-z_0-9]+\+0x' probe run 'sys_getsid s=$stack0:symstr' -- marks 1
	works_or_is_refused module-btf 'flags=' probe run '9p:v9fs_vfs_lookup flags' -- test ! -e /kft/absent
	later 'kft probe del added 2>/dev/null'
	works_or_is_refused added-cpu '^added' probe add 'added=sys_getsid $cpu'
}

# bats test_tags=slow
@test "each other feature works, is refused or is replaced as status says" {
	local graph=(-t function_graph -T read_zero)
	kft status --json >features
	works_or_is_refused functions read_zero ftrace trace -T read_zero -- reads 1
	works_or_is_refused graph 'read_zero\(' ftrace trace "${graph[@]}" -- reads 1
	works_or_is_refused args 'read_zero\(.*count=1' ftrace trace "${graph[@]}" --graph-opts args -- reads 1
	works_or_is_refused retval '= ?1\b' ftrace trace "${graph[@]}" --graph-opts retval -- reads 1
	works_or_is_refused retaddr vfs_read ftrace trace "${graph[@]}" --graph-opts retaddr -- reads 1
	works_or_is_refused stacks ksys_read ftrace trace -T read_zero --call-graph k -- reads 1
	works_or_is_refused user-stacks '=> main' ftrace trace -T read_zero --call-graph u -- reads 1
	works_or_is_refused kprobes read_zero probe run read_zero -- reads 1
	works_or_is_refused uprobes main probe run -x reads main -- reads 1
	works_or_is_refused btf 'count=1\b' probe run 'read_zero count' -- reads 1
	works_or_is_refused syscalls 'getsid\(' trace -o /dev/stdout -e getsid marks 1
	works_or_is_refused syscall-data 'filename: /dev/zero' trace -o /dev/stdout -e openat reads 1

	run kft ftrace --dry-run -t function_graph -T '__*' --graph-opts retval -- true
	equal "$(says fprobes) $status" "$(if ((status)); then echo no 1; else echo yes 0; fi)"
	trace --dry-run "${graph[@]}" -- true
	equal "$(says graph-instances)" "$(grep -q 'instances/.*/current_tracer' out && echo yes || echo no)"
	trace count --dry-run -e "$MARK_EVENT" -- true
	equal "$(says tallies)" "$(grep -q 'would count in the kernel' err && echo yes || echo no)"
	spawn sleep 1000
	wait_until grep -q nanosleep "/proc/$!/stack"
	kft record --syscalls -t nop -p "$!" --timeout 10ms 2>err
	if [[ $(says open-syscalls) == yes ]]; then
		kft trace -i trace.dat -o out
		grep nanosleep out
	else
		matches "$(<err)" 'no events were traced'
	fi
}

# bats test_tags=main-job
@test "\$cpu is the CPU that the workload chose, in a filter and in a recording too" {
	kft record --probe 'all=sys_getsid want=pid $cpu' --probe 'one=sys_getsid want=pid on=$cpu:s16' \
		-f 'on == 1' -- probed hop 2 10 2>err
	kft report --json >out
	equal "$(query 'group_by(.event) | map(map(.fields | [.want, .cpu // .on]) | group_by(.) |
		map([.[0][], length]))')" '[[[0,0,10],[1,1,10]],[[1,1,10]]]'
}

# bats test_tags=main-job
@test "system calls have their numbers and values, with BPF and without" {
	local calls='map(.fields | select(.name == "getsid" or .args.count == 1) | [.name, .nr, .ret]) | unique'
	local numbers want
	numbers=$(printf '#include <sys/syscall.h>\nSYS_getsid SYS_read' | cpp -P | tail -n 1)
	want="[[\"getsid\",${numbers% *},0],[\"read\",${numbers#* },1]]"
	kft trace --json -o out -e getsid,read sh -c 'marks 1; reads 1' 2>err
	equal "$(<err)$(query "$calls")" "$want"
	equal "$(query 'map(.fields | select(.args.count == 1).files.fd)')" '["/dev/zero"]'
	setpriv --bounding-set -bpf,-sys_admin,-perfmon \
		kft trace --json -o out -e getsid,read sh -c 'marks 1; reads 1' 2>err
	matches "$(<err)" 'may not load BPF programs'
	equal "$(query "$calls")" "$want"
}

# bats test_tags=two-kernels
@test "a return probe's trampoline is no callee, and no frame of a stack" {
	trace --json -G read_zero -T '*trampoline*,*kretprobe*,*hook*' --graph-opts retval -- reads 3
	equal "$(query 'map(.fields.func // empty) | unique')" '["read_zero"]'
	trace --json --call-graph k --probe 'read_zero%return' -- reads 3
	local want='["vfs_read"]'
	kernel_has return-stacks || want='["cut"]'
	equal "$(query 'map(.kstack[0].func // .kstack_end) | unique')" "$want"
}
