# Lockdown lasts until the guest is off, so this file's name sorts last.
load ../helpers

# Nothing in tracefs can be read afterwards, so there is no snapshot to compare.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "tracing works under integrity lockdown, and confidentiality is named as the cause" {
	echo integrity >/sys/kernel/security/lockdown
	trace -T read_zero -- reads 2
	equal "$(count read_zero)" 2
	echo confidentiality >/sys/kernel/security/lockdown
	refused 1 'lockdown.*hint: ' -G vfs_read -- true
	run kft status
	matches "$output" lockdown
}
