#!/usr/bin/env bats
# explain, --off-cpu and --sample. `stalls` plants a cause, and reports the time that it measured and
# the tasks that it set up. No command here names more than the target.
# shellcheck disable=SC2016 # jq has variables of its own
load ../helpers

MS=400
DEFINITIONS='def funcs: [.kstack[]?.func] | join(" ");
	def longest(state): .parts | map(select(.state == state)) | max_by(.duration);
	def adds_up: (.parts | map(.duration) | add) == .duration and
		all(.parts[] | select(.waker.parts) | {duration, parts: .waker.parts}; adds_up);'

# answer FILTER: asks jq about the explained call of the workload. $planted is what that reported.
answer() {
	jq -rcs --slurpfile all planted "$DEFINITIONS"' $all[0] as $planted |
		map(select(.tid == $planted.tid and (.unfinished | not))) | max_by(.duration) | '"$1" json
}

# explain_scene SCENE [OPTION...]: leaves the text in out and the same calls in json.
explain_scene() {
	spawn stalls "$1" "$MS" wait >planted 2>ready
	local pid=$!
	wait_until grep -q ready ready
	# The command starts once tracing is on. kft ends it when the target has exited.
	run -143 timeout "$PATIENCE" kft record --for explain -p "$pid" "${@:2}" -- \
		sh -c "kill -USR1 $pid; exec sleep 1000" 3>&-
	kft report explain >out
	kft report explain --json >json
	(($(wc -l <out) <= 40))
	equal "$(query "$DEFINITIONS all(adds_up)" json)" true
	# The workload's own clock readings enclose the call.
	equal "$(answer '.duration <= $planted.duration')" true
}

# assert_woken_by_first SLEEP_REGEX: by the task that was planted, which itself slept on a timer.
assert_woken_by_first() {
	matches "$(answer 'longest("asleep") | funcs')" "$1"
	equal "$(answer 'longest("asleep").waker | [.context, .tid == $planted.first]')" '["task",true]'
	matches "$(answer 'longest("asleep").waker | longest("asleep") | funcs')" do_nanosleep
}

@test "a late writer of a pipe is named, with the timer that it slept on" {
	local context=irq waker='an interrupt'
	# A real-time kernel runs timers in soft interrupts.
	[[ $(uname -v) != *PREEMPT_RT* ]] || context=softirq waker='a soft interrupt'
	explain_scene timer
	equal "$(answer .func)" read
	assert_woken_by_first pipe_read
	# The timer's interrupt landed on some task, which is not to blame.
	equal "$(answer 'longest("asleep").waker | longest("asleep").waker | [.context, .tid]')" \
		"[\"$context\",null]"
	matches "$(<out)" 'read\(fd: [0-9]+<pipe.* took .*asleep in [a-z_]*pipe_read.*woken by writer-[0-9]+, in [a-z_]*pipe_write.*do_nanosleep.*woken by '"$waker"', in hrtimer_wakeup'
}

@test "a writer that waits on a third process is followed to it" {
	explain_scene relay
	equal "$(answer 'longest("asleep").waker | [.tid == $planted.first,
		(longest("asleep").waker.tid == $planted.second)]')" '[true,true]'
	matches "$(<out)" 'woken by writer-.*pipe_read.*woken by supplier-.*do_nanosleep'
}

@test "a mutex's holder is named, with what it was doing and both programs' frames" {
	explain_scene mutex --call-graph u
	equal "$(answer .func)" futex
	assert_woken_by_first futex_wait
	matches "$(<out)" 'futex_wait.*called from [^
]*await_mutex.*woken by holder-.*called from [^
]*hold_mutex.*do_nanosleep.*called from [^
]*dawdle'
}

@test "the holder of a file's lock is named, with a function as the root too" {
	explain_scene flock
	equal "$(answer .func)" flock
	assert_woken_by_first sys_flock
	matches "$(<out)" 'flock\(fd: [0-9]+<[^>]*stalls.data>.*woken by holder-'
	rm trace.dat
	explain_scene flock -T sys_flock
	matches "$(answer .func)" sys_flock
	assert_woken_by_first sys_flock
}

