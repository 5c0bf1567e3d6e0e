/* The options that fill in a spec's filters, for the commands and for libkft. */
#pragma once

#include "base/option.h"
#include "spec/spec.h"

/* Those that kft applies itself, live or not: --time, and each that a stage declares. */
void filters_add_common(struct options *table, struct spec *spec);
/* All that filter a recording. */
void filters_add_recorded(struct options *table, struct spec *spec);
