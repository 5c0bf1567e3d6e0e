# Asks real shells what they complete, with the scripts in completions/.

# What each kind of shell runs first. Ctrl-T saves the command line and leaves.
shell_setup() {
	case $1 in
	bash-completion) echo '. /usr/share/bash-completion/bash_completion' ;;&
	bash*)
		cat <<-END
			. "$ROOT/completions/kft.bash"
			bind -x '"\C-t": printf "%s\n" "\$READLINE_LINE" >"$2/line"; exit'
			PROMPT_COMMAND=': >"$2/ready"' HISTFILE=
		END
		;;
	# Reading the completions of every program takes most of a minute under emulation.
	zsh*) [[ ! ${KFT_GUEST-} ]] || echo "fpath=(\${(M)fpath:#*/Completion(|/Base|/Zsh)})" ;;&
	zsh) echo "fpath=('$ROOT/completions' \$fpath)" ;;&
	zsh*) echo "autoload -U compinit && compinit -u -d '$BATS_FILE_TMPDIR/$1.dump'" ;;&
	zsh-sourced) echo ". '$ROOT/completions/_kft'" ;;&
	zsh*)
		cat <<-END
			save() { print -r -- "\$BUFFER" >"$2/line"; exit }
			zle-line-init() { : >"$2/ready" }
			zle -N save && zle -N zle-line-init && bindkey -e '^T' save
			ZLE_REMOVE_SUFFIX_CHARS=
		END
		;;
	fish)
		cat <<-END
			source '$ROOT/completions/kft.fish'
			function fish_prompt; true >'$2/ready'; end
			bind \ct 'commandline >"$2/line"; exit'
			set fish_autosuggestion_enabled 0
		END
		;;
	esac
	echo "${SHELL_EXTRA-}"
}

# press SHELL KEYS: types into a terminal, and prints the command line that results, then a '|'. What
# the terminal showed is left in $BATS_TEST_TMPDIR/screen. The shells are bash, bash-completion, zsh,
# zsh-sourced and fish. They also run $SHELL_EXTRA; with $SHOWN, it waits to see that text.
press() {
	local dir start='zsh -d -i'
	dir=$(mktemp -d -p "$BATS_FILE_TMPDIR")
	shell_setup "$1" "$dir" >"$dir/.zshrc"
	case $1 in
	bash*) start="bash --rcfile '$dir/.zshrc' -i" ;;
	fish) start="XDG_DATA_HOME='$dir' XDG_CONFIG_HOME='$dir' fish -N -C \"source '$dir/.zshrc'\" -i" ;;
	esac
	{
		wait_until test -e "$dir/ready" && printf '%s' "$2"
		[ ! "${SHOWN-}" ] || wait_until grep -qsF -- "$SHOWN" "$dir/screen"
		printf '\024'
		wait_until test -e "$dir/line"
	} | SHELL=/bin/sh TERM=vt100 ZDOTDIR=$dir INPUTRC=/dev/null \
		timeout "$PATIENCE" script -qfc "$start" "$dir/screen" >/dev/null
	cp "$dir/screen" "$BATS_TEST_TMPDIR/screen"
	echo "$(<"$dir/line")|"
}

# tab_gives TYPED RESULT [SHELL...]: one Tab after TYPED leaves RESULT, in every shell that has a line.
tab_gives() {
	local shells=("${@:3}") shell got
	((${#shells[@]})) || shells=(bash bash-completion zsh)
	for shell in "${shells[@]}"; do
		got=$(press "$shell" "$1"$'\t')
		[ "$got" = "$2|" ] || { echo "$shell: '$1' became '$got', not '$2|'" && return 1; }
	done
}

# fish_offers LINE: prints fish's candidates, each with a tab and its description.
fish_offers() {
	# shellcheck disable=SC2016 # fish expands them
	XDG_DATA_HOME=$BATS_FILE_TMPDIR XDG_CONFIG_HOME=$BATS_FILE_TMPDIR fish --no-config -c \
		'source $argv[1]; eval $argv[3]; complete -C "$argv[2]"' \
		"$ROOT/completions/kft.fish" "$1" "${SHELL_EXTRA-}"
}

# completes TYPED RESULT: the same in all three shells, for a last word with one candidate.
completes() {
	local word=${2% } got
	tab_gives "$1" "$2"
	got=$(fish_offers "$1" 2>&1 | cut -f1)
	[ "$got" = "${word##* }" ] || { echo "fish: '$1' offered '$got'" && return 1; }
}

# candidates WORD...: what kft itself offers, without the first line and the descriptions.
candidates() {
	kft __complete "$@" | tail -n +2 | cut -f1
}

# on_terminal COMMAND: what it prints there.
on_terminal() {
	TERM=xterm SHELL=/bin/sh script -qec "$1" /dev/null </dev/null | tr -d '\r'
}
