# What counting and timing in the kernel add to each read, beside bpftrace and the bare hooks.
use_instruction_clock
cp "$(command -v bpftrace)" .

is_tallying() {
	grep -qs do_sys_poll "/proc/$1/stack" && grep -qs '^link_type' "/proc/$1"/fdinfo/*
}

has_said_so() {
	grep -qs '^attached' said
}

# beside IS_READY TRACER...: the instructions that it adds to each read, while it traces every task.
beside() {
	rm -f said
	"${@:2}" >said 2>&1 &
	until "$1" $!; do
		kill -0 $! || { cat said >&2 && return 1; }
		sleep 0.2
	done
	sleep 2
	awk -v cost="$(per_read)" -v bare="$BARE" 'BEGIN { printf "%.0f\n", cost - bare }'
	kill $!
	wait $! || true
}

by_bpftrace() {
	beside has_said_so ./bpftrace -B line -e "$1"' interval:ms:500 /!@said/ { @said = 1; printf("attached\n") }'
}

# The timeout ends a run that has taken the event path, and so is never ready.
by_kft() {
	beside is_tallying ./kft ftrace "$@" --timeout 60s
}

# row WHAT GOAL PROGRAM ARGS...
row() {
	versus "$1" ins "$(by_kft "${@:4}")" bpftrace "$(by_bpftrace "$3")" "$2"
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
