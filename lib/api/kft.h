/*
 * libkft reads the recordings of kft and of trace-cmd. It gives the events of `kft report --json`,
 * whose names and fields kft-ftrace(1) describes. Link with `pkg-config --cflags --libs kft`.
 *
 * It needs no privilege and never touches tracefs. One thread may use a recording at a time.
 *
 * If memory runs out, the function returns NULL or false, and kft_error() says so. From then on
 * kft_next() gives NULL, and so may any function of the last event. kft_close() frees everything.
 */
#ifndef KFT_H
#define KFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct kft_recording;
/* An event, with all that is got from it, lasts until the next kft_next() or kft_close(). */
struct kft_event;
struct kft_frame;

/* Events that are otherwise given only if the recording was made to show them. */
enum kft_flags {
	KFT_WITH_TASKS = 1 << 0,
	KFT_WITH_MAPPINGS = 1 << 1,
};

/* Never NULL: ask kft_error() whether it failed, and close it either way. "-" is stdin. */
struct kft_recording *kft_open(const char *path, unsigned int flags);
void kft_close(struct kft_recording *recording);
/*
 * Adds a filter of kft-report(1) by its long name: kft_filter(recording, "comm", "cat"). `value` is
 * NULL for a flag, such as "errors". Call it before the first kft_next(). If it returns false,
 * kft_error() says why and there are no more events.
 */
bool kft_filter(struct kft_recording *recording, const char *name, const char *value);
/* In time order; NULL at the end. A damaged file first gives all that is intact. */
struct kft_event *kft_next(struct kft_recording *recording);
/*
 * NULL, or why a function failed. Ask once kft_next() has given NULL: the file may be damaged, or
 * a filter may name something that is not in it.
 */
const char *kft_error(const struct kft_recording *recording);
/* How many events the kernel lost; it is whole at the end. Each place has a kft:lost event. */
uint64_t kft_lost(const struct kft_recording *recording);

/* As "sched:sched_switch", "ftrace:funcgraph_entry" or "kft:syscall". */
const char *kft_event_name(struct kft_event *event);
/* In nanoseconds. These two are 0 and -1 where a trace's text does not have them. */
uint64_t kft_event_time(struct kft_event *event);
int kft_event_cpu(struct kft_event *event);
/* These are -1, -1 and NULL where they are not known. */
int kft_event_tid(struct kft_event *event);
int kft_event_pid(struct kft_event *event);
const char *kft_event_comm(struct kft_event *event);
/* The whole event, as one JSON object. It is printed on the first call. */
const char *kft_event_json(struct kft_event *event);

enum kft_change {
	KFT_NO_CHANGE,
	KFT_FORK,
	KFT_EXEC,   /* the process has a new name, and none of its old mappings */
	KFT_RENAME, /* the task has a new name, and keeps its mappings */
	KFT_EXIT,
	KFT_MAPPING,
};

/* What the event says has happened to a task. */
enum kft_change kft_event_change(struct kft_event *event);

/* NULL past the last field. */
const char *kft_field_name(struct kft_event *event, size_t index);
/*
 * `name` can go into a structure or an array, as "args.argv.0" does. These are false if the event
 * has no such field, or it is no number or address that fits the type.
 */
bool kft_field_signed(struct kft_event *event, const char *name, int64_t *value);
bool kft_field_unsigned(struct kft_event *event, const char *name, uint64_t *value);
/* A string's text, the JSON of any other value, or NULL. Bytes that are not UTF-8 are as \xff. */
const char *kft_field_text(struct kft_event *event, const char *name);

enum kft_stack {
	KFT_KERNEL_STACK,
	KFT_USER_STACK,
};

/* Innermost first; NULL past the last. */
const struct kft_frame *kft_stack_frame(struct kft_event *event, enum kft_stack stack,
					size_t index);
/* Whether it was cut short, or lost. */
bool kft_stack_is_cut(struct kft_event *event, enum kft_stack stack);
uint64_t kft_frame_address(const struct kft_frame *frame);
/* These are NULL where they are not known. The file is a program, a library or a module's name. */
const char *kft_frame_function(const struct kft_frame *frame);
const char *kft_frame_file(const struct kft_frame *frame);
/* The functions that are inlined at a user frame's address, innermost first; NULL past the last. */
const char *kft_frame_inlined(const struct kft_frame *frame, size_t index);

/* Of Arrow's C stream interface. Declare it as Arrow's specification does, or include its abi.h. */
struct ArrowArrayStream;

/*
 * Hears why a table is incomplete, as when events were lost: with the first batch that this
 * affects, and with the total at the end. If it returns false, the stream fails with that message.
 */
typedef bool kft_loss_handler(void *context, const char *message);

/*
 * Gives a table of tables.md, such as "calls" or "sched_switch", in place of the recording's
 * events. `columns` ends with NULL, or is NULL for all. Without `on_loss`, loss makes the stream
 * fail. So does damage, after all the rows that are intact. A batch may outlive the stream.
 *
 * If it returns 0, the stream owns the recording: release the stream, and do not use or close the
 * recording. Otherwise kft_error() says why. ENOENT means that the recording has no such table.
 */
int kft_table(struct kft_recording *recording, const char *name, const char *const *columns,
	      kft_loss_handler *on_loss, void *context, struct ArrowArrayStream *out);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
