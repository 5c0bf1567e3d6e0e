#!/usr/bin/env bats
# kft probe vars and lines, which read a program's DWARF and need no kernel.
# shellcheck disable=SC2016 # the dollar signs are kft's
load ../helpers
load ../needs
load ../shells

SOURCE=$BATS_TEST_DIRNAME/../workloads/variables.c

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
}

line_of() {
	grep -n "$1" "$SOURCE" | cut -d: -f1
}

# variables PROGRAM PLACE: "KIND NAME TYPE", for each parameter and local.
variables() {
	kft probe vars --json -x "$1" "$2" |
		jq -r 'select(.kind == "parameter" or .kind == "local") | "\(.kind) \(.name) \(.type)"'
}

# refuses PLACE REGEX
refuses() {
	run -1 kft probe vars -x variables-O2 "$1"
	matches "$output" "$2"
}

@test "probe lines lists the lines of the line table, with their text" {
	needs clang
	local build
	for build in O0 O2 clang-O2; do
		kft probe lines --json -x "variables-$build" variables.c >out
		equal "$(query 'map(.line)')" "$(readelf -W --debug-dump=decodedline "$(command -v "variables-$build")" |
			awk '$1 ~ /variables.c$/ && $2 > 0 && $NF == "x" { print $2 }' | jq -sc unique)"
	done
	kft probe -L sum_up --json -x variables-O2 >out
	equal "$(query 'map(select(.text | test("mark: loop")) | [.line, .func_line])')" \
		"[[$(line_of 'mark: loop'),$(($(line_of 'mark: loop') - $(line_of 'long sum_up')))]]"
	kft probe lines --json -x variables-O2 twice >out
	equal "$(query 'map(select(.text | test("again")) | .places)')" '[2]'
}

@test "probe vars -x lists what is in scope, and says what is optimised out" {
	needs clang
	local loop after
	loop=variables.c:$(line_of 'mark: loop') after=variables.c:$(line_of 'mark: after')
	equal "$(variables variables-clang-O0 sum_up)" 'parameter limit long'
	equal "$(variables variables-clang-O0 "$loop" | xargs)" \
		'parameter limit long local total long local unused long local step long'
	equal "$(variables variables-O2 "$after" | cut -d' ' -f2 | xargs)" 'limit total unused'
	matches "$(kft probe vars -x variables-O2 "$loop")" 'unused +long int +optimised out'
	equal "$(kft __complete probe add -x variables-O2 "$loop st" | tail -n +2 | cut -f1)" "$loop step"
	equal "$(kft __complete probe add -x variables-O2 'members order->span.l' | tail -n +2 | cut -f1)" \
		'members order->span.length'
}

@test "members have the compiler's offsets in every version of DWARF" {
	needs g++
	cat >shapes.cc <<'END'
#include <cstddef>
#include <cstdio>
struct Base { char tag; int hidden; };
struct Other;
namespace geo {
struct Shape : Base {
	long hidden;
	unsigned low : 3, high : 7;
	union { short side; struct { char a, b; }; };
	Other *other;
	__attribute__((noinline)) int area(int scale) const { return side * scale; }
};
}
int main() {
	using geo::Shape;
	printf("[%zu,%zu,%zu]\n", offsetof(Shape, tag), offsetof(Shape, hidden), offsetof(Shape, b));
	return Shape().area(0);
}
END
	echo 'struct Other { int first, second; } other;' >other.cc
	local flags
	for flags in -gdwarf-3 '-gdwarf-4 -fdebug-types-section' -gdwarf-5 '-g -gsplit-dwarf'; do
		# shellcheck disable=SC2086
		g++ -w $flags -o shapes shapes.cc other.cc
		kft probe vars --json -x ./shapes geo::Shape::area this >out
		equal "$(query 'map(select(.name | test(">(tag|hidden|b)$")) | .offset)')" "$(./shapes)"
		equal "$(query 'map(select(.bit_size > 0) | [.bit_offset, .bit_size])')" '[[0,3],[3,7]]'
	done
	g++ -w -g -o shapes shapes.cc other.cc
	kft probe vars --json -x ./shapes geo::Shape::area 'this->other' >out
	equal "$(query 'map(.name)')" '["this->other->first","this->other->second"]'
}

# Two files with their own `struct ctx`, and names that mean several things.
build_namesakes() {
	needs g++
	cat >one.cc <<'END'
struct ctx { int first; } one;
namespace a { struct Impl { int x; } impl; int level; }
namespace b { struct Impl { long y; } impl; int level; }
int size;
class Box { public: int size; int put(const char *text, long count); };
int Box::put(const char *text, long count) { return size + count; }
END
	echo 'struct ctx { long pad, second; } two; void use(void *p) {} int main() {}' >two.cc
	g++ -g -o namesakes one.cc two.cc
}

members() {
	kft probe vars --json -x ./namesakes "$@" | jq -r .name | xargs -d '\n'
}

