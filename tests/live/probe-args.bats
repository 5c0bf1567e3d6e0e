# What a probe records, against values that the workload knows.
# shellcheck disable=SC2016 # a spec's $ is kft's
load ../helpers

# probe_run ARGS...: leaves JSON in out.
probe_run() {
	timeout -k 5 "$PATIENCE" kft probe run --json "$@" >out 2>err 3>&- 4>&-
}

# events NAME FILTER: asks jq about the array of one probe's events.
events() {
	query "map(select(.event | endswith(\":$1\"))) | $2"
}

@test "getpid returns the pid that \$current has, typed and raw" {
	needs_feature current
	local offset
	offset=$(kft probe add --dry-run 'sys_getpid pid=$current->pid' 2>err |
		grep -oP ' pid=\+\K[0-9]+' | head -1)
	later "kft probe del 'sys_getpid*' raw"
	kft probe add 'sys_getpid%return ret=$retval:s32 pid=$current->pid' \
		"raw=sys_getpid%return ret=\$retval:s32 pid=+$offset(\$current):s32"
	trace --json -e probe:sys_getpid -e probe:raw -- \
		perl -e 'open F, ">pid"; print F syscall $ENV{GETPID}'
	local pid
	pid=$(<pid)
	equal "$(events sys_getpid__return 'map(.fields | [.ret, .pid]) | unique')" "[[$pid,$pid]]"
	equal "$(events raw 'map(.fields | [.ret, .pid]) | unique')" "[[$pid,$pid]]"
}

@test "every type and form gives the workload's values, also beside \$cpu and \$current" {
	local args='count at=pos[0] name=file->f_path.dentry->d_name.name:string short=file:%pD
		mode=file->f_inode->i_mode uid=file->f_inode->i_uid reg=%'"$THIRD"':u32 third=$arg3:u16
		s8=+0(buf):s8 s16=+0(buf):s16 s32=+0(buf):s32 s64=+u0(buf):s64 u8=+0(buf):u8
		u16=+0(buf):u16 u32=+0(buf):u32 u64=+8(buf):u64 x8=+8(buf):x8 x16=+8(buf):x16
		x32=+8(buf):x32 bytes=+8(buf):u8[3] bits=+8(buf):b3@2/8 text=+16(buf):ustring
		words=+24(buf):string[2] comm=$comm top=$stack0 same=+0($stack) caller=$stack0:symstr
		ops=file->f_op:symbol digits=@hex_asc:string minus=\-5:s32'
	local want='{"count":40,"at":77,"name":"known","short":"known","mode":33152,"uid":0,"reg":40,
		"third":40,"s8":-2,"s16":-2,"s32":-2,"s64":-2,"u8":254,"u16":65534,"u32":4294967294,
		"x8":180,"x16":692,"x32":67306164,"bytes":[180,2,3],"bits":5,"text":"inline",
		"words":["one","two"],"comm":"probed","digits":"0123456789abcdef","minus":-5}'
	local event current='task=$current->comm $current->static_prio
		$current->sched_reset_on_fork $current->in_execve
		exe=$current->mm->exe_file->f_path.dentry->d_name.name:string'
	kernel_has current || current=
	[[ $HOSTTYPE == x86_64 ]] || args=${args/caller=\$stack0/caller=%lr}
	local offset='\+0x[0-9a-f]+/0x[0-9a-f]+'
	kernel_has symstr || args=${args/:symstr/:symbol} offset=
	probe_run "plain=vfs_write $args" "mixed=vfs_write $args \$cpu $current" \
		'sys_pwrite64 $params first=buf[8]:u8' 'do_sys_openat2%return ret=$retval' \
		'sys_openat dfd filename:string' -- probed values
	for event in plain mixed; do
		equal "$(events "$event" "map(.fields as \$got | $want | to_entries[] |
			select(.value != \$got[.key]) | [.key, \$got[.key]])")" '[]'
		equal "$(events "$event" 'map(.fields | .top == .same)')" '[true]'
		matches "$(events "$event" '.[0].fields.caller')" "pwrite64$offset\$"
		matches "$(events "$event" '.[0].fields.ops')" '^shmem_file_operations'
	done
	# jq would round it.
	equal "$(count '"u64":578437695752307380,')" 2
	[[ ! $current ]] || equal "$(events mixed '.[0].fields | [.task, .exe, .static_prio, .sched_reset_on_fork,
		.in_execve]')" '["probed","probed",127,1,0]'
	equal "$(events sys_pwrite64 'map(.fields | [.count, .pos, .first])')" '[[40,77,180]]'
	equal "$(events sys_openat '.[-1].fields | [.dfd, .filename]')" '[-100,"/no/such"]'
	equal "$(events do_sys_openat2__return '.[-1].fields.ret')" -2
}

