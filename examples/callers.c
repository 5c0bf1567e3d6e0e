/*
 * Prints each exec and rename in a recording, and each other event with its caller. A second
 * argument keeps only the tasks of that name.
 *
 *	cc callers.c $(pkg-config --cflags --libs kft) -o callers && ./callers trace.dat
 */
#include <inttypes.h>
#include <kft.h>
#include <stdio.h>

static void print_event(struct kft_event *event)
{
	const struct kft_frame *frame = kft_stack_frame(event, KFT_USER_STACK, 0);
	const char *caller = frame ? kft_frame_function(frame) : NULL;
	int64_t duration;

	printf("%d %s", kft_event_tid(event), kft_event_name(event));
	if (kft_field_signed(event, "duration", &duration))
		printf(" took %" PRId64 " ns", duration);
	if (caller)
		printf(" from %s", caller);
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct kft_recording *recording =
		kft_open(argc > 1 ? argv[1] : "trace.dat", KFT_WITH_TASKS);

	if (argc > 2)
		kft_filter(recording, "comm", argv[2]);
	for (struct kft_event *event; (event = kft_next(recording));) {
		enum kft_change change = kft_event_change(event);

		if (change == KFT_EXEC)
			printf("%d runs %s\n", kft_event_tid(event),
			       kft_field_text(event, "filename"));
		else if (change == KFT_RENAME)
			printf("%d is named %s\n", kft_event_tid(event),
			       kft_field_text(event, "comm"));
		else if (change == KFT_NO_CHANGE)
			print_event(event);
	}
	const char *error = kft_error(recording);

	if (error)
		fprintf(stderr, "%s\n", error);
	int status = error != NULL;

	kft_close(recording);
	return status;
}
