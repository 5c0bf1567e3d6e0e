# Casts, decoded values and enums' names, against what the workload sent.
# shellcheck disable=SC2016 # a spec's $ is kft's
load ../helpers
load ../shells

# first NAME FILTER: asks jq about the first event of one probe.
first() {
	query "map(select(.event | endswith(\":$1\")))[0] | $2"
}

# bats test_tags=two-kernels
@test "casts and decoded values give what was sent, also from a recording" {
	kft record \
		--probe 'udp_sendmsg port=sk->__sk_common.skc_dport
			ip=((struct inet_sock *)$arg1)->sk.__sk_common.skc_daddr:ipv4' \
		-f 'port > 5000 && port < 6000 && ip == 127.0.0.9' \
		--probe 'udpv6_sendmsg ip=sk->__sk_common.skc_v6_daddr' \
		--probe 'ip_rcv mac=dev->dev_addr:mac skb->protocol state=(enum netdev_state_t)\1' \
		--probe 'sys_openat%return ret=$retval:errno' -f 'ret == -ENOENT' -- datagrams 2>err
	kft report --json >out
	equal "$(first udp_sendmsg '[.fields.port, .names]')" '[45845,{"port":"5555","ip":"127.0.0.9"}]'
	equal "$(first udpv6_sendmsg .names)" '{"ip":"::1"}'
	equal "$(first ip_rcv .names)" \
		'{"mac":"00:00:00:00:00:00","protocol":"2048","state":"__LINK_STATE_PRESENT"}'
	equal "$(first sys_openat__return '[.fields.ret, .names.ret]')" '[-2,"-ENOENT"]'
	matches "$(kft report -e ip_rcv -f 'state == PRESENT')" ' protocol=2048 state=__LINK_STATE_PRESENT$'
	equal "$(kft report count --json -e udp_sendmsg --sum port | jq .sum)" 5555
	trace-cmd report >out
	# ip_rcv gets the datagram, and the ICMP error that answers it.
	equal "$(count 'ip=127.0.0.9$|ip=::1$|state=__LINK_STATE_PRESENT$')" 4
}

# bats test_tags=any-kernel,slow
@test "an added probe keeps its decodings, and --fields shows them" {
	needs_feature drop-reasons
	later 'kft probe del udp_sendmsg'
	kft probe add 'udp_sendmsg port=sk->__sk_common.skc_dport'
	kft list events --fields --json probe:udp_sendmsg >out
	equal "$(query 'last | [.field, .type, .size]')" '["port","be16",2]'
	trace -e probe:udp_sendmsg -f 'port == 5555' -e skb:kfree_skb -f 'reason == NO_SOCKET' -- datagrams
	equal "$(count ' port=5555$') $(count 'reason: NO_SOCKET$')" '1 2'
}

# bats test_tags=any-kernel,slow
@test "--where and --by take casts and names" {
	local port='((struct inet_sock *)sk)->sk.__sk_common.skc_dport'
	trace count --json -T udp_sendmsg,udpv6_sendmsg --by "$port comm" \
		--where "($port < 5556) && (enum sock_type)len == STREAM" -- datagrams
	equal "$(query 'map([.by.comm, .names[]])')" '[["datagrams","5555"]]'
	trace count --json -e sched_switch -f 'prev_state == S' --by prev_state -- sleep 0.01
	equal "$(query 'map([.by.prev_state, .names.prev_state])')" '[[1,"S"]]'
	refused 1 "did you mean 'STREAM'" -T udp_sendmsg --where '(enum sock_type)len == STRAEM' -- true
}

# bats test_tags=any-kernel,slow
@test "a cast finds a module's type from a function of the core kernel" {
	needs_feature module-btf
	run -0 kft probe add -n 'vfs_read ((struct v9fs_session_info *)$arg1)->uname:string'
	matches "$output" 'uname=\+0\(\+[0-9]+\(\$arg1\)\):string'
	run -1 kft probe add -n 'vfs_read ((struct v9fs_sesion_info *)$arg1)->uname'
	matches "$output" "did you mean 'v9fs_session_info'"
	matches "$(kft probe vars vfs_read '(struct v9fs_session_info *)buf')" '\)buf\)->uname +char \*'
	matches "$(kft probe vars 9p:v9fs_vfs_lookup)" 'dentry +struct dentry \*'
}

