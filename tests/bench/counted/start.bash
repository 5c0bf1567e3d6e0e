# From start to exit on a trivial command, beside perf and beside the two lists that kft has to read.
cp "$(command -v kft)" /usr/bin/true .

# least COMMAND: its milliseconds. A wait for the host's files only ever adds time.
least() {
	local run start
	for ((run = 0; run < 3; run++)); do
		start=${EPOCHREALTIME/./}
		eval "$1" >out 2>err || { cat err >&2 && return 1; }
		echo $(((${EPOCHREALTIME/./} - start) / 1000))
	done | sort -n | head -n 1
}

lists=$(least "wc -c /proc/kallsyms $T/available_filter_functions")
for options in '-t function -T vfs_read' '-G vfs_read'; do
	ours=$(least "./kft ftrace $options -- ./true")
	versus "start, $options" ms "$ours" 'perf ftrace' "$(least "perf ftrace $options -- ./true")" '<= 1'
	versus "start, $options" ms "$ours" 'the lists alone' "$lists" -
done
