#!/usr/bin/env bats
# A run fits the memory that it may use, however slowly its output is read.
# shellcheck disable=SC2016 # the dollar signs are for an inner shell
load ../helpers

CGROUP=/sys/fs/cgroup/limited

make_cgroup() {
	later "rmdir $CGROUP"
	mountpoint -q "${CGROUP%/*}" || mount -t cgroup2 cgroup2 "${CGROUP%/*}"
	echo +memory >"${CGROUP%/*}/cgroup.subtree_control"
	mkdir "$CGROUP"
	echo "$1" >"$CGROUP/memory.max"
}

in_cgroup() {
	sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$CGROUP" "$@"
}

# bats test_tags=any-kernel
@test "in a small cgroup, a flood that nobody reads is counted as lost, and nothing is killed" {
	local padding
	make_cgroup 48M
	# Each event takes a kilobyte, so the flood is over the limit.
	padding=$(printf ' a%d=+0($stack):x64[16]' {1..8})
	in_cgroup kft ftrace --probe "$MARK_FUNCTION$padding" -- \
		sh -c 'marks 60000; : >finished' 2>err | { wait_until test -e finished && grep -c a8= >out; }
	equal "$(grep '^oom_kill ' "$CGROUP/memory.events")" 'oom_kill 0'
	equal "$(($(<out) + $(sed -n 's/^kft: warning: lost \([0-9]*\) events.*/\1/p' err)))" 60000
}

# bats test_tags=any-kernel
@test "buffers that do not fit are refused, with a size that does" {
	refused 1 'could take [0-9]+ MB.*of free memory' -e "$MARK_EVENT" -m 400M -- true
	make_cgroup 64M
	run -1 in_cgroup kft ftrace -e "$MARK_EVENT" -m 32M -- true
	matches "$output" 'in its cgroup.*-m ([0-9]+M) fits'
	in_cgroup kft ftrace -e "$MARK_EVENT" -m "${BASH_REMATCH[1]}" -- marks 3 >out
	equal "$(count getsid)" 3
}

# bats test_tags=any-kernel
@test "the return slots of probes are counted before any is made" {
	local probes
	mapfile -t probes < <(printf "p%d=$MARK_FUNCTION%%return\n" {1..10})
	echo 'MemAvailable: 8192 kB' >meminfo
	run -1 unshare -m sh -c 'mount --bind meminfo /proc/meminfo && exec "$@"' sh kft probe add "${probes[@]}"
	matches "$output" 'could take [0-9]+ MB.*return probes take'
}

@test "with many possible CPUs, a probe on every function has a fixed number of return slots" {
	grep -qw fprobe_exit_handler /proc/kallsyms || skip "this kernel's fprobes have no slots"
	echo 0-63 >possible
	unshare -m sh -c 'mount --bind possible /sys/devices/system/cpu/possible && exec "$@"' sh \
		kft ftrace --errors -G sys_openat --dry-run -- true >out
	equal "$(grep -oE 'f[0-9]*:kft_[^ ]* [^ ]*%return' out | cut -d : -f 1 | sort -u)" f4096
}
