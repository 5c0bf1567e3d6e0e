# The time that tracing adds to 100,000 quick reads, by the workload's own clock, and the share shown.
CALLS=100000

shown() {
	grep -cE 'read\(.* 1\) += 1$' calls | awk -v all="$CALLS" '{ printf "%.1f", 100 * $1 / all }'
}

bare=$(took env)
kft=$(($(took kft trace -o calls) - bare)) kft_shown=$(shown)
for peer in 'strace -f:<= 0.033' 'perf trace:<= 1'; do
	read -ra words <<<"${peer%:*}"
	versus 'trace, time added' ms "$kft" "${peer%:*}" \
		"$(($(took "${words[@]}" -o calls) - bare))" "${peer#*:}"
	versus 'trace, calls shown' % "$kft_shown" "${peer%:*}" "$(shown)" 'all'
done
