# What recording adds to each read, beside trace-cmd, with equal buffers.
use_instruction_clock

# compare WHAT KFT_OPTIONS PEER_OPTIONS
compare() {
	local ours theirs lost
	# shellcheck disable=SC2086 # several words
	read -ra ours <<<"$(cost_of ./kft record -m 1408K $2 --)"
	lost=$(lost_share)
	# shellcheck disable=SC2086 # several words
	read -ra theirs <<<"$(cost_of trace-cmd record -b 1408 $3 -c -F)"
	versus "record, $1" in. "${ours[0]}" trace-cmd "${theirs[0]}" '<= 1.1'
	versus '  with the work at the end' in. "${ours[1]}" trace-cmd "${theirs[1]}" -
	versus '  events lost' % "$lost" trace-cmd "$(lost_share)" '<= 1'
}

# The share of the reads that the last recording lacks.
lost_share() {
	./kft report count 2>/dev/null | tr -d , | awk -v name="$COUNTED\$" -v all="$LONG" '
		{ for (i = 1; i <= NF; i++) if ($i ~ name) count = $1 }
		END { printf "%.1f", count < all ? 100 - 100 * count / all : 0 }'
}

COUNTED=sys_enter_read LONG=2020000
compare 'a tracepoint' '-e sys_enter_read' '-e sys_enter_read'
# shellcheck disable=SC2034 # cost_of reads it
COUNTED=vfs_read SHORT=10000 LONG=90000
compare 'a graph' '-G vfs_read' '-p function_graph -g vfs_read'
