/* The byte order, word size, page size and architecture of the machine that made a trace. */
#pragma once

#include <string.h>

#include "arch/arch.h"

#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct machine {
	bool big_endian;
	uint32_t long_size;	 /* the kernel's */
	uint32_t page_size;	 /* of a ring-buffer page, with its header */
	const struct arch *arch; /* NULL if a recording does not say */
};

/* An integer of 1, 2, 4 or 8 bytes, which need not be aligned. Any other size gives 0. */
static inline uint64_t machine_number(const struct machine *machine, const void *at, size_t size,
				      bool is_signed)
{
	bool swap = machine->big_endian != HOST_BIG_ENDIAN;
	uint16_t u16;
	uint32_t u32;
	uint64_t u64;

	switch (__builtin_expect((long)size, 8)) {
	case 1:
		return is_signed ? (uint64_t)(*(const int8_t *)at) : *(const uint8_t *)at;
	case 2:
		memcpy(&u16, at, sizeof(u16));
		u16 = swap ? __builtin_bswap16(u16) : u16;
		return is_signed ? (uint64_t)(int16_t)u16 : u16;
	case 4:
		memcpy(&u32, at, sizeof(u32));
		u32 = swap ? __builtin_bswap32(u32) : u32;
		return is_signed ? (uint64_t)(int32_t)u32 : u32;
	case 8:
		memcpy(&u64, at, sizeof(u64));
		return swap ? __builtin_bswap64(u64) : u64;
	default:
		return 0;
	}
}

/* Stores an integer in the machine's byte order. `size` is 1, 2, 4 or 8. */
static inline void machine_put(const struct machine *machine, void *at, size_t size, uint64_t value)
{
	if (machine->big_endian)
		value <<= 64 - 8 * size;
	if (machine->big_endian != HOST_BIG_ENDIAN)
		value = __builtin_bswap64(value);
	memcpy(at, &value, size);
}
