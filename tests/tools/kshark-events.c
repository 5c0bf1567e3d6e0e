/* kshark-events FILE: "TIME CPU TID EVENT" for each event that KernelShark's library loads. */
#include <err.h>
#include <inttypes.h>
#include <kernelshark/libkshark.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct kshark_context *shark = NULL;
	struct kshark_entry **entries = NULL;

	if (argc != 2 || !kshark_instance(&shark))
		errx(2, "usage: kshark-events FILE");
	int stream = kshark_open(shark, argv[1]);
	ssize_t count = stream < 0 ? -1 : kshark_load_entries(shark, stream, &entries);

	if (count < 0)
		errx(1, "cannot load %s", argv[1]);
	for (ssize_t i = 0; i < count; i++) {
		char *name = kshark_get_event_name(entries[i]);

		printf("%" PRId64 " %d %d %s\n", entries[i]->ts, entries[i]->cpu, entries[i]->pid,
		       name);
		free(name);
	}
	return 0;
}
