# Text from five million events, beside trace-cmd's from the same file.
# shellcheck disable=SC2154 # race sets ms
for name in graph events; do
	file=$RECORDINGS/$name.dat
	race kft "kft report -i '$file' >/dev/null" peer "trace-cmd report -i '$file' >/dev/null"
	versus "report, $(events_in "$file") of $name" ms "${ms[kft]}" 'trace-cmd report' \
		"${ms[peer]}" '<= 0.2'
done
