# Adding a probe to a program with 100 MB of DWARF, beside perf probe. The unit is in the middle.
cp "$(command -v kft)" "$ROOT/${B:-build}/big-program" .

# compare WHAT SPEC: each round adds its own event, so that removing it is not timed.
compare() {
	race kft "./kft probe add -x ./big-program bench:kft\$run='$2'" \
		perf "perf probe -x ./big-program -a bench:perf\$run='$2'"
	./kft probe del 'bench:kft*' >/dev/null
	perf probe -q -d 'bench:perf*'
	# shellcheck disable=SC2154 # race sets it
	versus "$1" ms "${ms[kft]}" 'perf probe' "${ms[perf]}" '<= 1'
}

compare '100 MB of DWARF, parameters' 'work_1240_100 count job->id'
compare '100 MB of DWARF, FUNC:LINE' 'work_1240_100:5 job->id'
compare '100 MB of DWARF, FILE:LINE' 'unit_1240.c:1314 job->id'
compare '100 MB of DWARF, inlined' 'step_1240_100 job->id'
