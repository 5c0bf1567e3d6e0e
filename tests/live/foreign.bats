# Files that the real trace-cmd recorded, against what it reads in them.
load ../helpers

# record ARGS...: trace-cmd takes half a minute over all of kallsyms, so it is shown only a part.
record() {
	local file value
	for file in tracing_on trace_clock options/{stacktrace,userstacktrace}; do
		value=$(sed 's/.*\[\(.*\)\].*/\1/' "$T/$file")
		later "echo $value >$T/$file"
	done
	later ": >$T/trace"
	grep -E 'syscall_(64|enter|trace)|SYSCALL_64|el0t?_(64_sync|svc)|sys_enter$|sys_getsid|mark_write| _etext' /proc/kallsyms >symbols
	unshare -m sh -c 'mount --bind symbols /proc/kallsyms && exec trace-cmd record "$@"' - "$@" >record.out 2>record.err
}

# The lines of events. Stacks are laid out differently, and their times are their events'.
events() {
	grep -E '\[[0-9]{3}\]' "$1" | grep -vE '(kernel|user)_stack:|funcgraph_' | tr -s ' '
}

kernel_frames() {
	grep -E '^=> .* \(f' "$1" | grep -vE '^=> (ftrace_|__traceiter_|trace_syscall_enter)'
}

# bats test_tags=any-kernel
@test "instances, stacks, markers and a date read as in trace-cmd, in each version and compression" {
	local packing file
	record -o first.dat --date -e "$MARK_EVENT" -O stacktrace -O userstacktrace \
		-B one -e syscalls:sys_exit_getsid -B second -e sched:sched_process_exec \
		sh -c "marks 150; echo 'a  marker' >$T/trace_marker"
	trace-cmd report first.dat >theirs
	trace-cmd report -N first.dat >plain
	kft report first.dat >ours
	diff <(events plain) <(events ours)
	diff <(kernel_frames theirs) <(kernel_frames ours)
	equal "$(count '^=> (do_syscall_64|do_el0_svc)' ours)" 150
	equal "$(count '^   one: +marks-.* sys_exit_getsid:' ours)" 150
	equal "$(count 'tracing_mark_write: a  marker$' ours)" 1
	equal "$(sed -n 's/.*user_stack:.*=> \(0x\)\?0*//p' plain)" \
		"$(sed -n '/user_stack:/{n;s/=> 0x//p}' ours)"

	kft report --json first.dat >out
	equal "$(query '[.[] | select(.kstack and .ustack) | .fields.pid] | length')" 150
	equal "$(query '[.[].instance] | unique')" '[null,"one","second"]'
	(($(query '.[0].ts / 1e9 | floor') > EPOCHSECONDS - 600))

	trace-cmd convert -i first.dat -o 6.dat --file-version 6 --compression none
	for packing in none $(trace-cmd list -c | grep -oE 'zlib|zstd'); do
		trace-cmd convert -i 6.dat -o "7$packing.dat" --file-version 7 --compression "$packing"
	done
	for file in [67]*.dat; do
		kft report --json "$file" | diff out -
	done
	# shellcheck disable=SC2002 # a pipe is the point
	cat first.dat | kft report --json -i - | diff out -
}

# bats test_tags=any-kernel,slow
@test "a graph in version 6, on a clock that only counts, has trace-cmd's times and durations" {
	record -o graph.dat --file-version 6 -C counter -p function_graph -l "$MARK_FUNCTION" marks 20
	kft report --json graph.dat >out 2>err
	matches "$(<err)" "does not count nanoseconds"
	equal "$(query "[.[] | select(.fields.func == \"$MARK_FUNCTION\")] | length")" 40
	trace-cmd report -N -R graph.dat |
		sed -En 's/.*\] +([0-9]+): funcgraph_exit:.*calltime=(0x)?(\w+) rettime=(0x)?(\w+).*/\1 0x\3 0x\5/p' >exits
	# shellcheck disable=SC2016 # in a shell of its own, since bats makes each command of a loop slow
	equal "$(query '.[] | select(.fields.duration) | "\(.ts) \(.fields.duration)"')" \
		"$(bash -c 'while read -r ts began ended; do echo "$ts $((ended - began))"; done' <exits)"
}
