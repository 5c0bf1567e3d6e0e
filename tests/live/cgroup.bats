#!/usr/bin/env bats
# --cgroup, and the cgroups that a recording keeps.
load ../helpers

C=/sys/fs/cgroup
ID=ab12$(printf %060d 7)
WEB=$C/system.slice/web.service
BOX=$C/system.slice/docker-$ID.scope

# The names that systemd and Docker would give.
make_cgroups() {
	mountpoint -q $C || mount -t cgroup2 cgroup2 $C
	mkdir -p "$WEB" "$BOX" $C/system.slice/web.service2
	later "find $C -mindepth 1 -depth -type d -exec rmdir {} +"
}

# inside CGROUP CODE: a shell that is in the cgroup, and runs CODE after `open_gate inside`.
inside() {
	mkfifo inside.gate
	spawn sh -c "echo \$\$ >$1/cgroup.procs; : >inside.began; : <inside.gate; $2"
	wait_until test -e inside.began
}

@test "only a cgroup's tasks are traced, with their children, in those below it, and until they leave" {
	make_cgroups
	inside "$WEB" "marks 2; mkdir $WEB/new; echo \$\$ >$WEB/new/cgroup.procs; marks 3
		echo \$\$ >$C/system.slice/web.service2/cgroup.procs; marks 5"
	member=$!
	start_trace web --cgroup web -T "$MARK_FUNCTION" -e "$MARK_EVENT" --json
	tracer=$!
	marks 7
	open_gate inside
	finish $member
	kill -INT $tracer
	finish $tracer
	equal "$(query 'map(.fields.pid // empty)' web.out)" "[1,2,1,2,3]"
	equal "$(query "map(select(.fields.func == \"$MARK_FUNCTION\")) | length" web.out)" 5
	[[ ! -s web.err ]]
}

# bats test_tags=two-kernels
@test "a task that joins, by a write or by clone3, is traced, and the moment before that is reported" {
	make_cgroups
	mkfifo gate
	start_trace box --cgroup ab12 -T "$MARK_FUNCTION" --json
	tracer=$!
	for join in "clone-into $BOX" "env JOIN=$BOX/cgroup.procs"; do
		# shellcheck disable=SC2016,SC2086 # the inner shell expands it; two or three words
		spawn $join sh -c '[ -z "$JOIN" ] || echo $$ >"$JOIN"; echo $$ >joined; : <gate; marks 3'
		joiner=$!
		wait_until test -s joined
		wait_until grep -qx "$(<joined)" "$T"/instances/kft-$tracer-????/set_ftrace_pid
		tee gate </dev/null
		finish $joiner
		rm joined
	done
	kill -INT $tracer
	finish $tracer
	equal "$(query length box.out)" 6
	matches "$(<box.err)" "tasks joined the cgroup.*first events may be missing"
}

@test "kft trace sees a joiner's first call and a restarted service, with its id in its namespace" {
	make_cgroups
	kft trace -e getsid --json -o out --cgroup "$WEB" -- sh -c "marks 7
		clone-into $WEB unshare -pf marks 2
		rmdir $WEB; mkdir $WEB
		echo \$\$ >$WEB/cgroup.procs; marks 3; echo \$\$ >$C/cgroup.procs; marks 5" 2>err
	equal "$(query 'map([.fields.args.pid, .ns_tid])')" "[[1,1],[2,1],[1,null],[2,null],[3,null]]"
	[[ ! -s err ]]
}

# bats test_tags=any-kernel
@test "a recording keeps each task's cgroup, for --cgroup, --by cgroup and a copy" {
	make_cgroups
	inside "$BOX" "unshare -pf sh -c 'marks 2; sleep 1'"
	kft record -a -e "$MARK_EVENT" -- sh -c ": >inside.gate; marks 5; sleep 2
		echo \$\$ >$WEB/cgroup.procs; marks 3"
	kft convert --to-dat copy.dat --cgroup system.slice
	for file in trace.dat copy.dat; do
		kft report count --by cgroup --cgroup /system.slice --json $file >out
		equal "$(query 'map([.by.cgroup, .count])')" \
			"[[\"/system.slice/web.service\",3],[\"/system.slice/docker-$ID.scope\",2]]"
	done
	kft report --cgroup web.service >out
	equal "$(count marks-)" 3
	run -1 kft report --cgroup wbe
	matches "$output" "no cgroup, unit or container matches 'wbe'.*did you mean 'web'"
}

# bats test_tags=any-kernel
@test "explain and user stacks take a cgroup" {
	make_cgroups
	inside "$WEB" "unshare -pf slow-reads 3 300; marks 2"
	member=$!
	start_trace why explain --cgroup web --syscalls=read --slower-than 250ms
	why=$!
	start_trace who --cgroup web -e "$MARK_EVENT" --call-graph u
	who=$!
	slow-reads 3 400
	open_gate inside
	finish $member
	kill -INT $why $who
	finish $why
	finish $who
	matches "$(<why.out)" '^slow-reads-[0-9]+\(1\): read\(.*2 calls like this'
	equal "$(count '^slow-reads' why.out) $(count '=> main ' who.out)" "1 2"
}

# bats test_tags=any-kernel
@test "an unknown or ambiguous cgroup is refused with the nearest ones" {
	make_cgroups
	mkdir -p $C/other/web.service
	refused 1 "matches 'ab13'.*did you mean 'ab12'" --cgroup ab13 -T vfs_read
	refused 1 "matches 2 cgroups.*/other/web.service, /system.slice/web.service" --cgroup web -T vfs_read
	refused 2 "cannot go with -a, -p" --cgroup other -p 1 -T vfs_read
	run -1 unshare -C kft ftrace --cgroup other -T vfs_read
	matches "$output" "cgroup namespace"
}