# bats test_tags=any-kernel
@test "a tracepoint's enums print as in the kernel's own text" {
	local instance=$T/instances/enums
	mkdir "$instance"
	later "rmdir $instance"
	echo 1 >"$instance/events/timer/hrtimer_start/enable"
	kft record -e hrtimer_start -- sleep 0.01 2>err
	echo 0 >"$instance/tracing_on"
	kft report | grep -o 'hrtimer=.*hrtimer_wakeup.*' | sed 's/^[^ ]* //' >ours
	matches "$(<ours)" 'mode=(ABS|REL)'
	grep -qFf ours "$instance/trace"
	matches "$(trace-cmd report -N)" 'mode=(ABS|REL)'
}

@test "a tracepoint's arguments are read by name and by number" {
	needs_feature drop-reasons
	timeout "$PATIENCE" kft probe run --json \
		'skb:kfree_skb skb->dev->name:string reason same=$arg3:u32 skb->protocol' \
		-f 'reason == NO_SOCKET' \
		'second=skb:kfree_skb reason' -f 'reason == NO_SOCKET' -- datagrams >out 2>err
	equal "$(count :second)" 2
	equal "$(query 'map(select(.fields.name) | [.fields.name, .fields.same == .fields.reason, .names.protocol])')" \
		'[["lo",true,"2048"],["lo",true,"34525"]]'
	equal "$(query 'map(.names.reason) | unique')" '["SKB_DROP_REASON_NO_SOCKET"]'
}

# bats test_tags=slow
@test "a tracepoint's probe lasts where the kernel has such probes, and a wrong one is refused" {
	refused 1 "did you mean 'skb:kfree_skb'" --probe 'skb:kfree_sbk skb' -- true
	run -1 kft probe vars skb:kfree_sbk
	matches "$output" "did you mean 'kfree_skb'"
	refused 1 "did you mean 'skb'" --probe 'skb:kfree_skb sbk->len' -- true
	refused 1 'as sys_openat' --probe 'syscalls:sys_enter_openat dfd' -- true
	refused 1 'a tracepoint has no return' --probe 'skb:kfree_skb%return' -- true
	if ! grep -qF '<tracepoint>' "$T/README"; then
		run -1 kft probe add 'skb:kfree_skb skb->len'
		matches "$output" CONFIG_FPROBE_EVENTS
		return
	fi
	later 'kft probe del sched_process_exec'
	kft probe add 'sched:sched_process_exec bprm->filename:string'
	trace -e probe:sched_process_exec -- /bin/true
	equal "$(count 'filename="/bin/true"')" 1
}

# bats test_tags=any-kernel,slow
@test "casts, types and tracepoints complete in each shell" {
	needs_feature module-btf drop-reasons
	local typed
	for typed in 'vfs_read ((struct v9fs_session_in|fo' 'vfs_read buf:ipv6 count:err|no' \
		'vfs_read ((struct file *)$arg1)->f_path.de|ntry' 'skb:kfree_skb skb->dev->ifin|dex'; do
		tab_gives "kft probe add '${typed%|*}" "kft probe add '${typed/|/}" bash zsh
		equal "$(fish_offers "kft probe add '${typed%|*}" | cut -f1 | head -1)" "${typed/|/}"
	done
	equal "$(candidates probe add skb:kfree_s)" skb:kfree_skb
	equal "$(candidates ftrace -G vfs_read --where 'count > 1 && file->f_pat')" 'count > 1 && file->f_path'
	equal "$(candidates ftrace count -e skb:kfree_skb --by comm,reas)" comm,reason
	equal "$(candidates ftrace -e skb:kfree_skb -f 'reason == NO_SOCK')" 'reason == NO_SOCKET'
}
