# The share of 100,000 quick reads' graphs that is missing from the file, with equal buffers.
missing() {
	"$@" -- reads 100000 >out 2>err
	trace-cmd report | awk '/funcgraph_entry.* vfs_read\(.*[{;]$/ { calls++ }
		END { printf "%.1f", calls < 100000 ? 100 - calls / 1000 : 0 }'
}

for size in 1408 128; do
	versus "flood, calls lost with ${size}K" % "$(missing kft record -m "${size}K" -G vfs_read)" \
		'trace-cmd record' \
		"$(missing trace-cmd record -b "$size" -p function_graph -g vfs_read -F)" '<= 1'
done