@test "a slow fsync is followed through the journal's thread to the device's interrupt" {
	modprobe null_blk nr_devices=0
	later 'cd /; umount /mnt/slow; rmdir /sys/kernel/config/nullb/slow'
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	local device=/sys/kernel/config/nullb/slow setting
	mkdir -p "$device" /mnt/slow
	for setting in size=8 memory_backed=1 irqmode=2 completion_nsec=60000000 power=1; do
		echo "${setting#*=}" >"$device/${setting%=*}"
	done
	mkfs.ext4 -qF image 8M
	device=/dev/slow
	[[ -b $device ]] || device=/dev/nullb0
	dd if=image of="$device" bs=1M conv=fsync status=none
	mount -o noinit_itable "$device" /mnt/slow
	ln -s /mnt/slow/data stalls.data
	explain_scene fsync
	equal "$(answer .func)" fsync
	local journal='.parts[] | select(funcs | test("jbd2_log_wait_commit")).waker'
	matches "$(answer "$journal.comm")" '^jbd2/'
	matches "$(answer "$journal"' | longest("asleep").waker | .context + " " + funcs')" \
		'irq .*null_cmd_timer_expired'
	matches "$(<out)" 'jbd2_log_wait_commit.*woken by jbd2/.*woken by an? (soft )?interrupt, in [^
]*(end_buffer|end_io|end_bio|blk_)'
}

@test "a task that is runnable behind a hog gets the hog's name" {
	explain_scene hog
	equal "$(answer 'longest("runnable") | [.cpu, .behind[0].tid == $planted.first]')" '[0,true]'
	equal "$(answer 'longest("runnable").duration >= 0.9 * '"$MS"'e6')" true
	matches "$(<out)" 'waiting for CPU 0, behind hog-'
}

@test "a call that burns CPU gets its hot functions" {
	explain_scene burn
	equal "$(answer .func)" getrandom
	matches "$(answer 'longest("running").samples[0] | funcs')" get_random_bytes_user
	matches "$(<out)" 'on a CPU.*samples in [^
]*chacha'
}

@test "a process that was blocked before kft came is shown, with its time so far" {
	mkfifo pipe
	spawn sh -c 'exec cat <>pipe'
	local pid=$! before
	wait_until grep -q pipe_read "/proc/$pid/stack"
	sleep 2
	before=$(cut -d ' ' -f 22 "/proc/$pid/stat")
	trace explain -p "$pid" --timeout 100ms
	matches "$(<out)" "^cat-$pid: read\\(fd: 0<[^>]*/pipe>.*\\) has not returned: blocked for at least .* so far
 .* asleep in [a-z_]*pipe_read"
	trace explain --json -p "$pid" --timeout 100ms
	equal "$(query 'map([.func, .unfinished, .began_earlier])')" '[["read",true,true]]'
	# Longer than the pause above, and shorter than the process's life.
	equal "$(query ".[0].duration / 1e9 | . > 2 and . < $(cut -d ' ' -f 1 /proc/uptime) - $before / 100")" true
}

@test "on a whole machine, a stuck task shows among the idle ones and the kernel's threads" {
	spawn flock lock sleep 1000
	wait_until grep -q FLOCK /proc/locks
	spawn flock lock true
	local pid=$!
	wait_until grep -q sys_flock "/proc/$pid/stack"
	trace explain --json -a --timeout 100ms
	equal "$(query 'map(select(.unfinished and (.parts[0].kstack | tostring | test("p9_") | not)) |
		[.tid, .func])')" "[[$pid,\"flock\"]]"
}

