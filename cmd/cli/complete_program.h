/* Completes the places in a program or library. */
#pragma once

#include "cmd/cli/options.h"

void complete_in_binary(struct completions *all, const char *path);
/* For -G and -T: the functions of the -x before it, or else the kernel's. */
completer complete_traced_functions;
