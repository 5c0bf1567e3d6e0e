# Adding a typed probe, beside bpftrace attaching the same one. Each is timed from its start until
# the probe is in place; removing it is left out for both.
# shellcheck disable=SC2016 # the dollars are the probes'
spec='bench=vfs_read name=file->f_path.dentry->d_name.name:string count'
program='kprobe:vfs_read /pid == 0/ { printf("%s %lu\n", str(((struct file *)arg0)->f_path.dentry->d_name.name), arg2); }'

clock=("$(command -v date)" +%s%6N)

with_kft() {
	kft probe add "$spec" >/dev/null
	"${clock[@]}"
	kft probe del probe:bench >/dev/null
}

# It starts the command once the probe is attached, and ends with it.
with_bpftrace() {
	bpftrace -q -e "$program" -c "${clock[*]}"
}

for ((run = 0; run <= RUNS; run++)); do
	for tool in kft bpftrace; do
		start=${EPOCHREALTIME/./}
		armed=$("with_$tool")
		((run == 0)) || echo $(((armed - start) / 1000)) >>"$tool.ms"
	done
done

median() {
	sort -n "$1" | sed -n "$(((RUNS + 1) / 2))p"
}

versus 'add a typed probe' ms "$(median kft.ms)" bpftrace "$(median bpftrace.ms)" '<= 0.2'
