load ../helpers

# Leaves the path of a new instance in $instance.
make_instance() {
	instance=$T/instances/formats
	mkdir "$instance"
	later "rmdir $instance"
}

# agrees_on_filters SYSTEM/EVENT: kft and the kernel take the same ones of the filters on stdin.
agrees_on_filters() {
	cat >filters
	check-filters "$T/events/$1/format" <filters >ours
	# In a shell of its own, since bats makes each command of a loop slow.
	# shellcheck disable=SC2016
	bash -c 'while IFS= read -r filter; do
		if echo "$filter" 2>/dev/null >"$1"; then echo -n accepted; else echo -n refused; fi
		echo " $filter"
	done' - "$instance/events/$1/filter" <filters >kernels
	diff kernels ours
}

@test "every event format prints as libtraceevent prints it" {
	local formats compiled same
	compare-formats "$T" "$BATS_TEST_DIRNAME/formats.known" >out
	equal "$(grep -A2 ^differs out)" ""
	read -r _ formats _ compiled _ same < <(tail -n 1 out)
	((formats > 1000 && compiled * 100 >= formats * 98 && same * 100 >= formats * 93))
}

@test "real records print as the kernel prints them, negative values and arrays included" {
	local events=(sched/sched_{switch,wakeup,process_exec} signal/signal_generate raw_syscalls/sys_exit formats/kill)
	# shellcheck disable=SC2016 # $comm is the kernel's
	local arguments='pid=+112(%di):s8 bytes=+104(%di):u8[4] words=+104(%di):x16[2] who=$comm all=+0(%di):s64[2]'
	local event files=()
	[[ $HOSTTYPE == x86_64 ]] || arguments=${arguments//%di/%x0} arguments=${arguments/+112/+0}
	echo "p:formats/kill ${ENTRY}kill $arguments" >>"$T/kprobe_events"
	later "echo -:formats/kill >>$T/kprobe_events"
	make_instance
	echo 0 >"$instance/tracing_on"
	echo 1 >"$instance/tracing_cpumask"
	for event in "${events[@]}"; do
		echo 1 >"$instance/events/$event/enable"
		files+=("$T/events/$event/format")
	done
	taskset 1 sh -c "echo 1 >$instance/tracing_on; sleep 0.01; kill -0 -99; kill -CONT \$\$; echo 0 >$instance/tracing_on" 2>/dev/null
	# With no symbols, kft gives a probe's place as an address.
	sed -En '/^#/d; s/^.{30,60}\.[0-9]{6}: //; s/^kill: \([^)]*\)/kill:/; p' "$instance/per_cpu/cpu0/trace" >kernels
	dd if="$instance/per_cpu/cpu0/trace_pipe_raw" of=pages bs="$(getconf PAGESIZE)" iflag=nonblock 2>/dev/null || true
	print-pages "${files[@]}" <pages | sed -E 's/^kill: \([^)]*\)/kill:/' >ours
	diff kernels ours
	for event in "${events[@]}"; do grep -q "^${event#*/}: " ours; done
	grep -q '^kill: pid=-99 ' ours
}

@test "an event that needs a plugin prints as in trace-cmd, live and from a file" {
	local event=scsi:scsi_dispatch_cmd_start
	modinfo scsi_debug >/dev/null || skip 'this kernel lacks scsi_debug'
	later 'rmmod scsi_debug'
	modprobe scsi_mod
	kft record -a -e "$event" -- modprobe scsi_debug
	trace-cmd report | sed -n 's/.* host_no=/host_no=/p' >theirs
	grep -q 'cmnd=(INQUIRY ' theirs
	kft report | sed -n 's/.* host_no=/host_no=/p' | diff theirs -
	rmmod scsi_debug
	trace -a -e "$event" -- modprobe scsi_debug
	equal "$(grep -c 'cmnd=(INQUIRY ' out)" "$(grep -c 'cmnd=(INQUIRY ' theirs)"
}

# bats test_tags=two-kernels
@test "a filter is accepted or refused as the kernel does" {
	make_instance
	agrees_on_filters sched/sched_switch <<-END
		prev_pid == 1
		prev_pid==1&&next_pid!=2||prev_prio<3
		( prev_pid <= 0x1F ) && !(next_pid >= 017 || !next_prio > -1)
		!!prev_state & 2
		prev_comm == "a b" || prev_comm != 'a"(b' || prev_comm ~ "!*a[bc]?"
		prev_comm == ""
		CPU == 0 || cpu > 1 || common_cpu < 3 || common_pid == 1
		COMM ~ "a*" && comm == "b"
		prev_pid == -9223372036854775808
		prev_pid == 9223372036854775808
		common_type == 18446744073709551615
		common_type == 18446744073709551616
		common_type == -1
		prev_pid == 00000000000000000000001
		prev_pid == 000000000000000000000001
		prev_pid == 08
		prev_pid == 0x
		prev_pid == 0b1
		prev_pid == 1k
		prev_pid == +1
		prev_pid == - 1
		prev_pid == 1.5
		prev_pid == "1"
		prev_pid == next_pid
		prev_pid = 1
		prev_pid ~ 1
		prev_pid
		prev_pid ==
		prev_pid && next_pid
		prev_pid == 1 & next_pid == 2
		prev_pid == 1 | next_pid == 2
		prev_pid == 1 next_pid == 2
		prev_pid == 1 and next_pid == 2
		&& prev_pid == 1
		(prev_pid == 1
		prev_pid == 1)
		()
		1 == prev_pid
		PREV_PID == 1
		nope == 1
		prev_comm == bash
		prev_comm == 1
		prev_comm < "a"
		prev_comm & "a"
		prev_comm !~ "a"
		prev_comm == "a
		prev_comm == "a\\"b"
		prev_comm == "$(printf %0255d 0)"
		prev_comm == "$(printf %0256d 0)"
		prev_pid == 1$(printf %4067s '')||prev_pid== 2
		prev_pid == 1$(printf %4069s '')||prev_pid== 2
	END
	agrees_on_filters syscalls/sys_enter_openat <<-END
		filename.ustring ~ "/etc/*"
		filename == "a"
		filename == 0
		filename .ustring == "a"
		filename.string == "a"
		dfd == 0xffffff9c
		flags == -1 || mode == -1
	END
	agrees_on_filters tcp/tcp_probe <<-END
		saddr == "a"
		sport == 80
	END
}

# bats test_tags=any-kernel
@test "CPUS{} and .function are accepted or refused as the kernel does" {
	make_instance
	echo 'CPU & CPUS{0}' >"$instance/events/sched/sched_switch/filter" || skip "this kernel has neither"
	agrees_on_filters ipi/ipi_send_cpumask <<-END
		cpumask & CPUS{0}
		cpumask == CPUS{0-1} || cpumask != CPUS{0,1}
		cpumask & CPUS{ 0, 1 }
		cpumask & CPUS{0-N}
		cpumask & CPUS{all}
		cpumask & CPUS{0-1:1/2}
		cpumask & CPUS{0-1:3/2}
		cpumask & CPUS{1-0}
		cpumask & CPUS{}
		cpumask & CPUS{0
		cpumask & CPUS {0}
		cpumask & CPUS{x}
		cpumask & cpus{0}
		cpumask < CPUS{0}
		cpumask == "a"
		CPU & CPUS{0-1} && common_pid == CPUS{1}
		COMM == CPUS{0}
		callsite.function == vfs_read
		( callsite.function != vfs_read ) && CPU == 0
		(callsite.function == vfs_read)
		callsite.function == "vfs_read"
		callsite.function < vfs_read
		common_pid.function == vfs_read
	END
}
