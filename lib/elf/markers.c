#include "elf/markers.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NOTE_TYPE 3
#define NOTE_OWNER "stapsdt"
#define X86_NOP 0x90
#define SYMBOL_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

static uint64_t word_at(const struct binary *binary, const char *words, size_t index)
{
	uint32_t half;
	uint64_t whole;

	if (binary->is_32_bit)
		return *(uint32_t *)memcpy(&half, words + index * sizeof(half), sizeof(half));
	return *(uint64_t *)memcpy(&whole, words + index * sizeof(whole), sizeof(whole));
}

/* The kernel adds to the counter in each process, so it has to be in the file's writable data. */
static bool find_semaphore(const struct binary *binary, uint64_t addr, uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->file.elf, i, &segment); i++) {
		*offset = addr - segment.p_vaddr + segment.p_offset;
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W &&
		    addr - segment.p_vaddr < segment.p_filesz)
			return *offset % sizeof(short) == 0;
	}
	return false;
}

static bool is_at_nop(const struct binary *binary, uint64_t offset)
{
	unsigned char byte;

	if (binary->header.e_machine != EM_X86_64 && binary->header.e_machine != EM_386)
		return true;
	/* Newer headers use a longer one, 0f 1f, which the kernel can probe without a trap. */
	return pread(binary->file.fd, &byte, 1, (off_t)offset) == 1 &&
	       (byte == X86_NOP || byte == 0x0f);
}

static bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

/* It has the addresses of the place, of .stapsdt.base and of the semaphore, and three strings. */
static bool read_note(struct marker *marker, const struct binary *binary, const char *note,
		      size_t size)
{
	const char **const texts[] = {&marker->provider, &marker->name, &marker->arguments};
	size_t at = binary->is_32_bit ? 3 * sizeof(uint32_t) : 3 * sizeof(uint64_t);
	GElf_Shdr base;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (at >= size || !memchr(note + at, '\0', size - at) || !is_printable(note + at))
			return false;
		*texts[i] = note + at;
		at += strlen(note + at) + 1;
	}
	/* prelink moves the sections, and does not update the notes. */
	uint64_t shift =
		section_find(binary->file.elf, ".stapsdt.base", &base) && word_at(binary, note, 1)
			? base.sh_addr - word_at(binary, note, 1)
			: 0;
	uint64_t semaphore = word_at(binary, note, 2);

	/* The linker has discarded the code of this one. */
	if (!word_at(binary, note, 0))
		return true;
	marker->addr = word_at(binary, note, 0) + shift;
	return *marker->provider && *marker->name &&
	       binary_offset(binary, marker->addr, &marker->offset) &&
	       is_at_nop(binary, marker->offset) &&
	       (!semaphore || find_semaphore(binary, semaphore + shift, &marker->semaphore));
}

static bool read_notes(struct markers *markers, const struct binary *binary, Elf_Data *data)
{
	size_t owner, body;
	GElf_Nhdr note;

	for (size_t at = 0; at < data->d_size;) {
		const char *bytes = data->d_buf;
		struct marker marker = {0};

		if (!(at = gelf_getnote(data, at, &note, &owner, &body)))
			return false;
		if (note.n_type != NOTE_TYPE || note.n_namesz != sizeof(NOTE_OWNER) ||
		    memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) != 0)
			continue;
		if (!read_note(&marker, binary, bytes + body, note.n_descsz))
			return false;
		if (marker.addr)
			vec_push(markers, marker);
	}
	return true;
}

int markers_read(struct markers *markers, const struct binary *binary, struct error *err)
{
	GElf_Shdr header;

	*markers = (struct markers){0};
	if (!section_find(binary->file.elf, ".note.stapsdt", &header))
		return 0;
	Elf_Data *data = elf_getdata_rawchunk(binary->file.elf, (int64_t)header.sh_offset,
					      header.sh_size, ELF_T_NHDR);

	if (data && read_notes(markers, binary, data))
		return 0;
	return error_set(err, ENOEXEC, "the notes of the USDT markers in %s are corrupt",
			 binary->path);
}

void markers_release(struct markers *markers)
{
	vec_free(markers);
}

char *marker_spell(const struct marker *marker)
{
	return str_format("usdt:%s:%s", marker->provider, marker->name);
}

/* arm64 has a space inside an operand, as in 8@[sp, 16]. */
void marker_split_arguments(const struct marker *marker, struct strings *arguments)
{
	for (const char *at = marker->arguments; *(at += strspn(at, " "));) {
		size_t len = strcspn(at, " [");

		len += at[len] == '[' ? strcspn(at + len, "]") : 0;
		len += strcspn(at + len, " ");
		vec_push(arguments, str_ndup(at, len));
		at += len;
	}
}

