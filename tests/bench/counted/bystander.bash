# What tracing one idle task costs an unrelated loop of reads, on a clock that counts instructions.
use_instruction_clock

# show WHAT GOAL
show() {
	awk -v what="$1" -v goal="$2" -v cost="$(per_read)" -v bare="$BARE" 'BEGIN {
		printf "%-52s %7.1f instructions %6.3fx  goal: %s\n", what, cost, cost / bare, goal
	}'
}

is_reading() {
	find "/proc/$1/fd" -lname '*trace_pipe_raw' | grep -q .
}

# beside GOAL ARGS...: the loop's cost while `kft ARGS` watches the idle task.
beside() {
	./kft "${@:2}" >out 2>&1 &
	local kft=$!
	until is_reading "$kft"; do
		kill -0 "$kft" || { cat out && return 1; }
		sleep 0.1
	done
	sleep 2
	show "bystander, ${*:2:$#-2}" "$1"
	kill "$kft"
	wait "$kft" || true
}

sleep infinity &
idle=$!
show 'bystander, no tracing' -

mkdir "$T/instances/bare"
echo "$idle" >"$T/instances/bare/set_event_pid"
echo 1 >"$T/instances/bare/events/raw_syscalls/enable"
show 'bystander, raw_syscalls under a pid filter' -
rmdir "$T/instances/bare"

beside '<= 1.35' ftrace explain -p "$idle"
beside '<= 1.02' ftrace explain -T vfs_fsync_range -p "$idle"

mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir /sys/fs/cgroup/idle
echo "$idle" >/sys/fs/cgroup/idle/cgroup.procs
for work in trace 'ftrace -T vfs_read' 'ftrace -e sys_enter_read'; do
	read -ra words <<<"$work"
	beside - "${words[@]}" -p "$idle"
	beside 'as with -p' "${words[@]}" --cgroup idle
done
kill "$idle"
