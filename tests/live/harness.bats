load ../helpers

# bats test_tags=any-kernel
@test "the tracefs comparison notices a setting, a filter, a probe, an instance and a journal" {
	later "echo 0 >$T/max_graph_depth; echo >$T/set_ftrace_filter; echo -:mine >>$T/kprobe_events"
	later "rmdir $T/instances/mine; rm /run/kft/1.journal"
	echo 3 >"$T/max_graph_depth"
	echo vfs_read >"$T/set_ftrace_filter"
	echo p:mine vfs_write >>"$T/kprobe_events"
	mkdir -p "$T/instances/mine" /run/kft
	: >/run/kft/1.journal
	run -1 assert_tracefs_unchanged
	matches "$output" 'now: /run/kft/1.journal.*p:kprobes/mine.*instances/mine'
	rmdir "$T/instances/mine"
	run -1 assert_tracefs_unchanged
	matches "$output" 'max_graph_depth: 3.*set_ftrace_filter: vfs_read'
	mkdir "$T/instances/mine"
}
