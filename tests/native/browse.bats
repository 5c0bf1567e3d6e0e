#!/usr/bin/env bats
# kft report browse, by what is on a terminal. report.bats describes report.stream. In slow.dat,
# stalls-168 reads from writer-172, which reads from supplier-174, which sleeps.
# shellcheck disable=SC2016,SC2154 # jq has its own variables; `run` sets $stderr
load ../helpers
load ../needs
load ../terminal

setup() {
	needs tmux ncurses
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	unset NO_COLOR
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_TEST_DIRNAME/report.stream" trace.dat
}

teardown() {
	close_terminal
}

browse() {
	in_terminal "exec kft report browse ${*@Q}"
	shows '\? help$'
}

# pane [FIRST]: its lines below the heading, without the cursor and with single spaces.
pane() {
	sed -n "${1:-3},/^---/p" screen | sed -E '/^---/d; s/^>//; s/ +/ /g; s/^ //; /^$/d'
}

cursor() {
	sed -nE 's/^> +//p' screen | tr -s ' '
}

# Runs the command that the screen shows, with more options.
shown_command() {
	eval "$(sed -n '/^\$ /,$p' screen | sed '1s/^\$ //; $d') ${*@Q}"
}

# columns LIST: those words of each line of a table, less its heading and its notes.
columns() {
	sed '1d; /^$/,$d' | tr -s ' ' | sed 's/^ //' | cut -d ' ' -f "$1"
}

@test "the profile has report's figures, in each order, and the command that prints it" {
	browse
	shows '^Profile: 10 functions' '^\$ kft report profile trace.dat$' '\*TOTAL'
	diff <(pane) <(shown_command | columns 1-6,11,12)
	press s
	shows '\*SELF' '--sort self'
	diff <(pane) <(shown_command | columns 1-6,11,12)
	press s
	shows '\*AVG' '--sort avg'
	diff <(pane) <(shown_command | columns 1-8)
	press S S S S
	shows '\*FUNCTION' '--sort func'
	pane | cut -d ' ' -f 1 | LC_ALL=C sort -c
}

@test "a function leads to its callers and callees, its slowest call, and that call's place" {
	kft report --json >events
	local slowest
	slowest=$(query 'map(select(.event == "ftrace:funcgraph_exit" and .fields.func == "vfs_read")) |
		max_by(.fields.duration) | "\(.comm)-\(.tid)"' events)
	browse
	press / VFS_R Enter Enter
	shows '^Callers and callees of vfs_read' '--callers-of vfs_read'
	diff <(pane | sed '1,/^is called by/d; /^calls$/,$d') <(shown_command | columns 1-6,11,12)
	press Tab Tab
	shows '--called-by vfs_read'
	diff <(pane | sed '1,/^calls$/d') <(shown_command | columns 1-6,11,12)
	press Home Enter
	shows '^26 calls of vfs_read'
	matches "$(cursor)" "^262.892 us .* $slowest "
	diff <(pane | cut -d ' ' -f 1-5,7) <(shown_command --top "$(pane | wc -l)" | columns 1-5,9)
	press Enter
	shows '^Trace: ' '^> .* 262.892 us +- vfs_read\(\)$'
	shown_command >out
	equal "$(grep -c ' vfs_read(' out)" 1
	grep -q "$slowest .*262.892 us .*} /\* vfs_read" out
	press BSpace BSpace Tab C
	shows '^16 calls of vfs_read from ksys_read'
	press BSpace BSpace
	shows '^Profile' '^> vfs_read '
}

@test "calls fold, and keys go to the parent, the siblings and the slowest child" {
	cat >graph.txt <<-END
		 0)               |  first() {
		 0)   1.000 us    |    quick();
		 0)               |    slow() {
		 0)   5.000 us    |      deep();
		 0)   7.000 us    |    }
		 0)   2.000 us    |    last();
		 0) + 11.000 us   |  }
		 0)               |  second() {
		 0) + 20.000 us   |    needle();
		 0) + 30.000 us   |  }
	END
	browse graph.txt
	press t
	shows '^> .*11.000 us \+ first\(\)$' '\+ second'
	equal "$(pane | wc -l)" 2
	press l
	shows '^> .*7.000 us   \+ slow\(\)$' '- first' ', in first$'
	equal "$(pane | grep -oE '[a-z]+\(' | xargs)" 'first( quick( slow( last( second('
	press ']'
	shows '^> .*last'
	press ']'
	shows '^> .*last' 'this is the last sibling'
	press '[' '[' u
	shows '^> .*- first'
	press +
	shows 'deep'
	press Enter
	shows '^> .*\+ first'
	equal "$(pane | wc -l)" 2
	press L
	shows '^> .*\+ second'
	press Home / 'n*dle' Enter
	shows '^> .* needle\(\)$' '- second'
	press / nothing Enter
	shows "no call, event or task has 'nothing'" '^> .* needle'
	press / deep Enter
	shows '^> .* deep' 'went round past the end'
}

