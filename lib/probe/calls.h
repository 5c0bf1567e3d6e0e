/* What the probes that trace a program's calls record, and which functions they cover. */
#pragma once

#include "base/dict.h"
#include "probe/probe.h"

/* The ends of their specs, with the fields that format/own.h names. */
struct call_arguments {
	char *at_entry, *at_return;
};

int call_arguments_for(struct call_arguments *arguments, const struct probe_request *place,
		       bool with_result, struct error *err);
void call_arguments_release(struct call_arguments *arguments);

/* A set of functions has the `start` of each one's sites as its keys. */
void probe_list_functions(const struct probe *probe, struct dict *functions);
void probe_drop_functions(struct probe *probe, const struct dict *functions);
/* Drops those that `model` lacks. */
void probe_keep_functions(struct probe *probe, const struct probe *model);
size_t probe_site_count(const struct probe *probe);
