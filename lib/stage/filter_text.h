/* Says how a recording was filtered. */
#pragma once

#include "spec/spec.h"

/* The options that give the spec's filters, quoted for a shell; "" for none. Free it. */
char *filter_text(const struct spec *spec);