@test "a call that is under way at the end has its whole time, asleep or not" {
	needs_feature open-syscalls
	mkfifo gate
	cat >busy <<-'END'
		: <gate
		perl -e 'open(I, "/dev/urandom"); open(O, ">/dev/null"); open(F, ">sending");
			syscall($ENV{SENDFILE}, fileno(O), fileno(I), 0, 2e9)' &
		perl -e '$bytes = 1 x 2e7; syswrite(STDOUT, $bytes)' |
			perl -e 'while (sysread(STDIN, $_, 4096)) { open(F, ">reading"); select(undef, undef, undef, 0.05) }'
	END
	spawn sh busy
	trace explain --json --slower-than 1s --syscalls=write,sendfile -p "$!" -- \
		sh -c ': >gate; until [ -e sending -a -e reading ]; do sleep 0.5; done; sleep 2'
	equal "$(query "$DEFINITIONS"' map([.func, .unfinished, .began_earlier, adds_up]) | sort')" \
		'[["sendfile",true,null,true],["write",true,null,true]]'
	equal "$(query "$DEFINITIONS"' map(select(.func == "write") | longest("asleep").count > 1)')" '[true]'
}

# bats test_tags=any-kernel
@test "a blocked task is found by a function on its stack, and outside any system call" {
	spawn flock lock sleep 1000
	wait_until grep -q FLOCK /proc/locks
	spawn flock lock true
	local pid=$!
	wait_until grep -q sys_flock "/proc/$pid/stack"
	kft record --for explain -T sys_flock -p "$pid" --timeout 100ms
	kft report explain -T '*flock' >out
	matches "$(<out)" 'sys_flock\(\) has not returned: blocked for at least'
	kft report explain -N '*flock' --json >out
	equal "$(<out)" ''
	run -1 kft report tree
	spawn sh -c 'kill -STOP $$'
	pid=$!
	wait_until grep -q do_signal_stop "/proc/$pid/stack"
	trace explain -p "$pid" --timeout 100ms
	matches "$(<out)" 'outside a system call] blocked for at least .*asleep in do_signal_stop'
}

# bats test_tags=any-kernel
@test "a root that runs in an interrupt is not the work of the task that it landed on" {
	trace explain --json -a -T hrtimer_interrupt -- sleep 0.1
	equal "$(query 'map([.tid, .comm, .parts[].state]) | unique')" '[[0,"<interrupt>","interrupt"]]'
}

# bats test_tags=any-kernel
@test "a call that seccomp denies has no entry, and is not taken for one from before the trace" {
	# The filter makes getsid fail: load the number, compare it, and return EPERM or allow.
	trace explain --json --syscalls=getsid -- perl -e '
		$filter = pack("(SCCL)*", 0x20, 0, 0, 0, 0x15, 0, 1, $ENV{GETSID}, 6, 0, 0, 0x50001, 6, 0, 0, 0x7fff0000);
		syscall($ENV{GETSID}, 0) > 0 && syscall($ENV{PRCTL}, 22, 2, $program = pack("Sx6P", 4, $filter)) == 0 &&
			syscall($ENV{GETSID}, 0) < 0 or die'
	equal "$(query 'map([.func, .began_earlier])')" '[["getsid",null]]'
}

# bats test_tags=any-kernel
@test "a call that began before the trace and ends in it has a lower bound" {
	needs_feature open-syscalls
	mkfifo pipe
	spawn sh -c 'exec head -c 1 <>pipe >/dev/null'
	local pid=$!
	wait_until grep -q pipe_read "/proc/$pid/stack"
	sleep 1
	trace -143 explain -p "$pid" --top 1 -- sh -c 'printf a >pipe; exec sleep 1000'
	matches "$(<out)" '= 1 took at least [0-9.]+ s.*asleep in [a-z_]*pipe_read.*woken by sh-'
}

# bats test_tags=any-kernel
@test "calls with one cause are merged, and those that exist to wait are left out" {
	local script='perl -e "for (1..4) { select(undef, undef, undef, 0.5); syswrite(STDOUT, 1) }" | cat >/dev/null'
	trace explain --slower-than 150ms --comm cat --syscalls=read -- sh -c "$script"
	equal "$(count '^cat-.*read\(fd: 0<pipe.* \([34] calls like this, .* to .*\)$')" 1
	trace explain --json --top 1000 -- sleep 1
	equal "$(query 'map(select(.func | test("nanosleep"))) | length')" 0
	trace explain --json --syscalls=clock_nanosleep -- sleep 0.2
	equal "$(query 'map([.func, .duration >= 2e8])')" '[["clock_nanosleep",true]]'
}

