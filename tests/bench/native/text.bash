# A profile of a graph's text, against a script that totals the same durations.
cat >default.awk <<'AWK'
# The default columns: " 0) + 12.345 us   |    name();". A switch says whose calls follow.
BEGIN { FS = "|" }
NF == 1 {
	if (split($0, word, " ") == 4 && word[3] == "=>") {
		cpu = word[1] + 0
		if (!(cpu in task)) {
			old = word[2]
			sub(/.*-/, "", old)
			id[old] = "cpu" cpu
		}
		sub(/.*-/, "", word[4])
		task[cpu] = word[4] in id ? id[word[4]] : word[4]
	}
	next
}
{
	cpu = $1 + 0
	who = cpu in task ? task[cpu] : "cpu" cpu
	if ((open = index($2, "("))) {
		match($2, /[^ ]/)
		name = substr($2, RSTART, open - RSTART)
		if (index($2, "{")) {
			stack[who, ++depth[who]] = name
			next
		}
	} else if (depth[who] && index($2, "}")) {
		name = stack[who, depth[who]--]
	} else {
		next
	}
	count[name]++
	total[name] += substr($1, 7)
}
END { for (name in count) printf "%s %d %.3f\n", name, count[name], total[name] }
AWK

cat >named.awk <<'AWK'
# With funcgraph-proc and funcgraph-tail, each line that has a duration names its function.
BEGIN { FS = "|" }
index($2, "us") {
	split($3, word, " ")
	name = word[1] == "}" ? word[3] : (open = index(word[1], "(")) ? substr(word[1], 1, open - 1) : word[1]
	count[name]++
	total[name] += substr($2, 3)
}
END { for (name in count) printf "%s %d %.3f\n", name, count[name], total[name] }
AWK

# A guest takes many minutes to print this much. kft's layout is the kernel's with those two options,
# and the kernel's default one is made from it.
kft report -i "$RECORDINGS/graph.dat" | sed -n '/cut/d; 1,2000000p' >named.txt
mawk -F '|' '{
	split($1, word, " ")
	cpu = word[1]
	if (cpu in task && task[cpu] != word[2])
		printf " %s\n %s %s => %s\n %s\n\n", rule, cpu, task[cpu], word[2], rule
	task[cpu] = word[2]
	sub(/} .*/, "}", $3)
	print " " cpu $2 "|" $3
}' rule=------------------------------------------ named.txt >default.txt

for columns in default named; do
	# The script must do the same work: the function with the most calls has the same figures.
	read -r name count total < <(mawk -f $columns.awk $columns.txt | sort -k 2nr | sed -n 1p)
	kft report profile --json $columns.txt | jq -es --arg name "$name" \
		"map(select(.func == \$name))[0] | (.count / $count - 1 | fabs) < 0.001 and
			(.total / 1000 / $total - 1 | fabs) < 0.001" >/dev/null
	race kft "kft report profile $columns.txt" peer "mawk -f $columns.awk $columns.txt"
	both_times "profile of text, $columns" kft mawk peer '<= 0.33'
done
for _ in {1..10}; do cat default.txt; done >long.txt
versus 'memory, ten times the text' MB "$(peak kft report profile long.txt)" \
	'kft, a tenth' "$(peak kft report profile default.txt)" flat
