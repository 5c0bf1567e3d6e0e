#!/usr/bin/env bats
# explain --errors. The functions that refuse are known from the kernel's source.
load ../helpers

# origin_of CALL ERROR: the ends of that group's chain, and whether it is whole.
origin_of() {
	query "map(select(.func == \"$1\" and .error == \"$2\"))[] |
		[.count, .origin, .chain[0].func, .chain[-1].func, .complete] | join(\" \")"
}

without_ids() {
	sed -E 's/-[0-9]+:/:/; s/\[[0-9]+\]>/>/' "$1"
}

@test "an immutable file, a bad mount option and a bad socket option are each followed to their origin" {
	needs_feature tmpfs-attributes
	mkdir fs point
	mount -t tmpfs none fs
	later 'umount fs'
	touch fs/file
	chattr +i fs/file
	# One run has all three, since hooking every function is slow under emulation. Each fails twice,
	# since an interrupt at the wrong moment costs a chain one of its values.
	kft record --for explain --errors -- sh -c \
		'rm -f fs/file fs/file; for i in 1 2; do mount -t tmpfs -o size=banana none point; done
		keepidle 0 5 0' 2>said
	equal "$(grep -c -e '^rm: .*not permitted' -e '^mount: .*bad option' -e ' 0: EINVAL' said)" 6

	kft report explain --errors >text 2>err
	# Newer kernels skip a BPF program while it is preempted, and kft counts that as a loss.
	equal "$(grep -v -e 'lost [0-9]* events' -e 'larger buffer' -e 'lost the return values' -e 'narrow -T' err)" ''
	(($(wc -l <text) <= 40))
	matches "$(grep '^[a-z]' text | head -n 3 | xargs -d '\n')" \
		'^keepidle-.*KEEPIDLE.* = -1 EINVAL .* mount-.*size=banana.* = -1 EINVAL .* rm-.*fs/file.* = -1 EPERM '
	matches "$(grep 'first returned by' text | head -n 3 | xargs)" \
		'by tcp_sock_set_keepidle_locked first .* by shmem_parse_one first .* by may_delete[a-z_]*$'
	kft report explain | diff text -

	kft report explain --errors --json >out
	matches "$(origin_of unlinkat EPERM)" '^2 (may_delete[a-z_]* ){2}'"$ENTRY"'unlinkat true$'
	matches "$(origin_of mount EINVAL)$(origin_of fsconfig EINVAL)" \
		'^2 (shmem_parse_one ){2}'"$ENTRY"'(mount|fsconfig) true$'
	matches "$(origin_of setsockopt EINVAL)" \
		'^2 (tcp_sock_set_keepidle_locked ){2}'"$ENTRY"'setsockopt true$'
}

# bats test_tags=any-kernel,slow
@test "a running process is explained live, and another's failures are left out" {
	mkfifo gate
	spawn sh -c ': <gate; exec keepidle 0 0 0' 2>said
	local target=$!
	start_trace run explain --errors --json -p "$target"
	local pid=$!
	keepidle 0
	timeout "$PATIENCE" tee gate </dev/null
	finish "$pid"
	cp run.out out
	matches "$(origin_of setsockopt EINVAL)" \
		"^$(count EINVAL said) (tcp_sock_set_keepidle_locked ){2}${ENTRY}setsockopt true\$"
	equal "$(query 'map(.tid) | unique')" "[$target]"
}

# bats test_tags=any-kernel
@test "a live run prints what its recording does, and a recording without values says what to record" {
	local what=(--errors --syscalls=setsockopt -T 'sys_setsockopt,tcp_sock_set_keep*' -- keepidle 0 5 0)
	trace explain "${what[@]}"
	matches "$(<out)" '2 calls failed.*tcp_sock_set_keepidle_locked < '"$ENTRY"'setsockopt$'
	kft record --for explain "${what[@]}" 3>&- 4>&-
	kft report explain --errors >recorded
	diff <(without_ids out) <(without_ids recorded)

	kft record -T tcp_setsockopt -- keepidle 0
	run -1 kft report explain --errors
	matches "$output" 'hint: record with: kft record --for explain --errors$'
}
