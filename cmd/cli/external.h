/* Commands that are programs of their own: `kft NAME` runs kft-NAME from PATH. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Adds the NAME of each, sorted. */
void external_list(struct strings *names);
bool external_exists(const char *name);
/* Becomes kft-argv[0]. It returns only on failure. */
int external_exec(char **argv, struct error *err);
/* Makes the error for a command that is neither built in nor on PATH. Gives -1. */
int command_unknown(const char *name, struct error *err);
