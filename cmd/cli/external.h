/* External commands: `kft NAME` runs kft-NAME from PATH. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Appends the NAME of every external command, sorted. */
void external_list(struct strings *names);
bool external_exists(const char *name);
/* Executes kft-argv[0]. Returns only on failure. */
int external_exec(char **argv, struct error *err);
/* Sets the error for a command that is neither built in nor on PATH. Returns -1. */
int command_unknown(const char *name, struct error *err);
