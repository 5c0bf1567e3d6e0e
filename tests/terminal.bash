# Drives a program in a real terminal: a tmux server of the test's own.

terminal() {
	tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&- 4>&-
}

close_terminal() {
	terminal kill-server 2>/dev/null || true
	rm -f "$BATS_TEST_TMPDIR/tmux"
}

# in_terminal CODE: runs it in a new one of 80 by 24, with its id in the file pid, and all that it
# writes in the file bytes. When it ends, the screen gets "status N", and says if its modes changed.
in_terminal() {
	close_terminal
	rm -f bytes pid
	cat >script <<-END
		trap : INT QUIT
		ulimit -c 0
		export LC_ALL=C.UTF-8 TERM=screen
		echo before
		until [[ -e bytes ]]; do sleep 0.01; done
		modes=\$(stty -g)
		(echo \$BASHPID >pid; $1)
		status=\$?
		[[ \$(stty -g) == "\$modes" ]] || echo modes changed
		echo "status \$status"
		read -r
	END
	terminal new-session -d -x 80 -y 24 'env --default-signal bash script' \; \
		pipe-pane "cat >'$PWD/bytes'"
}

press() {
	terminal send-keys -- "$@"
}

screen_has() {
	terminal capture-pane -p >screen && grep -qE -- "$1" screen
}

# shows REGEX...: waits until the screen has them all, and is drawn. It is then in the file screen.
shows() {
	# shellcheck disable=SC2034 # for wait_until
	local PACE=0.02
	wait_until screen_settles "$@" || { cat screen && false; }
}

screen_settles() {
	local pattern before
	before=$(terminal capture-pane -p)
	for pattern; do screen_has "$pattern" || return; done
	[[ $(<screen) == "$before" ]]
}
