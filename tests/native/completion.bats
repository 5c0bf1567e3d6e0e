#!/usr/bin/env bats
# What completion knows without a kernel, in each real shell.
# shellcheck disable=SC2016,SC2154 # other shells expand their own text; `run` sets $stderr
load ../helpers
load ../needs
load ../shells

SHELL_TOOLS=(script bash-completion zsh fish)

setup() {
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	mkdir -p "$BATS_TEST_TMPDIR"/work/{bin,folder}
	cd "$BATS_TEST_TMPDIR/work" || return
	touch names.txt 'two words'
	PATH=$PWD/bin:$PATH
}

# start_named NAME: a process with that name, whose id is then $sleeper.
start_named() {
	ln -s "$(command -v sleep)" "bin/$1"
	spawn "bin/$1" 300
	sleeper=$!
	wait_until test "/proc/$sleeper/exe" -ef "bin/$1"
}

@test "commands, verbs and options complete" {
	needs "${SHELL_TOOLS[@]}"
	completes 'kft lis' 'kft list '
	completes 'kft help lis' 'kft help list '
	completes 'kft --no-pager list tr' 'kft --no-pager list tracers '
	completes 'kft list funcs --js' 'kft list funcs --json '
	tab_gives 'kft lis' 'kft list ' zsh-sourced
}

@test "a kft-NAME on PATH is offered, unless it cannot run or would need quoting" {
	needs "${SHELL_TOOLS[@]}"
	touch bin/kft-zebra bin/kft-zero 'bin/kft-ze$(id)' $'bin/kft-ze\nlist'
	chmod +x bin/kft-ze*
	chmod -x bin/kft-zero
	completes 'kft ze' 'kft zebra '
}

@test "the hidden command is not offered" {
	[ -z "$(candidates _)" ]
	candidates '' | grep -qx list
}

@test "a value completes in its own word and after an equals sign" {
	needs "${SHELL_TOOLS[@]}"
	completes 'kft --color ne' 'kft --color never '
	completes 'kft --color=ne' 'kft --color=never '
	completes 'kft --color=auto lis' 'kft --color=auto list '
	tab_gives 'kft --color=n' 'kft --color=never ' zsh-sourced
}

