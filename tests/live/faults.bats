#!/usr/bin/env bats
# Runs that fail or are killed at any point, and a crowded machine. A sample of the points is tried,
# or all with FAULTS=all.
load ../helpers

# It takes a probe, shared settings, a graph, events and, on 6.1, the top-level buffer.
RUN=(record -G sys_getsid -T find_task_by_vpid --depth 3 -m 64K -e "$MARK_EVENT" -f 'pid > 0'
	--probe "$MARK_FUNCTION%return" -- marks 20 10)

has_no_guardian() {
	! pgrep -x kft-guardian -r D,R,S >/dev/null
}

# check_remains WHAT: tracefs is as it was, and whatever was recorded opens.
check_remains() {
	local status=0
	wait_until has_no_guardian
	assert_tracefs_unchanged || { echo "after $1" && return 1; }
	[[ -s trace.dat || -s trace.dat.part ]] || return 0
	kft report >out 2>report.err || status=$?
	((status == 0)) || matches "$1: $status $(<report.err)" ': 1 .*is incomplete'
	rm -f trace.dat*
}

# faulty_run NUMBER: false if the run makes fewer changes than that.
faulty_run() {
	rm -f fault
	status=0
	LD_PRELOAD=$FAULTS_LIBRARY FAULT_AT=$1 kft "${RUN[@]}" 2>err 3>&- || status=$?
	[[ -e fault ]]
}

# bats test_tags=two-kernels
@test "whichever change to tracefs fails, kft says so or does without, and tracefs is put back" {
	local at=1 step=1 tried=0
	[[ ${FAULTS:-} == all ]] || at=11 step=11
	for (( ; ; at += step, tried++)); do
		faulty_run "$at" || break
		# Functions that cannot be set by number are set by name, and the run goes on.
		matches "change $at: $status $(<err)" ': (1 .*Cannot allocate memory|0 .* 120 events, .* 0 lost)'
		[[ $(<err) != *'buffers with -m'* ]] || matches "$(<err)" buffer_size_kb
		check_remains "change $at"
	done
	equal "$status" 0
	echo "# $tried changes were failed" >&3
	((tried * step > 20))
}

# bats test_tags=any-kernel
@test "wherever kft is killed, tracefs is put back and the recording opens" {
	local rounds=4 round began=${EPOCHREALTIME/./} length moment
	[[ ${FAULTS:-} != all ]] || rounds=200
	kft "${RUN[@]}" 2>err
	length=$(((${EPOCHREALTIME/./} - began) / 1000))
	rm trace.dat
	RANDOM=1
	for ((round = 0; round < rounds; round++)); do
		if ((round % 2)); then
			moment=$((RANDOM % 45 + 1))
			FAULT_SIGNAL=9 faulty_run "$moment" || true
			check_remains "a kill at change $moment"
		else
			moment=$((RANDOM % length + 1))
			timeout --foreground -s KILL "${moment}e-3" kft "${RUN[@]}" 2>err 3>&- || true
			check_remains "a kill at $moment ms"
		fi
	done
}

