#!/usr/bin/env bats
# The man pages, held to the program.
# shellcheck disable=SC2154 # `run` sets $stderr
load ../helpers
load ../needs
load ../pages

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs MANWIDTH=80
	docs=$ROOT/Documentation
	kft=$(command -v kft)
	cd "$BATS_TEST_TMPDIR" || return
}

# The dispatcher's table: with no PATH there are no others.
commands() {
	PATH='' "$kft" __complete '' | tail -n +2 | cut -f1
}

option_names() {
	{ grep -oE -- '(^|[ "])--?[A-Za-z][A-Za-z0-9-]*' || true; } | tr -d ' "' | sort
}

# table_options [COMMAND]
table_options() {
	kft __complete "$@" - | tail -n +2 | cut -f1 | grep -vx -e --help | option_names
}

# An option is documented by the tag of a .TP or .TQ that starts with it, in any section.
page_options() {
	sed -n '/^\.T[PQ]/{n; s/\\-/-/g; s/\\f[BIRP]/ /g; /^\(\.[BIR]*\)\? *"\?-/p}' "$1" | option_names
}

@test "the pages are clean under mandoc" {
	needs mandoc
	run -0 mandoc -Tlint -Wstyle "$docs"/*.1
	[ -z "$output" ]
}

@test "kft(1) and the pages name exactly the dispatcher's commands" {
	diff <(commands) <(cd "$docs" && printf '%s\n' kft-*.1 | sed 's/^kft-//; s/\.1$//' | LC_ALL=C sort)
	diff <(commands) <(page_section "$docs/kft.1" COMMANDS | sed -n '/^\.TP/{n; s/^\.B //p}' |
		LC_ALL=C sort)
}

@test "each page documents exactly the options of its table" {
	[ "$(table_options list | xargs)" = '--csv --fields --json' ]
	diff <(table_options) <(page_options "$docs/kft.1")
	for command in $(commands); do
		diff -u --label "$command" <(table_options "$command") \
			--label "kft-$command.1" <(page_options "$docs/kft-$command.1")
	done
}

@test "-h shows every option of the table within 80 columns" {
	for command in '' $(commands); do
		kft ${command:+"$command"} -h >usage
		diff <(table_options ${command:+"$command"}) \
			<(sed -nE 's/^( {2}| {6})(-([^ ]| [^ ])*).*/\2/p' usage | option_names)
		[ "$(wc -L <usage)" -le 80 ]
	done
}

@test "every page has examples" {
	for page in "$docs"/*.1; do
		page_examples "$page" .
		bash -n "$(basename "$page" .1).1"
	done
}

@test "a copied kft shows each page as man shows its source" {
	needs man
	cp "$kft" copy
	diff <(./copy help) <(man -l "$docs/kft.1")
	diff <(./copy --help) <(man -l "$docs/kft.1")
	for command in $(commands); do
		man -l "$docs/kft-$command.1" >want
		grep -q "kft-$command - " want
		./copy help "$command" | diff want -
		./copy "$command" --help <&- | diff want -
	done
}

@test "help for a kft-NAME is its installed page" {
	needs man
	mkdir man1
	install /dev/null kft-extra
	printf '.TH KFT-EXTRA 1\n.SH NAME\nkft-extra \\- one of a kind\n' >man1/kft-extra.1
	PATH=$PWD:$PATH MANPATH=$PWD run -0 kft help extra
	[[ $output == *'one of a kind'* ]]
}

@test "without man, help says so and points at -h" {
	run -1 --separate-stderr env PATH="$PWD" "$kft" help list
	[[ $stderr == 'kft: cannot run man'*"'kft list -h'" ]]
}
