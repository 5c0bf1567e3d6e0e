# Peak memory against the length of the recording.
# memory WHAT ARGS...: of kft with these, on the long recording and on the one that it repeats.
memory() {
	versus "memory, $1, $(events_in long.dat) $name" MB "$(peak kft "${@:2}" -i long.dat)" \
		'kft, a tenth' "$(peak kft "${@:2}" -i "$RECORDINGS/$name.dat")" 'under 64 MB'
}

for name in events graph; do
	repeat-recording "$RECORDINGS/$name.dat" 10 long.dat
	memory report report
done
memory profile report profile
memory chrome convert --to-chrome -
memory ctf convert -f --to-ctf ctf
