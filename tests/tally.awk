# Totals the logs of tests/run. A log that is short of its plan, or ends badly, is a failure too.
function fail(file, why, count) {
	sub(/\.tap$/, "", file)
	printf "FAILED %s: %s\n", file, why
	failed += count
}

/^1\.\.[0-9]+$/ { planned[FILENAME] += substr($0, 4) }
/^(not )?ok [0-9]/ { seen[FILENAME]++ }
/^ok [0-9].* # skip/ { skipped++; sub(/.* # skip */, ""); reasons[$0]++; next }
/^ok [0-9]/ { passed++ }
/^not ok [0-9]/ { bad[FILENAME]++; sub(/^not ok [0-9]+ /, ""); fail(FILENAME, $0, 1) }
/^# status [0-9]+ after/ { status[FILENAME] = $3 }

END {
	for (i = 1; i < ARGC; i++) {
		file = ARGV[i]
		missing = planned[file] - seen[file]
		if (missing > 0)
			fail(file, missing " of its tests gave no result", missing)
		else if (!(file in planned) || !(file in status))
			fail(file, "it did not run to its end", 1)
		else if (status[file] > (bad[file] ? 1 : 0))
			fail(file, "it ended with status " status[file], 1)
	}
	if (!passed && !failed)
		fail("tests", "none ran", 1)
	for (reason in reasons)
		printf "skipped %d: %s\n", reasons[reason], reason
	if (skipped)
		printf "%d skipped\n", skipped
	printf "%d passed, %d failed\n", passed, failed
	exit failed > 0
}
