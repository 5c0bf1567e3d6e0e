# count --by a task's name and a field, beside awk's tally of trace-cmd's text from the same file.
file=$RECORDINGS/events.dat
count=(kft report count --by 'comm,bytes_alloc' --csv)
cat >tally.awk <<'AWK'
/ \[[0-9]+\] / {
	comm = $1 ~ /:$/ ? $2 : $1 # after any instance's name
	sub(/-[0-9]+$/, "", comm)
	n[comm "," (match($0, /bytes_alloc=[0-9]+/) ? substr($0, RSTART + 12, RLENGTH - 12) : "")]++
}
END { for (key in n) print key "," n[key] }
AWK

# timed NAME CODE: adds a line to NAME.times, with the elapsed and the CPU milliseconds.
timed() {
	local TIMEFORMAT='%3R %3U %3S'
	{ time eval "$2" >"$1.csv" 2>"$1.err"; } 2>&1 |
		awk '{ printf "%.0f %.0f\n", $1 * 1000, ($2 + $3) * 1000 }' >>"$1.times"
}

# median NAME COLUMN
median() {
	cut -d ' ' -f "$2" "$1.times" | sort -n | sed -n "$(((RUNS + 1) / 2))p"
}

# by_size NAME: trace-cmd has one name for each task id, so only the field's counts can be compared.
by_size() {
	awk -F , '$2 ~ /^[0-9]+$/ { n[$2] += $3 } END { for (size in n) print size, n[size] }' "$1.csv" | sort
}

for ((run = 0; run < RUNS; run++)); do
	timed kft "${count[*]} -i '$file'"
	timed peer "trace-cmd report -i '$file' | awk -f tally.awk"
done
diff <(by_size kft) <(by_size peer)
for what in 1:elapsed 2:CPU; do
	versus "count, $(events_in "$file"), ${what#*:}" ms "$(median kft "${what%:*}")" 'trace-cmd | awk' \
		"$(median peer "${what%:*}")" '<= 0.05'
done

repeat-recording "$file" 10 long.dat
versus "memory, count, $(events_in long.dat)" MB "$(peak "${count[@]}" -i long.dat)" 'kft, a tenth' \
	"$(peak "${count[@]}" -i "$file")" 1
for millions in 1 2; do
	odd-recording crowd "${millions}000000" 2 10 >"$millions.stream"
done
versus 'memory, count, 2M keys' MB "$(peak kft report count --by comm,n --csv -i 2.stream)" 'kft, 1M keys' \
	"$(peak kft report count --by comm,n --csv -i 1.stream)" '<= 2'
