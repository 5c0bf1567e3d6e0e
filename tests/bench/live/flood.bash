# The share of 100,000 quick reads whose graphs arrive, with equal buffers.
share() {
	"$@" ftrace -m 1408K -G vfs_read -- reads 100000 >graph 2>err
	grep -c ' vfs_read() {$' graph | awk '{ printf "%.1f\n", $1 / 1000 }'
}

worst=$(for ((run = 0; run < RUNS; run++)); do share kft; done | sort -n | head -n 1)
versus 'flood, calls in the worst run' % "$worst" 'perf ftrace' "$(share perf)" '99%'
