# Peak memory against the length of the run.
graph=(kft ftrace -t function_graph -T vfs_read -- reads)
versus 'memory, 10 times the events' MB "$(peak "${graph[@]}" 3000000)" \
	'kft, a tenth' "$(peak "${graph[@]}" 300000)" '1'
