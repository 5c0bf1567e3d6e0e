/* fuzz --target=NAME [--seed=FOLDER] [LIBFUZZER'S ARGUMENTS]: --seed writes first inputs there. */
#include "fuzz.h"

#include <fcntl.h>
#include <json-c/json.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>

#include "base/file.h"
#include "tests/unit/unit.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *const targets[] = {&dat_target,    &stream_target, &syscall_target,
						    &format_target, &spec_target,   &filter_target,
						    &text_target};
static const struct fuzz_target *target;

void broken(const char *file, int line, const char *condition)
{
	/* libFuzzer shows this even when it has closed stderr. */
	AUTO(mem) char *text = str_format("%s:%d: broken: %s", file, line, condition);

	__sanitizer_report_error_summary(text);
	abort();
}

/* The makers of seeds are those of the unit tests. */
void unit_fail(const char *file, int line, const char *condition)
{
	broken(file, line, condition);
}

bool unit_check_int(const char *file, int line, const char *what, int64_t got, int64_t want)
{
	if (got != want)
		broken(file, line, what);
	return true;
}

bool unit_check_str(const char *file, int line, const char *what, const char *got, const char *want)
{
	return unit_check_int(file, line, what, str_eq(got, want), true);
}

void require_text(const char *text, size_t len)
{
	for (const unsigned char *at = (const unsigned char *)text; len--; at++)
		REQUIRE((*at >= ' ' && *at != 0x7f) || *at == '\n' || *at == '\t');
}

void require_json(const char *text, size_t len)
{
	struct json_tokener *parser = json_tokener_new();

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	for (const char *end; len && (end = memchr(text, '\n', len)); text = end + 1) {
		struct json_object *value = json_tokener_parse_ex(parser, text, (int)(end - text));

		REQUIRE(value);
		json_object_put(value);
		len -= (size_t)(end + 1 - text);
	}
	json_tokener_free(parser);
	REQUIRE(!len);
}

void require_cause(const struct error *err)
{
	REQUIRE(err->message[0] && (err->status == STATUS_FAILURE || err->status == STATUS_USAGE));
}

void seeds_add(struct seeds *seeds, const void *bytes, size_t len)
{
	AUTO(mem) char *path = str_format("%s/seed-%d", seeds->folder, seeds->count++);
	AUTO(fd) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);

	REQUIRE(fd >= 0 && fd_write_all(fd, bytes, len) == 0);
}

void seeds_add_texts(struct seeds *seeds, const char *const *texts)
{
	for (; *texts; texts++)
		seeds_add(seeds, *texts, strlen(*texts));
}

/* libFuzzer leaves alone the arguments that start with two dashes. */
static const char *value_of(char **argv, const char *prefix)
{
	for (; *argv; argv++)
		if (str_starts(*argv, prefix))
			return *argv + strlen(prefix);
	return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is libFuzzer's */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = value_of(*argv, "--target=");
	struct seeds seeds = {.folder = value_of(*argv, "--seed=")};

	(void)argc;
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (!name)
			puts(targets[i]->name);
		else if (str_eq(name, targets[i]->name))
			target = targets[i];
	if (name && !target)
		fprintf(stderr, "fuzz: no target is called '%s'\n", name);
	if (!target)
		exit(name ? STATUS_USAGE : 0);
	if (!seeds.folder)
		return 0;
	target->seed(&seeds);
	exit(0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	target->run(data, size);
	return 0;
}
