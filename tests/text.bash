# Compares the kernel's text of a buffer with a recording of it, for native/text and live/text.
# shellcheck disable=SC2016 # jq has its own variables

# same_calls RECORDING TEXT: each call has the same function and depth, and the same duration to
# the seven digits that the kernel prints.
same_calls() {
	local calls='[inputs | select(.event == "ftrace:funcgraph_exit") | .fields |
		[.func, .depth, .cut, (.duration | tostring | .[:7], length)]] | sort[]'
	kft report --json "$1" | jq -nc "$calls" >want
	[ -s want ]
	kft report --json "$2" 2>err | jq -nc "$calls" | diff want -
	equal "$(<err)" ''
}

# same_events RECORDING TEXT: each event has the same task, CPU and name, and is at the same
# time from the first, to the rounding of both. Each switch has the same fields; trace-cmd
# does not print the bit of its state that means preempted.
same_events() {
	local events='[inputs | select(.event | test("funcgraph|cut") | not)] | .[0].ts as $first |
		sort_by(.cpu)[] | [.ts - $first, .cpu, .tid, .event,
			(if .event == "sched:sched_switch" then .fields | .prev_state %= 256 else .fields.func end)]'
	kft report --json "$1" | jq -nc "$events" >want
	kft report --json "$2" 2>err | jq -nc "$events" >got
	equal "$(<err)" ''
	jq -ne --slurpfile want want --slurpfile got got '($want | length > 3) and
		($want | length) == ($got | length) and
		all([$want, $got] | transpose[]; .[0][1:] == .[1][1:] and (.[0][0] - .[1][0] | fabs) <= 2000)' ||
		diff want got
}
