# needs NEED...: skips the test if tests/lacks prints any of these. Bats 1.8 cannot skip in setup_file.
needs() {
	[[ ! ${KFT_GUEST:-} ]] || return 0
	local missing
	missing=$("$ROOT/tests/lacks" "$@")
	[[ ! $missing ]] || skip "needs ${missing//$'\n'/ and }"
}
