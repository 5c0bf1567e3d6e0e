# Checks the nesting of a graph's text, task by task. Fields are separated by |.
function fail(why) {
	printf "line %d %s: %s\n", FNR, why, $0
	failed = 1
	exit
}

NF >= 3 && $3 ~ /(\{|\(.*\);|^ *\}.*)$/ {
	task = $1
	sub(/ *$/, "", task)
	sub(/.*-/, "", task)
	# Each CPU has an idle task of its own.
	if (task == 0)
		task = $1
	match($3, /^ */)
	closes = $3 ~ /^ *\}/
	if (closes && --depth[task] < 0)
		fail("closes nothing")
	if (RLENGTH != 2 + 2 * depth[task])
		fail("is not at depth " depth[task])
	depth[task] += $3 ~ /\{$/
	calls++
}

END {
	if (failed)
		exit 1
	for (task in depth)
		if (depth[task])
			problem = "task " task " leaves " depth[task] " calls open"
	if (!calls)
		problem = "there are no calls"
	if (problem)
		print problem
	exit problem != ""
}
