/* Print formats that kft cannot compile. jiffies_to_msecs() comes from the library's jbd2 plugin.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vec.h"
#include "sample.h"

#define TEXT(...) #__VA_ARGS__
#define BY_FIELD "n=5 zero=0 big=100000 b=[1,2]"

static void make_sample(struct sample *sample, const struct machine *machine)
{
	sample_init(sample, machine, "event");
	sample_number(sample, "int n", 4, true, 5);
	sample_number(sample, "int zero", 4, true, 0);
	sample_number(sample, "int big", 4, true, 100000);
	sample_bytes(sample, "u8 b[2]", "\1\2", 2);
}

TEST(libtraceevent_prints_with_plugins_symbols_and_strings_for_each_machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(sample_machines); i++) {
		const struct machine *machine = &sample_machines[i];
		AUTO(sample) struct sample sample;

		make_sample(&sample, machine);
		sample_number(&sample, "unsigned long fn", machine->long_size, false,
			      SAMPLE_FUNCTION + 0x12);
		sample_number(&sample, "const char * why", machine->long_size, false,
			      SAMPLE_STRING);
		sample_bytes(&sample, "char comm[4]", "a\033b", 4);
		CHECK_STR(sample_print(&sample, "test",
				       TEXT("%u %pS %s\n", jiffies_to_msecs(REC->big), REC->fn,
					    REC->comm)),
			  "100000 vfs_read+0x12 a\\x1bb");
		/* The library reads the address of a string in the host's byte order. */
		if (machine->big_endian == HOST_BIG_ENDIAN)
			CHECK_STR(sample_print(&sample, "test",
					       TEXT("%s %u", REC->why, jiffies_to_msecs(REC->n))),
				  "say \"hi\"\\n 5");
	}
}

TEST(the_kvm_plugin_prints_an_event_whose_print_format_nothing_can_parse)
{
	AUTO(sample) struct sample sample;

	sample_init(&sample, sample_machines, "kvm_mmu_sync_page");
	sample_number(&sample, "u32 role", 4, false, 0);
	sample_number(&sample, "u32 root_count", 4, false, 3);
	sample_number(&sample, "bool unsync", 1, false, 1);
	CHECK(str_ends(sample_print(&sample, "kvmmmu", "\"%s\", ({ int i; })"), " root 3 unsync"));
}

static void on_signal(int number)
{
	_exit(write(STDERR_FILENO, &number, sizeof(number)) < 0);
}

TEST(what_crashes_libtraceevent_prints_by_field_and_disturbs_nothing)
{
	static const char *const hazards[] = {
		TEXT("%u %d", jiffies_to_msecs(REC->n), REC->n / REC->zero),
		TEXT("%u %s", jiffies_to_msecs(REC->n), __print_hex(REC->b, REC->big)),
		TEXT("%u %999999999d", jiffies_to_msecs(REC->n), REC->n),
		TEXT("%u %200000d", jiffies_to_msecs(REC->n), REC->n),
	};
	int saved = dup(STDERR_FILENO), errors = memfd_create("stderr", 0);
	AUTO(strings) struct strings texts = {0};
	AUTO(sample) struct sample sample;
	sighandler_t before = signal(SIGFPE, on_signal);

	make_sample(&sample, sample_machines);
	dup2(errors, STDERR_FILENO);
	for (size_t i = 0; i < ARRAY_SIZE(hazards); i++)
		strings_add(&texts, sample_print(&sample, "test", hazards[i]));
	dup2(saved, STDERR_FILENO);
	vec_each(text, &texts)
		CHECK_STR(*text, BY_FIELD);
	CHECK(signal(SIGFPE, before) == on_signal);
	CHECK_INT(lseek(errors, 0, SEEK_END), 0);
	CHECK_INT(waitpid(-1, NULL, WNOHANG), -1);
	close(errors);
	close(saved);
}

TEST(a_crash_on_one_format_leaves_the_others_to_libtraceevent)
{
	AUTO(sample) struct sample sample;
	struct error err;

	make_sample(&sample, sample_machines);
	struct payload good = sample_payload(&sample, "test", TEXT("%u", jiffies_to_msecs(REC->n)));
	AUTO(mem)
	char *text = str_format("%s\nprint fmt: %s\n", sample.text.data,
				TEXT("%u", jiffies_to_msecs(REC->n / REC->zero)));
	AUTO(mem) unsigned char *data = memcpy(mem_zalloc(good.size), good.data, good.size);

	strstr(text, "ID: 7")[4] = '8';
	machine_put(sample_machines, data, 2, 8);
	struct payload bad = {formats_add(sample.formats, "test", text, strlen(text), &err), data,
			      good.size};

	for (int i = 0; i < 20; i++) {
		sample.out.len = 0;
		payload_print(&sample.out, &bad, NULL);
		payload_print(&sample.out, &good, NULL);
		CHECK_STR(buf_str(&sample.out), BY_FIELD "5");
	}
}

static void *print_often(void *payload)
{
	struct buf out = {0};

	for (int i = 0; i < 200; i++)
		payload_print(&out, payload, &sample_symbols);
	return buf_detach(&out);
}

TEST(threads_can_share_libtraceevent)
{
	AUTO(buf) struct buf want = {0};
	AUTO(sample) struct sample sample;
	pthread_t threads[4];

	make_sample(&sample, sample_machines);
	struct payload payload =
		sample_payload(&sample, "test", TEXT("%u", jiffies_to_msecs(REC->n)));

	format_prepare(payload.format);
	buf_fill(&want, '5', 200);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK_INT(pthread_create(&threads[i], NULL, print_often, &payload), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		AUTO(mem) void *text = NULL;

		pthread_join(threads[i], &text);
		CHECK_STR(text, buf_str(&want));
	}
}
