#!/usr/bin/env bats
# Each `sh` block of the cookbook runs as root in an empty folder. It may fail, as the commands that
# it asks about do, but must print the lines of the `text` block after it, in their order.
# bats file_tags=any-kernel
load ../helpers

# Drops what differs from run to run: figures, their units and signs, marks for slow calls, spacing.
plain() {
	sed -E 's/(^|[ (])[-+]?[0-9][0-9.]*( ?(ns|us|ms|s)\b|%)?/\1/g; s/-[0-9]+\b//g
		s/ [+!#*@$] / /g; s/[[:blank:]]+/ /g; s/^ //; s/ $//' "$1"
}

# has_lines SAMPLE OUTPUT
has_lines() {
	local rest line piece pattern
	rest=$'\n'$(plain "$2")$'\n'
	while IFS= read -r line; do
		[[ $line && $line != ... ]] || continue
		pattern=
		while [[ $line == *...* ]]; do
			piece=${line%%...*} line=${line#*...}
			pattern+=$(quoted "$piece")$'[^\n]*'
		done
		pattern=$'\n'$pattern$(quoted "$line")$'(\n.*)'
		[[ $rest =~ $pattern ]] || { echo "no line matches:${pattern%$'(\n'*}" && return 1; }
		rest=${BASH_REMATCH[1]}
	done < <(plain "$1")
}

# quoted TEXT: as a regular expression. Spaces are optional, since figures may have stood there.
quoted() {
	sed 's/[][\\.*^$+?(){}|]/\\&/g; s/ / ?/g' <<<"$1"
}

@test "every example in the cookbook prints what it shows" {
	local failed=0 examples=$BATS_TEST_TMPDIR/examples
	mkdir "$examples"
	awk -v stem="$examples/" '
		$0 == "```" { file = "" }
		file { print >file }
		$0 == "```sh" { file = stem (++count) ".sh" }
		$0 == "```text" { file = stem count ".text" }' "$ROOT/Documentation/cookbook.md"
	equal "$(find "$examples" -name '*.text' | wc -l)" "$(count '^## ' "$ROOT/Documentation/cookbook.md")"
	for example in "$examples"/*.sh; do
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
		timeout 120 bash -e "$example" </dev/null >printed 2>&1 3>&- || true
		has_lines "${example%.sh}.text" printed || { cat "$example" printed && failed=1; }
	done
	((!failed))
}
