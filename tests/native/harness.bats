# The other suites rely on these checks being able to fail.
load ../helpers

# tally LINE...
tally() {
	printf '%s\n' "$@" >"$BATS_TEST_TMPDIR/guest.tap"
	awk -f "$ROOT/tests/tally.awk" "$BATS_TEST_TMPDIR/guest.tap" | tail -n 1
}

# graph CALL...
graph() {
	printf ' 1)    cat-712     |               |  %s\n' "$@" >"$BATS_TEST_TMPDIR/graph"
	assert_nested "$BATS_TEST_TMPDIR/graph"
}

@test "the total counts a failure, a short plan, a dead guest and an empty run" {
	equal "$(tally 1..2 'ok 1 a' 'ok 2 b' '# status 0 after 1 s')" '2 passed, 0 failed'
	equal "$(tally 1..2 'ok 1 a' 'not ok 2 b' '# status 1 after 1 s')" '1 passed, 1 failed'
	equal "$(tally 1..3 'ok 1 a' '# status 0 after 1 s')" '1 passed, 2 failed'
	equal "$(tally 1..1 'ok 1 a' '# status 125 after 1 s')" '1 passed, 1 failed'
	equal "$(tally 1..1 'ok 1 a')" '1 passed, 1 failed'
	equal "$(tally 1..0 '# status 0 after 1 s')" '0 passed, 1 failed'
}

@test "a second try mends only the test that passes it, and the total names that one" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' 1..2 'not ok 1 a in 5ms' '# why' 'not ok 2 b in 5ms' '# status 1 after 1 s' >6.1.tap
	printf '%s\n' 1..1 'ok 1 a in 7ms' '# status 0 after 1 s' >6.1.again3.tap
	printf '%s\n' 1..1 'not ok 1 b in 7ms' '# status 1 after 1 s' >6.1.again4.tap
	run -1 awk -f "$ROOT/tests/tally.awk" 6.1.tap 6.1.again3.tap 6.1.again4.tap
	equal "$output" $'PASSED ONLY AT THE SECOND TRY 6.1: a\n# why\nFAILED 6.1: b\n1 passed, 1 failed'
}

@test "the nesting check refuses an open call, a stray brace, a wrong indentation and no calls" {
	graph 'a() {' '  b();' '} /* a */'
	run -1 graph 'a() {' '  b();'
	run -1 graph 'b();' '}'
	run -1 graph 'a() {' 'b();' '}'
	run -1 graph '/* nothing */'
}

@test "the lint refuses an include of a later folder, and a circle of headers" {
	cd "$BATS_TEST_TMPDIR"
	cp -r "$ROOT/lib" "$ROOT/cmd" "$ROOT/Documentation" .
	"$ROOT/tests/layers" .
	echo '#include "stage/stage.h"' >lib/model/new.c
	run -1 "$ROOT/tests/layers" .
	equal "$output" 'lib/model/new.c: includes lib/stage/stage.h, but lib/stage comes after lib/model'
	rm lib/model/new.c
	echo '#include "model/model.h"' >>lib/model/calls.h
	run -1 "$ROOT/tests/layers" .
	matches "$output" 'loop.*lib/model/calls.h'
}
