/* The arguments, results and stacks of calls, in the forms that the views share. */
#pragma once

#include "base/object.h"
#include "output/output.h"

/* "file=0xffff8881, count=1" or, as JSON, the members of an object. */
void print_args(const struct output *view, const struct call *call, bool json);
/* Whether the event has a return value that means something, or lacks one that was asked for. */
bool has_result(const struct output *view, const struct event *leave);
/* `error_name` gets the errno's name, or NULL if the value is no error. */
struct datum result_datum(const struct output *view, const struct event *leave, bool json,
			  const char **error_name);
/* As JSON, it adds the member "error" after the value where that is one. */
void print_result(const struct output *view, const struct event *leave, bool json);

/* As payload_print() or payload_json(). A shared output gets it from another thread. */
void print_payload(const struct output *view, const struct payload *payload, bool json);
