/* Formats and records may come from a hostile file. These bound the work that they can ask for. */
#pragma once

/* A print format that nests deeper, or has more terms, is not compiled. */
#define PRINT_MAX_DEPTH 128
#define PRINT_MAX_TERMS 4096
/* A greater width or precision counts as this. */
#define PRINT_MAX_WIDTH 4096
/* Printing an event ends with the first value that takes it past this many bytes. */
#define PRINT_MAX_OUTPUT (256U << 10)

/* Printed for a value that the record does not hold. */
#define PRINT_UNKNOWN "?"
