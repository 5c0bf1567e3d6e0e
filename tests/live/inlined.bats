#!/usr/bin/env bats
# Inlined functions in user stacks. The workload's first comment has its calls.
# shellcheck disable=SC2016 # the dollars are jq's
# bats file_tags=any-kernel
load ../helpers

SOURCE=$ROOT/tests/workloads/inlined.c
STACKS='getsid [mark] [parse] [handle] serve main
getsid [mark] flush [reply] [handle] serve main
getsid [mark] serve main'

to_main() {
	sed -E 's/ \(inlined\)/]/g; s/[^ ]+\]/[&/g; s/ main .*/ main/'
}

# These read their format on stdin, and print a line for each stack, up to main.
from_text() {
	sed -nE 's/^=> ([^ ]+( \(inlined\))?).*/\1/p' | xargs | sed 's/ getsid/\ngetsid/g' | to_main
}

from_json() {
	jq -r 'select(.ustack) | [.ustack[] | "\(.inlined[]?.func) (inlined)", .func] | join(" ")' | to_main
}

line_of() {
	grep -n -x -F "	$1;" "$SOURCE" | cut -d: -f1
}

@test "a live stack has the inlined functions, each at its own line" {
	trace -e "$MARK_EVENT" --call-graph u --show-lines -- inlined
	equal "$(from_text <out)" "$STACKS"
	equal "$(sed -nE 's/^=> ([a-z]+) .* at .*inlined.c:/\1 /p' out | head -n 4 | xargs)" \
		"parse $(line_of 'mark(1)') handle $(line_of 'parse()') serve $(line_of 'handle()') main $(line_of 'serve()')"
}

@test "a recording keeps them when the program and its debug file are gone" {
	objcopy --only-keep-debug "$(command -v inlined)" app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug "$(command -v inlined)" app
	kft record -e "$MARK_EVENT" --call-graph u -- ./app 2>err
	rm app app.debug
	equal "$(kft report | from_text)" "$STACKS"
	equal "$(kft report --json | from_json)" "$STACKS"
}

@test "--no-inline leaves them out" {
	trace --json -e "$MARK_EVENT" --call-graph u --no-inline -- inlined
	equal "$(from_json <out)" "$(sed -E 's/\[[a-z]+\] //g' <<<"$STACKS")"
}
