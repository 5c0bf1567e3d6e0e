# --dry-run prints a script that does what kft would.
load ../helpers

@test "the script of a graph changes nothing until it is run, then traces and undoes itself" {
	trace --dry-run -G vfs_read -T read_zero -- sh -c ": >\"it's run\"; exec reads 6"
	assert_tracefs_unchanged
	[[ ! -e "it's run" ]]
	sh out >traced
	[[ -e "it's run" ]]
	equal "$(count '\|    read_zero\(\)' traced)" 6
}

# bats test_tags=any-kernel
@test "the script of an event keeps its filter, and passes on the command's status" {
	trace --dry-run -e "$MARK_EVENT" -f 'pid > 2 && pid < 6' -- sh -c 'marks 9; exit 7'
	run -7 sh out
	equal "$(count sys_getsid - <<<"$output")" 3
}
