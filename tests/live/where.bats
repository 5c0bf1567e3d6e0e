#!/usr/bin/env bats
# --where, and the probe arguments of --by.
load ../helpers

NAME='file->f_path.dentry->d_name.name'

# dd reads a.db three times by 5000 bytes and twice by 100, and b.txt twice by 5000.
make_reads() {
	head -c 20000 /dev/zero | tee a.db >b.txt
	cat >reads.sh <<-'END'
		dd if=a.db of=/dev/null bs=5000 count=3 status=none
		dd if=b.txt of=/dev/null bs=5000 count=2 status=none
		dd if=a.db of=/dev/null bs=100 count=2 status=none
	END
}

@test "--where keeps whole trees by arguments and results, live and in a recording" {
	make_reads
	where=(-G vfs_read -T rw_verify_area --where "$NAME ~ \"*.db\" && (\$retval > 4096 || count == 100)")
	trace "${where[@]}" -- sh reads.sh
	assert_nested
	equal "$(count 'vfs_read\(\) \{') $(count rw_verify_area) $(count .)" "5 5 15"
	kft record "${where[@]}" -- sh reads.sh
	kft report >out
	equal "$(count 'vfs_read\(\) \{') $(count .)" "5 15"
	kft convert --to-dat copy.dat --where 'count == 100'
	kft report copy.dat >out
	equal "$(count 'vfs_read\(\) \{')" 2
}

# bats test_tags=two-kernels
@test "--where on a recording takes the graph's values, or a probe's fields" {
	make_reads
	kft record -T vfs_read --graph-opts args,retval --probe "vfs_read name=$NAME:string" -- sh reads.sh
	kft report count -T vfs_read --where "name == \"a.db\" && count == 5000 && \$retval == 5000" --json >out
	equal "$(query 'map(select(.by.func) | .count)')" "[3]"
	run -1 kft report --where 'cuont > 1'
	matches "$output" "no root call in trace.dat has a value for 'cuont'.*did you mean 'count'"
}

# bats test_tags=two-kernels
@test "--where judges a function that calls itself by the outermost call" {
	kft probe vars ep_loop_check_proc | grep -qw depth || skip 'this kernel has no such parameter'
	# naps nests three epolls, and the kernel checks each for loops from depth 0 down.
	depths='map(select(.event == "ftrace:funcgraph_exit") | .fields.depth)'
	trace -T ep_loop_check_proc -t function_graph --json -- naps 1 1
	all=$(query "$depths")
	matches "$all" 1
	trace -T ep_loop_check_proc --where "depth == 0 && \$retval >= 0" --json -- naps 1 1
	equal "$(query "$depths")" "$all"
	trace -T ep_loop_check_proc --where 'depth == 1' --json -- naps 1 1
	equal "$(query "$depths")" "[]"
}

# bats test_tags=two-kernels
@test "--by takes a probe's argument of the function" {
	make_reads
	trace count -T vfs_read --by "$NAME:string" --where "\$comm == \"dd\" && count == 5000" --json -- sh reads.sh
	equal "$(query 'map([.by[], .count])')" '[["a.db",3],["b.txt",2]]'
	trace count -T sys_getsid --where 'pid > 3' --json -- marks 5
	equal "$(query 'map(.count)')" "[2]"
	kft record --for latency -T vfs_read --by "$NAME:string" -- sh reads.sh
	kft report count --by "$NAME:string" --json >out
	equal "$(query 'map(select(.by[] == "a.db") | .count)')" "[5]"
}

# bats test_tags=any-kernel
@test "a wrong --where is refused before anything starts" {
	refused 1 "no member 'f_pth'.*did you mean 'f_path'" -G vfs_read --where 'file->f_pth.dentry != 0'
	refused 1 "'count' is not a string" -G vfs_read --where 'count ~ "a*"'
	refused 2 "column 7: expected ==" -G vfs_read --where 'count = 3'
	refused 2 "add -G or -T" -e "$MARK_EVENT" --where 'pid == 3'
}
