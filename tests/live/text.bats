#!/usr/bin/env bats
# The kernel's own text, under each of its options, against a recording of the same buffer.
load ../helpers
load ../text

# fill TRACER: runs a shell whose name has a space and a dash, in a new instance at $I.
fill() {
	I=$T/instances/text
	mkdir "$I"
	later "rmdir $I"
	echo 0 >"$I/tracing_on"
	echo vfs_read rw_verify_area do_nanosleep schedule >"$I/set_ftrace_filter"
	echo "$1" >"$I/current_tracer" || skip "an instance cannot have this tracer"
	echo sched_switch sys_enter_clock_nanosleep sys_exit_clock_nanosleep >"$I/set_event"
	cp /bin/sh 'my sh-1'
	'./my sh-1' -c "echo \$\$ >$I/set_ftrace_pid; echo \$\$ >$I/set_event_pid
		echo function-fork >$I/trace_options; echo event-fork >$I/trace_options
		echo 1 >$I/tracing_on; echo 'B|1|a marker' >$I/trace_marker
		read -r line </etc/hostname; sleep 0.01; echo 0 >$I/tracing_on"
}

# save FILE OPTION...: the instance's text with these options too.
save() {
	local option shared
	for option in "${@:2}"; do
		# On Linux 6.12, all instances share the graph's options.
		shared=$T/options/${option#no}
		[[ $option != *funcgraph-* ]] || later "echo $(<"$shared") >$shared"
		echo "$option" >"$I/trace_options"
	done
	cat "$I/trace" >"$1"
}

# bats test_tags=any-kernel
@test "a graph's text has the calls and events of a recording of the same buffer" {
	fill function_graph
	save plain.txt
	save tasks.txt funcgraph-proc funcgraph-abstime funcgraph-tail
	save flags.txt latency-format funcgraph-overrun nofuncgraph-overhead
	kft record --extract=text -o graph.dat
	for text in plain tasks flags; do same_calls graph.dat $text.txt; done
	same_events graph.dat tasks.txt
	same_events graph.dat flags.txt
}

# bats test_tags=any-kernel
@test "the function tracer's text has the events of a recording of the same buffer" {
	fill function
	save plain.txt
	save bare.txt noirq-info record-tgid sym-offset sym-addr
	save latency.txt latency-format
	kft record --extract=text -o function.dat
	for text in plain bare latency; do same_events function.dat $text.txt; done
}
