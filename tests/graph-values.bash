# Compares a recording's arguments, callers and return values with the kernel's own text.

# Puts "KEY=NUMBER" words in one base, and cuts them to an int: the kernel prints whole registers.
as_ints() {
	local words word
	while read -ra words; do
		for word in "${words[@]}"; do
			[[ ! $word =~ =(-?[0-9].*) ]] || word=${word%%=*}=$((BASH_REMATCH[1] & 0xffffffff))
			printf '%s ' "$word"
		done
		echo
	done
}

# A line for each entry, with its caller and first three arguments, and one for each exit.
calls_in_recording() {
	kft report --json "$1" | jq -r '.fields | if has("duration")
		then "\(.func) ret=\(.retval // "none")"
		else [.func, .caller, (.args | to_entries[:3][] | "\(.key)=\(.value)")] | join(" ") end' | as_ints
}

# The kernel also prints a register for release_sock(), which returns nothing.
calls_in_text() {
	sed -n 's/^[^#][^|]*| *//p' "$1" | jq -Rr '
		(capture("^(?<func>\\w+)\\((?<args>.*)\\).* <-(?<caller>[\\w.]+)") |
			[.func, .caller] + (.args | split(", ")[:3]) | join(" ")),
		(capture("^(} /\\* )?(?<func>\\w+).* ret=(?<ret>\\S+)") |
			"\(.func) ret=\(if .func == "release_sock" then "none" else .ret end)")' | as_ints
}

# values_agree RECORDING TEXT: both are of `keepidle 5 0 7`.
values_agree() {
	calls_in_recording "$1" >ours
	calls_in_text "$2" | diff ours -
	equal "$(sed -n 's/^tcp_sock_set_keepidle_locked.* \(val\|ret\)=//p' ours | xargs)" \
		"5 0 0 $((-22 & 0xffffffff)) 7 0"
}
