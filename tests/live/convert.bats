#!/usr/bin/env bats
# kft convert on what each kernel records, and with trace-cmd as the reader.
# tests/native/convert.bats has the rest.
load ../helpers

@test "babeltrace2 shows libc being mapped, with its address" {
	kft record -e sched:sched_switch -- sleep 0.1 2>err
	kft convert --all --to-ctf ctf 2>err
	babeltrace2 ctf >out
	kft report --json --show-mmap-events >json
	local start
	start=$(query 'map(select(.fields.filename // "" | endswith("/libc.so.6")))[0].fields.start[2:] | ascii_upcase' json)
	matches "$(<out)" "perf_mmap2?: [^"$'\n'"]* start = 0x$start, [^"$'\n'"]*/libc.so.6\""
	equal "$(count sched:sched_switch)" "$(count sched:sched_switch json)"
}

@test "an export has the wall clock, and where the kernel and each module are" {
	local before=$EPOCHSECONDS time
	later 'rmmod dummy 2>/dev/null || true'
	kft record -e "$MARK_EVENT" -- sh -c 'marks 1; modprobe dummy numdummies=0; marks 1' 2>err
	kft convert --tod --all --to-ctf ctf 2>err
	babeltrace2 --clock-seconds --no-delta ctf >out
	time=$(sed -nE '/sys_enter_getsid/ { s/^\[([0-9]+)\..*/\1/p; q }' out)
	((before <= time && time <= EPOCHSECONDS))
	diff <(sed -nE 's/.* perf_mmap: .* start = 0x(.*), filename = "(.*)".*/\L\1\E \2/p' out | sort) \
		<({
			grep -m 1 ' _text$' /proc/kallsyms | sed 's/ .*/ [kernel.kallsyms]_text/'
			sed -E 's/^([^ ]*) .* 0x([0-9a-f]*).*/\2 [\1]/' /proc/modules
		} | sort)
	grep -qF '"[dummy]"' out
}

# bats test_tags=any-kernel
@test "a copy of trace-cmd's file keeps its empty CPUs, and the kernel's address" {
	trace-cmd record -M 1 -e "$MARK_EVENT" taskset 1 marks 3 >err 2>&1
	kft convert --to-dat copy.dat 2>err
	equal "$(trace-cmd report copy.dat | head -n 1)" "cpus=$(nproc)"
	kft convert --all --to-ctf ctf copy.dat 2>err
	babeltrace2 ctf | grep -qi "perf_mmap: .* 0x$(grep -m 1 ' _text$' /proc/kallsyms | cut -d ' ' -f 1), "
}

# bats test_tags=any-kernel
@test "--to-dat keeps the number of CPUs, though the last ones have no events" {
	local version
	odd-recording crowd 1 8 1 >odd
	for version in 6 7; do
		kft convert -f --to-dat copy.dat --file-version "$version" odd
		equal "$(trace-cmd report -N copy.dat | head -n 1)" cpus=8
		[[ $HOSTTYPE != x86_64 ]] || equal "$(kshark-events copy.dat | grep -c odd/turn)" 1
	done
}

# bats test_tags=any-kernel
@test "trace-cmd profiles a copy that has a single buffer, and it keeps every event" {
	local version facts='select(.event | test("^kft:(fork|exec|comm|exit|mmap)") | not) | [.ts, .cpu, .tid, .event, .fields]'
	cp "$ROOT/tests/native/report.stream" trace.dat
	kft report --json | jq -c "$facts" >want
	for version in 6 7; do
		kft convert -f --to-dat one.dat --single-buffer --file-version "$version"
		trace-cmd report --profile one.dat >out
		equal "$(awk '/^task: / { task = $2 } task ~ /-182$/ && /Event: func: vfs_read\(\)/ { print $4 }' out)" \
			"($(grep -c ',182,"ftrace:funcgraph_exit".*"vfs_read"' want))"
		# Each of its tasks is one that the recording has.
		equal "$(sed -n 's/^task: .*-//p' out | sort -u | comm -23 - <(jq '.[2], .[4].next_pid // empty' want | sort -u))" ''
		kft report --json one.dat | jq -c "$facts" | diff want -
	done
	run -0 kft convert --all --to-ctf ctf one.dat
	matches "$output" 'written with --single-buffer, so --all adds no forks'
}
