#!/usr/bin/env bats
# What kft says that a probe can read, in `kft probe vars` and in completion.
# shellcheck disable=SC2016,SC2154 # the dollar signs are kft's; `run` sets $stderr
# bats file_tags=any-kernel
load ../helpers
load ../shells

@test "vars gives the prototypes of the kernel's source, to anyone" {
	as_nobody probe vars vfs_read >out
	matches "$(head -1 out)" \
		'^ssize_t vfs_read\(struct file \*file, char .*\*buf, size_t count, loff_t \*pos\)$'
	grep -E '^count +size_t +\$arg3$' out
	grep -E '^\$retval +ssize_t ' out
	if kernel_has module-btf; then
		kft probe vars --json v9fs_vfs_lookup >out
		equal "$(query 'map(select(.kind == "parameter") | .module + ":" + .name)')" \
			'["9p:dir","9p:dentry","9p:flags"]'
	fi
	kft probe vars --csv sys_openat >out
	equal "$(grep ,parameter, out | cut -d, -f4 | xargs)" 'dfd filename flags mode'
	grep -F ',variable,$retval,long' out
}

@test "a member is at the offset that vars gives" {
	needs_feature current
	kft probe vars --json 'sys_getpid $current' >members
	local offset
	offset=$(query '.[] | select(.name == "$current->tgid") | .offset' members)
	kft probe run --json "sys_getppid id=+$offset(\$current):s32" -- sh -c 'echo $$ >id' >out
	equal "$(query 'map(.fields.id) | unique[]')" "$(<id)"
}

@test "vars names a wrong member, and says what works without BTF" {
	run -1 kft probe vars 'vfs_read file->f_pth'
	matches "$output" "no member 'f_pth'.*'f_path'"
	run -0 --separate-stderr unshare -m sh -c \
		'mount -t tmpfs none /sys/kernel/btf && kft probe vars vfs_read'
	matches "$stderr" 'no type information.*\$argN'
	[[ $output == *'$argN'* && $output != *'struct file'* ]]
}

@test "functions, parameters and members complete" {
	equal "$(candidates probe add sys_getpi)" sys_getpid
	equal "$(candidates probe add --module 9p v9fs_vfs_looku | head -n 1)" v9fs_vfs_lookup
	needs_feature module-btf
	equal "$(candidates probe add 'v9fs_vfs_lookup d=den')" 'v9fs_vfs_lookup d=dentry'
	equal "$(candidates ftrace --probe 'vfs_read $current->real_pa')" \
		'vfs_read $current->real_parent'
	tab_gives "kft probe add 'vfs_read file->f_path.den" \
		"kft probe add 'vfs_read file->f_path.dentry" bash
}
