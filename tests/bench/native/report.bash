# Text and exports of five million events, beside trace-cmd's text from the same file.
# shellcheck disable=SC2154 # race sets ms
for name in graph events; do
	file=$RECORDINGS/$name.dat
	race report "kft report -i '$file' >/dev/null" peer "trace-cmd report -i '$file' >/dev/null" \
		chrome "kft convert --to-chrome - -i '$file' >/dev/null" ctf "kft convert -f --to-ctf ctf -i '$file'"
	for what in report:0.1 ctf:0.2 chrome:0.2; do
		versus "${what%:*}, $(events_in "$file") of $name" ms "${ms[${what%:*}]}" 'trace-cmd report' \
			"${ms[peer]}" "<= ${what#*:}"
	done
done