@test "a quoted word completes" {
	needs "${SHELL_TOOLS[@]}"
	tab_gives "kft --color 'ne" "kft --color 'never' "
	tab_gives 'kft "list" tr' 'kft "list" tracers '
	[ "$(fish_offers "kft 'list' 'tr" | cut -f1)" = tracers ]
}

@test "colons, commas and quoted globs stay as they were typed" {
	needs "${SHELL_TOOLS[@]}"
	completes 'kft list funcs name:m' 'kft list funcs name:mod:'
	tab_gives 'kft list funcs name_\*:m' 'kft list funcs name_\*:mod:'
	tab_gives "kft list funcs 'name_*:m" "kft list funcs 'name_*:mod:'" bash bash-completion
	tab_gives "kft list funcs 'name_*:m" "kft list funcs 'name_*:mod:" zsh
	[ "$(fish_offers "kft list funcs 'name_*:m")" = 'name_*:mod:' ]
}

@test "words after the cursor do not count" {
	needs "${SHELL_TOOLS[@]}"
	local left=$'\002\002\002\002\002\002\002' shell
	for shell in bash bash-completion zsh; do
		[[ $(press "$shell" "kft list tr --json$left"$'\t') == 'kft list tracers '*'--json|' ]]
	done
}

@test "directories complete, and files do not where there is no use for them" {
	needs "${SHELL_TOOLS[@]}"
	completes 'kft --tracefs fol' 'kft --tracefs folder/'
	completes 'kft --tracefs=fol' 'kft --tracefs=folder/'
	HOME=$PWD tab_gives 'kft --tracefs ~/fol' 'kft --tracefs ~/folder/'
	HOME=$PWD tab_gives 'kft --tracefs=~/fol' 'kft --tracefs=~/fol'
	tab_gives 'kft list nam' 'kft list nam'
	tab_gives 'kft list tracers >nam' 'kft list tracers >names.txt '
}

@test "sudo kft completes" {
	needs "${SHELL_TOOLS[@]}"
	tab_gives 'sudo kft --color=ne' 'sudo kft --color=never '
	tab_gives 'sudo -u root kft lis' 'sudo -u root kft list '
	tab_gives 'sudo cat nam' 'sudo cat names.txt ' bash
}

@test "kft completes by its path, when it is not on PATH" {
	needs "${SHELL_TOOLS[@]}"
	cp "$(command -v kft)" folder/kft
	PATH=/usr/bin:/bin completes 'folder/kft lis' 'folder/kft list '
}

@test "nothing on the line is expanded or run" {
	needs "${SHELL_TOOLS[@]}"
	local line='kft --tracefs "$(touch ran)" lis'
	tab_gives "$line" "${line}t "
	fish_offers 'kft --tracefs (touch ran) lis'
	[ ! -e ran ]
}

@test "completion prints no error, whatever came before" {
	local words
	for words in '--bad l' '--color=bad l' 'list --bad f' 'nothing x' '-h l' \
		'list --help f' '--version l' '__complete x'; do
		# shellcheck disable=SC2086
		run -0 --separate-stderr kft __complete $words
		[ -z "$stderr" ]
		[[ ${lines[0]} == @(words|files)$'\t' ]]
	done
}

@test "a list of words completes after each comma, with no space after an equals sign" {
	needs "${SHELL_TOOLS[@]}"
	completes 'kft ftrace --graph-opts noirqs,dep' 'kft ftrace --graph-opts noirqs,depth='
	completes 'kft ftrace -aTone,two:m' 'kft ftrace -aTone,two:mod:'
	completes 'kft ftrace --graph-opts=depth=3,noi' 'kft ftrace --graph-opts=depth=3,noirqs '
}

@test "an optional value completes, and can be left out" {
	candidates ftrace --call-graph '' | grep -qx k
	candidates ftrace --call-graph= | grep -qx -- --call-graph=k
	[ "$(candidates ftrace --call-graph --graph-op)" = --graph-opts ]
	[ "$(kft __complete ftrace --call-graph ca)" = $'program\t3' ]
}

@test "files complete after -o and after an at sign" {
	needs "${SHELL_TOOLS[@]}"
	completes 'kft ftrace -o nam' 'kft ftrace -o names.txt '
	completes 'kft ftrace -T @nam' 'kft ftrace -T @names.txt '
	completes 'kft ftrace -T vfs_read,@fol' 'kft ftrace -T vfs_read,@folder/'
	completes 'kft ftrace --trace-funcs=@nam' 'kft ftrace --trace-funcs=@names.txt '
	tab_gives 'kft ftrace -T @tw' 'kft ftrace -T @two\ words '
	tab_gives 'kft ftrace -o tw' 'kft ftrace -o two\ words '
}

@test "the workload completes as a command line of its own" {
	needs "${SHELL_TOOLS[@]}"
	touch bin/zebra-stripes && chmod +x bin/zebra-stripes
	completes 'kft ftrace -T a:mod:b zebra-s' 'kft ftrace -T a:mod:b zebra-stripes '
	completes 'kft ftrace -a -- zebra-stripes nam' 'kft ftrace -a -- zebra-stripes names.txt '

	local line='kft ftrace --depth=2 zebra-stripes --gr' spec
	for spec in 'complete -W --grey zebra-stripes' \
		'_z() { COMPREPLY=("${COMP_WORDS[1]}ey"); }; complete -F _z zebra-stripes'; do
		SHELL_EXTRA=$spec tab_gives "$line" "${line}ey " bash bash-completion
	done
	SHELL_EXTRA='_z() { compadd -- --grey }; compdef _z zebra-stripes' \
		tab_gives "$line" "${line}ey " zsh
	[ "$(SHELL_EXTRA='complete -c zebra-stripes -l grey' fish_offers "$line")" = --grey ]
}

@test "processes, threads and CPUs are those of the machine" {
	start_named napping
	kft __complete ftrace -p 1, | grep -qx "1,$sleeper"$'\tnapping'
	kft __complete ftrace --tid '' | grep -qx "$sleeper"$'\tnapping'
	candidates ftrace "-ap$sleeper" | grep -qx -- "-ap$sleeper"
	[ "$(candidates ftrace -C '' | wc -l)" = "$(getconf _NPROCESSORS_ONLN)" ]
	candidates ftrace -C 1,0- | grep -qx 1,0-0
}

@test "a hostile process name stays text in every shell" {
	needs "${SHELL_TOOLS[@]}"
	local shown='$(>ran)\x1b[5m\n:\t' shell keys
	start_named $'$(>ran)\e[5m\n:\t'
	kft __complete ftrace -p '' | grep -qxF "$sleeper"$'\t'"$shown"
	fish_offers 'kft ftrace -p ' | grep -qxF "$sleeper"$'\t'"$shown"
	for shell in bash bash-completion zsh; do
		keys=$'\t\t'
		[ "$shell" != zsh ] || keys=$'\t'
		# Two candidates make a listing; a wrapper keeps the others off the screen.
		printf '#!/bin/sh\n"%s" "$@" | grep -e ^words -e "^%s\t"; echo 0\n' \
			"$(command -v kft)" "$sleeper" >folder/kft
		chmod +x folder/kft
		SHOWN=$shown press "$shell" "folder/kft ftrace -p $keys"
		grep -qF "$shown" "$BATS_TEST_TMPDIR/screen"
		run -1 grep -F $'\e[5m' "$BATS_TEST_TMPDIR/screen"
	done
	[ ! -e ran ]
}

@test "a probe's spec completes piece by piece, and stays open" {
	needs "${SHELL_TOOLS[@]}"
	local shells=(bash bash-completion zsh fish) start='kft probe add -x triples'
	tab_gives "$start 'trip" "$start 'triple" "${shells[@]}"
	tab_gives "$start name=triple%r" "$start name=triple%return" "${shells[@]}"
	start+=" 'triple%return"
	tab_gives "$start r=\$ret" "$start r=\$retval" "${shells[@]}"
	tab_gives "$start r=\$retval s=+0(\$stack):ust" "$start r=\$retval s=+0(\$stack):ustring" \
		"${shells[@]}"
}

@test "a dollar sign in a spec is quoted as its place needs" {
	needs "${SHELL_TOOLS[@]}"
	local shells=(bash zsh fish) start='kft probe add -x ./bare'
	strip -o bare "$(command -v triples)"
	tab_gives "$start 'triple " "$start 'triple \$" "${shells[@]}"
	tab_gives "$start \"triple " "$start \"triple \\\$" "${shells[@]}"
	tab_gives "$start triple\\ " "$start triple\\ \\\$" "${shells[@]}"
	tab_gives "$start \"triple \\\$comm \\\$st" "$start \"triple \\\$comm \\\$stack" "${shells[@]}"
}

@test "a spec is offered only what applies to it" {
	equal "$(candidates probe add -x triples 'triple $r')" ''
	strip -o bare "$(command -v triples)"
	equal "$(candidates probe add -x ./bare 'triple $p')" ''
	local spec
	for spec in '' ' ' = % 'f ->' 'f .' 'f a=' 'f $current[->' $'f\t$c'; do
		run -0 --separate-stderr kft __complete probe add -x names.txt "$spec"
		[[ ${lines[0]} == parts$'\t'* && ! $stderr ]]
	done
}
