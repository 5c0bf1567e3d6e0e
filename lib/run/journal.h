/*
 * A run writes each step's undo to its journal before it takes the step, and keeps the file locked
 * for as long as it lives. So a journal that nobody has locked lists just what a dead run left.
 * The journal is a file in JOURNAL_DIR or, in a container, an instance in tracefs.
 */
#pragma once

#include "plan/plan.h"

#define JOURNAL_DIR "/run/kft"

struct journal_entry {
	enum undo undo;
	char *path;
	char *old_value;
	bool has_left;
	uint64_t left; /* a hash of what the file held after the step */
	bool done;
};

struct journal {
	VEC(struct journal_entry);
	char *file;
	const struct tracefs *fs; /* NULL unless the journal is an instance */
	int fd;
	int pid;       /* of its run, in that run's namespace */
	char *command; /* its run's command line, safe to print */
	bool alive;    /* its run still is */
};

#define JOURNAL_INIT ((struct journal){.fd = -1})

/* Call it under tracefs_lock(), or another kft may take the new file for a dead run's. */
int journal_create(struct journal *journal, const struct tracefs *fs, const char *run_id,
		   struct error *err);
/* Reads a journal by a name from journal_list(). One from before the last boot has no entries. */
int journal_open(struct journal *journal, const struct tracefs *fs, const char *name,
		 struct error *err);
/* Adds the name of every journal. Each starts with its run's id, after any INSTANCE_PREFIX. */
int journal_list(const struct tracefs *fs, struct strings *names, struct error *err);
/* Closes the file, and leaves it where it is. */
void journal_release(struct journal *journal);

/* Each of these changes the last or the given entry, in memory and in the file. */
int journal_add(struct journal *journal, enum undo undo, const char *path, const char *old_value,
		struct error *err);
void journal_set_left(struct journal *journal, uint64_t left);
void journal_set_done(struct journal *journal, struct journal_entry *entry);
void journal_remove(struct journal *journal);

/* Blocks until the run that owns the journal at `file` has closed it, or died. */
void journal_await_owner(const char *file);
