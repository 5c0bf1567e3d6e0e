/* dump RECORDING: prints every event through the accessors of the installed libkft. */
#include <inttypes.h>
#include <kft.h>
#include <stdio.h>
#include <string.h>

static void print_field(struct kft_event *event, const char *name)
{
	const char *text = kft_field_text(event, name);
	uint64_t address;
	int64_t number;

	if (text && !strncmp(text, "0x", 2) && kft_field_unsigned(event, name, &address))
		printf(" %s address 0x%" PRIx64 "\n", name, address);
	else if (kft_field_signed(event, name, &number))
		printf(" %s number %" PRId64 "\n", name, number);
	else if (text && !strstr(text, "{ ") && !strstr(text, "[ "))
		printf(" %s text %s\n", name, text);
	else
		printf(" %s other\n", name);
}

static void print_stacks(struct kft_event *event)
{
	const struct kft_frame *frame;

	for (enum kft_stack stack = KFT_KERNEL_STACK; stack <= KFT_USER_STACK; stack++)
		for (size_t i = 0; (frame = kft_stack_frame(event, stack, i)); i++) {
			for (size_t call = 0; kft_frame_inlined(frame, call); call++)
				printf("  inlined %s\n", kft_frame_inlined(frame, call));
			printf("  0x%" PRIx64 " %s %s\n", kft_frame_address(frame),
			       kft_frame_function(frame) ?: "-", kft_frame_file(frame) ?: "-");
		}
	for (enum kft_stack stack = KFT_KERNEL_STACK; stack <= KFT_USER_STACK; stack++)
		if (kft_stack_is_cut(event, stack))
			puts("  cut");
}

int main(int argc, char **argv)
{
	struct kft_recording *recording = kft_open(argv[argc - 1], 0);

	for (struct kft_event *event; (event = kft_next(recording));) {
		printf("%" PRIu64 " %d %d %d %s %s\n", kft_event_time(event), kft_event_cpu(event),
		       kft_event_tid(event), kft_event_pid(event), kft_event_comm(event),
		       kft_event_name(event));
		for (size_t i = 0; kft_field_name(event, i); i++)
			print_field(event, kft_field_name(event, i));
		if (kft_field_text(event, "args.argv.0"))
			printf(" first word %s\n", kft_field_text(event, "args.argv.0"));
		print_stacks(event);
	}
	int status = kft_error(recording) != NULL;

	kft_close(recording);
	return status;
}
