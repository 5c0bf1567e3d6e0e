# What recording does to the speed of 100,000 quick reads, with equal buffers.
versus 'flood, time of the workload' ms "$(took kft record -m 1408K -G vfs_read --)" 'trace-cmd record' \
	"$(took trace-cmd record -b 1408 -p function_graph -g vfs_read -c -F)" '<= 1'
