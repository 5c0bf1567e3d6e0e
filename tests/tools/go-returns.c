/* go-returns BINARY: prints the address of each return instruction that kft finds in its Go code.
 */
#include <inttypes.h>
#include <stdio.h>

#include "elf/go.h"

int main(int argc, char **argv)
{
	AUTO(binary) struct binary binary = {0};
	struct error err;

	if (argc != 2 || binary_open(&binary, argv[1], &err) < 0)
		return 1;
	vec_each(function, &binary.functions) {
		AUTO(go_edges) struct go_edges edges = {0};
		uint64_t start;

		if (function_convention(&binary, function) == CONVENTION_C ||
		    !binary_address(&binary, function->offset, &start))
			continue;
		if (!go_edges_find(&edges, &binary, function))
			fprintf(stderr, "cannot decode %s\n", function->name);
		vec_each(offset, &edges)
			printf("%" PRIx64 "\n", start + *offset);
	}
	return 0;
}
