#!/usr/bin/env bats
# What users have recorded must open in every later kft. Add to tests/recordings; never remake one.
load ../helpers

@test "each stored recording gives its stored text and JSON" {
	local file count=0
	for file in "$ROOT"/tests/recordings/*.{dat,stream}; do
		kft report --show-lines -i "$file" 2>&1 | diff "$file.txt" -
		kft report --json -i "$file" 2>&1 | diff "$file.json" -
		count=$((count + 1))
	done
	((count >= 2))
}
