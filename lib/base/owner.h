/* kft runs as root, and writes files where other users may have been first. */
#pragma once

#include "base/error.h"

/*
 * Refuses another user's symbolic link, and their file in a folder that all can write. Otherwise it
 * gives the flags with which to open the path, so that no link can be put there meanwhile.
 */
int owner_check_output(const char *path, struct error *err);
/* Under sudo, gives a file that kft has just made to the user who asked for it. */
void owner_give(int fd);
