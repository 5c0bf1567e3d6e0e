/* check-filters FORMAT <FILTERS: prints each line after "accepted" or "refused". */
#include "format-file.h"
#include "format/filter.h"

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	struct formats *formats = formats_new(&this_machine);
	const struct format *format = format_file_add(formats, argv[1]);
	AUTO(mem) char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0) {
		struct error err;
		AUTO(mem) char *filter = expr_check(line, format, &err);

		printf("%s %s", filter ? "accepted" : "refused", line);
	}
	formats_free(formats);
	return 0;
}
