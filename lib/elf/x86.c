#include "elf/instruction.h"

#include <string.h>

#define MAX_LENGTH 15

/*
 * What follows each opcode, with a row for each high digit:
 *
 *	.  nothing	m  ModRM	b  a byte	w  two bytes	e  three bytes
 *	z  two or four bytes, by operand size		v  the same, or eight with REX.W
 *	B  ModRM and b	Z  ModRM and z	t  ModRM, and b or z if it is a TEST
 *	a  an address	r  a byte's distance		R  four bytes' distance
 *	x  not valid, or not known
 */
static const char one_byte[] = "mmmmbzxxmmmmbzxx"
			       "mmmmbzxxmmmmbzxx"
			       "mmmmbzxxmmmmbzxx"
			       "mmmmbzxxmmmmbzxx"
			       "xxxxxxxxxxxxxxxx"
			       "................"
			       "xxxmxxxxzZbB...."
			       "rrrrrrrrrrrrrrrr"
			       "BZxBmmmmmmmmmmmm"
			       "..........x....."
			       "aaaa....bz......"
			       "bbbbbbbbvvvvvvvv"
			       "BBw.xxBZe.w..bx."
			       "mmmmxxx.mmmmmmmm"
			       "rrrrbbbbRRxr...."
			       "x.xx..tt......mm";

/* After 0x0f. */
static const char two_byte[] = "mmmmx.....x.xmxx"
			       "mmmmmmmmmmmmmmmm"
			       "xxxxxxxxmmmmmmmm"
			       "......x.xxxxxxxx"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "BBBBmmm.xxxxmmmm"
			       "RRRRRRRRRRRRRRRR"
			       "mmmmmmmmmmmmmmmm"
			       "...mBmxx...mBmmm"
			       "mmmmmmmmmmBmmmmm"
			       "mmBmBBBm........"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmx";

struct reader {
	const unsigned char *code;
	size_t size, at; /* `at` can pass `size` */
	bool is_16_bit, is_64_bit, has_short_address;
};

static unsigned char next(struct reader *reader)
{
	return reader->at++ < reader->size ? reader->code[reader->at - 1] : 0;
}

/* Returns the byte after the prefixes. */
static unsigned char take_prefixes(struct reader *reader)
{
	unsigned char byte;

	while ((byte = next(reader)) &&
	       strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte)) {
		reader->is_16_bit |= byte == 0x66;
		reader->has_short_address |= byte == 0x67;
	}
	if (byte >> 4 != 4)
		return byte;
	reader->is_64_bit = byte & 8;
	reader->is_16_bit &= !reader->is_64_bit;
	return next(reader);
}

static char shape_in_map(unsigned int map, unsigned char opcode)
{
	if (map == 1)
		return two_byte[opcode];
	if (map == 2)
		return 'm';
	return map == 3 ? 'B' : 'x';
}

static char take_opcode(struct reader *reader, unsigned char first)
{
	unsigned char second;

	switch (first) {
	case 0x0f:
		second = next(reader);
		if (second != 0x38 && second != 0x3a)
			return two_byte[second];
		return shape_in_map(second == 0x38 ? 2 : 3, next(reader));
	case 0xc5: /* VEX */
		reader->at++;
		return shape_in_map(1, next(reader));
	case 0xc4:
		second = next(reader);
		reader->at++;
		return shape_in_map(second & 0x1f, next(reader));
	case 0x62: /* EVEX */
		second = next(reader);
		reader->at += 2;
		return shape_in_map(second & 7, next(reader));
	default:
		return one_byte[first];
	}
}

/* Returns the field that extends the opcode. */
static unsigned int take_modrm(struct reader *reader)
{
	unsigned char modrm = next(reader);
	unsigned int mode = modrm >> 6, base = modrm & 7;

	if (mode != 3 && base == 4)
		base = next(reader) & 7;
	if (mode == 1)
		reader->at += 1;
	else if (mode == 2 || (mode == 0 && base == 5))
		reader->at += 4;
	return modrm >> 3 & 7;
}

static size_t immediate_size(const struct reader *reader, char shape)
{
	if (strchr("bBr", shape))
		return 1;
	if (shape == 'w' || shape == 'e')
		return shape == 'w' ? 2 : 3;
	if (shape == 'a')
		return reader->has_short_address ? 4 : 8;
	if (shape == 'v' && reader->is_64_bit)
		return 8;
	if (strchr("zZv", shape))
		return reader->is_16_bit ? 2 : 4;
	return shape == 'R' ? 4 : 0;
}

static enum flow flow_of(unsigned char first, char shape, unsigned int extension)
{
	if (first == 0xc3 || first == 0xc2)
		return FLOW_RETURN;
	if (first == 0xe8 || (first == 0xff && extension == 2))
		return FLOW_CALL;
	if (first == 0xe9 || first == 0xeb)
		return FLOW_JUMP;
	if (first == 0xff && extension == 4)
		return FLOW_INDIRECT_JUMP;
	return shape == 'r' || shape == 'R' ? FLOW_BRANCH : FLOW_PLAIN;
}

bool x86_decode(const unsigned char *code, size_t size, struct instruction *instruction)
{
	struct reader reader = {code, size < MAX_LENGTH ? size : MAX_LENGTH, .at = 0};
	unsigned char first = take_prefixes(&reader);
	char shape = take_opcode(&reader, first);
	unsigned int extension = strchr("mBZt", shape) ? take_modrm(&reader) : 0;

	if (shape == 't' && extension < 2)
		shape = first & 1 ? 'Z' : 'B';
	reader.at += immediate_size(&reader, shape);
	/* AMD has an encoding that starts as POP does, and reads a 16-bit distance differently. */
	if (shape == 'x' || reader.at > reader.size || (first == 0x8f && extension) ||
	    (shape == 'R' && reader.is_16_bit))
		return false;
	*instruction = (struct instruction){flow_of(first, shape, extension), reader.at, 0};
	const unsigned char *end = code + reader.at;

	if (shape == 'r')
		instruction->distance = end[-1] - (end[-1] & 0x80 ? 0x100 : 0);
	else if (shape == 'R')
		instruction->distance =
			(int32_t)((uint32_t)end[-4] | (uint32_t)end[-3] << 8 |
				  (uint32_t)end[-2] << 16 | (uint32_t)end[-1] << 24);
	return true;
}
