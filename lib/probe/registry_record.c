/*
 * The file is lines of tab-separated fields:
 *
 *   kft-probes-1  BOOT_ID
 *   GROUP:NAME  HASH  SPEC		the hash is of the kernel's definition
 *   +  GROUP:NAME  HASH  DECODINGS	if it has any; older versions skip this line
 */
#include "probe/registry_record.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"

#define RECORD_DIR "/run/kft"
#define RECORD RECORD_DIR "/probes"
#define RECORD_DRAFT RECORD ".new"
#define DECODINGS_MARK "+\t"
#define RECORD_LIMIT ((size_t)64 << 20)

static char *header(void)
{
	AUTO(mem) char *boot = file_read_value(AT_FDCWD, "/proc/sys/kernel/random/boot_id");

	return str_format("kft-probes-1\t%s\n", boot ?: "unknown");
}

/* A sum, because a site that is put back after a failed deletion changes place. */
static uint64_t hash_lines(const struct dynamic_event *event)
{
	uint64_t sum = 0;

	if (event)
		vec_each(line, &event->lines)
			sum += hash_bytes(*line, strlen(*line));
	return sum;
}

static char *entry_key(const struct placed_probe *probe)
{
	return str_format("%s\t%" PRIx64 "\t", probe->event,
			  hash_lines(probe->hit) + hash_lines(probe->front));
}

/* An entry lets a glob delete a probe, so only root or this user may have written it. */
static bool is_trusted(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && (!status.st_uid || status.st_uid == geteuid()) &&
	       !(status.st_mode & 022);
}

/* The rest of the line that starts with `mark` and `key`, or NULL. */
static char *find_entry(const char *text, const char *mark, const char *key)
{
	AUTO(mem) char *start = str_format("\n%s%s", mark, key);
	const char *line = strstr(text, start);

	return line ? str_ndup(line + strlen(start), strcspn(line + strlen(start), "\n")) : NULL;
}

static void apply_entries(struct registry *registry, const char *text)
{
	vec_each(probe, registry) {
		AUTO(mem) char *key = entry_key(probe);

		if (!(probe->spec = find_entry(text, "", key)))
			continue;
		probe->decodings = find_entry(text, DECODINGS_MARK, key);
		probe->owner = OWNER_KFT;
	}
}

int record_apply(struct registry *registry, struct error *err)
{
	AUTO(buf) struct buf text = {0};
	AUTO(mem) char *wanted = header();

	if (!registry->len)
		return 0;
	AUTO(fd) int fd = open(RECORD, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd < 0 || fd_read_all(fd, &text, RECORD_LIMIT) < 0) {
		error_fill_errno(err, "cannot read " RECORD);
		return error_hint(err,
				  err->code == EACCES && geteuid()
					  ? "run kft with sudo"
					  : "remove it; the probes stay, as if another tool's");
	}
	if (is_trusted(RECORD_DIR) && is_trusted(RECORD) && str_starts(buf_str(&text), wanted))
		apply_entries(registry, buf_str(&text));
	return 0;
}

static int replace_record(const struct buf *text)
{
	unlink(RECORD_DRAFT);
	AUTO(fd) int fd = open(RECORD_DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || fd_write_all(fd, text->data, text->len) < 0)
		return -1;
	return rename(RECORD_DRAFT, RECORD);
}

int record_save(const struct registry *registry, struct error *err)
{
	AUTO(buf) struct buf text = {0};
	AUTO(mem) char *first = header();

	buf_puts(&text, first);
	vec_each(probe, registry) {
		AUTO(mem) char *key = entry_key(probe);

		if (probe->spec)
			buf_printf(&text, "%s%s\n", key, probe->spec);
		if (probe->spec && probe->decodings)
			buf_printf(&text, DECODINGS_MARK "%s%s\n", key, probe->decodings);
	}
	if ((text.len > strlen(first) ? replace_record(&text) : unlink(RECORD)) == 0)
		return 0;
	error_fill_errno(err, "cannot write " RECORD);
	unlink(RECORD_DRAFT);
	return error_hint(err, "kft notes there which probes are its own%s",
			  err->code == ENOSPC ? ": make room in /run" : "");
}

void record_prune(const struct tracefs *fs)
{
	AUTO(registry) struct registry registry = {0};
	struct error ignored;

	if (is_trusted(RECORD_DIR) && is_trusted(RECORD) &&
	    registry_load(&registry, fs, &ignored) == 0)
		record_save(&registry, &ignored);
}
