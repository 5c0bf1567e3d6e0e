/* Plays a recording into an export, and puts that in place. */
#pragma once

#include "output/export/export.h"
#include "stage/query.h"

struct export_format {
	const char *option; /* "to-ctf" */
	/* NULL for a trace.dat, which is made of records and not of events. */
	struct exporter *(*create)(const struct export_job *job);
	bool is_folder;
	bool is_binary;
	bool has_times; /* so that --all and --tod mean something */
};

struct conversion_request {
	const struct export_format *format;
	const char *input, *output;
	const struct query *query;
	bool force, all, wall_time;
	int version; /* of a trace.dat */
};

/* Returns the exit status. */
int convert_run(const struct conversion_request *request);
