/*
 * The file is lines of tab-separated fields, only ever appended to. A last line that is not whole
 * is ignored: the step that it announces was not taken.
 *
 *   kft-journal-1  BOOT_ID  PID  COMMAND
 *   undo  KIND  PATH  OLD_VALUE
 *   left  HASH		of the entry above
 *   done  NUMBER	of an entry, from 0
 */
#include "run/journal.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/pattern.h"
#include "kernel/procfs.h"
#include "kernel/users.h"
#include "run/journal_instance.h"
#include "run/write.h"

#define MAGIC "kft-journal-1"
#define SUFFIX ".journal"
#define INSTANCE_SUFFIX "-journal"
#define JOURNAL_LIMIT ((size_t)64 << 20)
#define COMMAND_LIMIT 200
#define REMOVE_TRIES 25
#define REMOVE_RETRY_US 20000

/* A journal makes root write to tracefs, so nobody else may be able to plant one. */
static int check_directory(struct error *err)
{
	struct stat status;

	if (lstat(JOURNAL_DIR, &status) < 0)
		return error_errno(err, "cannot use " JOURNAL_DIR);
	if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 022))
		return 0;
	error_fill(err, EPERM, STATUS_FAILURE,
		   JOURNAL_DIR " is not a directory that only this user can write");
	return error_hint(err, geteuid() ? "run kft with sudo" : "remove it; kft makes it again");
}

static char *boot_id(void)
{
	char *id = file_read_value(AT_FDCWD, "/proc/sys/kernel/random/boot_id");

	return id ? id : str_dup("unknown");
}

static char *escaped_command(void)
{
	AUTO(mem) char *command = procfs_own_command();
	struct buf text = {0};

	escape_text(&text, command, strnlen(command, COMMAND_LIMIT));
	return buf_detach(&text);
}

static int append(struct journal *journal, const char *format, ...) PRINTF(2, 3);
static int append(struct journal *journal, const char *format, ...)
{
	AUTO(buf) struct buf line = {0};
	va_list args;

	va_start(args, format);
	buf_vprintf(&line, format, args);
	va_end(args);
	return journal->fs ? journal_instance_append(journal->fd, line.data, line.len)
			   : fd_write_all(journal->fd, line.data, line.len);
}

static int cannot_write(const struct journal *journal, struct error *err)
{
	error_fill_errno(err, "cannot write %s", journal->file);
	return error_hint(err, "kft changes nothing that it could not undo%s",
			  !journal->fs && err->code == ENOSPC ? ": make room in /run" : "");
}

