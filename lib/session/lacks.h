/* Refuses a view or a filter that needs a column which a trace's text did not have. */
#pragma once

#include "output/output.h"

int lacks_check(const struct output *output, const struct spec *spec, struct error *err);
