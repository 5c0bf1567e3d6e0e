#include "format/print/types.h"

#include <ctype.h>

#include "format/print/scanner.h"

#define LONG_SIZE 0 /* as wide as the traced kernel's long */

/* Each list of names has a space on both sides of every name. */
static const struct {
	struct c_type type;
	const char *names;
} types[] = {
	{{4, true},
	 " int s32 int32_t pid_t clockid_t timer_t key_t key_serial_t mqd_t rwf_t "
	 "kernel_rwf_t "},
	{{4, false},
	 " u32 uint32_t le32 be32 uint gfp_t dev_t uid_t gid_t qid_t fmode_t blk_opf_t "
	 "isolate_mode_t "},
	{{LONG_SIZE, true}, " long ssize_t off_t "},
	{{LONG_SIZE, false}, " size_t ulong uintptr_t pgoff_t ino_t vm_flags_t aio_context_t "},
	{{8, true}, " s64 int64_t loff_t ktime_t time64_t "},
	{{8, false}, " u64 uint64_t le64 be64 sector_t blkcnt_t "},
	{{2, true}, " short s16 int16_t "},
	{{2, false}, " u16 uint16_t le16 be16 umode_t "},
	{{1, true}, " char s8 int8_t "},
	{{1, false}, " u8 uint8_t bool _Bool "},
};

static bool find_word(const char *word, size_t len, struct c_type *type)
{
	char key[32] = " ";

	if (len > 2 && word[0] == '_' && word[1] == '_') {
		word += 2;
		len -= 2;
	}
	if (len + 3 > sizeof(key))
		return false;
	memcpy(key + 1, word, len);
	key[len + 1] = ' ';
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (strstr(types[i].names, key)) {
			*type = types[i].type;
			return true;
		}
	}
	return false;
}

bool c_type_find(const char *name, size_t len, const struct machine *machine, struct c_type *type)
{
	bool is_unsigned = false, known = false;
	int longs = 0;

	*type = C_INT;
	if (memchr(name, '*', len)) {
		*type = c_ulong(machine);
		return true;
	}
	for (size_t at = 0, end; at < len; at = end + 1) {
		for (end = at; end < len && !isspace((unsigned char)name[end]);)
			end++;
		struct word word = {name + at, end - at};

		if (!word.len || word_is(word, "const"))
			continue;
		if (word_is(word, "enum"))
			return true;
		if (word_is(word, "unsigned"))
			is_unsigned = true;
		else if (!word_is(word, "signed") && !word_is(word, "int") &&
			 !find_word(word.at, word.len, type))
			return false;
		longs += word_is(word, "long");
		known = true;
	}
	if (type->size == LONG_SIZE)
		type->size = longs > 1 ? 8 : c_ulong(machine).size;
	type->is_signed &= !is_unsigned;
	return known;
}

struct c_type c_type_common(struct c_type a, struct c_type b)
{
	a = a.size < C_INT.size ? C_INT : a;
	b = b.size < C_INT.size ? C_INT : b;
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return (struct c_type){a.size, a.is_signed && b.is_signed};
}
