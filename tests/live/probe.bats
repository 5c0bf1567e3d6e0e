#!/usr/bin/env bats
# kft probe and its verbs, against the kernel's own files.
# shellcheck disable=SC2016,SC2154 # the dollars are the probes'; `run` sets $stderr
load ../helpers

# by_hand LINE...: makes events as another tool would, and removes what is left of them at the end.
by_hand() {
	local line name
	for line; do
		echo "$line" >>"$T/dynamic_events"
		name=${line%% *}
		later "echo -:${name#*:} 2>/dev/null >>$T/dynamic_events"
	done
}

# add ARGS...: leaves its streams in add.out and add.err.
add() {
	[[ ${undo:-} == *'probe del'* ]] || later 'no_probes || kft probe del "*" >/dev/null 2>&1'
	kft probe add "$@" >add.out 2>add.err
}

no_probes() {
	! read -r _ <"$T/dynamic_events"
}

# declined REGEX ARGS...: kft probe fails with only an error that matches, and changes no probe.
declined() {
	local before
	before=$(sort "$T/dynamic_events")
	run -1 --separate-stderr kft probe "${@:2}"
	matches "$stderr" "$1"
	equal "$output" ''
	equal "$(sort "$T/dynamic_events")" "$before"
}

# bats test_tags=two-kernels
@test "an added probe stays, serves kft and tracefs alike, and is listed and deleted as one" {
	needs_feature current
	local spec='sys_getpid%return ret=$retval:s32 pid=$current->pid' event=probe:sys_getpid__return
	local emulated=false enable=$T/events/${event/://}/enable pid
	add "$spec"
	matches "$(<add.out)" "kft ftrace -e $event.*echo 1 > $enable"
	if grep -q ^e: "$T/dynamic_events"; then
		emulated=true
		matches "$(<add.err)" 'stays armed until it is deleted, and perf cannot see'
	fi

	trace -e probe:sys_getpid -- perl -e 'syscall $ENV{GETPID}; print STDERR "is $$\n"'
	pid=$(sed -n 's/^is //p' err)
	matches "$(<out)" "sys_getpid__return: +\([a-z0-9_]+ <- __[a-z0-9]+_sys_getpid\) ret=$pid pid=$pid"

	mkdir "$T/instances/mine"
	later "rmdir $T/instances/mine 2>/dev/null"
	echo 1 >"${enable/events/instances/mine/events}"
	pid=$(sh -c 'echo $$')
	declined "cannot delete $event: it is enabled in instance 'mine'" del '*'
	echo 0 >"${enable/events/instances/mine/events}"
	grep -q " ret=$pid pid=$pid$" "$T/instances/mine/trace"

	kft probe list --json >out
	equal "$(query 'map([.event, .owner, .spec, .emulated])')" \
		"[[\"$event\",\"kft\",\"$spec\",$emulated]]"
	equal "$(kft probe del '*')" "deleted $event"
	no_probes
	[ ! -e /run/kft/probes ]
}

# bats test_tags=any-kernel
@test "a chain is still one probe of kft's without the record, and the scripts work" {
	needs_feature current
	# No kernel gives these to a user probe.
	kft probe add --dry-run -x marks 'one=main $cpu' 'two=main $current->pid' >add.sh
	no_probes
	later 'no_probes || kft probe del "*"'
	sh add.sh
	kft probe list --json >out
	equal "$(query 'map([.event, .owner, .spec, .emulated])')" \
		'[["probe_marks:one","kft",null,true],["probe_marks:two","kft",null,true]]'
	# What is left of a chain whose event was removed by hand is kft's too.
	echo -:probe_marks/one >>"$T/dynamic_events"
	matches "$(kft probe del '*_one_*')" '^deleted kft_hit:kft_one_[0-9a-f]*$'
	kft probe del -n two >del.sh
	grep -q probe_marks/two "$T/dynamic_events"
	sh del.sh
	no_probes
}

# bats test_tags=any-kernel
@test "add is all or none, and never joins an event that exists" {
	by_hand 'p:probe/vfs_read vfs_write'
	declined 'probe:vfs_read exists already.*--force' add vfs_fsync vfs_read
	add --force --csv vfs_read vfs_read
	equal "$(cut -d, -f1,2 add.out | xargs)" 'event,owner probe:vfs_read_1,kft probe:vfs_read_2,kft'
	equal "$(grep -c 'probe/vfs_read ' "$T/dynamic_events")" 1

	# Only the kernel knows that this is not the start of an instruction.
	declined 'hint: ' add vfs_fsync vfs_write+1
}

# bats test_tags=any-kernel
@test "add leaves nothing when it is killed part of the way" {
	needs_feature added-cpu
	spawn kft probe add -x marks p{1..8}'=main $cpu' >out 2>err
	timeout "$PATIENCE" sh -c "until read -r line <$T/dynamic_events; do :; done; kill -KILL -$!"
	finish "$!" 137
	wait_until no_probes
	wait_until eval '! compgen -G "/run/kft/*.journal"'
}

# bats test_tags=any-kernel
@test "a glob deletes only what kft added, and only while it is as kft left it" {
	add mine=vfs_read replaced=vfs_read
	echo -:probe/replaced >>"$T/dynamic_events"
	by_hand 'p:probe/replaced vfs_write' 'p:kft_1_abcd/brief vfs_read'
	kft probe -l >out
	equal "$(awk 'NR > 1 { print $1, $2, $4 }' out | xargs)" \
		'kft_1_abcd:brief run vfs_read probe:mine kft mine=vfs_read probe:replaced other vfs_write'
	equal "$(kft __complete probe del probe:m | tail -n +2)" $'probe:mine\tmine=vfs_read'
	declined "did you mean 'probe:mine'" del replaced probe:mien

	run -0 --separate-stderr kft probe -d '*'
	equal "$output" 'deleted probe:mine'
	matches "$stderr" 'skipped kft_1_abcd:brief, .*run.*skipped probe:replaced, which kft did not add'
	declined "no probe that kft added matches 'probe:'" del probe:
	equal "$(kft probe del probe:replaced)" 'deleted probe:replaced'
}

# bats test_tags=any-kernel
@test "del names who holds a probe, and then deletes none" {
	add free=vfs_fsync 'held=m_start x=$stack'
	(($(grep -c probe/held "$T/dynamic_events") > 1))

	start_trace run -e probe:held
	declined "probe:held: it is enabled by kft \(pid $!\) in instance 'kft-$!-" del '*'
	kill "$!"
	wait_until is_gone "$!"

	echo stacktrace >>"$T/events/probe/held/trigger"
	declined "the trigger 'stacktrace" del '*'
	echo '!stacktrace' >>"$T/events/probe/held/trigger"

	spawn perf stat -o /dev/null -e probe:held -a -- sh -c ': >counting; exec sleep 1000'
	wait_until test -e counting
	declined "probe:held: it is in use, by a perf event of perf \(pid $!\)" del '*'
	kill -INT -- "-$!"
	wait_until is_gone "$!"

	needs_feature current
	by_hand 's:synthetic/source u64 x' 'e:other/reader synthetic.source x=$x'
	declined 'synthetic:source: the event probe other:reader reads it' del '*' source
	equal "$(kft probe del '*' source other:reader | wc -l)" 4
}

# bats test_tags=any-kernel
@test "trace-cmd can use an added probe, and a user probe is listed with its file" {
	add -x "$(command -v marks)" main
	kft probe list --json 'probe_marks:*' >out
	equal "$(query '.[] | [.event, .kind, .binary] | join(" ")')" \
		"probe_marks:main uprobe $(realpath "$(command -v marks)")"
	later 'rmdir "$T/instances/peer" 2>/dev/null'
	trace-cmd start -B peer -e probe_marks:main
	marks 1 >/dev/null
	equal "$(count ' main: ' "$T/instances/peer/trace")" 1
	rmdir "$T/instances/peer"
}

# bats test_tags=any-kernel
@test "run gives a -f to the spec before it, or to all if it comes first" {
	kft probe run --json -f 'n > 101' 'a=ksys_read n=count' -f 'n < 103' 'b=ksys_read n=count' \
		-- perl -e 'open F, "/dev/zero"; sysread F, $_, $_ for @{[101 .. 103]}' >out
	equal "$(query 'map(select(.fields.n < 104) | "\(.event) \(.fields.n)") | sort')" \
		'["probe:a 102","probe:b 102","probe:b 103"]'
}

# bats test_tags=any-kernel,slow
@test "funcs lists what ftrace can hook, less the kernel's blacklist" {
	export LC_ALL=C
	mkdir debug
	mount -t debugfs none debug
	cut -f2 debug/kprobes/blacklist | cut -d' ' -f1 | sort -u >banned
	umount debug
	cut -d' ' -f1 "$T/available_filter_functions" | grep -v ^__ftrace_invalid | sort -u >hooked
	[ "$(comm -12 hooked banned)" ]
	kft probe funcs | diff <(comm -23 hooked banned) -
	matches "$(kft probe -F 'v9fs_file_*' -m 9p --json)" '^\{"func":"v9fs_file_[a-z_]*","module":"9p"}'
}
