# What counting and timing in the kernel add to each read, beside bpftrace and the bare hooks.
# shellcheck disable=SC2034 # the helpers read it
LONG=120000
use_instruction_clock
cp "$(command -v bpftrace)" .

# added: the instructions that the machine now adds to each read.
added() {
	awk -v cost="$(per_read)" -v bare="$BARE" 'BEGIN { printf "%.0f\n", cost - bare }'
}

# by_bpftrace PROGRAM: it does no work of its own until it ends, so the reads can run beside it.
by_bpftrace() {
	rm -f peer
	./bpftrace -e "$1 interval:ms:500 /!@said/ { @said = 1; printf(\"attached\\n\") }" -B line >peer 2>&1 &
	until grep -qs '^attached' peer; do
		kill -0 $! || { cat peer >&2 && return 1; }
		sleep 0.2
	done
	added
	kill $!
	wait $! || true
}

# by_kft ARGS...: by the command's own clock. The work left for kft's end does not grow with a tally.
by_kft() {
	cost_of ./kft ftrace "$@" -- | cut -d ' ' -f 1
}

# row WHAT GOAL PROGRAM ARGS...
row() {
	./kft ftrace "${@:4}" --dry-run -- true 2>&1 >/dev/null | grep 'every event' || true
	versus "$1" ins "$(by_kft "${@:4}")" bpftrace "$(by_bpftrace "$3")" "$2"
	printf '%-32s kft %8s ins\n' '  with --every-event' "$(by_kft "${@:4}" --every-event)"
}

# floor WHAT INSTRUCTIONS
floor() {
	printf '%-36s %8s ins\n' "floor: $1" "$2"
}

# start_to_exit ARGS...: in millions of instructions. Waits, such as for RCU, do not count.
start_to_exit() {
	local began middle
	began=$(busy_us)
	./kft ftrace "$@" -- ./reads 1 >out 2>&1
	middle=$(busy_us)
	./kft ftrace "$@" --every-event -- ./reads 1 >out 2>&1
	versus "start to exit, $1 $2" M $(((middle - began) / 1000)) --every-event \
		$((($(busy_us) - middle) / 1000)) -
}

# shellcheck disable=SC2016 # bpftrace has variables of its own
timed='kfunc:vfs_read { @began[tid] = nsecs }
	kretfunc:vfs_read /@began[tid]/ { $took = nsecs - @began[tid]; delete(@began[tid]);'
event=tracepoint:syscalls:sys_enter_read

row 'latency -T' '<= 0.8' "$timed @ = hist(\$took) }" latency -T vfs_read
row '--slower-than -T' '<= 0.8' "$timed if (\$took > 1000000000) { print(\$took) } }" \
	trace --slower-than 1s -T vfs_read
floor 'fentry and fexit' "$(by_bpftrace 'kfunc:vfs_read {} kretfunc:vfs_read {}')"
row 'count -T' '<= 0.7' 'kfunc:vfs_read { @ = count() }' count -T vfs_read
row 'count -T --by comm' '<= 0.7' 'kfunc:vfs_read { @[comm] = count() }' count -T vfs_read --by comm
floor fentry "$(by_bpftrace 'kfunc:vfs_read {}')"
row 'count -e' '<= 0.7' "$event { @ = count() }" count -e sys_enter_read
row 'count -e --by comm' '<= 0.7' "$event { @[comm] = count() }" count -e sys_enter_read --by comm
# bpftrace has no raw tracepoints. kft's program returns at once for a call that it does not count.
floor 'the tracepoint' "$(by_kft count -e sys_enter_getsid)"

start_to_exit latency -T vfs_read
start_to_exit trace --slower-than 1s -T vfs_read
start_to_exit count -T vfs_read
start_to_exit count -e sys_enter_read
