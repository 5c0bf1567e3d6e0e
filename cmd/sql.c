/* The Python package's kft-sql does the work. This gives it kft's usage, completion and manual. */
#include <limits.h>

#include "cmd/cli/external.h"
#include "cmd/cli/options.h"
#include "cmd/cmd.h"

static int exec_sql(enum table_format format, const char *parquet, const struct arguments *rest,
		    struct error *err)
{
	AUTO(strings) struct strings words = {0};

	if (!external_exists("sql")) {
		error_fill(err, ENOENT, STATUS_FAILURE,
			   "cannot run SQL: kft-sql, of kft's Python package, is not on PATH");
		return error_hint(err, "in kft's source folder, run: pip install './python[sql]'");
	}
	strings_add(&words, "sql");
	if (format != TABLE_TEXT)
		strings_add(&words, format == TABLE_JSON ? "--json" : "--csv");
	if (parquet)
		strings_addf(&words, "--parquet=%s", parquet);
	strings_add(&words, "--");
	for (int i = 0; i < rest->argc; i++)
		strings_add(&words, rest->argv[i]);
	vec_push(&words, NULL);
	return external_exec(words.at, err);
}

int cmd_sql(int argc, char **argv)
{
	enum table_format format = TABLE_TEXT;
	const char *parquet = NULL;
	const struct option_spec options[] = {
		TABLE_OPTIONS(&format),
		OPT_VALUE(0, "parquet", "DIR", option_set_text, &parquet,
			  "write every table to DIR/TABLE.parquet", .complete = COMPLETE_DIRECTORY),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "sql",
		.usage = (const char *const[]){"[--json | --csv] QUERY [FILE]...",
					       "--parquet DIR [FILE]...", NULL},
		.options = options,
		.arguments = COMPLETE_FILE,
		.max_arguments = INT_MAX,
	};
	struct arguments rest;
	struct error err;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (!parquet && !rest.argc) {
		error_fill(&err, EINVAL, STATUS_USAGE, "missing the query");
		error_add_hint(&err, "for example: kft sql 'FROM calls LIMIT 10' trace.dat");
		return options_fail(&syntax, &err);
	}
	exec_sql(format, parquet, &rest, &err);
	return fail(&err);
}
