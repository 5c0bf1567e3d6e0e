# make_slow_disk: sets DISK to a block device that takes 2 ms for each request, until the test ends.
make_slow_disk() {
	local config=/sys/kernel/config/nullb/slow setting
	modprobe null_blk nr_devices=0
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	mkdir "$config"
	later "rmdir $config"
	for setting in size=8 irqmode=2 completion_nsec=2000000 power=1; do
		echo "${setting#*=}" >"$config/${setting%=*}"
	done
	DISK=/dev/slow
	[[ -b $DISK ]] || DISK=/dev/nullb$(<"$config/index")
}
