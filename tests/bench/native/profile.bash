# A profile of trace-cmd's own recording, since its profile stops at a file with a second buffer.
# shellcheck disable=SC2154 # race sets ms
file=$RECORDINGS/graph-peer.dat
race kft "kft report profile -i '$file'" peer "trace-cmd report --profile -i '$file'"
versus "profile, $(kft report --json "$file" 2>err | wc -l | awk '{ printf "%.1fM", $1 / 1e6 }') of graph" \
	ms "${ms[kft]}" 'trace-cmd profile' "${ms[peer]}" '<= 0.05'
