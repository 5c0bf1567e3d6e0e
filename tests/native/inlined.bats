#!/usr/bin/env bats
# Inlined functions in user stacks. inlined.dat has a stack for each mark of workloads/inlined.c.
# shellcheck disable=SC2016 # the dollars are jq's
load ../helpers
load ../needs
load ../readers/readers

RECORDING=$BATS_TEST_DIRNAME/inlined.dat
STACKS='getsid [mark] [parse] [handle] serve main
getsid [mark] flush [reply] [handle] serve main
getsid [mark] serve main'

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
}

# The stacks on stdin, one to a line, are the workload's.
assert_stacks() {
	equal "$(sed -E 's/ \(inlined?\)|_\[i\]/]/g; s/[^ ]+\]/[&/g; s/.*getsid /getsid /; s/ main .*/ main/' | sort)" \
		"$(sort <<<"$STACKS")"
}

@test "JSON has a key for them, and the frames that it has without them" {
	kft report --json --show-lines "$RECORDING" >out
	query '.[] | [.ustack[] | "\(.inlined[]?.func) (inlined)", .func] | join(" ")' | assert_stacks
	equal "$(query '.[0].ustack[1] | [.func, .line, (.inlined[] | .call_line)]')" '["serve",14,20,30,36]'
	kft report --json "$RECORDING" >out
	equal "$(query '.[2].ustack[:3] | map(.inlined)')" '[null,[{"func":"mark"}],null]'
}

@test "the views mark them" {
	kft report flame --folded -i "$RECORDING" |
		awk -F ';' '{ for (i = NF - 1; i; i--) printf "%s ", $i; print "" }' | assert_stacks
	matches "$(kft report tree -i "$RECORDING")" 'reply \(inlined\) > flush > mark \(inlined\) > getsid'
	kft report tree --json -i "$RECORDING" >out
	equal "$(query 'map(select(.kind == "inlined").func) | unique')" '["handle","mark","parse","reply"]'
}

@test "the exports and copies keep them" {
	needs babeltrace2 speedscope go
	ctf_agrees "$RECORDING"
	dat_agrees "$RECORDING" --comm inlined
	kft convert --to-chrome chrome.json "$RECORDING"
	jq -r '.traceEvents[].args.ustack // empty | join(" ")' chrome.json | assert_stacks
	kft convert --to-pprof out.pprof "$RECORDING"
	go tool pprof -traces out.pprof | sed 1,/^---/d | tr -s ' \n' ' ' | sed -E 's/-+\+-+/\n/g' |
		grep getsid | assert_stacks
}
