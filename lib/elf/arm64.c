#include <endian.h>
#include <string.h>

#include "base/base.h"
#include "elf/instruction.h"

/* An instruction of this form has a signed offset, in words, of `bits` bits from bit `shift` up. */
static const struct {
	uint32_t mask, value;
	enum flow flow;
	uint8_t shift, bits;
} forms[] = {
	{0xfc000000, 0x14000000, FLOW_JUMP, 0, 26},	    /* b */
	{0xfc000000, 0x94000000, FLOW_CALL, 0, 26},	    /* bl */
	{0xff000000, 0x54000000, FLOW_BRANCH, 5, 19},	    /* b.cond */
	{0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19},	    /* cbz, cbnz */
	{0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14},	    /* tbz, tbnz */
	{0x3b000000, 0x18000000, FLOW_PLAIN, 5, 19},	    /* ldr of a literal */
	{0xfffffc1f, 0xd61f0000, FLOW_INDIRECT_JUMP, 0, 0}, /* br */
	{0xfffffc1f, 0xd63f0000, FLOW_CALL, 0, 0},	    /* blr */
	{0xfffffc1f, 0xd65f0000, FLOW_RETURN, 0, 0},	    /* ret */
};

bool arm64_decode(const unsigned char *code, size_t size, struct instruction *instruction)
{
	uint32_t word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	word = le32toh(word);
	*instruction = (struct instruction){FLOW_PLAIN, sizeof(word), 0};
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if ((word & forms[i].mask) != forms[i].value)
			continue;
		instruction->flow = forms[i].flow;
		if (!forms[i].bits)
			continue;
		int32_t top = (int32_t)(word >> forms[i].shift << (32 - forms[i].bits));

		instruction->distance = ((int64_t)(top >> (32 - forms[i].bits)) - 1) * 4;
	}
	return true;
}