@test "a name means what it does in the probed file, or is refused" {
	build_namesakes
	equal "$(members use '((struct ctx *)p)')" '((struct ctx *)p)->pad ((struct ctx *)p)->second'
	equal "$(members 'Box::put(char const*, long)' '(ctx *)text')" '((ctx *)text)->first'
	equal "$(members use '(class Box *) p')" '((class Box *) p)->size'
	run -1 kft probe vars -x ./namesakes use '(Impl *)p'
	matches "$output" "several types are named 'Impl'"
	run -1 kft probe vars -x ./namesakes use '(struct Bx *)p'
	matches "$output" "did you mean 'Box'"
	run -1 kft probe vars -x ./namesakes Box::put level
	matches "$output" '2 namespaces'
	run -1 kft probe vars -x ./namesakes Box::put size
	matches "$output" 'this->size'
}

@test "a program's casts and members complete in a spec, --where and --by" {
	needs fish
	local typed words
	build_namesakes
	for typed in 'probe add -x ./namesakes;use ((struct ct|x' \
		'probe add -x ./namesakes;use a=p b=((struct ctx *)p)->s|econd' \
		'probe add -x ./namesakes;e=Box::put(char const*, long) this->s|ize' \
		'ftrace -T vfs_read -x ./namesakes -G Box::put --where;count>1 && this->s|ize' \
		'ftrace count -x ./namesakes -T use --by;comm,((ctx *)p)->p|ad' \
		'record -x ./namesakes -T Box::put --sum;co|unt'; do
		read -ra words <<<"${typed%;*}"
		typed=${typed#*;}
		equal "$(candidates "${words[@]}" "${typed%|*}")" "${typed/|/}"
	done
	typed="kft ftrace -x ./namesakes -T use --where '((struct ctx *)p)->sec"
	tab_gives "$typed" "${typed}ond"
	equal "$(fish_offers "$typed" | cut -f1 | head -1)" '((struct ctx *)p)->second'
}

@test "a Go function's lines count from its name" {
	needs go
	GOCACHE=$PWD/cache go build -o gopher "$ROOT/tests/workloads/gopher.go"
	kft probe lines --json -x ./gopher main.nap >out
	equal "$(query 'map(select(.text | test("Sleep")).func_line)')" '[1]'
}

@test "an inlined function is found in each unit, with link-time optimisation too" {
	local flags
	echo 'static inline int scale(int by) { extern volatile int v; return v * by; }' >scale.h
	printf '#include "scale.h"\n__attribute__((noipa)) int one(int n) { return scale(n); }' >one.c
	echo 'volatile int v; int other(void) { return v; }' >other.c
	printf '#include "scale.h"\nint one(int); int main(int n) { return one(scale(n)); }' >main.c
	for flags in -gdwarf-4 -gdwarf-5 -flto; do
		gcc -O2 -g "$flags" -o app one.c other.c main.c
		matches "$(kft probe vars -x ./app scale)" 'by +int +at 2 of 2 places'
		matches "$(kft probe vars -x ./app scale.h:1)" 'by +int +at 2 of 2 places'
	done
}

@test "a wrong file, line, function or variable gets the nearest right ones" {
	local blank=$(($(line_of 'mark: unused') + 1))
	refuses "variables.c:$blank" $'\n +\\^\n'".*lines with code are $((blank - 1)) and $((blank + 1))"
	refuses sum_up:500 'the nearest line with code is'
	refuses varaibles.c:10 "did you mean 'variables.c'"
	refuses elsewhere/variables.c:10 "did you mean 'variables.c'"
	refuses twiec "did you mean 'twice'"
	refuses 'sum_up limt' "did you mean 'limit'"
	strip -g -o bare "$(command -v variables-O2)"
	run -1 kft probe lines -x ./bare sum_up
	matches "$output" 'has no debug information'
}

@test "damaged DWARF gets an error or an answer, and never a crash" {
	needs python3
	cp "$(command -v variables-O2)" whole
	python3 - <<'END'
import random, re, subprocess
data = open('whole', 'rb').read()
table = subprocess.check_output(['readelf', '-WS', 'whole'], text=True)
sections = [(int(at, 16), int(size, 16))
            for at, size in re.findall(r'\.debug_\w+ +PROGBITS +\w+ (\w+) (\w+)', table)]
random.seed(1)
statuses = set()
for _ in range(150):
    copy = bytearray(data)
    at, size = random.choice(sections)
    for _ in range(random.choice([1, 4, 30])):
        copy[at + random.randrange(size)] = random.randrange(256)
    open('damaged', 'wb').write(copy)
    for words in (['vars', 'sum_up:7'], ['vars', 'members', 'order->next'], ['lines', 'twice']):
        statuses.add(subprocess.run(['kft', 'probe', words[0], '-x', './damaged', *words[1:]],
                                    capture_output=True, timeout=20).returncode)
assert statuses == {0, 1}, statuses
END
	echo garbage >garbage
	objcopy --update-section .debug_info=garbage whole damaged
	run -1 kft probe vars -x ./damaged members
	matches "$output" 'debug information of .* is truncated or corrupt'
}
