# The same 100,000 events to CTF, from each tool's own file. perf may mount tracefs, so it is here.
# shellcheck disable=SC2154 # race sets ms
event=syscalls:sys_enter_getsid
kft record -m 16M -e "$event" -- marks 100000 2>err
perf record -o perf.data -q -m 16M -B -N --no-bpf-event -e "$event" -- marks 100000
if perf data convert -i perf.data -f --to-ctf theirs 2>err && [[ -d theirs ]]; then
	race kft 'kft convert -f --to-ctf ours' perf 'perf data convert -i perf.data -f --to-ctf theirs'
	versus 'ctf, events a second' k $((100000 / ms[kft])) 'perf data convert' $((100000 / ms[perf])) '>= 1'
else
	echo 'this perf cannot write CTF'
fi
