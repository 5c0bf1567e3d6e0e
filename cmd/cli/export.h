/* Runs a session for kft convert, and puts its output in place only when that is whole. */
#pragma once

#include "cmd/cli/views.h"

/* As view_show(). With `force`, it replaces an output that exists. */
int export_write(const struct syntax *syntax, struct spec *spec, const struct output_type *type,
		 const char *path, bool force);
