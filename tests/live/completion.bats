#!/usr/bin/env bats
# The completions that come from the kernel.
# shellcheck disable=SC2154 # `run` sets $stderr
# bats file_tags=any-kernel
load ../helpers
load ../shells

@test "functions are those that the kernel lists" {
	diff <(candidates list funcs vfs_) \
		<(grep -o '^vfs_[^ ]*' "$T/available_filter_functions" | LC_ALL=C sort -u)
}

@test "a system call completes by the short name that kft accepts" {
	[ "$(candidates list funcs sys_getpi)" = sys_getpid ]
	kft list funcs sys_getpid
}

@test "modules complete after :mod:, narrowed by the name before it" {
	[ "$(candidates list funcs 'v9fs_*:m')" = 'v9fs_*:mod:' ]
	[ "$(candidates list funcs 'v9fs_vfs_*:mod:')" = 'v9fs_vfs_*:mod:9p' ]
	diff <(candidates list funcs :mod:) \
		<(sed -n 's/.* \[\(.*\)\]/:mod:\1/p' "$T/available_filter_functions" | LC_ALL=C sort -u)
}

@test "events complete by system, then by name" {
	candidates list events sche | grep -x sched:
	[ "$(candidates list events sche | grep -vc :)" = 0 ]
	[ "$(candidates list events sched_swi)" = sched_switch ]
	diff <(candidates list events sched:) <(grep ^sched: "$T/available_events" | LC_ALL=C sort)
	[ "$(candidates list tracers function_)" = function_graph ]
}

@test "without root, functions come from kallsyms and nothing is said about the rest" {
	run -0 --separate-stderr as_nobody __complete list funcs vfs_rea
	[[ $output == *$'\nvfs_read\n'* && ! $stderr ]]
	run -0 as_nobody __complete list events sched:
	[ "$output" = $'words\t' ]
}

@test "where tracefs is not mounted, completion does not mount it" {
	run -0 unshare -m bash -ec "umount $T; mount -t debugfs none /sys/kernel/debug
		kft __complete list funcs vfs_rea; kft __complete list events s; cat /proc/self/mounts"
	[[ $output == *$'\nvfs_read\n'* && $output != *tracefs* ]]
}

@test "each shell completes a word with colons in it" {
	tab_gives 'kft list events sched:sched_swi' 'kft list events sched:sched_switch ' bash zsh
	equal "$(fish_offers 'kft list events sched:sched_swi')" sched:sched_switch
	tab_gives 'kft list funcs v9fs_vfs_\*:mod:' 'kft list funcs v9fs_vfs_\*:mod:9p ' bash zsh
}
