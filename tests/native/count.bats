#!/usr/bin/env bats
# count, --by and --interval on stored recordings, against jq's tally of the events.
# shellcheck disable=SC2016,SC2154 # jq has variables of its own, and `run` sets $stderr
load ../helpers
load ../needs

EXITS='map(select(.event == "ftrace:funcgraph_exit"))'

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
	cp "$ROOT/tests/native/report.stream" trace.dat
	kft report --json >events
}

@test "count --by has a row for each combination of keys, largest first, with its sum" {
	kft report count -e sched_switch --by 'comm, next_comm' --by cpu --sum next_pid --json >out
	equal "$(query 'map([.by.comm, .by.next_comm, .by.cpu, .count, .sum]) | sort')" \
		"$(query 'map(select(.event == "sched:sched_switch")) | group_by([.comm, .fields.next_comm, .cpu]) |
			map([.[0].comm, .[0].fields.next_comm, .[0].cpu, length, (map(.fields.next_pid) | add)])' events)"
	equal "$(query 'length > 1 and map(-.sum) == (map(-.sum) | sort)')" true
}

@test "without keys, count has a row for each event and each function" {
	kft report count --json >out
	equal "$(query 'map(select(.by.func) | [.by.func, .count]) | sort')" \
		"$(query "$EXITS"' | group_by(.fields.func) | map([.[0].fields.func, length])' events)"
	equal "$(query 'map(select(.by.event == "sched:sched_switch").count)')" \
		"[$(count '"sched:sched_switch"' events)]"
}

@test "profile and latency split each function's calls by key" {
	local want
	want=$(query "$EXITS"' | map(select(.fields.cut | not)) | group_by([.fields.func, .tid]) |
		map([.[0].fields.func, .[0].tid, length])' events)
	kft report profile --by tid --json >out
	equal "$(query 'map(select(.count > 0) | [.func, .by.tid, .count]) | sort')" "$want"
	kft report latency --by tid --json >out
	equal "$(query 'group_by([.func, .by.tid]) | map([.[0].func, .[0].by.tid, (map(.count) | add)] |
		select(.[2] > 0))')" "$want"
}

