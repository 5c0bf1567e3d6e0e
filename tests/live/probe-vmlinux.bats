#!/usr/bin/env bats
# Probes by the DWARF of Debian's Linux 6.1. Documentation/testing.md says how to get it.
# shellcheck disable=SC2016 # the dollar signs are jq's
# bats file_tags=slow
load ../helpers

setup_file() {
	local files=$ROOT/${B:-build}/kernel-debug
	[[ $(uname -r) == 6.1.* && -f $files/boot/vmlinux-$(uname -r) ]] ||
		skip "$files does not have this kernel's DWARF"
	cp -r "$files"/* /usr/lib/debug/
	modprobe null_blk nr_devices=0
}

teardown_file() {
	rm -rf /usr/lib/debug/{boot,lib/modules}
	modprobe -r null_blk
}

# The address and the fetch arguments, without types, of each definition on stdin.
definitions() {
	local place arguments symbol
	sed -nE "s/.*p:probe\/[^ ]+ ([a-z_]+:)?([^']*).*/\2/p" | sed -E 's/:[a-z0-9]+//g' |
		while read -r place arguments; do
			symbol=$(grep -m 1 -E " ${place%+*}(	|\$)" /proc/kallsyms)
			printf '%x %s\n' $((0x${symbol%% *} + ${place#*+})) "$arguments"
		done | sort
}

# agrees [-m MODULE] SPEC
agrees() {
	kft probe add -n "$@" 2>err | definitions >ours
	[[ -s ours ]]
	equal "$(<ours)" "$(perf probe "${@:1:$#-1}" -D "${!#}" | definitions)"
}

@test "lines, locals and inlined functions are where perf probe has them" {
	agrees 'vfs_read:12 count ret file->f_mode'
	agrees 'fs/read_write.c:470 count file->f_flags'
	# This line is in getname_flags.part.0.
	agrees 'getname_flags:22 len'
	agrees -m null_blk 'null_handle_throttled cmd'
}

@test "variables have the workload's values, in an inlined function too" {
	head -c 50 /dev/zero >fifty
	kft probe run --json -o out 'new_sync_read len name=filp->f_path.dentry->d_name.name:string' \
		'vfs_read:23 ret' 'getname_flags:22 len' -- head -c 77 fifty >copy 2>err
	equal "$(query 'map(.fields | del(.__probe_ip)) | .[index({len: 77, name: "fifty"}) - 1:][:3]')" \
		'[{"len":5},{"len":77,"name":"fifty"},{"ret":50}]'
}

@test "a module's global is where kallsyms has it, and a per-CPU variable is refused" {
	matches "$(kft probe add -n 'null_init_hctx:0 g_queue_mode')" \
		"g_queue_mode=\\+0\\(.0x$(grep -w g_queue_mode /proc/kallsyms | cut -d ' ' -f 1)\\)"
	run -1 kft probe add 'nr_processes:5 process_counts'
	matches "$output" 'is per-CPU'
}

# fs/binfmt_elf.c is compiled twice, so no name near this function tells the copies apart.
@test "a line of a file that is compiled twice fires in the copy that runs" {
	# Tracing starts after the shell's own exec.
	kft probe run --json -o out 'load_elf_binary:20' -- sh -c 'exec /bin/true' 2>err
	matches "$(<err)" 'probed at 2 places'
	equal "$(query 'map(select(.event == "probe:load_elf_binary")) | length')" 1
}
