# From start to exit on a trivial command, beside perf and beside a script of the same writes.
# shellcheck disable=SC2154 # race sets ms
for options in '-G vfs_read' '-t function -T vfs_read'; do
	# shellcheck disable=SC2086 # several words
	kft ftrace --dry-run $options -- true >script
	race kft "kft ftrace $options -- true" perf "perf ftrace $options -- true" script 'sh script'
	versus "start, $options" ms "${ms[kft]}" 'perf ftrace' "${ms[perf]}" '<= 1'
	versus "start, $options" ms "${ms[kft]}" 'bare script' "${ms[script]}" '<= 1.2'
done
