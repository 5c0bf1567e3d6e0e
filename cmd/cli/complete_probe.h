/* Completion inside a probe's SPEC. */
#pragma once

#include "cmd/cli/options.h"

/* It takes the binary and the module from the options --exec (or -x) and --module on the line. */
completer complete_probe_spec;
