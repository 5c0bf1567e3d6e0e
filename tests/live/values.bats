#!/usr/bin/env bats
# What the graph tracer records itself on some kernels, and settings that only newer ones have.
# `make test KERNELS=retval` runs them all.
# shellcheck disable=SC2016 # jq and the inner shells have variables of their own
# bats file_tags=any-kernel
load ../helpers
load ../graph-values

needs() {
	[[ -e $T/$1 ]] || skip "this kernel has no $1"
}

# edited SED_SCRIPT ARGS...: runs kft where the kernel's lists of names read differently.
edited() {
	sed "$1" /proc/kallsyms >symbols
	sed "$1" "$T/available_filter_functions" >functions
	unshare -m sh -ec 'mount --bind symbols /proc/kallsyms
		mount --bind functions "$T/available_filter_functions"; exec kft "$@"' sh "${@:2}"
}

# bats test_tags=slow
@test "arguments, callers and return values are those that the kernel prints, and need no probe" {
	needs options/funcgraph-retval
	local functions=tcp_setsockopt,tcp_sock_set_keepidle_locked,release_sock
	mkdir "$T/instances/text"
	later "rmdir $T/instances/text"
	echo "${functions//,/ }" >"$T/instances/text/set_ftrace_filter"
	# A second graph sees the same calls. It starts last, since kft would not share these options.
	kft record --graph-opts args,retval,retaddr -T "$functions" -- taskset -c 0 sh -ec '
		cat "$T/dynamic_events" >probes
		cd "$T/instances/text"
		echo $$ >set_ftrace_pid
		echo function_graph >current_tracer
		for option in args retval retaddr; do echo 1 >options/funcgraph-$option; done
		exec keepidle 5 0 7' 2>err
	cp "$T/instances/text/trace" text
	values_agree trace.dat text
	equal "$(<probes)" ''
}

# bats test_tags=slow
@test "callers that another tool left on do not show" {
	needs options/funcgraph-retaddr
	later "echo 0 >$T/options/funcgraph-retaddr"
	echo 1 >"$T/options/funcgraph-retaddr"
	trace --json -t function_graph -T read_zero -- reads 1
	equal "$(query 'map(.fields | has("caller"))')" '[false,false]'
	equal "$(<"$T/options/funcgraph-retaddr")" 1
}

# Linux 6.15 to 6.18 have such a format.
# bats test_tags=slow
@test "probes read the arguments where an entry with a caller has none" {
	needs options/funcgraph-retaddr
	local format=$T/events/ftrace/fgraph_retaddr_entry/format
	grep -v 'field:.* args' "$format" >older
	unshare -m sh -ec 'mount --bind older "$0"; exec kft "$@"' "$format" \
		ftrace -T read_zero --graph-opts args,retval,retaddr -- reads 3 >out 2>err
	join_leaves <out >calls
	equal "$(count 'read_zero\(file=0x.*, count=1, .*<-vfs_read' calls) $(count ' ret=1 ' calls)" '3 3'
}

# Linux 6.8 and 6.9 have sub-buffers, and graph only at the top level.
@test "larger sub-buffers lose no call, in an instance or at the top level, and are restored" {
	needs buffer_subbuf_size_kb
	local size script
	size=$(<"$T/buffer_subbuf_size_kb")
	later "echo $size >$T/buffer_subbuf_size_kb; echo $(grep -oE '[0-9]+\)?$' "$T/buffer_size_kb" | tr -d ')') >$T/buffer_size_kb"
	echo $((4 * size)) >"$T/buffer_subbuf_size_kb"
	echo 1000 >"$T/buffer_size_kb"
	snapshot_tracefs larger
	for script in '' /allocate_fgraph_ops/d; do
		edited "$script" ftrace -G vfs_read -T read_zero -o out -- \
			sh -c 'cat "$T/buffer_subbuf_size_kb"; exec reads 500' >>sizes 2>err
		equal "$(<err)" ''
		equal "$(count 'read_zero\(\);')" 500
		assert_tracefs_unchanged larger
	done
	equal "$(xargs <sizes)" "$((4 * size)) $size"
}

# bats test_tags=slow
@test "a function that clang's LTO renamed has its prototype" {
	needs options/funcgraph-args
	edited 's/\<read_zero$/&.llvm.1234/' ftrace -T read_zero --graph-opts args -- reads 2 >out 2>err
	equal "$(count 'read_zero\.llvm\.1234\(file=0x[0-9a-f]+, buf=0x[0-9a-f]+, count=1, ')" 2
	edited 's/\<read_zero$/&.llvm.1234/' probe add --dry-run 'read_zero count' >out 2>err
	matches "$(<out)" 'read_zero\.llvm\.1234 count=\$arg3'
}
