#include "source/recording.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pool.h"
#include "format/own.h"
#include "format/syscall_record.h"
#include "source/stream/frame.h"

#define SNIFF_SIZE 8
#define TEXT_SNIFF_SIZE 32U

static const struct recording_form *const forms[] = {&stream_form, &dat_form};

/* What people mistake for a recording. */
static const struct {
	const char *magic, *what, *hint;
} strangers[] = {
	{"PERFILE2", "a perf.data file", "read it with 'perf report' or 'perf script'"},
	{"2ELIFREP", "a perf.data file", "read it with 'perf report' or 'perf script'"},
	{"\x1f\x8b", "compressed with gzip",
	 "unpack it with gunzip, or read it from a pipe: zcat FILE | kft report -"},
	{"\xfd"
	 "7zXZ",
	 "compressed with xz",
	 "unpack it with unxz, or read it from a pipe: xzcat FILE | kft report -"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd",
	 "unpack it with unzstd, or read it from a pipe: zstdcat FILE | kft report -"},
	{"\xff\xfe", "text in UTF-16", "convert it with 'iconv -f UTF-16 -t UTF-8' first"},
	{"\xfe\xff", "text in UTF-16", "convert it with 'iconv -f UTF-16 -t UTF-8' first"},
	{"TRACE:\nx", "compressed by 'atrace -z'", "run atrace without -z"},
	{"BZh", "compressed with bzip2",
	 "unpack it with bunzip2, or read it from a pipe: bzcat FILE | kft report -"},
	{"\x7f"
	 "ELF",
	 "a program", "give -i the file that 'kft record' wrote"},
};

static bool is_text(const unsigned char *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (bytes[i] == 0x7f ||
		    (bytes[i] < ' ' && !(bytes[i] && strchr("\t\r\n\x1b", bytes[i]))))
			return false;
	return len;
}

static int check_text(const unsigned char *start, size_t len, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
		if (len < strlen(strangers[i].magic) ||
		    memcmp(start, strangers[i].magic, strlen(strangers[i].magic)) != 0)
			continue;
		error_fill(err, EBADMSG, STATUS_FAILURE, "it is %s", strangers[i].what);
		return error_hint(err, "%s", strangers[i].hint);
	}
	if (is_text(start, len))
		return 0;
	error_fill(err, EBADMSG, STATUS_FAILURE, "it is %s",
		   len ? "not a recording, or its first bytes are damaged" : "empty");
	return error_hint(err, RECORDING_FORMS_HINT);
}

static int find_form(struct recording *recording, struct error *err)
{
	const unsigned char *start;
	ptrdiff_t len = input_peek(&recording->input, SNIFF_SIZE, &start, err);

	if (len < 0)
		return -1;
	for (size_t i = 0; len && i < ARRAY_SIZE(forms); i++) {
		if (memcmp(start, forms[i]->magic, MIN((size_t)len, forms[i]->magic_len)) == 0) {
			recording->form = forms[i];
			return 0;
		}
	}
	recording->form = &text_form;
	/* A recording whose magic is damaged has control characters soon after. */
	return check_text(start, MIN(recording->input.ahead.len, TEXT_SNIFF_SIZE), err);
}

static bool is_newer(const struct stat *a, const struct stat *b)
{
	return a->st_mtim.tv_sec != b->st_mtim.tv_sec ? a->st_mtim.tv_sec > b->st_mtim.tv_sec
						      : a->st_mtim.tv_nsec > b->st_mtim.tv_nsec;
}

static void choose_file(struct recording *recording, const char *path)
{
	char *part = str_format("%s" PART_SUFFIX, path);
	struct stat whole, unfinished;
	bool exists = stat(path, &whole) == 0;

	if (stat(part, &unfinished) == 0 && unfinished.st_size &&
	    (!exists || (S_ISREG(whole.st_mode) && is_newer(&unfinished, &whole)))) {
		strings_addf(&recording->source.notes, "reading %s, an unfinished recording%s%s",
			     part, exists ? " that is newer than " : "", exists ? path : "");
		recording->source.name = part;
		return;
	}
	free(part);
	recording->source.name = str_dup(path);
}

/* With a `given` descriptor, `path` is only a name. */
static int open_input(struct recording *recording, const char *path, int given, struct error *err)
{
	struct input *input = &recording->input;
	bool is_stdin = str_eq(path, "-");
	int fd = is_stdin ? STDIN_FILENO : given;
	struct stat file_stat;

	if (fd >= 0)
		recording->source.name = str_dup(is_stdin ? "the input" : path);
	else
		choose_file(recording, path);
	input->fd = fd >= 0 ? fcntl(fd, F_DUPFD_CLOEXEC, 0)
			    : open(recording->source.name, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &file_stat) < 0) {
		error_fill(err, errno, STATUS_FAILURE, "%s", strerror(errno));
		if (err->code == EACCES)
			return error_hint(err, "use sudo, or have its owner give you access");
		return error_hint(err, "make one with 'kft record', or name it with -i FILE");
	}
	if (S_ISDIR(file_stat.st_mode) || isatty(input->fd)) {
		error_fill(err, EISDIR, STATUS_FAILURE, "it is a %s",
			   S_ISDIR(file_stat.st_mode) ? "directory" : "terminal");
		return error_hint(err, "give -i the file that 'kft record' wrote");
	}
	input->size = S_ISREG(file_stat.st_mode) ? (uint64_t)file_stat.st_size : UINT64_MAX;
	return 0;
}

