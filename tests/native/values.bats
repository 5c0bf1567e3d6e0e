#!/usr/bin/env bats
# A recording of `keepidle 5 0 7` from the kernel `retval`, whose graph tracer records values itself.
# The first test of live/values made it, with the kernel's text of the same calls.
load ../helpers
load ../graph-values

RECORDING=$ROOT/tests/recordings/v1-retval.dat

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
}

@test "recorded arguments, callers and return values are those that the kernel printed" {
	values_agree "$RECORDING" "$RECORDING.kernel"
	kft convert -i "$RECORDING" --to-dat copy.dat --comm keepidle
	values_agree copy.dat "$RECORDING.kernel"
}

@test "--errors, explain and --where find the one call that the kernel refused" {
	kft report --errors --json "$RECORDING" >out
	equal "$(query 'map(.fields | .error // .args.val // .func)')" '["tcp_setsockopt",0,"EINVAL","EINVAL"]'
	kft report explain --errors --json "$RECORDING" >out
	equal "$(query 'map([.func, .error, .count, .origin, .complete])')" \
		'[["tcp_setsockopt","EINVAL",1,"tcp_sock_set_keepidle_locked",true]]'
	# shellcheck disable=SC2016 # kft expands it
	kft report --json -G tcp_sock_set_keepidle_locked --where '$retval == 0' "$RECORDING" >out
	equal "$(query 'map(.fields.args.val | values)')" '[5,7]'
}
