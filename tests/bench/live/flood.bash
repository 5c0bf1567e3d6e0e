# The share of 100,000 quick reads whose graphs arrive, with equal buffers.
share() {
	"$@" ftrace -m 1408K -G vfs_read -- reads 100000 >graph 2>err
	grep -c ' vfs_read() {$' graph | awk '{ printf "%.1f", $1 / 1000 }'
}

versus 'flood, calls delivered' % "$(share kft)" 'perf ftrace' "$(share perf)" '99%'
