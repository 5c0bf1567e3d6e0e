/*
 * match-binary FILE [NAME]
 *
 * Prints the file offset and the name of each function that a user probe on NAME would choose, or
 * of every function. A note or an error goes to stderr.
 */
#include <inttypes.h>
#include <stdio.h>

#include "elf/binary_match.h"

static void print_function(const struct elf_symbol *function)
{
	printf("0x%" PRIx64 " %s\n", function->offset, function->name);
}

int main(int argc, char **argv)
{
	AUTO(binary) struct binary binary = {0};
	AUTO(binary_match) struct binary_match match = {0};
	struct error err;

	if (argc < 2)
		return STATUS_USAGE;
	if (binary_open(&binary, argv[1], &err) < 0 ||
	    (argv[2] && binary_match(&binary, argv[2], &match, &err) < 0)) {
		fprintf(stderr, "%s\n%s\n", err.message, err.hint);
		return STATUS_FAILURE;
	}
	if (match.note)
		fprintf(stderr, "%s\n", match.note);
	vec_each(function, &match)
		print_function(*function);
	for (size_t i = 0; !argv[2] && i < binary.functions.len; i++)
		print_function(&binary.functions.at[i]);
	return 0;
}
