# measure.bash BENCHMARK...: runs each in an empty folder, with these helpers.
set -euo pipefail
ROOT=$PWD

# race NAME COMMAND [NAME COMMAND]...: runs the commands in turn, RUNS times after one round to warm
# up, so that a slow spell hits them alike. Leaves each one's median in ms[NAME].
declare -A ms
race() {
	local -A times=()
	local words=("$@") run i start
	for ((run = 0; run <= RUNS; run++)); do
		for ((i = 0; i < $#; i += 2)); do
			start=${EPOCHREALTIME/./}
			eval "${words[i + 1]}" >race.out 2>race.err || { cat race.err && return 1; }
			((run == 0)) || times[${words[i]}]+="$(((${EPOCHREALTIME/./} - start) / 1000))"$'\n'
		done
	done
	for i in "${!times[@]}"; do
		# shellcheck disable=SC2034 # the benchmarks read it
		ms[$i]=$(printf %s "${times[$i]}" | sort -n | sed -n "$(((RUNS + 1) / 2))p")
	done
}

# took COMMAND...: the median milliseconds that 100,000 quick reads take under it, by their own clock.
took() {
	local run
	for ((run = 0; run < RUNS; run++)); do
		"$@" bash -c 'TIMEFORMAT=%3R; { time reads 100000; } 2>took' >/dev/null 2>err
		tr -d . <took
	done | sort -n | awk '{ ms[NR] = $1 } END { print ms[int((NR + 1) / 2)] + 0 }'
}

# versus WHAT UNIT KFT PEER_NAME PEER GOAL: one line, with kft's figure as a multiple of the peer's.
versus() {
	awk -v what="$1" -v unit="$2" -v kft="$3" -v name="$4" -v peer="$5" -v goal="$6" 'BEGIN {
		printf "%-32s kft %8s %-3s %-18s %8s %-3s %7.2fx  goal: %s\n",
			what, kft, unit, name, peer, unit, peer ? kft / peer : 0, goal
	}'
}

# peak COMMAND...: its peak resident memory in MB.
peak() {
	/usr/bin/time -o peak.kb -f %M "$@" >/dev/null 2>peak.err
	echo $(($(<peak.kb) / 1024))
}

# events_in RECORDING: how many it has, such as 5.2M.
events_in() {
	kft report --header -i "$1" | awk '$1 == "events" { printf "%.1fM", $2 / 1e6 }'
}

for benchmark; do
	folder=$(mktemp -d)
	# shellcheck source=/dev/null
	(cd "$folder" && source "$ROOT/$benchmark")
	rm -rf "$folder"
done
