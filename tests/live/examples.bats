#!/usr/bin/env bats
# Each .EX block under a page's EXAMPLES is a bash script, with no prompts and no sample output. It
# runs as root in an empty folder, and must succeed and print something on stdout.
# bats file_tags=any-kernel
load ../helpers
load ../pages

# bats test_tags=slow
@test "every example in the man pages works" {
	local failed=0
	mkdir "$BATS_TEST_TMPDIR/examples"
	for page in "$ROOT"/Documentation/*.1; do
		# A guest has no DuckDB, so native/tables runs those of kft-sql.
		[[ $page == */kft-sql.1 ]] || page_examples "$page" "$BATS_TEST_TMPDIR/examples"
	done
	for example in "$BATS_TEST_TMPDIR"/examples/*; do
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
		run --separate-stderr timeout 120 bash -e -o pipefail "$example" </dev/null 3>&-
		if ((status != 0)) || [ -z "$output" ]; then
			# shellcheck disable=SC2154 # `run` sets it
			printf '%s\n' "${example##*/} gave $status and ${#lines[@]} lines:" \
				"$(<"$example")" "$stderr"
			failed=1
		fi
	done
	((!failed))
}