# bats test_tags=any-kernel,slow
@test "eight commands at once, beside perf and trace-cmd, each get just their own calls" {
	local ways=("ftrace -T $MARK_FUNCTION" "ftrace -e $MARK_EVENT" "ftrace --probe $MARK_FUNCTION"
		"ftrace -t function_graph -T $MARK_FUNCTION" 'trace -e getsid -o -' "record -o - -T $MARK_FUNCTION"
		"record -o - -e $MARK_EVENT" "ftrace -e $MARK_EVENT --call-graph u --json") ids=() i
	# Otherwise a graph needs the top-level buffer, which trace-cmd holds.
	graphs_in_instances || ways[3]="ftrace -T $MARK_FUNCTION --json"
	# The runs set up and undo one at a time, so one wait may last for all ten.
	local PATIENCE=$((PATIENCE * 8))
	# shellcheck disable=SC2016 # for the inner shell
	local gated=(sh -c ': >began.$0; read -r _ <gate; exec marks $0')
	mkfifo gate last
	later 'trace-cmd reset -B peer -d 2>/dev/null || true'
	spawn perf record -q -o perf.data -e "$MARK_EVENT" -- "${gated[@]}" 20
	ids+=("$!")
	spawn trace-cmd record -o peer.dat -B peer -e "$MARK_EVENT" -F \
		sh -c ': >began.21; : <last; exec marks 21' &>peer.err
	local peer=$!
	wait_until test -e began.21
	for i in "${!ways[@]}"; do
		# shellcheck disable=SC2086 # several words
		spawn kft ${ways[i]} -- "${gated[@]}" $((i + 1)) >"$i.out" 2>"$i.err"
		ids+=("$!")
	done
	for i in {1..8} 20; do PACE=1 wait_until test -e "began.$i"; done
	exec 8<>gate
	seq 9 >&8
	for i in "${ids[@]}"; do PACE=1 finish "$i"; done
	# trace-cmd fails if kallsyms changes while it reads, as when a BPF program is freed.
	PATIENCE=90 PACE=1 wait_until sh -c '! grep -q "bpf_prog_[0-9a-f]*_on_" /proc/kallsyms'
	timeout 90 tee last </dev/null
	PATIENCE=90 PACE=1 finish "$peer"
	for i in 5 6; do kft report -i - <"$i.out" >text && mv text "$i.out"; done
	equal "$(grep -c getsid {0..7}.out | cut -d : -f 2 | xargs)" '1 2 3 4 5 6 7 8'
	equal "$(perf script | grep -c getsid) $(trace-cmd report peer.dat | grep -c getsid)" '20 21'
	# trace-cmd leaves marks of its own at the top level, but none of kft's may stay.
	equal "$(find "$T/instances" /run/kft -mindepth 1 -maxdepth 1 ! -name peer)$(<"$T/dynamic_events")" ''
	rm tracefs.state
}

# bats test_tags=any-kernel
@test "a module that is graphed and probed can be unloaded during the run" {
	modprobe dummy numdummies=0
	later 'rmmod dummy 2>/dev/null || true'
	trace -t function_graph -T ":mod:dummy,$MARK_FUNCTION" --probe dummy:dummy_setup -- \
		sh -c 'marks 2; rmmod dummy; marks 3'
	equal "$(count "$MARK_FUNCTION") $(grep -c ^dummy /proc/modules)" '5 0'
}

# bats test_tags=any-kernel
@test "outputs resist other users' links and files, and under sudo are the user's" {
	local file
	mkdir -m 1777 shared
	echo precious >victim
	for file in link link.part link.part.new; do ln -s ../victim "shared/$file"; done
	mkfifo shared/pipe
	touch shared/planted
	chown -h 65534 shared/*
	refused 1 "another user's symbolic link" -e "$MARK_EVENT" -o shared/link -- true
	run -1 kft report -i "$ROOT/tests/recordings/v1.dat" -o shared/planted
	matches "$output" "another user's file"
	run -1 kft convert -f -i "$ROOT/tests/recordings/v1.dat" --to-chrome shared/link
	run -1 timeout 20 kft record -e "$MARK_EVENT" -o shared/pipe -- true
	export SUDO_UID=1234 SUDO_GID=56
	kft record -e "$MARK_EVENT" -o shared/link -- marks 1 2>err
	kft report -i shared/link -o text
	kft convert -i shared/link --to-ctf ctf 2>err
	equal "$(<victim)$(<shared/planted) $(stat -c '%F %a' shared/link)" 'precious regular file 600'
	equal "$(stat -c %u:%g shared/link text ctf ctf/* | sort -u)" 1234:56
}

# bats test_tags=any-kernel
@test "a folder of journals that another user could write is refused" {
	rmdir /run/kft 2>/dev/null || mv /run/kft /run/kft.aside
	later 'rm -r /run/kft; mv /run/kft.aside /run/kft 2>/dev/null || true'
	ln -s "$PWD" /run/kft
	refused 1 'not a directory that only this user can write' -e "$MARK_EVENT" -- true
	rm /run/kft
	mkdir -m 777 /run/kft
	run -1 kft clean
}
