# Text and exports of five million events, beside trace-cmd's text from the same file.
for name in graph events; do
	file=$RECORDINGS/$name.dat
	race report "kft report -i '$file' >/dev/null" peer "trace-cmd report -i '$file' >/dev/null" \
		chrome "kft convert --to-chrome - -i '$file' >/dev/null" ctf "kft convert -f --to-ctf ctf -i '$file'"
	goal=0.1
	[[ $name != graph ]] || goal=0.067
	for what in report:$goal ctf:0.2 chrome:0.2; do
		both_times "${what%:*}, $(events_in "$file") of $name" "${what%:*}" 'trace-cmd report' peer \
			"<= ${what#*:}"
	done
done
