#!/usr/bin/env bats
# -x in ftrace and record: a program's own functions as calls, against what tests/workloads/wal.cc does.
# shellcheck disable=SC2016 # the dollar signs are kft's
load ../helpers

# The entries and exits in the JSON, as "DEPTH>FUNC" and "DEPTH<FUNC".
edges() {
	jq -r '"\(.fields.depth)\(if .event == "ftrace:funcgraph_entry" then ">" else "<" end)\(.fields.func)"' \
		out | xargs
}

# bats test_tags=any-kernel
@test "a program's calls nest, through recursion and longjmp, live and in copies" {
	local want='0>main 1>descend 2>descend 3>descend 3<descend 2<descend 1<descend'
	want+=' 1>jumps 2>leaves 2<leaves 1<jumps 1>jumps 2>leaves 2<leaves 1<jumps 0<main'
	kft record --for profile -x wal -T 'main,*descend,jumps' -T leaves,jumps -- wal 0
	kft report --json | sed 's/(anonymous_namespace):://g' >out
	equal "$(edges)" "$want"
	kft report --json -G '*::descend' >direct
	kft convert -G '*::descend' --to-dat copy.dat
	kft report --json copy.dat | diff direct -
	equal "$(wc -l <direct)" 6
}

# bats test_tags=any-kernel
@test "overloads are counted together or picked by their parameters, with no return probe" {
	trace count --csv --by func,caller -x wal -T 'Wal::append(char const*, long),Wal::operator<<' \
		-T twice -x throws -T pick -- wal 4
	equal "$(tail -n +2 out | cut -d, -f1-3 | sort | xargs)" \
		'Wal::append,main,4 Wal::operator<<,main,4 twice<int>,main,1 twice<long>,main,1'
	refused 1 "could crash the program: 'pick'.*--unsafe-returns" latency -x throws -T pick -- throws
	refused 1 'kernel function goes before -x' -x wal -T vfs_read -- true
	refused 2 'applies to the -G, -T and --probe after it' -T vfs_read -x wal -- true
}

# bats test_tags=any-kernel
@test "explain and --where take a program's function as their root" {
	trace explain --top 1 -x wal -T Wal::flush -- wal 4
	matches "$(<out)" 'wal.*Wal::flush\(\) took.*asleep in do_nanosleep'
	trace --json --graph-opts retval -x wal -T Wal::flush --probe 'Wal::flush(int) n=$arg2:s32' \
		--where '$arg2:s32 > 1 && $retval:s32 > -3' -- wal 4
	equal "$(query 'map(.fields.n | values)')" '[2]'
	equal "$(query 'map(.fields.retval | values)')" '["0xfffffffe"]'
}

# bats test_tags=two-kernels
@test "a kernel graph under a program's function has only what that function caused" {
	trace --json -T sys_getppid,sys_getpid,do_nanosleep -x wal -G Wal::flush --slower-than 45ms \
		--call-graph u -- wal 4
	matches "$(edges)" '0>Wal::flush 1>__[a-z0-9_]*getppid 1<[a-z0-9_]* 1>do_nanosleep 1<do_nanosleep 0<Wal::flush'
	equal "$(count 'sys_getpid')" 0
	matches "$(head -1 out)" '"Wal::flush".*"main".*"_start"'
}

# bats test_tags=slow
@test "a whole graph under a program's function shows nothing of the probes' traps" {
	trace -x wal -G Wal::flush -- wal 2
	sed -i 's| /\* <-main \*/||' out
	assert_nested
	equal "$(count 'Wal::flush\(\) \{') $(count 'sys_getppid\(\)') $(count 'sys_getpid|uprobe|cut')" '2 2 0'
}
