/* Completions from the recording that the command line names, never from the running kernel. */
#pragma once

#include "cmd/cli/options.h"

completer complete_recorded_functions, complete_recorded_events;
