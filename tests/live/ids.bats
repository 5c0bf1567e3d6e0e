#!/usr/bin/env bats
# Ids that change their owner: by reuse, and by the exec of a second thread.
# shellcheck disable=SC2016 # jq has variables of its own
load ../helpers

# bats test_tags=any-kernel
@test "1,000 processes that share 200 ids stay apart in every view and export" {
	local limit=/proc/sys/kernel/pid_max id
	later "echo $(<$limit) >$limit"
	kft record -e "$MARK_EVENT" --syscalls=getsid -- sh -c "echo 500 >$limit; exec family 0 1000" >tasks 2>err
	sort -o tasks tasks
	(($(wc -l <tasks) == 1001 && $(cut -d ' ' -f 2 tasks | sort -u | wc -l) < 500))

	local processes='.traceEvents | (map(select(.name == "process_name") | {key: "\(.pid)", value: "\(.args.name) \(.args.real_pid // .pid)"}) | from_entries) as $names |
		.[] | select(.name == "syscalls:sys_enter_getsid") | $names["\(.pid)"]'
	kft convert --to-chrome all.json 2>err
	jq -r "$processes" all.json | sort | diff tasks -
	kft convert --to-dat some.dat --comm 'child-*0' 2>err
	kft convert --to-chrome some.json some.dat 2>err
	jq -r "$processes" some.json | sort | diff <(grep '0 ' tasks) -

	kft report summary --json | jq -r '.by_task[] | "\(.comm) \(.tid)"' | sort | diff tasks -
	# A kernel may skip a BPF program that is preempted, so a few of these may be missing.
	kft trace -i trace.dat -s --json -o - 2>err | jq -r 'select(.comm) | "\(.comm) \(.tid)"' | sort >callers
	equal "$(comm -13 tasks callers)" ''
	(($(count . callers) > 500))
	# trace-cmd has one name for an id, so it gets none for an id that had several.
	trace-cmd report -N | sed -nE 's/^ +([a-z]+-[0-9]+)-([0-9]+) .* sys_enter_getsid:.*/\1 \2/p' | sort >peer
	equal "$(comm -13 tasks peer)" ''
	id=$(sed -n 's/^child-1000 //p' tasks)
	kft report -e "$MARK_EVENT" -p "$id" >out 2>err
	equal "$(count getsid)" "$(count " $id\$" tasks)"
	matches "$(<err)" "$(count getsid) tasks had the id $id"
}

@test "the execve of a second thread is one whole call" {
	local calls='map(select(.event | test("funcgraph|cut")))[-2:] |
		[map(.event), map(.fields.cut), .[0].tid != .[0].pid, .[1].tid == .[0].pid, .[1].fields.duration > 0]'
	local whole='[["ftrace:funcgraph_entry","ftrace:funcgraph_exit"],[null,null],true,true,true]' words
	kft record -t function_graph -T sys_execve,begin_new_exec,setup_new_exec -- odd-calls exec /bin/true 2>err
	kft convert --to-dat copy.dat -T sys_execve 2>err
	for words in '-T sys_execve' '-T sys_execve --slower-than 0ns' copy.dat; do
		# shellcheck disable=SC2086 # several words
		kft report --json $words >out 2>err
		equal "$(query "$calls")" "$whole"
	done
	kft report --json >out
	equal "$(query 'map(select(.fields.cut or .event == "kft:cut"))')" '[]'
	kft convert --to-chrome chrome.json 2>err
	equal "$(jq -c '[.traceEvents[] | select(.name | endswith("sys_execve")).args.cut]' chrome.json)" '[null,null]'
	trace --json -t function_graph -T sys_execve -- odd-calls exec /bin/true
	equal "$(query "$calls")" "$whole"
	matches "$(<err)" "warning: a thread took its process's id in an exec"
	# Without the pid filter, no call is hidden.
	trace --json -a -t function_graph -T sys_execve,setup_new_exec -- odd-calls exec /bin/true
	equal "$(query 'map(select(.comm == "true").fields | select(.duration).func)')" '["setup_new_exec","'"$ENTRY"'execve"]'
}
