# User and kernel stacks on 100,000 events, recorded and printed once, with equal buffers. The
# workload shares one CPU with the tracer and gives way to it, so that neither tracer loses any.
events=100000
event=syscalls:sys_enter_getsid
workload=(chrt --idle 0 callers threads 1 "$events")

with_kft() {
	kft record --call-graph uk -m 8M -e "$event" -- "${workload[@]}"
	kft report
}

with_perf() {
	perf record -o perf.data -B -N --no-bpf-event --call-graph dwarf -m 8M -e "$event" -- "${workload[@]}"
	perf script -i perf.data --no-inline
}

declare -A took stacks
for tool in kft perf; do
	start=${EPOCHREALTIME/./}
	stacks[$tool]=$(taskset -pc 0 "$BASHPID" >/dev/null && "with_$tool" 2>err | grep -c ' path_')
	took[$tool]=$(((${EPOCHREALTIME/./} - start) / 1000))
done
versus 'stacks, delivered' '' "${stacks[kft]}" perf "${stacks[perf]}" '>= 1'
versus 'stacks, record and report' ms "${took[kft]}" perf "${took[perf]}" '<= 1'
versus 'stacks, file' KB "$(du -k trace.dat | cut -f 1)" perf "$(du -k perf.data | cut -f 1)" '<= 0.05'
