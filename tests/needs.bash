# needs NEED...: skips the test, or from setup_file the suite, if tests/lacks prints any of these.
needs() {
	[[ ! ${KFT_GUEST:-} ]] || return 0
	local missing
	missing=$("$ROOT/tests/lacks" "$@")
	[[ ! $missing ]] || skip "needs ${missing//$'\n'/ and }"
}