/* Takes any part of an x86 register that starts at its lowest bit. */
static bool take_x86_register(struct marker_argument *argument, const char **text)
{
	static const char *const names[] = {"ax", "bx", "cx", "dx", "si", "di", "bp", "sp", "ip"};
	AUTO(mem) char *name = str_ndup(*text + 1, strspn(*text + 1, SYMBOL_CHARS));
	size_t len = strlen(name);
	char *end;

	*text += 1 + len;
	if (name[0] == 'r' && isdigit((unsigned char)name[1])) {
		long number = strtol(name + 1, &end, 10);

		if (number < 8 || number > 15 || (*end && (end[1] || !strchr("dwb", *end))))
			return false;
		return snprintf(argument->reg, sizeof(argument->reg), "r%ld", number);
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		bool is_whole = str_eq(name + (len == 3 && strchr("re", *name)), names[i]);
		bool is_byte = names[i][1] == 'x'
				       ? len == 2 && *name == *names[i] && name[1] == 'l'
				       : str_starts(name, names[i]) && str_eq(name + 2, "l");

		if (is_whole || is_byte)
			return snprintf(argument->reg, sizeof(argument->reg), "%s", names[i]);
	}
	return false;
}

static bool take_arm64_register(struct marker_argument *argument, const char **text)
{
	char *end;

	if (str_starts(*text, "sp")) {
		*text += 2;
		return snprintf(argument->reg, sizeof(argument->reg), "sp");
	}
	if ((**text != 'x' && **text != 'w') || !isdigit((unsigned char)(*text)[1]))
		return false;
	long number = strtol(*text + 1, &end, 10);

	*text = end;
	return number <= 30 && snprintf(argument->reg, sizeof(argument->reg), "x%ld", number);
}

/* Adds a number, with any sign, if one comes next. */
static bool take_number(struct marker_argument *argument, const char **text)
{
	char *end;

	if (!isdigit((unsigned char)(*text)[**text == '-' || **text == '+']))
		return false;
	argument->number = (int64_t)((uint64_t)argument->number + strtoull(*text, &end, 0));
	*text = end;
	return true;
}

/* "-8(%rbp)", "counter(%rip)", "4+pair(%rip)" or "pair+4(%rip)". */
static bool parse_x86_memory(struct marker_argument *argument, const char *text)
{
	argument->kind = OPERAND_MEMORY;
	if (take_number(argument, &text) && *text == '+')
		text++;
	size_t len = strspn(text, SYMBOL_CHARS);

	if (len >= sizeof(argument->symbol))
		return false;
	memcpy(argument->symbol, text, len);
	text += len;
	take_number(argument, &text);
	if (!str_starts(text++, "(%") || !take_x86_register(argument, &text))
		return false;
	return str_eq(text, ")") && str_eq(argument->reg, "ip") == (len > 0);
}

static bool parse_arm64_memory(struct marker_argument *argument, const char *text)
{
	argument->kind = OPERAND_MEMORY;
	if (!take_arm64_register(argument, &text))
		return false;
	if (*text == ',') {
		text += strspn(text, ", #");
		if (!take_number(argument, &text))
			return false;
	}
	return str_eq(text, "]");
}

static bool parse_operand(struct marker_argument *argument, const char *text)
{
	if (*text == '[')
		return parse_arm64_memory(argument, text + 1);
	if (strchr(text, '('))
		return parse_x86_memory(argument, text);
	argument->kind = OPERAND_REGISTER;
	if (*text == '%')
		return take_x86_register(argument, &text) && !*text;
	if (isalpha((unsigned char)*text))
		return take_arm64_register(argument, &text) && !*text;
	argument->kind = OPERAND_CONSTANT;
	text += *text == '$' || *text == '#';
	return take_number(argument, &text) && !*text;
}

bool marker_argument_parse(struct marker_argument *argument, const char *text)
{
	const char *operand = strchr(text, '@');

	/* The oldest notes have no sizes. */
	*argument = (struct marker_argument){.size = sizeof(long)};
	if (operand) {
		argument->is_signed = *text == '-';
		text += argument->is_signed;
		if (!*text || !strchr("1248", *text))
			return false;
		argument->size = (uint32_t)(*text++ - '0');
		argument->is_float = *text == 'f';
		if (text + argument->is_float != operand)
			return false;
	}
	return parse_operand(argument, operand ? operand + 1 : text) &&
	       (argument->kind != OPERAND_MEMORY ||
		(argument->number >= -INT32_MAX && argument->number <= INT32_MAX));
}

static size_t count_variables(Elf *elf, uint32_t table, const char *name, uint64_t *addr)
{
	GElf_Shdr header;
	Elf_Data *data = elf ? section_data(elf, table, &header) : NULL;
	size_t count = 0;
	GElf_Sym symbol;

	for (int i = 1; data && i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
		const char *own = elf_strptr(elf, header.sh_link, symbol.st_name) ?: "";

		if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
		    symbol_compare_names(own, name) != 0)
			continue;
		*addr = symbol.st_value;
		count++;
	}
	return count;
}

bool binary_variable(const struct binary *binary, const char *name, uint64_t *addr)
{
	return (count_variables(binary->file.elf, SHT_SYMTAB, name, addr)
			?: count_variables(binary->debug.elf, SHT_SYMTAB, name, addr)
			?: count_variables(binary->file.elf, SHT_DYNSYM, name, addr)) == 1;
}
