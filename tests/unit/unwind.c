#include "base/file.h"
#include "elf/process.h"
#include "unit.h"

#define PAGE UINT64_C(4096)
/* Above the kernel's limit, so no process has them. */
#define PID 5000000

#ifdef __x86_64__
static const struct user_frame *frame_at(struct unwinder *unwinder, int pid, uint64_t addr)
{
	uint64_t regs[MAX_REGISTERS] = {0};
	uint32_t frames[MAX_USER_DEPTH];
	size_t depth;

	regs[host_arch->unwind[0].perf_index[host_arch->unwind[0].pc]] = addr;
	regs[host_arch->unwind[0].perf_index[host_arch->unwind[0].sp]] = PAGE;
	CHECK_INT(
		unwinder_unwind(unwinder, &(struct user_sample){pid, .regs = regs}, frames, &depth),
		USER_STACK_CUT);
	CHECK_INT(depth, 1);
	return unwinder_frame(unwinder, frames[0]);
}

static void map_page(struct unwinder *unwinder, int pid, const char *path)
{
	unwinder_map(unwinder, pid, &(struct mapping){PAGE, PAGE, .path = path});
}

TEST(unwinder_mappings_replace_what_they_overlap)
{
	static const char *const paths[] = {"/none/a", "/none/b", "/none/c"};
	struct unwinder *unwinder = unwinder_new(0);
	struct user_frame pages[64] = {0};

	unwinder_task(unwinder, PID, PID, 0);
	for (int batch = 0; batch < 200; batch++) {
		uint64_t first = unit_random() % 56, count = 1 + unit_random() % 8;
		struct mapping mapping = {first * PAGE, count * PAGE, unit_random() % 9 * PAGE,
					  .path = paths[unit_random() % ARRAY_SIZE(paths)]};

		unwinder_map(unwinder, PID, &mapping);
		for (uint64_t i = 0; i < count; i++)
			pages[first + i] = (struct user_frame){
				.file = mapping.path, .offset = mapping.file_offset + i * PAGE};
		for (uint64_t i = 0; i < ARRAY_SIZE(pages); i++) {
			const struct user_frame *frame = frame_at(unwinder, PID, i * PAGE);

			CHECK_STR(frame->file, pages[i].file);
			CHECK_INT(frame->offset, pages[i].offset);
		}
	}
	unwinder_free(unwinder);
}

TEST(unwinder_follows_fork_exec_and_reused_ids)
{
	struct unwinder *unwinder = unwinder_new(0);

	unwinder_task(unwinder, PID, PID, 0);
	map_page(unwinder, PID, "/none/parent");
	unwinder_task(unwinder, PID + 1, PID + 1, PID);
	CHECK(frame_at(unwinder, PID, PAGE) == frame_at(unwinder, PID + 1, PAGE));
	map_page(unwinder, PID + 1, "/none/child");
	CHECK_STR(frame_at(unwinder, PID, PAGE)->file, "/none/parent");
	CHECK_STR(frame_at(unwinder, PID + 1, PAGE)->file, "/none/child");
	unwinder_task(unwinder, PID + 1, PID + 1, 0);
	CHECK_STR(frame_at(unwinder, PID + 1, PAGE)->file, NULL);
	unwinder_exec(unwinder, PID);
	CHECK_STR(frame_at(unwinder, PID, PAGE)->file, NULL);
	unwinder_free(unwinder);
}

TEST(unwinder_names_nothing_in_a_process_that_it_has_not_followed)
{
	struct unwinder *unwinder = unwinder_new(0);

	unwinder_task(unwinder, PID, PID, 0);
	map_page(unwinder, PID, "/none/old");
	unwinder_forget(unwinder);
	unwinder_task(unwinder, PID + 1, PID + 1, PID);
	for (int pid = PID; pid < PID + 2; pid++) {
		map_page(unwinder, pid, "/none/one of several");
		CHECK(!unwinder_knows(unwinder, pid));
		CHECK_STR(frame_at(unwinder, pid, PAGE)->file, NULL);
		unwinder_exec(unwinder, pid);
		map_page(unwinder, pid, "/none/new");
		CHECK_STR(frame_at(unwinder, pid, PAGE)->file, "/none/new");
	}
	unwinder_free(unwinder);
}

TEST(unwinder_forgets_a_process_some_time_after_its_last_thread)
{
	struct unwinder *unwinder = unwinder_new(0);

	for (int pid = PID; pid < PID + 2; pid++) {
		unwinder_task(unwinder, pid, pid, 0);
		map_page(unwinder, pid, "/none/a");
	}
	unwinder_task(unwinder, PID, PID + 2, 0);
	unwinder_exit(unwinder, PID, PID);
	unwinder_exit(unwinder, PID + 1, PID + 1);
	CHECK_STR(frame_at(unwinder, PID + 1, PAGE)->file, "/none/a");
	for (int i = 0; i < MAX_EXITED; i++) {
		unwinder_task(unwinder, PID + 3, PID + 3, PID);
		unwinder_exit(unwinder, PID + 3, PID + 3);
	}
	CHECK_STR(frame_at(unwinder, PID, PAGE)->file, "/none/a");
	CHECK_STR(frame_at(unwinder, PID + 1, PAGE)->file, NULL);
	CHECK_STR(frame_at(unwinder, PID + 3, PAGE)->file, "/none/a");
	unwinder_free(unwinder);
}

static size_t count_descriptors(void)
{
	AUTO(strings) struct strings names = {0};

	dir_list(AT_FDCWD, "/proc/self/fd", &names);
	return names.len;
}

TEST(unwinder_holds_a_bounded_number_of_files)
{
	struct unwinder *unwinder = unwinder_new(0);
	AUTO(buf) struct buf path = {0};
	size_t before = count_descriptors();
	struct stat status;

	CHECK_INT(stat("/proc/self/exe", &status), 0);
	unwinder_task(unwinder, PID, PID, 0);
	buf_puts(&path, "/proc/self/exe");
	for (int i = 0; i < 2 * MAX_OPEN_FILES; i++) {
		AUTO(mem) char *longer = str_format("/%s", buf_str(&path));

		path.len = 0;
		buf_puts(&path, longer);
		unwinder_map(unwinder, PID,
			     &(struct mapping){PAGE, PAGE, .path = longer, .inode = status.st_ino});
	}
	CHECK_INT(count_descriptors() - before, MAX_OPEN_FILES);
	unwinder_free(unwinder);
	CHECK_INT(count_descriptors(), before);
}
#endif
