/* Runs the two sessions of kft report diff. */
#pragma once

#include "cmd/cli/views.h"

/* As view_show(), for the recordings inputs[0] and inputs[1]. */
int diff_show(const struct syntax *syntax, const struct spec *spec, char *const *inputs,
	      const char *path);
