# Totals the logs of tests/run. A log that is short of its plan, or ends badly, is a failure too.
function fail(file, why, count) {
	sub(/\.tap$/, "", file)
	printf "FAILED %s: %s\n", file, why
	failed += count
}

function test_of(file, line) {
	sub(/(\.again[0-9]+)?\.tap$/, "", file)
	sub(/^(not )?ok [0-9]+ /, "", line)
	sub(/ in [0-9]+ms$/, "", line)
	return file ": " line
}

# A second try decides only the test that it repeats.
FILENAME ~ /\.again[0-9]+\.tap$/ {
	if (/^ok [0-9]/ && !/ # skip/)
		passed_again[test_of(FILENAME, $0)] = 1
	next
}

/^#/ && shown && !/^# status/ { if (shown++ <= 12) details[count] = details[count] substr($0, 1, 200) "\n" }
!/^#/ { shown = 0 }
/^1\.\.[0-9]+$/ { planned[FILENAME] += substr($0, 4) }
/^(not )?ok [0-9]/ { seen[FILENAME]++ }
/^ok [0-9].* # skip/ { skipped++; sub(/.* # skip */, ""); reasons[$0]++; next }
/^ok [0-9]/ { passed++ }
/^not ok [0-9]/ { bad[FILENAME]++; failures[++count] = test_of(FILENAME, $0); shown = 1 }
/^# status [0-9]+ after/ { status[FILENAME] = $3 }

END {
	for (i = 1; i < ARGC; i++) {
		file = ARGV[i]
		if (file ~ /\.again[0-9]+\.tap$/)
			continue
		missing = planned[file] - seen[file]
		if (missing > 0)
			fail(file, missing " of its tests gave no result", missing)
		else if (!(file in planned) || !(file in status))
			fail(file, "it did not run to its end", 1)
		else if (status[file] > (bad[file] ? 1 : 0))
			fail(file, "it ended with status " status[file], 1)
	}
	for (i = 1; i <= count; i++) {
		is_mended = failures[i] in passed_again
		printf "%s %s\n%s", is_mended ? "PASSED ONLY AT THE SECOND TRY" : "FAILED", failures[i], details[i]
		passed += is_mended
		failed += !is_mended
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
