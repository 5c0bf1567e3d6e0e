#!/usr/bin/env bats
# -e ftrace:print: what programs write to the top-level trace_marker.
# shellcheck disable=SC2016 # the traced shell expands these
load ../helpers

texts() {
	query 'map(select(.event == "ftrace:print").fields.buf) | join("") | gsub("\n"; ",")'
}

@test "the target's markers arrive, by CPU and by text, though the top-level buffer is off" {
	later "echo 1 >$T/tracing_on"
	echo 0 >"$T/tracing_on"
	mkfifo there back
	spawn sh -c 'read -r _ <there; taskset -c 1 echo thief >"$T/trace_marker"; echo >back'
	trace --json -C 1 -e ftrace:print -f 'buf ~ "t*" && buf != "tree" || buf == "one"' -- sh -c '
		echo >there; read -r _ <back
		for text in one:1 two:0 three:1 tree:1; do
			taskset -c "${text#*:}" echo "${text%:*}" >"$T/trace_marker"
		done; :'
	equal "$(texts)" one,three,
}

@test "another tracer keeps its markers: kft copies them, or is refused before any change" {
	later "echo >$T/set_event; : >$T/trace"
	echo syscalls:sys_enter_getsid >"$T/set_event"
	echo before >"$T/trace_marker"
	snapshot_tracefs theirs
	if [[ -e $T/options/copy_trace_marker ]]; then
		trace --json -e ftrace:print -- sh -c 'echo during >"$T/trace_marker"'
		equal "$(texts)" during,
		matches "$(<err)" 'trace_printk\(\) is left out'
	else
		refused 1 "only in the top-level buffer, which has the event" -e ftrace:print -- true
		assert_tracefs_unchanged theirs
		echo during >"$T/trace_marker"
	fi
	equal "$(sed -n 's/.*tracing_mark_write: //p' "$T/trace" | xargs)" 'before during'
}

# bats test_tags=two-kernels
@test "recorded markers become slices and counters, on a row apart from the calls that they cross" {
	later ": >$T/trace"
	printf '%s\n' E 'B|1|outer' 'S|1|load|7' 'B|1|"in|\ner' 'C|1|a|b|-007' 'E|1' 'C|1|n|nan' \
		'F|1|load|8' 'F|1|load|7' E 'Bus' 'B|1|open' >lines
	kft record -e ftrace:print -G vfs_write -T vfs_write -- \
		bash -c 'while read -r line; do echo "$line" >"$T/trace_marker"; done <lines'
	kft report --json -e ftrace:print >out
	equal "$(texts)" "$(tr '\n' , <lines)"
	kft convert --to-chrome chrome.json
	jq -c '.traceEvents[] | select(.ph != "M")' chrome.json >out
	equal "$(query 'map(select(.cat == "marker") | [.ph, .name, .args[]?] | join(" ")) | join(",")')" \
		'C a|b -7,X "in|\ner,b load,e load,X outer,X open end'
	equal "$(query 'map(select(.ph == "i").args.buf) | join("") | gsub("\n"; ",")')" \
		'E,C|1|n|nan,F|1|load|8,Bus,'
	equal "$(query 'map(select(.ph == "X")) | group_by(.tid) | map(length) | join(" ")')" '12 3'
	equal "$(query 'map(select(.ph == "X" and .cat == "marker")) |
		.[1].ts < .[0].ts and .[0].ts + .[0].dur < .[1].ts + .[1].dur')" true
}
