#!/usr/bin/env bats
# Probes by DWARF, against the values that the workload prints.
# shellcheck disable=SC2016 # the dollar signs are kft's
# bats file_tags=any-kernel
load ../helpers

SOURCE=$BATS_TEST_DIRNAME/../workloads/variables.c

line_of() {
	grep -n "$1" "$SOURCE" | cut -d: -f1
}

# Each event has the name of the workload's line, and the same values in the same order.
assert_values_match() {
	local kinds=$1 program=$2
	shift 2
	kft probe run --json -o out -x "$program" "$@" -- "$program" 2 >printed
	equal "$(jq -r '(.event | sub(".*:"; "")) + " " +
		(.fields | del(.__probe_ip, .__probe_func, .__probe_ret_ip) | map(.) | tojson)' out)" \
		"$(grep -E "^($kinds) " printed | sed '/^\(twice\|result\)/s/,0]/]/')"
}

assert_all_values_match() {
	assert_values_match 'scalars|members|result|by_value|loop|twice' "$1" \
		'scalars tiny negative text:string flag big sixth stacked' \
		'members order->id order->priority order->code order->grid[1][2] order->span.length
			next=order->next->id rounds last=last_order.id' \
		'result=members%return $retval->id' 'by_value span.start span.length after' \
		"loop=variables.c:$(line_of 'mark: loop') step total" 'twice given'
}

# refuses SPEC REGEX
refuses() {
	run -1 kft probe add -x variables-O2 "$1"
	matches "$output" "$2"
}

@test "parameters, members, locals and globals have their values without optimisation" {
	assert_all_values_match variables-O0
}

@test "so they do with optimisation, at a fixed address" {
	assert_all_values_match variables-O2-fixed
}

# bats test_tags=slow
@test "so they do in the other builds, and from a separate debug file" {
	local build
	for build in O2 O0-fixed clang-O0 clang-O2; do
		assert_all_values_match "variables-$build"
	done
	objcopy --only-keep-debug --compress-debug-sections "$(command -v variables-O2)" split.debug
	objcopy --strip-all --add-gnu-debuglink=split.debug "$(command -v variables-O2)" split
	assert_all_values_match ./split
}

@test "a result keeps its register's value, and is shown and filtered with its sign" {
	kft record -x variables-O2 --probe 'negate%return r=$retval' -f 'r == -2' -- variables-O2 3 >printed
	matches "$(kft report)" ' r=-2$'
	kft report --json >out
	equal "$(query 'map([.fields.r % 4294967296, .names.r])')" '[[4294967294,"-2"]]'
}

@test "\$vars has the parameters and the locals that can be read" {
	kft probe run --json -o out -x variables-O2 "variables.c:$(line_of 'mark: loop') \$vars" -- \
		variables-O2 2 >printed 2>err
	equal "$(jq -r '.fields | "loop [\(.step),\(.total)]"' out)" "$(grep ^loop printed)"
	matches "$(<err)" "vars leaves out 'unused': .*optimised out"
}

# bats test_tags=slow
@test "a narrow result is read from its register's low bits, and a port is in host order" {
	cat >narrow.cc <<'END'
#include <netinet/in.h>
#define KEEP __attribute__((noipa))
enum class Mode : signed char { Back = -3 };
KEEP unsigned char low(long n) { return n; }
KEEP Mode mode(long n) { return (Mode)n; }
KEEP double half(int n) { return n / 2.0; }
KEEP void to(sockaddr_in *a) {}
int main() {
	sockaddr_in a = {AF_INET, htons(5555), {htonl(0x7f000001)}};
	low(0x1234), low(0x1334), low(0x35), mode(0x12fd), mode(1), half(1), to(&a);
}
END
	g++ -g -O2 -o narrow narrow.cc
	kft probe run --json -o out -x ./narrow 'low%return r=$retval' -f 'r == 52' \
		'mode%return r=$retval' -f 'r == Back' 'half%return $retval' \
		'to a->sin_port a->sin_addr.s_addr' -- ./narrow 2>err
	equal "$(query 'map(.names // {} | .[])')" '["52","52","Back","5555","127.0.0.1"]'
	matches "$(<err)" "not a result of 'half'"
	trace count --json -x ./narrow --probe 'low%return r=$retval' --by r -- ./narrow
	equal "$(query 'map([.names.r, .count])')" '[["52",2],["53",1]]'
	trace count --json -x ./narrow -T mode --where '$retval == Back && $retval < 0' -- ./narrow
	equal "$(query 'map(.count)')" '[1]'
}

# bats test_tags=slow
@test "a Rust method gives its parameters and members by name" {
	command -v rusty || skip 'the build found no rustc'
	kft probe run -o out -x rusty '<rusty::Log as rusty::Sink>::put n self->total self->level' -- rusty
	matches "$(<out)" 'n=3 total=-100 level=Mid$'
}

@test "what cannot be read is refused, with the reason" {
	refuses "variables.c:$(line_of 'mark: after') unused" "'unused' is optimised out"
	refuses 'scalars real' 'floating-point'
	refuses 'members order->cod' "did you mean 'code'"
	refuses 'twice%return' 'exists only inlined'
}

@test "ftrace and record take the kernel's DWARF from --vmlinux, before or after the probe" {
	echo text >not-a-kernel
	refused 1 not-a-kernel --vmlinux not-a-kernel --probe vfs_read:3 -- true
	run -1 kft record --probe vfs_read:3 --vmlinux not-a-kernel -- true
	matches "$output" not-a-kernel
}

# bats test_tags=slow,any-kernel
@test "a function that is inlined at too many places is refused" {
	{
		echo 'static inline __attribute__((always_inline)) void tick(volatile int *n) { ++*n; }'
		echo 'int main(int n) {'
		printf 'tick(&n);\n%.0s' {1..1001}
		echo '}'
	} | gcc -g -w -x c -o ticks -
	run -1 kft probe add -x ./ticks tick
	matches "$output" "'tick' is inlined at 1001 places; the limit is 1000.*hint: "
}

# The places and fetch arguments of the definitions on stdin, in one spelling.
definitions() {
	sed -nE 's/.*variables-[^:]*:(0x[0-9a-f]+)/\1/p' | sed -E "s/'.*//; s/([-+])u/\1/g" | sort -u
}

# perf probes every part of a line, and kft only the first, to give one event for each pass.
# bats test_tags=slow
@test "places and locations are those of perf probe" {
	local build spec program loop
	loop=$(line_of 'mark: loop')
	for build in O0 O2 O0-fixed O2-fixed; do
		program=$(command -v "variables-$build")
		for spec in "variables.c:$loop" "sum_up:$((loop - $(line_of 'long sum_up')))" \
			"variables.c:$(line_of 'total += random')"; do
			equal "$(kft probe add -n -x "$program" "$spec" | definitions)" \
				"$(perf probe -x "$program" -D "$spec" | definitions | head -1)"
		done
	done
	program=$(command -v variables-O2)
	for spec in 'members order->span.length order->next->id' "variables.c:$loop step total"; do
		equal "$(kft probe add -n -x "$program" "$spec" | definitions)" \
			"$(perf probe -x "$program" -D "$spec" | definitions)"
	done
}
