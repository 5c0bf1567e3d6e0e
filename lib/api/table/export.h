/*
 * Hands vectors over to Arrow's consumer. Call these in the scope's work. What they give has left
 * the scope, so it may outlive the recording and be released on any thread.
 */
#pragma once

#include "api/table/arrow.h"
#include "api/table/vector.h"
#include "base/mem_scope.h"

void vector_export_schema(const struct vector *vector, struct mem_scope *scope,
			  struct ArrowSchema *out);
/* It moves the buffers, and leaves the vector empty. */
void vector_export_array(struct vector *vector, struct mem_scope *scope, struct ArrowArray *out);
