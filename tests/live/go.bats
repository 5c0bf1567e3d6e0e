#!/usr/bin/env bats
# Probes in Go programs, against what tests/workloads/gopher.go does.
# shellcheck disable=SC2016 # the dollar signs are kft's
# bats file_tags=any-kernel
load ../helpers

values() {
	query "map(select(.event | endswith(\":$1\")) | .fields.$2)"
}

# build [FLAG]...: makes ./gopher.
build() {
	GOCACHE=$BATS_FILE_TMPDIR/cache go build "$@" -o gopher "$ROOT/tests/workloads/gopher.go"
}

check_values() {
	kft probe run --json -o out -x ./gopher 'a=main.sum a=$arg1:s64 d=$arg4:s64 j=$arg10:s64' \
		'r=main.(*Sign).classify%return r=$retval:s64' 'in=main.deep n=$arg1:s64' \
		'out=main.deep%return r=$retval:s64' --call-graph u -- ./gopher >said
	equal "$(<said)" 'done'
	equal "$(query '.[0].fields | [.a, .d, .j]') $(values r r)" '[1,4,10] [-7,0,7]'
	equal "$(values in n) $(values out r)" "[$(seq -s, 40 -1 0)] [$(seq -s, 0 40)]"
	equal "$(query '.[0].ustack | map(.func | rtrimstr(".abi0"))')" \
		'["main.sum","main.main","runtime.main","runtime.goexit"]'
	[[ $(head -1 out) != *'"cut"'* ]]
}

@test "Go's own formatter is timed, with a whole stack, and survives it" {
	echo 'package  main' >one.go
	trace -o out --call-graph u -x "$(go env GOROOT)/bin/gofmt" -T main.processFile -t function_graph \
		-- "$(go env GOROOT)/bin/gofmt" -w one.go
	equal "$(<one.go)" 'package main'
	matches "$(<out)" '=> main.processFile.*=> runtime.goexit[^=]* us .*main.processFile'
	equal "$(count 'cut short')" 0
}

# bats test_tags=slow
@test "a Go function gives its arguments and results once for each call, as its stack grows" {
	build
	check_values
	build -ldflags='-s -w'
	check_values
}

# bats test_tags=slow
@test "a Go function is timed across its goroutine's sleep, and --where tests its result" {
	local file
	build -ldflags='-s -w'
	kft record --for profile -x ./gopher -T 'main.nap,main.deep' -- ./gopher
	kft report --json >out
	equal "$(query 'map(select(.fields.func == "main.nap") | .fields.duration | values | . >= 5e7)')" \
		'[true,true,true,true]'
	kft convert --slower-than 45ms -T main.nap --to-dat copy.dat
	for file in trace.dat copy.dat; do
		matches "$(kft report latency -T main.nap "$file")" '^main.nap: 4 calls.min ([5-9][0-9]|[0-9]{3})\.[0-9]* ms'
	done
	matches "$(kft report count -T main.nap)" 'main.nap +4$'
	equal "$(query 'map(select(.fields.func == "main.deep" and .fields.duration) | .fields.depth)')" \
		"[$(seq -s, 40 -1 0)]"
	trace --json -o out -x ./gopher -T '*classify' --where '$retval:s64 < 0 || $arg2:s64 == 1' -- ./gopher
	equal "$(query length)" 4
}

# bats test_tags=slow
@test "a program with none of Go's reflection has its arguments in registers too, and by name" {
	cat >small.go <<'END'
package main
type Request struct{ code int32 }
//go:noinline
func handle(r *Request, name string, n int) int { println(name); return n + int(r.code) }
func main() { handle(&Request{-4}, "hello", 9) }
END
	GOCACHE=$BATS_FILE_TMPDIR/cache go build small.go
	kft probe run --json -o out -x ./small 'main.handle fourth=$arg4:s64 n name.len r->code' \
		'main.handle%return r=$retval:s64' -- ./small
	equal "$(query 'map(.fields | .fourth, .n, .len, .code, .r | values)')" '[9,9,5,-4,5]'
}
