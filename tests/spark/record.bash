# record.bash FOLDER: run in a guest, it records one job on 100 hosts. On one of them, chosen at
# random, two reads stall. The file `planted` has that host's name.
set -euo pipefail
folder=$(realpath "$1")
cd "$(mktemp -d)"

slow=$((RANDOM % 100))
for ((number = 0; number < 100; number++)); do
	echo "node$number" >/proc/sys/kernel/hostname
	# The name of a file says nothing of its host.
	kft record -o "$(mktemp -u XXXXXXXX.dat)" -m 256K -t function_graph \
		-T vfs_read,rw_verify_area,do_sys_openat2,do_filp_open \
		-- slow-reads $((200 + RANDOM % 200)) $((number == slow ? 1500 : 1))
done
echo "node$slow" >planted
# The folder appears only once it is whole.
mkdir -p "$folder.new"
cp ./* "$folder.new"
chmod a+r "$folder.new"/*
mv "$folder.new" "$folder"
