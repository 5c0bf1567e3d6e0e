#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_INTO(text, size, format)              \
	do {                                         \
		va_list args;                        \
		va_start(args, format);              \
		vsnprintf(text, size, format, args); \
		va_end(args);                        \
	} while (0)

void error_fill(struct error *err, int code, enum exit_status status, const char *format, ...)
{
	/* Use a temporary, because the arguments may point into `err`. */
	struct error fresh = {.code = code, .status = status};

	FORMAT_INTO(fresh.message, sizeof(fresh.message), format);
	*err = fresh;
}

void error_fill_errno(struct error *err, const char *format, ...)
{
	int code = errno;
	char what[sizeof(err->message)];

	FORMAT_INTO(what, sizeof(what), format);
	error_fill(err, code, STATUS_FAILURE, "%s: %s", what, strerror(code));
}

void error_add_hint(struct error *err, const char *format, ...)
{
	size_t used = strlen(err->hint);

	if (used && used + 1 < sizeof(err->hint))
		err->hint[used++] = '\n';
	FORMAT_INTO(err->hint + used, sizeof(err->hint) - used, format);
}

void error_add_prefix(struct error *err, const char *format, ...)
{
	char context[sizeof(err->message)];

	FORMAT_INTO(context, sizeof(context), format);
	AUTO(mem) char *whole = str_format("%s: %s", context, err->message);
	snprintf(err->message, sizeof(err->message), "%s", whole);
}
