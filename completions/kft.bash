# Bash completion for kft, with or without the bash-completion package. kft itself knows the
# candidates: see COMPLETION in kft(1).

# Cuts the line before the cursor into `words`, unquoted but not expanded, with their offsets in
# `starts`. COMP_WORDS will not do, because it is also cut at each ':', '=' and '@'. `piece` is the
# text that readline will replace, and `quote` the quotation mark that is still open. Fails if the
# cursor is in a redirection.
_kft_split() {
	local line=${COMP_LINE:0:COMP_POINT} word='' start=0 redirection='' char at
	for ((at = 0; at < ${#line}; at++)); do
		char=${line:at:1}
		piece+=$char
		if [[ $char == "\\" && $quote != "'" ]]; then
			((++at))
			word+=${line:at:1} piece+=${line:at:1}
		elif [[ $quote ]]; then
			if [[ $char == "$quote" ]]; then quote='' piece=$outer$piece; else word+=$char; fi
		elif [[ $char == [\'\"] ]]; then
			local outer=$piece
			quote=$char piece=''
		elif [[ $char == [[:space:]\<\>] ]]; then
			if ((at > start)); then
				[[ $redirection || $word$char == [0-9][\<\>] ]] ||
					words+=("$word") starts+=("$start")
				redirection=''
			fi
			[[ $char == [\<\>] ]] && redirection=yes
			word='' piece='' start=$((at + 1))
		else
			word+=$char
			# Readline starts anew at an '@' or a '$', and after any other break.
			[[ $COMP_WORDBREAKS == *"$char"* ]] && piece=${char//[^@$]/}
		fi
	done
	words+=("$word") starts+=("$start")
	[[ ! $redirection ]]
}

# Completes the path that follows $2 in the word. $1 is "file" or "directory".
_kft_paths() {
	local path=${word#"$2"} found rest
	if [[ ! $2 || $2 == *[=:] && $COMP_WORDBREAKS == *"${2: -1}"* && $piece != "$word" ]]; then
		if [[ $1 == file ]]; then compopt -o default; else compopt -o dirnames; fi
		return
	fi
	while IFS= read -r found; do
		[[ $found == "$path"* ]] || continue
		rest=${found#"$path"}
		if [[ -d ${found/#\~/$HOME} ]]; then
			rest+=/
			compopt -o nospace
		fi
		case $quote in
		'') [[ $rest ]] && printf -v rest %q "$rest" ;;
		*) [[ $rest == *[\'\"\\\$\`!]* ]] && continue ;;
		esac
		COMPREPLY+=("$piece$rest")
	done < <(compgen -A "$1" -- "$path")
}

# Hands over to the completion of the workload, which starts at offset $1 of the line.
_kft_program() {
	local rest=$COMP_LINE first=0 spec
	while rest=${rest#"${rest%%[![:space:]]*}"} &&
		((${#COMP_LINE} - ${#rest} < $1 && first < COMP_CWORD)); do
		rest=${rest#"${COMP_WORDS[first++]}"}
	done
	if declare -F _command_offset >/dev/null; then
		_command_offset "$first"
	elif ((first == COMP_CWORD)); then
		compopt -o filenames
		mapfile -t COMPREPLY < <(compgen -c -- "$word")
	else
		local name=${COMP_WORDS[first]##*/}
		spec=$(complete -p -- "$name" 2>/dev/null) || spec="complete -o default $name"
		COMP_WORDS=("${COMP_WORDS[@]:first}") COMP_LINE=${COMP_LINE:$1}
		((COMP_CWORD -= first, COMP_POINT -= $1))
		_kft_follow "${spec% *} " "$name"
	fi
}

# Does what the `complete` command in $1, less its last word, would do for the program $2.
_kft_follow() {
	local rest=$1
	while [[ $rest =~ \ -o\ ([a-z]+)(.*) ]]; do
		rest=${BASH_REMATCH[2]}
		compopt -o "${BASH_REMATCH[1]}"
	done
	if [[ $1 =~ \ -F\ ([^ ]+) ]]; then
		"${BASH_REMATCH[1]}" "$2" "$piece" "${COMP_WORDS[COMP_CWORD - 1]}"
	else
		mapfile -t COMPREPLY < <(eval "compgen ${1#complete }"' -- "$piece"' 2>/dev/null)
	fi
}

# Turns the candidates in `answer` into replies. Only a listing, from which readline inserts
# nothing, can show their help and leave out their start, $1.
_kft_words() {
	local names listing=63
	((${#answer[@]})) || return 0
	if [[ ${COMP_TYPE-} == "$listing" ]] && ((${#answer[@]} > 1)); then
		names=("${answer[@]#"$1"}")
		COMPREPLY+=("${names[@]/$'\t'/  -- }")
		return
	fi
	names=("${answer[@]%%$'\t'*}")
	names=("${names[@]#"$word"}")
	COMPREPLY+=("${names[@]/#/"$piece"}")
	[[ ${answer[0]%%$'\t'*} != *[=:] ]] || ((${#answer[@]} > 1)) || compopt -o nospace
}

# The same for a word that can go on. Readline closes the quote after a sole reply, so that gets a
# twin, and only what they share is inserted.
_kft_parts() {
	local listing=63 cycling=37
	compopt -o nospace
	if [[ $quote != "'" && ${COMP_TYPE-} != "$listing" ]]; then
		answer=("${answer[@]/#"$word$"/"$word\\$"}")
	fi
	_kft_words "$1"
	if [[ $quote && ${COMP_TYPE-} != @("$listing"|"$cycling") ]] && ((${#COMPREPLY[@]} == 1)); then
		COMPREPLY+=("${COMPREPLY[0]} ")
	fi
}

_kft() {
	local words=() starts=() piece='' quote='' answer=() kind detail at=0
	COMPREPLY=()
	_kft_split || { compopt -o default; return 0; }
	if [[ ${words[0]##*/} == sudo ]]; then
		until [[ ${words[at]##*/} == kft ]] || ((at + 1 == ${#words[@]})); do ((++at)); done
	fi
	((at + 1 < ${#words[@]})) || return 0
	compopt +o default +o bashdefault
	local word=${words[-1]}
	# Not from a pipe, which mapfile reads a byte at a time.
	mapfile -t answer <<<"$("${words[at]/#\~\//$HOME/}" __complete "${words[@]:at+1}" 2>/dev/null)"
	IFS=$'\t' read -r kind detail <<<"${answer[0]-}"
	answer=("${answer[@]:1}")
	case $kind in
	files) _kft_paths file "$detail" ;;
	directories) _kft_paths directory "$detail" ;;
	words) _kft_words "$detail" ;;
	parts) _kft_parts "$detail" ;;
	program)
		_kft_program "${starts[at + detail]}"
		_kft_words ''
		;;
	esac
}

complete -F _kft kft

# bash-completion sees through sudo by itself. Without it, sudo's other words complete as before.
if ! declare -F _command_offset >/dev/null && ! complete -p sudo &>/dev/null; then
	complete -o bashdefault -o default -F _kft sudo
fi
