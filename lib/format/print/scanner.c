#include "format/print/scanner.h"

#include <ctype.h>
#include <stdlib.h>

void scan_fail(struct scanner *scanner, const char *failure)
{
	if (!scanner->failure)
		scanner->failure = failure;
	scanner->at = "";
}

char scan_peek(struct scanner *scanner)
{
	while (isspace((unsigned char)*scanner->at))
		scanner->at++;
	return *scanner->at;
}

bool scan_take(struct scanner *scanner, const char *token)
{
	if (scan_peek(scanner) != *token || !str_starts(scanner->at, token))
		return false;
	scanner->at += strlen(token);
	return true;
}

void scan_expect(struct scanner *scanner, const char *token)
{
	if (!scan_take(scanner, token))
		scan_fail(scanner, "unknown syntax");
}

struct word scan_word(struct scanner *scanner)
{
	bool is_number = isdigit((unsigned char)scan_peek(scanner));
	const char *start = scanner->at;

	while (!is_number && (isalnum((unsigned char)*scanner->at) || *scanner->at == '_'))
		scanner->at++;
	return (struct word){start, (size_t)(scanner->at - start)};
}

static char scan_character(struct scanner *scanner)
{
	static const char escapes[] = "n\nt\tr\r\\\\\"\"''";
	const char *at = scanner->at;

	if (!*at) {
		scan_fail(scanner, "a quote is not closed");
		return '\0';
	}
	scanner->at++;
	for (const char *escape = escapes; *at == '\\' && *escape; escape += 2) {
		if (at[1] == *escape) {
			scanner->at++;
			return escape[1];
		}
	}
	if (*at != '\\' || at[1] != '0')
		return *at;
	scanner->at++;
	return '\0';
}

uint64_t scan_number(struct scanner *scanner, const struct machine *machine, struct c_type *type)
{
	*type = C_INT;
	if (scan_take(scanner, "'")) {
		unsigned char character = (unsigned char)scan_character(scanner);

		scan_expect(scanner, "'");
		return character;
	}
	bool decimal = *scanner->at != '0';
	char *end;
	uint64_t value = strtoull(scanner->at, &end, 0);

	for (int longs = 0; *end && strchr("uUlL", *end); end++) {
		if (*end == 'u' || *end == 'U')
			type->is_signed = false;
		else
			type->size = longs++ ? 8 : c_ulong(machine).size;
	}
	scanner->at = end;
	if (value > UINT32_MAX || (value > INT32_MAX && decimal && type->is_signed))
		type->size = 8;
	if (value >> (8 * type->size - 1))
		type->is_signed = false;
	return value;
}

void scan_string(struct scanner *scanner, struct buf *text)
{
	scan_expect(scanner, "\"");
	do {
		while (!scanner->failure && *scanner->at != '"')
			buf_putc(text, scan_character(scanner));
		scan_expect(scanner, "\"");
	} while (scan_take(scanner, "\""));
}