# bats test_tags=any-kernel
@test "time in which events were lost is unknown" {
	mkfifo pipe
	spawn sh -c 'exec head -c 2 <>pipe >/dev/null'
	local pid=$!
	wait_until grep -q pipe_read "/proc/$pid/stack"
	local switches='perl -e "select(undef, undef, undef, 0.001) for 1..500"'
	trace explain --json -m 8K -p "$pid" -- sh -c "printf a >pipe; sleep 0.2; kill -STOP \$PPID
		$switches; printf b >pipe; $switches; kill -CONT \$PPID"
	matches "$(<err)" lost
	equal "$(query "$DEFINITIONS"' map(select(.call | test("\"b\""))) |
		map([adds_up, longest("unknown").duration > 5e8, any(.parts[]; .waker)])')" \
		'[[true,true,false]]'
}

# bats test_tags=any-kernel
@test "a recording does not grow with the machine's activity, and one without evidence is refused" {
	kft record --for explain --slower-than 5s -a -o quiet.dat -- true
	kft record --for explain --slower-than 5s --syscalls=fsync -a -o busy.dat -- \
		perl -e 'select(undef, undef, undef, 0.0001) for 1..2000'
	(($(stat -c %s busy.dat) < $(stat -c %s quiet.dat) + 16384))
	kft record -e sched_switch -- true
	run -1 kft report explain
	matches "$output" 'hint: record with: kft record --for explain'
	run -1 kft report tree --off-cpu
	matches "$output" 'hint: record with: kft record --off-cpu'
	refused 2 'cannot go with -C' explain -C 0 -- true
}

@test "--off-cpu weighs a sleep's stack by its time, and --wakers goes on to the waker's" {
	kft record --off-cpu --call-graph u -- stalls timer "$MS" >planted
	kft report flame --wakers --folded >out
	local time
	time=$(sed -nE 's/^stalls;.*;main;.*pipe_read;.*\[woken by writer\];.*;give;.*pipe_write.* //p' out)
	((time > MS * 500000 && time <= $(jq .duration planted)))
	equal "$(cut -d ';' -f 1 out | sort -u | xargs)" 'stalls writer'
	kft report tree --off-cpu >out
	matches "$(<out)" 'OFF CPU.*pipe_read'
	equal "$(count 'woken by')" 0
}

@test "--sample joins the program's frames to the kernel's, beside a trace's own events" {
	trace --sample 200 -e syscalls:sys_exit_getrandom --json -- stalls burn "$MS"
	local samples='map(select(.event == "kft:sample") | [.ustack[]?.func, .kstack[]?.func] | join(" "))'
	(($(query "$samples"' | map(select(test("burn main.*get_random_bytes_user"))) | length') > 0))
	equal "$(query 'map(select(.fields.ret == '$((MS * 8192))')) | length')" 1
}

@test "a slow tree has the sleep and its waker, in a filtered copy too" {
	kft record --slower-than $((MS / 2))ms -G sys_read -T 'vfs_read,*pipe_read,*schedule,*_lock*,*_unlock*,*_task*' \
		-- stalls timer "$MS" >planted
	kft report --comm stalls >out
	matches "$(<out)" '/\* +[0-9.]+ m?s  asleep in [a-z_]*pipe_read.*/\* +woken by writer-'"$(jq .first planted)"
	equal "$(count folded)" 0
	kft convert --to-dat copy.dat --comm stalls --slower-than $((MS / 2))ms
	kft report copy.dat | diff out -
	kft report --comm stalls --json >json
	equal "$(query 'map(.fields.parts[]?.waker.comm) | index("writer") != null' json)" true
}
