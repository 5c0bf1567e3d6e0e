# record.bash FOLDER: run in a guest, it makes the recordings that the native benchmarks read.
set -euo pipefail
folder=$(realpath "$1")
cd "$(mktemp -d)"

# Forks, execs, page faults, pipes, files and timers, so that no few functions or events dominate.
cat >work <<'END'
for ((round = 0; round < $1; round++)); do
	seq 2000 | sort -r | gzip >numbers.gz
	ls -lR /proc/sys/vm /proc/self/ >listing 2>&1
	dd if=/dev/zero of=zeros bs=4K count=300 status=none
	sleep 0.01
done
END

# large NAME ROUNDS OPTION...: a recording of at least five million events, with more rounds if need be.
large() {
	local name=$1 rounds=$2 events=0
	shift 2
	while ((events < 5000000)); do
		((events == 0)) || rounds=$((rounds * 5500000 / events + 1))
		kft record -o "$name.dat" -m 128M "$@" -- bash work "$rounds"
		events=$(kft report --header "$name.dat" | awk '$1 == "events" { print $2 }')
	done
}

kft record -o small.dat -e syscalls:sys_enter_read -- reads 100
trace-cmd record -o small-peer.dat -e syscalls:sys_enter_read -F reads 100
trace-cmd record -o graph-peer.dat -b 200000 -p function_graph -c -F bash work 5
large graph 5 -t function_graph
large events 200 -a -e 'sched:*,kmem:*,syscalls:*,irq:*,timer:*,filemap:*,signal:*,exceptions:*'
# The folder appears only once it is whole.
mkdir -p "$folder.new"
cp ./*.dat "$folder.new"
mv "$folder.new" "$folder"
