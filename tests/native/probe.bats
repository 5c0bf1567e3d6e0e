#!/usr/bin/env bats
# kft probe: its words, and the verbs that need no kernel.
# shellcheck disable=SC2154 # `run` sets $stderr
load ../helpers

VERBS=(add del list vars lines funcs run)

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
}

# misused TEXT ARGUMENT...: kft probe gives a usage error that contains TEXT, with a hint.
misused() {
	run -2 --separate-stderr kft probe "${@:2}"
	[[ ! $output && $stderr == 'kft: '*$'\nhint: '* && $stderr == *"$1"* ]] ||
		{ echo "$stderr" && return 1; }
}

# offers WORD...: the completions of the last word after `kft probe`, on one line.
offers() {
	kft __complete probe "$@" | tail -n +2 | cut -f1 | xargs
}

@test "probe refuses missing and conflicting words before it looks at tracefs" {
	misused 'choose from: add, del, list'
	misused 'missing a SPEC' add
	misused 'missing a SPEC' run -- true
	misused 'missing a PATTERN' del
	misused 'the pattern is empty' del ' , '
	misused 'missing a FUNC' vars
	misused '-d: cannot be used with --add' -a vfs_read -d vfs_read
	misused "'list' must come before the options" --json list
	misused '-x cannot be used with --module' add -x sh -m ext4 main
	misused '-x cannot be used with --module' run main -x sh --module ext4
	misused "'sh' was given already" add -x sh main -x bash main
	misused 'not JSON or CSV' add -n --json vfs_read
}

@test "each verb of probe has only its own options, however it is spelt" {
	misused "unknown option '-x'" del -x sh main
	misused 'probe del: it has no option -x' -x sh -d main
	misused 'probe list: it has no option -f' -l -f
	misused "'kft probe list -h'" list --force=1 --zzz
	equal "$(offers list --)" '--csv --help --json'
	equal "$(offers del --)" '--csv --dry-run --help --json'
	equal "$(offers add --)" \
		'--csv --dry-run --exec --force --help --json --module --unsafe-returns --vmlinux'
	misused "-m: 'ext4'" run -m ext4 vfs_read
}

@test "a word that was not meant as a spec gets a hint" {
	run -1 kft probe lsit
	matches "$output" "the verb is 'list'$"
	run -1 kft probe run vfs_read cat
	matches "$output" "a command after '--'$"
}

@test "each verb of probe has its own -h, and the manual has all of their options" {
	local verb option
	sed 's/\\-/-/g' "$ROOT"/Documentation/kft-{probe,ftrace}.1 >pages
	for verb in "${VERBS[@]}"; do
		kft probe "$verb" -h >usage
		matches "$(<usage)" "^usage: kft probe $verb .*'kft help probe' shows the manual.$"
		[ "$(wc -L <usage)" -le 80 ]
		for option in $(offers "$verb" --); do
			[[ $option == --help ]] || { grep -qe "$option" usage && grep -qe "$option" pages; }
		done
	done
	diff <(kft probe run --help <&-) <(kft help probe)
}

@test "probe completes its verbs, and run's command only after a double dash" {
	equal "$(offers '')" "$(printf '%s\n' "${VERBS[@]}" | sort | xargs)"
	equal "$(offers -x "$(command -v reads)" mai)" main
	equal "$(offers run -x "$(command -v reads)" main -a mai)" main
	equal "$(kft __complete probe run vfs_read -- ls '')" $'program\t5'
}

@test "probe funcs -x lists what nm does" {
	local program
	program=$(command -v family)
	export LC_ALL=C
	diff <(kft probe funcs -x "$program") <(nm -f sysv --defined-only "$program" |
		awk -F ' *[|] *' '$4 == "FUNC" { print $1 }' | sort -u)
	equal "$(kft probe -x family -F 'ma?n' --json)" '{"func":"main","name":"main","signature":"main"}'
	equal "$(kft probe funcs --csv -x family main,main)" $'func,name,signature\nmain,main,main'
	run -1 kft probe funcs -x family mian
	matches "$output" "did you mean 'main'"
	run -1 kft probe funcs -x family 'zz*'
	matches "$output" "no function in .*/family matches 'zz\*'"
}
