/* errno names and messages, including the kernel-internal ones such as ERESTARTSYS. */
#pragma once

/* A result from -MAX_ERRNO to -1 is an error, whether it is a number or a pointer. */
#define MAX_ERRNO 4095

/* "ENOENT" for 2, and "ERESTARTSYS" for 512. NULL for a number that has no name. */
const char *errno_name(int number);
/* Like strerror(), but independent of the locale. NULL for a number that has no name. */
const char *errno_text(int number);
