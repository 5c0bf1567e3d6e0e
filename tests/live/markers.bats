#!/usr/bin/env bats
# USDT markers, against what tests/workloads/markers.c passes to them.
# shellcheck disable=SC2016 # the dollar signs are kft's
# bats file_tags=any-kernel
load ../helpers

fields() {
	query "map(select(.event == \"sdt_$1\") | .fields | del(.__probe_ip) | [.[]] | join(\" \"))"
}

@test "a marker gives its arguments at each of its places, and its semaphore is set" {
	local program
	for program in markers markers-bare; do
		# There, the last argument is at a label that has no symbol.
		[[ $HOSTTYPE$program != aarch64markers ]] || continue
		kft probe run --json -o out -x "$program" usdt:kft:two-places usdt:kft:guarded \
			'usdt:kft:values $arg1 $arg2 $arg3:string $arg4 $arg5' -- "$program" 2 >enabled
		equal "$(fields kft:values)" '["-1 3 text 42 7","-2 6 text 42 14"]'
		equal "$(fields kft:two__places)" '["1","-1","2","-2"]'
		equal "$(fields kft:guarded) $(<enabled) $("$program" 2)" '["1","2"] 2 0'
	done
	refused 1 "did you mean 'usdt:kft:guarded'" -x markers --probe usdt:kft:gaurded -- true
	refused 1 'has 1 argument' -x markers --probe 'usdt:kft:guarded $arg2' -- true
}

# bats test_tags=slow
@test "an added marker is listed, used and deleted" {
	later 'kft probe del "*" >/dev/null 2>&1 || true'
	kft probe add -x markers 'usdt:kft:guarded n=$arg1'
	equal "$(kft probe list --json | jq -r '"\(.owner) \(.kind) \(.binary)"')" \
		"kft uprobe $(realpath "$(command -v markers)")"
	trace --json -o out -e sdt_kft:guarded -f 'n > 1' --call-graph u -- sh -c 'markers 3 >/dev/null'
	equal "$(query 'map("\(.fields.n) \(.ustack[0].func)")')" '["2 main","3 main"]'
	kft probe del sdt_kft:guarded
}

# bats test_tags=slow
@test "Python's markers give the audit event and the collection that a script asks for" {
	kft probe run --json -x /usr/bin/python3 'usdt:python:audit $arg1:string' -f 'arg1 ~ "kft*"' \
		usdt:python:gc__start -f 'arg1 == 1' -- /usr/bin/python3 -Sc \
		'import gc, sys; gc.disable(); sys.audit("kft.test"); gc.collect(1)' >out
	equal "$(fields python:audit) $(fields python:gc__start)" '["kft.test"] ["1"]'
}
