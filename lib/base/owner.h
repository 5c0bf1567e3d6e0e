/* Ownership checks for output files: kft runs as root, and other users may control the path. */
#pragma once

#include "base/error.h"

/*
 * Rejects another user's symlink, or another user's file in a world-writable directory. Otherwise
 * returns the open() flags that prevent a symlink from being swapped in after the check.
 */
int owner_check_output(const char *path, struct error *err);
/* Under sudo, changes the owner of a file that kft just created to the invoking user. */
void owner_give(int fd);