@test "unfolded, the trace has each call and event that report prints" {
	browse -p 183
	press t / 'no such line' Enter
	shows 'no call, event or task has'
	terminal resize-window -x 200 -y 400
	shows '^-{200}$'
	local roots names='\b[a-z_][a-z0-9_]+(\(\)|: )' keys=(+)
	roots=$(sed -nE 's/^Trace: 1 of ([0-9]+) .*/\1/p' screen)
	while ((${#keys[@]} < 2 * roots - 1)); do keys+=(']' +); done
	press "${keys[@]}" ']'
	shows "^Trace: $roots of" 'this is the last sibling'
	diff <(pane | grep -oE "$names" | sort | uniq -c) <(kft report -p 183 | grep -oE "$names" | sort | uniq -c)
}

@test "e explains the call under the cursor, or says what to record" {
	cp "$BATS_TEST_DIRNAME/slow.dat" .
	browse slow.dat
	press t End e
	shows '^> stalls-168: vfs_read\(\) took' 'asleep in anon_pipe_read' 'woken by writer-172'
	[ "$(grep -c ' took ' screen)" = 1 ]
	equal "$(pane 2 | xargs)" "$(shown_command | xargs)"
	press BSpace l l e
	shows '^> stalls-168: schedule\(\) took' 'woken by writer-172'
	browse
	press t e
	shows 'does not say where tasks slept' '^hint: record with: kft record'
}

@test "the task list has count's figures, and a task or a typed filter reads the file again" {
	browse
	press T
	shows '^Tasks: 29' '--by comm,tid'
	diff <(pane | cut -d ' ' -f 1,2 | head -n 6) <(shown_command --top 6 | columns 1-3 | sed 's/ /-/')
	rm trace.dat
	press / reads-182 Enter Enter
	shows '^Profile' 'profile --tid 182 --no-inherit trace.dat'
	cp "$BATS_TEST_DIRNAME/report.stream" trace.dat
	diff <(pane) <(shown_command | columns 1-6,11,12)
	press f "-G 'vfs_*' --dept 2" Enter
	shows "unknown option '--dept'" "did you mean '--depth'" '^filters: --tid 182 --no-inherit -G'
	press Left Left h Enter
	shows "profile --tid 182 --no-inherit -G 'vfs_\*' --depth 2 trace.dat"
	diff <(pane) <(shown_command | columns 1-6,11,12)
	press f C-u '-G vfs_raed' Enter
	shows "matches 'vfs_raed'" "did you mean 'vfs_read'" '^filters: -G vfs_raed' 'depth 2 trace.dat'
}

@test "tasks sort by time, and the idle task can be chosen and found" {
	browse
	press T s
	shows '\*IN CALLS'
	diff <(pane | head -n 5) <(shown_command --top 5 | columns 1,2,4,5 | sed 's/ /-/')
	press t / idle Enter
	shows '^> <idle>-0 '
	press T / idle Enter Enter
	shows '^Trace: 1 of' '--tid 0 ' ' 174 events$'
}

@test "cut calls are among a function's single calls" {
	printf '%s\n' ' 0)   1.000 us    |  stuck();' ' 0)               |  stuck() {' \
		' 0)   5.000 us    |    inner();' >cut.txt
	browse cut.txt
	press / stuck Enter C End
	shows '^2 calls of stuck, 1 cut' '^> +- +- ' 'its exit was not seen'
	equal "$(shown_command --json | jq -sc 'map([.duration, .cut])')" '[[1000,false],[null,true]]'
	press Enter
	shows '^> .*stuck\(\) /\* cut' inner
}

@test "keys that terminfo does not list do nothing else, and keys typed ahead wait for the file" {
	in_terminal 'TERM=vt100 exec kft report browse'
	shows '^Profile'
	press Enter C-Right M-q End
	shows '^Callers and callees of schedule' '^> +[a-z]'
	odd-recording crowd 300000 4 10 >many
	in_terminal 'stty -icanon; echo ready; until read -rt 0; do sleep 0.01; done; stty icanon; exec kft report browse many'
	shows ready
	press t / =299990 Enter
	shows '^Trace: 299991 of'
}

@test "a suspended browser gives the terminal back, and returns at its new size" {
	in_terminal "exec bash -mc 'COLUMNS=80 LINES=24 kft report browse; echo suspended; read -r; fg'"
	shows '^Profile'
	press C-z
	shows '^before' suspended
	terminal resize-window -x 60 -y 15
	press Enter
	shows '^Profile' '^-{60}$' '\? help$'
}

@test "it draws before it has read the file, and its memory does not follow the events" {
	local events peaks=()
	for events in 100000 1500000; do
		odd-recording crowd "$events" 4 10 >many
		browse many
		shows "^Trace: 1 of $events .*  $events events$"
		grep -aq 'reading: 16384 events' bytes
		press End
		shows "^Trace: $events of $events"
		press / "=$((events / 3))" Enter
		shows "^Trace: $((events / 3 + 1)) of"
		peaks+=("$(awk '/^VmHWM/ { print $2 }' "/proc/$(<pid)/status")")
	done
	((peaks[1] < peaks[0] + 3000))
}

@test "with no room for the index, it says so and shows what it has read" {
	odd-recording crowd 100000 4 10 >many
	TMPDIR=$PWD/none browse many
	shows '^the rest is not read: cannot keep the index in' '^> .* 1.000000 '
	press q
	shows 'hint: set TMPDIR' '^status 1'
}

@test "every form opens, from a pipe too, and losses show on the screen and after it" {
	gzip -dc "$ROOT/tests/text/function.txt.gz" >function.txt
	for file in function.txt "$ROOT"/tests/text/graph.dat "$ROOT"/tests/recordings/*.{dat,stream}; do
		browse "$file"
		shows '^(Profile: [1-9]|Trace: 1 of).* [1-9][0-9]* events' '^> '
	done
	odd-recording calls >lossy
	in_terminal 'cat lossy | kft report browse -'
	shows "^$(kft report profile lossy 2>/dev/null | grep ^incomplete | cut -c 1-70)" 'profile -$'
	press t / LOST Enter
	shows '^> .*CPU:[0-9]+ \[LOST'
	press '!'
	shows '^> warning: lost'
	press q
	shows '^kft: warning: lost' '^status 0'
	in_terminal 'exec kft report browse - <lossy'
	shows '! notes'
	press C-c
	shows '^kft: warning: lost' '^status 130'
	head -c 20000 trace.dat >short
	browse short
	shows '^short is incomplete'
	press q
	shows '^status 1'
}

@test "it fits any size, and without colour still marks the cursor" {
	NO_COLOR=1 browse
	press t j j + '?'
	shows '^Keys' 'slowest child' 'The line after \$'
	press BSpace
	terminal resize-window -x 140 -y 40
	shows 'TIME CPU TASK' '^-{140}$' '\? help$'
	equal "$(grep -n 'help$' screen | cut -d : -f 1)" 40
	for size in '9 3' '30 8'; do
		terminal resize-window -x "${size% *}" -y "${size#* }"
		press p Enter C T '?' t f zzz
		shows 'z$|:$'
		press Escape
		shows '\? help$'
	done
	terminal resize-window -x 80 -y 24
	press t
	shows '^-{80}$' '^Trace: 3 of' '^> '
	run -1 grep -aE $'\e\\[([0-9]+;)*3[0-7]m' bytes
	browse
	press t
	shows '^Trace' sched_switch
	wait_until grep -aqE $'\e\\[([0-9]+;)*3[0-7]m' bytes
}

@test "a traced program's text stays text, in any locale" {
	odd-recording formula >task
	odd-recording names >event
	browse task
	shows '^=\\x1b\[2J",\\n\\xff\\xc2\\x9b;-7, CPU 0'
	press T
	shows '^> =\\x1b\[2J'
	browse event
	shows '\\t\\x1b\[2J\\xff\\xc3 café'
	in_terminal 'LC_ALL=C exec kft report browse event'
	shows '\\x1b\[2J\\xff\\xc3 caf\\xc3\\xa9'
	cp trace.dat $'\e]2;x\a.dat'
	browse $'\e]2;x\a.dat'
	shows '^\$ kft report profile .*x1b'
	run -1 grep -a $'\e]2' bytes
}

@test "every way out restores the terminal" {
	local way
	for way in q:0 C-c:130 'C-\:131' TERM:143 HUP:129 SEGV:139 ABRT:134 USR1:138; do
		browse
		equal "$(terminal display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '1 0 1'
		if [[ $way == [qC]* ]]; then press "${way%:*}"; else kill "-${way%:*}" "$(<pid)"; fi
		shows "status ${way#*:}$" '^before$'
		run -1 grep -e 'modes changed' -e Profile screen
		equal "$(terminal display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
	done
	in_terminal "trap '' HUP; exec kft report browse"
	shows '^Profile'
	close_terminal
	wait_until is_gone "$(<pid)"
}

@test "without a terminal, a file or ncurses, it says what to do instead" {
	run -1 --separate-stderr kft report browse
	matches "$stderr" "^kft: browse needs a terminal.*hint: use 'kft report'"
	run -2 --separate-stderr kft report browse --json
	run -2 --separate-stderr kft report brwose trace.dat
	matches "$stderr" "did you mean 'browse'"
	in_terminal 'TERM=dumb kft report browse; TERM=none kft report browse; kft report browse no.dat'
	shows "'dumb' cannot move" "'none' is not known" 'cannot read no.dat' '^status 1'
	needs Debian
	run -1 "$ROOT/${B:-build}/bare/kft" report browse
	matches "$output" "built without ncurses.*hint: use 'kft report'"
}