@test "\$cpu and \$current follow threads that move, and can be filtered on" {
	needs_feature current
	trace --json --probe 'all=sys_getsid want=pid $cpu tid=$current->pid $current->tgid' \
		--probe 'one=sys_getsid want=pid on=$cpu name=$current->comm' \
		-f 'on == 1 && name == "probed"' -- probed hop 4 50
	equal "$(events all 'map(select(.fields.cpu == .cpu and .fields.want == .cpu and
		.fields.tid == .tid and .fields.tgid != .tid)) | length')" 200
	equal "$(events all 'map([.tid, .cpu]) | unique | length')" 8
	equal "$(events one 'map(.cpu) | [length, unique]')" '[100,[1]]'
}

# bats test_tags=any-kernel
@test "a user probe reads registers, the stack and untouched pages" {
	local args='a=$arg1:s32 text=$arg2:string f=$arg6:s64 g=$arg7:s64 h=$arg8:string slot=$stack1:u8'
	local current='$current->pid'
	# On arm64 the seventh argument is still in a register.
	[[ $HOSTTYPE == x86_64 ]] || args=${args/\$stack1/%x6}
	kernel_has current || current=
	probe_run -x probed "plain=probed_function $args" \
		"mixed=probed_function $args \$cpu $current" \
		'back=probed_function%return ret=$retval:s32' -- probed values
	equal "$(query 'map(.fields | select(.a) | [.a, .text, .f, .g, .h, .slot])')" \
		'[[-2,"far",6,7,"two",7],[-2,"far",6,7,"two",7]]'
	equal "$(events mixed 'map(.fields.cpu == .cpu)')" '[true]'
	[[ ! $current ]] || equal "$(events mixed 'map(.fields.pid == .tid)')" '[true]'
	equal "$(events back 'map(.fields.ret)')" '[-4]'
}

@test "no call is missed: modules, copies, shared names and 40 sleepers" {
	needs_feature module-btf
	modprobe dummy numdummies=0
	later "modprobe -r dummy"
	trace --json -t function -T getname_flags -T m_start --probe getname_flags --probe m_start \
		--probe 'dummy:dummy_setup dev->name' --probe 'do_nanosleep%return ret=$retval' -- \
		sh -c 'ip link add probed0 type dummy; probed sleep 40
		for file in self/maps self/mounts modules; do cat /proc/$file >/dev/null; done'
	equal "$(events dummy_setup length)" 1
	equal "$(events do_nanosleep__return 'map(.fields.ret) | [length, unique]')" '[40,[0]]'
	# Each of those files has an m_start of its own.
	equal "$(events m_start 'map(select(.comm == "cat").tid) | unique | length')" 3
	matches "$(<err)" "3 functions are named 'm_start', and all are probed"
	local places
	places=$(events function 'map(.fields.func) | group_by(.) | map([.[0], length])')
	matches "$places" getname_flags
	equal "$(query 'map(select(.event | test(":(getname_flags|m_start)$")).fields.__probe_ip) |
		group_by(.) | map([.[0], length])')" "$places"
	if [[ $places == *.part.* ]]; then matches "$(<err)" 'gives two events'; fi
}
