/* kft list events --fields */
#pragma once

#include "base/table.h"

/* Returns the exit status. */
int list_fields(const char *pattern, enum table_format format);
