# measure.bash BENCHMARK...: runs each in an empty folder, with these helpers.
set -euo pipefail
ROOT=$PWD

# race NAME COMMAND [NAME COMMAND]...: runs the commands in turn, RUNS times after one round to warm
# up, so that a slow spell hits them alike. Leaves each one's medians in ms[NAME] and cpu_ms[NAME].
declare -A ms cpu_ms
race() {
	local -A times=() cpu_times=()
	local words=("$@") run i elapsed user system TIMEFORMAT='%3R %3U %3S'
	for ((run = 0; run <= RUNS; run++)); do
		for ((i = 0; i < $#; i += 2)); do
			{ time eval "${words[i + 1]}" >race.out 2>race.err; } 2>race.time ||
				{ cat race.err && return 1; }
			read -r elapsed user system <race.time
			((run == 0)) || times[${words[i]}]+="$((10#${elapsed/./}))"$'\n'
			((run == 0)) || cpu_times[${words[i]}]+="$((10#${user/./} + 10#${system/./}))"$'\n'
		done
	done
	for i in "${!times[@]}"; do
		ms[$i]=$(printf %s "${times[$i]}" | sort -n | sed -n "$(((RUNS + 1) / 2))p")
		cpu_ms[$i]=$(printf %s "${cpu_times[$i]}" | sort -n | sed -n "$(((RUNS + 1) / 2))p")
	done
}

# both_times WHAT NAME PEER_NAME PEER GOAL: two names from a race, by elapsed and by CPU time.
both_times() {
	versus "$1" ms "${ms[$2]}" "$3" "${ms[$4]}" "$5"
	versus '  its CPU time' ms "${cpu_ms[$2]}" "$3" "${cpu_ms[$4]}" none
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

# The helpers below are for counted/, where a nanosecond is an instruction of the whole machine.
SHORT=20000 LONG=520000

# use_instruction_clock: copies ./kft and ./reads, since a wait for the host's files would make the
# clock jump. Sets BARE to the instructions of a read with no tracing.
use_instruction_clock() {
	cp "$(command -v kft)" "$(command -v reads)" .
	# The guest is still finishing its boot during the first run.
	per_read >/dev/null
	BARE=$(per_read)
}

# per_read: the instructions for each read, as the machine is now. The difference cancels the start-up.
per_read() {
	local start middle end
	./reads 1
	start=${EPOCHREALTIME/./}
	./reads "$SHORT"
	middle=${EPOCHREALTIME/./}
	./reads "$LONG"
	end=${EPOCHREALTIME/./}
	awk -v us="$((end - middle - (middle - start)))" -v reads="$((LONG - SHORT))" \
		'BEGIN { print 1000 * us / reads }'
}

# The time that the one CPU has not been idle, to 10 ms. The clock jumps only while it is idle.
busy_us() {
	awk '{ printf "%.0f", ($1 - $2) * 1e6 }' /proc/uptime
}

# cost_of TRACER...: the instructions that a tracer, which runs a command, adds to each read. The
# first figure is by the command's own clock. The second includes the work left for the tracer's end.
cost_of() {
	local reads start ran=() all=()
	for reads in 1 "$SHORT" "$LONG"; do
		start=$(busy_us)
		# shellcheck disable=SC2016 # the inner shell expands it
		"$@" bash -c 's=${EPOCHREALTIME/./}; ./reads $0; echo $((${EPOCHREALTIME/./} - s)) >ran' \
			"$reads" >out 2>err || { cat err >&2 && return 1; }
		all+=($(($(busy_us) - start))) ran+=("$(<ran)")
	done
	awk -v ran=$((ran[2] - ran[1])) -v all=$((all[2] - all[1])) -v reads=$((LONG - SHORT)) \
		-v bare="$BARE" 'BEGIN { printf "%.0f %.0f\n", 1000 * ran / reads - bare, 1000 * all / reads - bare }'
}

for benchmark; do
	folder=$(mktemp -d)
	# shellcheck source=/dev/null
	(cd "$folder" && source "$ROOT/$benchmark")
	rm -rf "$folder"
done
