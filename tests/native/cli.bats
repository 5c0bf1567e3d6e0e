#!/usr/bin/env bats
# The dispatcher, the option parser and the diagnostics.
# shellcheck disable=SC2016,SC2154 # scripts expand their own variables; `run` sets $stderr
load ../helpers
load ../needs
load ../shells

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
	PATH=$PWD:$PATH
}

# external NAME SCRIPT
external() {
	printf '#!/bin/sh\n%s\n' "$2" >"kft-$1"
	chmod +x "kft-$1"
}

# misused TEXT ARGUMENT...: a usage error that contains TEXT, with a hint and no output.
misused() {
	run -2 --separate-stderr kft "${@:2}"
	[[ ! $output && $stderr == 'kft: '*$'\nhint: '* && $stderr == *"$1"* ]] ||
		{ echo "$stderr" && return 1; }
}

@test "--version prints the Makefile's version" {
	run -0 kft --version
	[ "$output" = "kft $(sed -n 's/^VERSION := //p' "$ROOT/Makefile")" ]
}

@test "-h prints the usage, and no command is wrong usage" {
	run -0 --separate-stderr kft -h
	[[ $output == 'usage: kft '*'  list  '* && $output != *__complete* && ! $stderr ]]
	run -2 kft
	[[ $output == 'usage: kft '* ]]
}

@test "a mistyped command, verb, option or value gets the nearest" {
	external flame true
	misused "did you mean 'list'?" lsit
	misused "did you mean 'list'?" help lsit
	misused "did you mean 'flame'?" flmae
	misused "did you mean 'funcs'?" list fucns
	misused "did you mean '--json'?" list funcs --jsno
	misused "did you mean '--json'?" list funcs -json
	misused "did you mean 'never'?" --color=nevr list
	misused 'choose from: auto, always, never' --color=purple list
}

@test "long names cannot be shortened" {
	misused "unknown option '--jso'" list funcs --jso
}

@test "missing, surplus and conflicting words are refused" {
	misused 'choose from: funcs, events, tracers' list
	misused "unexpected argument 'b'" list funcs a b
	misused '--tracefs needs a value' --tracefs
	misused '--tracefs needs a value' --tracefs -- list
	misused '--tracefs: DIR is empty' --tracefs= list funcs
	misused '--json takes no value' list funcs --json=yes
	misused '--csv: cannot be used with --json' list funcs --json --csv
	misused "unknown command ''" ''
}

@test "options go anywhere among a command's words, until a double dash" {
	misused "unexpected argument 'b'" list --json funcs a --json b
	misused "unexpected argument '--json'" list funcs -- -h --json
}

@test "a value reaches its option in every spelling" {
	local words
	for words in '-Dzz' '-D zz' '-aDzz' '-aD zz' '--delay=zz' '--delay zz' '--graph-depth zz'; do
		# shellcheck disable=SC2086
		misused "'zz'" ftrace $words
	done
}

@test "an optional value takes only a word of its own" {
	misused "'zz'" ftrace --call-graph k --delay zz
	misused "'zz'" ftrace --call-graph --delay zz
}

@test "kft-NAME gets its words untouched, and gives its status" {
	external echo 'printf "[%s]" "$@"; exit 7'
	run -7 kft echo -h '' 'a b' -- --version
	[ "$output" = '[-h][][a b][--][--version]' ]
}

@test "kft-NAME gets the global options" {
	external env 'echo "$KFT_TRACEFS $PAGER $NO_COLOR"'
	run -0 kft --tracefs /there --no-pager --color never env
	[ "$output" = '/there cat 1' ]
}

@test "kft-NAME cannot replace a command or be a path" {
	external list 'echo wrong'
	misused 'choose from' list
	mkdir kft-sub
	external sub/x 'echo wrong'
	misused "unknown command 'sub/x'" sub/x
}

@test "a kft-NAME that cannot start is no unknown command" {
	echo '#!/no/such/interpreter' >kft-broken
	chmod +x kft-broken
	run -127 kft broken
	[[ $output == 'kft: cannot run kft-broken: '* ]]
}

@test "a program inherits the signals and descriptors that kft was given" {
	external state 'grep SigIgn /proc/$$/status; ls /proc/$$/fd'
	[ "$(env --default-signal kft state)" = "$(env --default-signal kft-state)" ]
	[ "$(env --ignore-signal=PIPE kft state)" = "$(env --ignore-signal=PIPE kft-state)" ]
	[ "$(kft state <&-)" = "$(kft-state <&-)" ]
}

@test "a failed write is an error, and a closed pipe is not" {
	run -1 sh -c 'kft --version >/dev/full'
	[ "$output" = 'kft: cannot write to standard output: No space left on device' ]
	run -1 sh -c 'kft --version >&-'
	mkfifo pipe
	run -0 sh -c 'exec 5<>pipe 6>pipe 5<&-; env --default-signal kft -h >&6'
	[ -z "$output" ]
}

@test "typed text cannot drive the terminal or pass for a hint" {
	run -2 kft $'a\e[2J\r\nhint: b'
	[ "${lines[0]}" = "kft: unknown command 'a\\x1b[2J\\x0d" ]
	[ "${lines[1]}" = "     hint: b'" ]
}

@test "colour is for a terminal, unless an option or NO_COLOR says otherwise" {
	needs script
	unset NO_COLOR
	[[ $(kft nope 2>&1) != *$'\e'* ]]
	[[ $(kft --color=always nope 2>&1) == *$'\e['* ]]
	[[ $(on_terminal 'kft nope') == *$'\e['* ]]
	[[ $(on_terminal 'NO_COLOR= kft nope') == *$'\e['* ]]
	[[ $(on_terminal 'NO_COLOR=1 kft nope') == 'kft: '* ]]
	[[ $(on_terminal 'TERM=dumb kft nope') == 'kft: '* ]]
	[[ $(on_terminal 'kft --color=never nope') == 'kft: '* ]]
}
