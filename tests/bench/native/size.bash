# The same hundred events, recorded by each.
versus 'a file of 100 events' B "$(stat -c %s "$RECORDINGS/small.dat")" 'trace-cmd record' \
	"$(stat -c %s "$RECORDINGS/small-peer.dat")" '< 0.1'
