# The terminal browser, on 50 thousand and 50 million events of one graph, beside `report profile`.
# shellcheck disable=SC2154 # race sets ms
screen() {
	tmux -f /dev/null -S "$PWD/tmux" "$@"
}

# until_shown REGEX: the milliseconds from the start until the screen has it.
until_shown() {
	until screen capture-pane -p | grep -qE "$1"; do sleep "${2:-0}"; done
	echo $(((${EPOCHREALTIME/./} - start) / 1000))
}

# open FILE: prints the time to the first screen and to the last, the peak MB, and the MB on disk.
open() {
	local start=${EPOCHREALTIME/./} first last pid
	pid=$(screen new-window -P -F '#{pane_pid}' "exec kft report browse $1")
	first=$(until_shown '^> ')
	last=$(until_shown '^[^>]*[^:] [0-9]+ events( +! notes)?$' 0.02)
	echo "$first $last $(awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$pid/status")" \
		"$(find -L "/proc/$pid/fd" -type f -links 0 -printf '%s\n' | awk '{ sum += $1 } END { print int(sum / 1e6) }')"
	screen kill-window
}

# medians FILE: of each of those figures.
medians() {
	local run column
	for ((run = 0; run < RUNS; run++)); do open "$1"; done >runs
	for column in 1 2 3 4; do
		cut -d ' ' -f "$column" runs | sort -n | sed -n "$(((RUNS + 1) / 2))p"
	done | xargs
}

count_events() {
	kft report --header "$1" | awk '$1 == "events" { print $2 }'
}

repeat-recording "$RECORDINGS/graph.dat" $((50000000 / $(count_events "$RECORDINGS/graph.dat") + 1)) large.dat
end=$(kft report --json "$RECORDINGS/graph.dat" | sed -n '50000{p;q}' | jq .ts) || true
kft convert -i "$RECORDINGS/graph.dat" --time ",${end}ns" --to-dat small.dat 2>/dev/null
small="$(count_events small.dat) events"
screen new-session -d -x 80 -y 24
read -r small_first _ small_peak _ < <(medians small.dat)
read -r first last peak disk < <(medians large.dat)
screen kill-server
race profile 'kft report profile large.dat'
versus "first screen, $(events_in large.dat)" ms "$first" "$small" "$small_first" 'about 1'
versus '  reading it all' ms "$last" 'report profile' "${ms[profile]}" none
versus '  peak memory' MB "$peak" "$small" "$small_peak" none
versus '  the index on disk' MB "$disk" 'the recording' $(($(stat -c %s large.dat) / 1000000)) none
