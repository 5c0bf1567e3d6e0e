# Peak memory against the length of the run, where kft shares the one CPU with a flood.
cp "$(command -v kft)" "$(command -v reads)" .

# compare WHAT READS ARGS...
compare() {
	versus "memory, $1" MB "$(peak ./kft "${@:3}" ./reads $(($2 * 10)))" \
		'a tenth as long' "$(peak ./kft "${@:3}" ./reads "$2")" 1
}

compare ftrace 100000 ftrace -t function_graph -T vfs_read --
compare trace 100000 trace -o /dev/null
compare record 200000 record -e sys_enter_read --
compare 'record with stacks' 20000 record --call-graph uk -m 8M -e sys_enter_read --
