# Peak memory against the length of the recording.
for name in graph events; do
	repeat-recording "$RECORDINGS/$name.dat" 10 long.dat
	versus "memory, $(events_in long.dat) of $name" MB "$(peak kft report -i long.dat)" \
		'kft, a tenth' "$(peak kft report -i "$RECORDINGS/$name.dat")" 'under 64 MB'
done
