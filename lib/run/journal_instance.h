/*
 * Keeps a journal's lines in the ring buffer of an instance. A container's /run is lost with the
 * container, while tracefs is the same for every namespace and lasts as long as what was changed.
 */
#pragma once

#include "kernel/tracefs.h"

/* `dir` is "instances/NAME". This creates it, and returns a descriptor that holds its lock, or -1.
 */
int journal_instance_create(const struct tracefs *fs, const char *dir, struct error *err);

/* These take a descriptor of the instance's directory, and set errno if they fail. */
int journal_instance_append(int fd, const char *line, size_t len);
/* Adds every whole line, without consuming it. */
int journal_instance_read(int fd, struct buf *text);
