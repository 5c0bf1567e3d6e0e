# The builds for other machines: the static program, and one with no optional feature.
load ../helpers

# alone ARGS...: runs the static kft in a root that has no other file but static workloads.
alone() {
	chroot root /kft "$@" >out 2>err 3>&- 4>&-
}

@test "kft reads the BTF of the kernel and of a module as libbpf does" {
	local core both
	core=$(compare-btf /sys/kernel/btf/vmlinux)
	((core > 50000))
	[[ -f /sys/kernel/btf/overlay ]] || skip 'this kernel has no BTF for modules'
	both=$(compare-btf /sys/kernel/btf/{vmlinux,overlay})
	((both > core))
}

# bats test_tags=any-kernel
@test "the static kft traces, records and reports in a root with no libraries" {
	local folder
	mkdir root root/run root/tmp
	for folder in proc sys dev; do
		mkdir "root/$folder"
		mount --rbind "/$folder" "root/$folder"
		mount --make-rslave "root/$folder"
		later "umount -l $PWD/root/$folder"
	done
	cp "$ROOT/$B/static/kft" "$ROOT/$B/workloads/reads" root
	alone record -G vfs_read -T '*_read*,rw_verify_area' -- /reads 3
	alone report
	equal "$(count ' vfs_read\(\) \{')" 3
	assert_nested
	alone trace -e openat,read /reads 3
	equal "$(cat out err | grep -c 'read(.*/dev/zero>, buf: ".x00"')" 3
	alone probe run 'vfs_read file->f_path.dentry->d_name.name:string' -- /reads 3
	equal "$(count 'name="zero"')" 3
	alone ftrace -T vfs_read --call-graph u -- /reads 3
	equal "$(count '\bmain\b')" 3
}

# bats test_tags=any-kernel
@test "a kft without libbpf says so, and gives the same counts and arguments" {
	PATH=$ROOT/$B/bare:$PATH
	run -1 grep -q libbpf.so "$(command -v kft)"
	trace count -e sys_enter_read --json -- reads 3
	equal "$(query 'map(.count)')" '[3]'
	matches "$(<err)" 'takes every event.*built without libbpf'
	kft trace -e read reads 3 >out 2>&1
	equal "$(count ' read\(.* = 1') $(count 'built without libbpf and clang, so strings')" '3 1'
	kft status >out
	equal "$(count 'tallies +no +needs a kft built with')" 1
	trace -T vfs_read --graph-opts args -- reads 3
	equal "$(count 'vfs_read\(file=0x.*count=1')" 3
}