@test "--interval puts each call in the interval of its return, under one CSV header" {
	local view want
	want=$(query "$EXITS"' | map(select(.fields.cut | not) | (.ts / 1e6 | floor) * 1e6) | group_by(.) |
		map([.[0], length])' events)
	(($(jq length <<<"$want") > 1))
	for view in profile latency; do
		kft report "$view" --interval 1MS --json >out
		equal "$(query 'group_by(.interval) | map([.[0].interval, (map(.count) | add)] | select(.[1] > 0))')" "$want"
	done
	kft report count --interval 1ms --by comm --csv >out
	equal "$(grep -n interval out)" 1:interval,comm,count,incomplete
}

@test "an unknown key gets the nearest, and a sum needs numbers" {
	run -2 --separate-stderr kft report count -e sched_switch --by next_com
	matches "$stderr" "no event or call here has the key 'next_com'.*did you mean.*next_comm"
	run -2 --separate-stderr kft report count --sum comm
	matches "$stderr" "'comm' is not a number"
	run -2 --separate-stderr kft report latency -e sched_switch,sched_switch --key prev_pid=nxt_pid
	matches "$stderr" "sched:sched_switch has no field 'nxt_pid'.*next_pid"
	run -2 --separate-stderr kft report tree --by comm
	matches "$stderr" "the view 'tree' has no --by"
}

@test "record takes keys only for a view that has them" {
	run -2 --separate-stderr kft record --by comm -- true
	matches "$stderr" "the view 'trace' has no --by.*record's --for"
	run -2 --separate-stderr kft record --for latency -T vfs_read --key pid -- true
	matches "$stderr" '--key pairs two events'
}

# adds_up TALLY COMMAND...: jq's TALLY of its rows is the same with --interval as without.
adds_up() {
	"${@:2}" --json >whole
	"${@:2}" --json --interval 10us >out
	equal "$(query 'map(.interval) | [all(. % 1e4 == 0), . == sort, (unique | length > 1)]')" '[true,true,true]'
	equal "$(query "$1")" "$(query "$1" whole)"
}

@test "the intervals of every table add up to the whole" {
	local sums='def sums(key; figures): group_by(key) | map([(.[0] | key), (map(figures) | transpose | map(add))]);'
	local paths="$sums"'sums(.path; [.count, .total, .self, .cut])'
	local summary="$sums"'[sums(0; [.events, .lost, .cut]), (map(.by_event[]) | sums(.event; [.count])),
		(map(.by_task[]) | sums([.tid, .comm]; [.count])), (map(.first // empty) | min), (map(.last) | max)]'
	odd-recording calls >lossy
	adds_up "$paths" kft report tree --by-task
	adds_up "$paths" kft report tree -i "$ROOT/tests/recordings/v1-calls.dat"
	adds_up "$paths" kft report tree -i lossy
	adds_up "$summary" kft report summary
	adds_up "$summary" kft report summary -i lossy
	# The first intervals have no event with this key.
	adds_up "$sums"'sums(.by; [.count])' kft report count --by fields.pid
	adds_up "$sums"'map(.fields + {tid}) | sums([.tid, .name]; [.count, .errors, .total])' \
		kft trace -s -o - -i "$ROOT/tests/recordings/v1-calls.dat"
}

@test "an interval's summary and tree have what ended in it, and nothing else" {
	kft report summary --interval 1ms --json -e sched_switch >out
	equal "$(query 'map([.interval, .events])')" "$(query 'map(select(.event == "sched:sched_switch") |
		(.ts / 1e6 | floor) * 1e6) | group_by(.) | map([.[0], length])' events)"
	kft report tree --interval 1ms --json >out
	equal "$(query 'map(select(.count + .cut + .total == 0))')" '[]'
	equal "$(query 'map(select(.count > 0)) | group_by(.interval) | map([.[0].interval, (map(.count) | add)])')" \
		"$(query "$EXITS"' | map(select(.fields.cut | not) | (.ts / 1e6 | floor) * 1e6) | group_by(.) |
			map([.[0], length])' events)"
	for view in summary tree; do
		kft report "$view" --interval 1ms --csv >out
		equal "$(grep -n ^interval, out | cut -d, -f1)" 1:interval
	done
}

@test "--interval is refused where there is no table, and does not hide an unknown key" {
	for view in trace flame explain; do
		run -2 --separate-stderr kft report "$view" --interval 1s
		matches "$stderr" "the view '$view' has no --interval.*summary, profile, tree, latency, count"
	done
	run -2 --separate-stderr kft trace --interval 1s -i trace.dat
	matches "$stderr" '--interval repeats the summary.*add -s'
	run -2 --separate-stderr kft report count --interval 1s --by next_com
	matches "$stderr" "the key 'next_com'"
}

@test "a system call's arguments are keys, with the text that kft trace prints" {
	cp "$ROOT/tests/recordings/v1-calls.dat" trace.dat
	kft trace -i trace.dat --json -o - >events
	kft report count --by func,filename,fields.pid --json >out
	equal "$(query 'map(select(.by.func) | [.by[], .count]) | sort')" \
		"$(query 'map(.fields | [.name, .args.filename, .args.pid]) | group_by(.) | map(.[0] + [length])' events)"
	kft report count --by argv >out
	equal "$(sed -nE 's/^(\[.*\]) +1$/\1/p' out | sort)" \
		"$(kft trace -i trace.dat -o - | sed -nE 's/.*argv: (\[[^]]*\]).*/\1/p' | sort)"
	(($(count '^\["') > 0))
	run -2 --separate-stderr kft report count --by filenam
	matches "$stderr" "did you mean 'filename'"
}

@test "beyond the limit of values, the rest are counted in one row, with a note" {
	odd-recording crowd 2000007 1 1 >trace.dat
	kft report count --by n --sum n --top 2 --csv >out 2>err
	equal "$(xargs <out)" 'n,count,sum,incomplete [other],7,14000021,false 1999999,1,1999999,false'
	matches "$(<err)" 'more than 2000000 values, so the row \[other\] has the rest'
	kft report count --by n --top 1 --interval 1s >out 2>err
	equal "$(count other out) $(count other err)" '0 0'
}

@test "a key's text stays text in a terminal, in CSV and in JSON" {
	needs python3
	odd-recording formula >trace.dat
	kft report count --by comm,text >out
	equal "$(wc -l <out) $(LC_ALL=C count $'[\x01-\x1f\x9b\xff]')" '2 0'
	equal "$(sed -n '2s/ .*//p' out)" '=\x1b[2J",\n\xff\xc2\x9b;'
	kft report count --by comm,text --csv >out
	equal "$(python3 -c 'import csv
rows = list(csv.reader(open("out", encoding="utf-8", newline=""), strict=True))
print([len(row) for row in rows], rows[1][0])')" "[4, 4] '"'=\x1b[2J",\n\xff\xc2\x9b;'
	kft report count --by comm,text --json >out
	equal "$(wc -l <out) $(LC_ALL=C count $'[\x01-\x1f\x9b\xff]')" '1 0'
	equal "$(query '.[0].by.comm')" $'=\e[2J",\n\\xff\\xc2\\x9b;'
}
