#!/usr/bin/env bats
# kft convert on what each kernel records. tests/native/convert.bats has the rest.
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
