/* trace_printk()'s records, which hold the address of a format and its packed arguments. */
#pragma once

#include "format/print/pointer.h"

/* Leaves out the format's last newline. */
void printk_print(struct buf *out, const struct print_context *context, const char *layout,
		  struct bytes arguments);