static int run(struct source *source, const struct consumer *consumer, struct error *err)
{
	(void)source, (void)err;
	consumer->loop(consumer->context);
	return 0;
}

static bool fill(struct source *source, uint64_t *watermark)
{
	struct recording *recording = (struct recording *)source;

	*watermark = recording->form->feed(recording, source->merge);
	return true;
}

/* A call may be open from any earlier time, and only kft's files say whether they have losses. */
static void seek(struct source *source, uint64_t from, uint64_t to)
{
	struct recording *recording = (struct recording *)source;

	recording->from = from;
	recording->to = to;
	recording->seeks = (from || to != UINT64_MAX) && source->metadata->command &&
			   !source->metadata->lost && !source->metadata->filter.has_program_calls &&
			   !formats_by_name(source->formats, "ftrace", "funcgraph_entry") &&
			   !formats_by_name(source->formats, "ftrace", "funcgraph_exit") &&
			   !formats_by_id(source->formats, SYSCALL_TYPE_EXIT) &&
			   !formats_by_id(source->formats, OWN_TYPE_MARK);
}

static void end(struct source *source)
{
	struct recording *recording = (struct recording *)source;

	if (merge_damaged_pages(source->merge))
		recording_damaged(recording, "%llu of its pages have a length that cannot be right",
				  (unsigned long long)merge_damaged_pages(source->merge));
	if (source->unknown)
		recording_damaged(recording, "%llu of its events have no format that can be read",
				  (unsigned long long)source->unknown);
}

static void warn(const struct source *source, diag_fn *say)
{
	const struct recording *recording = (const struct recording *)source;

	if (recording->form->warn)
		recording->form->warn(recording, say);
	else if (source->metadata->is_overrun)
		say(DIAG_WARNING, "older events were overwritten");
}

static void explain_silence(const struct source *source, diag_fn *say)
{
	say(DIAG_NOTE, "%s has no events", source->name);
	say(DIAG_HINT, "%s",
	    source->metadata->filter.threshold
		    ? "it keeps only calls that took as long as the threshold: record with a lower one"
		    : "--header shows how it was recorded");
}

static void close_recording(struct source *source)
{
	struct recording *recording = (struct recording *)source;

	if (source->merge)
		merge_free(source->merge);
	if (recording->reader)
		recording->form->close(recording);
	pool_free(source->pool);
	names_release(&source->names);
	strings_release(&source->notes);
	catalog_release(&recording->catalog);
	fd_release(&recording->input.fd);
	buf_release(&recording->input.ahead);
	free(source->name);
	free(recording);
}

static void close_input(void *recording)
{
	fd_release(&((struct recording *)recording)->input.fd);
}

static struct source *open_recording(const char *path, int fd, bool threads, struct error *err)
{
	static const struct source_type type = {
		run, fill, seek, end, warn, explain_silence, close_recording};
	struct recording *recording = mem_zalloc(sizeof(*recording));
	struct catalog *catalog = &recording->catalog;
	struct source *source = &recording->source;

	recording->input.fd = -1;
	mem_set_finalizer(recording, close_input);
	if (open_input(recording, path, fd, err) < 0 || find_form(recording, err) < 0 ||
	    recording->form->open(recording, err) < 0) {
		error_add_prefix(err, "cannot read %s", source->name);
		close_recording(source);
		return NULL;
	}
	source->type = &type;
	source->form = recording->form == &dat_form    ? "trace.dat"
		       : recording->form == &text_form ? "text"
						       : "stream";
	source->machine = &catalog->machine;
	source->formats = catalog->formats;
	source->merge = merge_new(&catalog->machine);
	source->names.source = catalog_source(catalog);
	source->metadata = &catalog->metadata;
	source->strings = &catalog->strings;
	source->may_wait = recording->input.size == UINT64_MAX;
	/* A stream adds formats and symbols as it is read, so other threads cannot use them. */
	source->pool = threads && recording->form == &dat_form ? pool_new(pool_spare_cpus()) : NULL;
	/* Forks add about half to the CPU time, so two cores have little to gain. */
	if (source->pool && pool_threads(source->pool) > 1)
		source->forks = pool_threads(source->pool) + 1;
	return source;
}

struct source *recording_open(const char *path, bool threads, struct error *err)
{
	return open_recording(path, -1, threads, err);
}

struct source *recording_open_fd(int fd, const char *name, struct error *err)
{
	return open_recording(name, fd, false, err);
}

void recording_survey(struct source *source, bool may_wait)
{
	struct recording *recording = (struct recording *)source;

	if (source->form && recording->form->survey)
		recording->form->survey(recording, may_wait);
}

int recording_fd(const struct source *source)
{
	return ((const struct recording *)source)->input.fd;
}

bool recording_read_at(struct recording *recording, uint64_t at, size_t len, struct buf *out)
{
	struct error err;

	if (input_read_at(&recording->input, at, len, out, &err) == 0)
		return true;
	recording_damaged(recording, "%s", err.message);
	return false;
}

void recording_damaged(struct recording *recording, const char *format, ...)
{
	AUTO(buf) struct buf what = {0};
	va_list args;

	if (recording->source.faults++)
		return;
	recording->source.incomplete = "the recording is damaged or cut short";
	va_start(args, format);
	buf_vprintf(&what, format, args);
	va_end(args);
	error_fill(&recording->source.fault, EBADMSG, STATUS_FAILURE, "%s is incomplete: %s",
		   recording->source.name, buf_str(&what));
}