static int create_file(struct journal *journal, const char *run_id, struct error *err)
{
	struct flock lock = {.l_type = F_WRLCK};

	if (mkdir(JOURNAL_DIR, 0700) < 0 && errno != EEXIST) {
		error_fill_errno(err, "cannot make " JOURNAL_DIR);
		return error_hint(
			err,
			"kft keeps what it must undo there: it needs root, and a writable /run");
	}
	if (check_directory(err) < 0)
		return -1;
	journal->file = str_format(JOURNAL_DIR "/%s" SUFFIX, run_id);
	journal->fd = open(journal->file, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (journal->fd < 0)
		return error_errno(err, "cannot make %s", journal->file);
	if (fcntl(journal->fd, F_OFD_SETLK, &lock) == 0)
		return 0;
	error_fill_errno(err, "cannot lock %s", journal->file);
	journal_remove(journal);
	return -1;
}

static int create_instance(struct journal *journal, const struct tracefs *fs, const char *run_id,
			   struct error *err)
{
	AUTO(mem) char *dir = str_format("instances/" INSTANCE_PREFIX "%s" INSTANCE_SUFFIX, run_id);

	journal->fs = fs;
	journal->file = str_format("%s/%s", fs->path, dir);
	journal->fd = journal_instance_create(fs, dir, err);
	return journal->fd < 0 ? -1 : 0;
}

int journal_create(struct journal *journal, const struct tracefs *fs, const char *run_id,
		   struct error *err)
{
	AUTO(mem) char *boot = boot_id();

	*journal = JOURNAL_INIT;
	journal->command = escaped_command();
	if ((procfs_in_container() ? create_instance(journal, fs, run_id, err)
				   : create_file(journal, run_id, err)) < 0)
		return -1;
	if (append(journal, MAGIC "\t%s\t%d\t%s\n", boot, getpid(), journal->command) == 0)
		return 0;
	cannot_write(journal, err);
	journal_remove(journal);
	return -1;
}

static void add_entry(struct journal *journal, enum undo undo, const char *path, const char *old)
{
	vec_push(journal, (struct journal_entry){
				  .undo = undo, .path = str_dup(path), .old_value = str_dup(old)});
}

static void read_line(struct journal *journal, char *line)
{
	const char *verb = strsep(&line, "\t"), *first = strsep(&line, "\t");
	const char *path = strsep(&line, "\t");
	uint64_t number = first ? strtoull(first, NULL, 10) : 0;

	if (str_eq(verb, "undo") && first && path && line) {
		add_entry(journal, (enum undo)first[0], path, line);
		/* A group that may write to tracefs must not make root write outside it. */
		vec_last(journal)->done = *path == '/' || strstr(path, "..");
	} else if (str_eq(verb, "left") && journal->len) {
		vec_last(journal)->has_left = true;
		vec_last(journal)->left = number;
	} else if (str_eq(verb, "done") && number < journal->len) {
		journal->at[number].done = true;
	}
}

static int read_text(struct journal *journal, char *text, struct error *err)
{
	AUTO(mem) char *this_boot = boot_id();
	char *head = strsep(&text, "\n");
	const char *magic = strsep(&head, "\t"), *boot = strsep(&head, "\t"),
		   *pid = strsep(&head, "\t");

	journal->command = str_dup(head ? head : "");
	journal->pid = pid ? (int)strtol(pid, NULL, 10) : 0;
	if (text && !str_eq(magic, MAGIC)) {
		error_fill(err, EINVAL, STATUS_FAILURE,
			   "%s is not a journal that this kft can read", journal->file);
		return error_hint(err, "run 'kft clean' with the kft that wrote it, or remove it");
	}
	if (!boot || !str_eq(boot, this_boot))
		return 0;
	for (char *line; (line = strsep(&text, "\n")) && text;)
		read_line(journal, line);
	return 0;
}

static int read_file(struct journal *journal, struct buf *text)
{
	struct flock lock = {.l_type = F_RDLCK};

	journal->fd = open(journal->file, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
	if (journal->fd < 0 || fcntl(journal->fd, F_OFD_GETLK, &lock) < 0)
		return -1;
	journal->alive = lock.l_type != F_UNLCK;
	return fd_read_all(journal->fd, text, JOURNAL_LIMIT);
}

/* A directory cannot have a write lock, so an instance has a flock() instead. */
static int read_instance(struct journal *journal, struct buf *text)
{
	if ((journal->fd = open(journal->file, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return -1;
	journal->alive = flock(journal->fd, LOCK_SH | LOCK_NB) < 0;
	if (journal_instance_read(journal->fd, text) == 0)
		return 0;
	/* An instance that is being removed has files that cannot be opened. */
	errno = errno == ENODEV ? ENOENT : errno;
	return -1;
}

int journal_open(struct journal *journal, const struct tracefs *fs, const char *name,
		 struct error *err)
{
	AUTO(buf) struct buf text = {0};

	*journal = JOURNAL_INIT;
	journal->fs = str_ends(name, INSTANCE_SUFFIX) ? fs : NULL;
	journal->file = journal->fs ? str_format("%s/instances/%s", fs->path, name)
				    : str_format(JOURNAL_DIR "/%s", name);
	if ((journal->fs ? read_instance : read_file)(journal, &text) < 0)
		return error_errno(err, "cannot read %s", journal->file);
	return read_text(journal, buf_str(&text), err);
}

int journal_list(const struct tracefs *fs, struct strings *names, struct error *err)
{
	AUTO(strings) struct strings instances = {0};
	AUTO(strings) struct strings files = {0};

	instances_list(fs, &instances);
	vec_each(name, &instances)
		if (glob_matches(INSTANCE_PREFIX "[0-9]*-[0-9a-f]*" INSTANCE_SUFFIX, *name))
			strings_add(names, *name);
	if (check_directory(err) < 0)
		return err->code == ENOENT ? 0 : -1;
	if (dir_list(AT_FDCWD, JOURNAL_DIR, &files) < 0)
		return error_errno(err, "cannot list " JOURNAL_DIR);
	vec_each(name, &files)
		if (str_ends(*name, SUFFIX))
			strings_add(names, *name);
	return 0;
}

void journal_release(struct journal *journal)
{
	vec_each(entry, journal) {
		free(entry->path);
		free(entry->old_value);
	}
	vec_free(journal);
	mem_release(&journal->file);
	mem_release(&journal->command);
	fd_release(&journal->fd);
}

int journal_add(struct journal *journal, enum undo undo, const char *path, const char *old_value,
		struct error *err)
{
	old_value = old_value ? old_value : "";
	if (append(journal, "undo\t%c\t%s\t%s\n", undo, path, old_value) < 0)
		return cannot_write(journal, err);
	add_entry(journal, undo, path, old_value);
	return 0;
}

/* If these two lines cannot be written, a later undo only does more than it had to. */
void journal_set_left(struct journal *journal, uint64_t left)
{
	vec_last(journal)->has_left = true;
	vec_last(journal)->left = left;
	append(journal, "left\t%llu\n", (unsigned long long)left);
}

void journal_set_done(struct journal *journal, struct journal_entry *entry)
{
	entry->done = true;
	append(journal, "done\t%td\n", entry - journal->at);
}

void journal_remove(struct journal *journal)
{
	struct error err;

	if (!journal->fs) {
		unlink(journal->file);
		return;
	}
	/* It is busy while `kft status` reads it. If it stays, the next run removes it. */
	for (int tries = 0;
	     tracefs_rmdir(journal->fs, journal->file, &err) < 0 && tries < REMOVE_TRIES; tries++)
		usleep(REMOVE_RETRY_US);
}

void journal_await_owner(const char *file)
{
	AUTO(fd) int fd = open(file, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	struct flock lock = {.l_type = F_RDLCK};

	if (fd >= 0 && str_ends(file, INSTANCE_SUFFIX))
		TEMP_FAILURE_RETRY(flock(fd, LOCK_SH));
	else if (fd >= 0)
		TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &lock));
}
