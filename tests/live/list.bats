#!/usr/bin/env bats
# kft list, against the kernel's own files.
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own environment; `run` sets $stderr
# bats file_tags=any-kernel
load ../helpers
load ../shells

@test "funcs prints each of the kernel's functions once, with its module" {
	export LC_ALL=C
	kft list funcs >"$BATS_TEST_TMPDIR/got"
	awk '!/^__ftrace_invalid/ { print $1 (NF > 1 ? ":mod:" substr($2, 2, length($2) - 2) : "") }' \
		"$T/available_filter_functions" | sort -u | cmp - "$BATS_TEST_TMPDIR/got"
}

@test "a module's function has its module in every form, and its line is a pattern" {
	local name module
	read -r name module < <(grep -m1 '^v9fs_.* \[' "$T/available_filter_functions" | tr -d '[]')
	[ "$(kft list funcs "$name")" = "$name:mod:$module" ]
	[ "$(kft list funcs --json "$name:mod:$module")" = "{\"func\":\"$name\",\"module\":\"$module\"}" ]
	[ "$(kft list funcs --json vfs_read)" = '{"func":"vfs_read","module":null}' ]
	[ "$(kft list funcs --csv vfs_read)" = $'func,module\nvfs_read,' ]
}

@test "events and tracers are the kernel's" {
	export LC_ALL=C
	diff <(kft list events) <(sort -u "$T/available_events")
	diff <(kft list events 'sched:*') <(grep ^sched: "$T/available_events" | sort)
	diff <(kft list tracers) <(tr ' ' '\n' <"$T/available_tracers" | sort)
	[ "$(kft list events --csv sched_switch)" = \
		$'event,system,name\nsched:sched_switch,sched,sched_switch' ]
	[ "$(kft list tracers --json 'n?p')" = '{"tracer":"nop"}' ]
}

@test "a pattern that matches nothing is an error with a hint" {
	run -1 --separate-stderr kft list funcs --csv vfs_raed
	[[ ! $output && $stderr == *"hint: did you mean 'vfs_read'"* ]]
	run -1 kft list events sched_swtich
	[[ $output == *'hint: '*sched_switch* ]]
	run -1 kft list tracers graph
	[[ $output == *'hint: '*function_graph* ]]
}

@test "a closed pipe ends it quietly" {
	run -0 bash -o pipefail -c 'env --default-signal kft list funcs | head -n 1'
	[ "${#lines[@]}" = 1 ]
}

@test "the pager runs on a terminal only, and kft waits for it" {
	export PAGER='sleep 0.3; sed s/^/paged:/'
	[ "$(on_terminal 'kft list tracers nop; echo after')" = $'paged:nop\nafter' ]
	[ "$(on_terminal 'kft --no-pager list tracers nop')" = nop ]
	[ "$(on_terminal 'PAGER= kft list tracers nop')" = nop ]
	[ "$(kft list tracers nop)" = nop ]
}

@test "kft outlives its pager when it is interrupted" {
	# shellcheck disable=SC2016 # the pager's shell expands it
	export PAGER='read -r line; kill -INT $PPID; sleep 0.3; echo pager'
	[ "$(on_terminal 'env --default-signal kft list tracers; echo $?')" = $'pager\n130' ]
}

@test "a missing less is done without, and a missing PAGER is an error" {
	unset PAGER
	[ "$(on_terminal "PATH=/none $(command -v kft) list tracers nop")" = nop ]
	[[ $(on_terminal 'PAGER=nothing kft list tracers; echo $?') == *"the pager 'nothing'"*$'\n1' ]]
}
