# Adding a typed probe, beside bpftrace attaching the same one. Each is timed from its start until
# the probe is in place; removing it is left out for both.
# shellcheck disable=SC2016 # the dollars are the probes'
spec='bench=vfs_read name=file->f_path.dentry->d_name.name:string count'
program='BEGIN { printf("armed\n"); }
kprobe:vfs_read /pid == 0/ { printf("%s %lu\n", str(((struct file *)arg0)->f_path.dentry->d_name.name), arg2); }'

with_kft() {
	kft probe add "$spec" >/dev/null
	armed=${EPOCHREALTIME/./}
	kft probe del probe:bench >/dev/null
}

# bpftrace shows what BEGIN printed only once every other probe is attached.
with_bpftrace() {
	local line stream
	exec {stream}< <(exec bpftrace -q -B line -e "$program")
	read -r -u "$stream" line
	armed=${EPOCHREALTIME/./}
	[[ $line == armed ]]
	kill "$!"
	wait "$!" || true
	exec {stream}<&-
}

for ((run = 0; run <= RUNS; run++)); do
	for tool in kft bpftrace; do
		start=${EPOCHREALTIME/./}
		"with_$tool"
		((run == 0)) || echo $(((armed - start) / 1000)) >>"$tool.ms"
	done
done

median() {
	sort -n "$1" | sed -n "$(((RUNS + 1) / 2))p"
}

versus 'add a typed probe' ms "$(median kft.ms)" bpftrace "$(median bpftrace.ms)" '<= 0.2'
