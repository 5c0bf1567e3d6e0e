# A profile of trace-cmd's own recording, since its profile stops at a file with a second buffer, and of
# an uncompressed copy. The floor only decompresses the pages and merges their records.
kft convert --to-dat plain.dat --file-version 6 -i "$RECORDINGS/graph-peer.dat" 2>err
events=$(walk-recording plain.dat | awk '{ printf "%.1fM", $1 / 1e6 }')
for input in "zstd:$RECORDINGS/graph-peer.dat" plain:plain.dat; do
	file=${input#*:}
	race kft "kft report profile -i '$file'" peer "trace-cmd report --profile -i '$file'" \
		floor "walk-recording '$file'"
	both_times "profile, $events, ${input%%:*}" kft 'trace-cmd profile' peer '<= 0.05'
	both_times "floor, $events, ${input%%:*}" floor 'trace-cmd profile' peer none
done
