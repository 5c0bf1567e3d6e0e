/* An explained call as a line of JSON. */
#pragma once

#include "event/explanation.h"
#include "output/output.h"

void explanation_print_json(const struct output *view, const struct explanation *call);
/* An array. */
void parts_print_json(const struct output *view, const struct parts *parts);
