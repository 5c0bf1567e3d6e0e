# Adding a probe by its parameters' names, beside bpftrace attaching the same one. Each is timed from
# its start until the probe is in place; removing it is left out for both.
# shellcheck disable=SC2016 # the dollars are the probes'
clock=("$(command -v date)" +%s%6N)

with_kft() {
	kft probe add "${words[@]}" >/dev/null
	"${clock[@]}"
	kft probe del bench:bench >/dev/null
}

# It starts the command once the probe is attached, and ends with it.
with_bpftrace() {
	bpftrace -q -e "$program" -c "${clock[*]}"
}

median() {
	sort -n "$1" | sed -n "$(((RUNS + 1) / 2))p"
}

# compare WHAT GOAL BPFTRACE_PROGRAM KFT_ARG...
compare() {
	local program=$3 words=("${@:4}") run tool start armed
	rm -f ./*.ms
	for ((run = 0; run <= RUNS; run++)); do
		for tool in kft bpftrace; do
			start=${EPOCHREALTIME/./}
			armed=$("with_$tool")
			((run == 0)) || echo $(((armed - start) / 1000)) >>"$tool.ms"
		done
	done
	versus "$1" ms "$(median kft.ms)" bpftrace "$(median bpftrace.ms)" "$2"
}

# bpftrace's libraries are cached after the first round, but the checkout's files never are.
cp "$(command -v kft)" "$(command -v variables-O2)" .
PATH=$PWD:$PATH

compare 'add a typed probe' '<= 0.2' \
	'kprobe:vfs_read /pid == 0/ { printf("%s %lu\n", str(((struct file *)arg0)->f_path.dentry->d_name.name), arg2); }' \
	'bench:bench=vfs_read name=file->f_path.dentry->d_name.name:string count'
compare 'add a probe by name, program' '< 0.33' \
	"uprobe:$PWD/variables-O2:scalars"' { printf("%ld\n", args->big); }' \
	-x ./variables-O2 'bench:bench=scalars big'
