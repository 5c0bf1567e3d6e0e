#include "format/print/pointer.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "base/escape.h"

/* These are the same on every Linux architecture. */
#define FAMILY_IPV4 2
#define FAMILY_IPV6 10
#define MAX_HEX_BYTES 64U /* the kernel's limit for %ph */

static const char hex_digits[] = "0123456789abcdef";

bool pointer_names_function(const struct conversion *conversion)
{
	char first = conversion->extension[0];

	return first == 's' || first == 'S' || first == 'f' || first == 'F' || first == 'B';
}

void pointer_print(struct buf *out, const struct conversion *conversion,
		   const struct print_context *context, uint64_t addr)
{
	size_t start = out->len;
	const char *name = NULL;
	uint64_t offset;

	addr = c_convert(addr, conversion->type);
	if (pointer_names_function(conversion))
		name = context_symbol(context, addr, &offset);
	if (name) {
		escape_text_str(out, name);
		if (isupper((unsigned char)conversion->extension[0])) {
			buf_putc(out, '+');
			buf_hex(out, offset);
		}
	} else if (addr || pointer_names_function(conversion)) {
		buf_hex(out, addr);
	} else {
		buf_puts(out, "(nil)");
	}
	conversion_pad(out, conversion, start);
}

void bytes_print_hex(struct buf *out, struct bytes bytes, char separator)
{
	char *to = buf_reserve(out, bytes.len * 3);

	for (size_t i = 0; i < bytes.len; i++) {
		if (i && separator)
			*to++ = separator;
		*to++ = hex_digits[bytes.at[i] >> 4];
		*to++ = hex_digits[bytes.at[i] & 15];
	}
	out->len = (size_t)(to - out->data);
}

static bool bit_is_set(const struct machine *machine, struct bytes bytes, size_t bit)
{
	size_t byte = machine->big_endian ? (bit / 8) ^ (c_ulong(machine).size - 1U) : bit / 8;

	return byte < bytes.len && bytes.at[byte] >> bit % 8 & 1;
}

void bytes_print_mask(struct buf *out, const struct machine *machine, struct bytes bytes,
		      size_t bits)
{
	unsigned int digit = 0;

	for (size_t bit = bits; bit--;) {
		digit = digit << 1 | bit_is_set(machine, bytes, bit);
		if (bit % 4)
			continue;
		buf_putc(out, hex_digits[digit]);
		buf_fill(out, ',', bit && bit % 32 == 0);
		digit = 0;
	}
}

void bytes_print_bit_list(struct buf *out, const struct machine *machine, struct bytes bytes,
			  size_t bits)
{
	size_t start = out->len;

	for (size_t bit = 0; bit < bits; bit++) {
		size_t first = bit;

		if (!bit_is_set(machine, bytes, bit))
			continue;
		while (bit + 1 < bits && bit_is_set(machine, bytes, bit + 1))
			bit++;
		buf_fill(out, ',', out->len > start);
		buf_u64(out, first);
		if (bit > first) {
			buf_putc(out, '-');
			buf_u64(out, bit);
		}
	}
}

static bool print_mac(struct buf *out, const char *extension, struct bytes bytes)
{
	unsigned char mac[6];

	if (bytes.len < sizeof(mac))
		return false;
	for (size_t i = 0; i < sizeof(mac); i++)
		mac[i] = bytes.at[extension[1] == 'R' ? sizeof(mac) - 1 - i : i];
	bytes_print_hex(out, (struct bytes){mac, sizeof(mac)},
			(char)(extension[0] == 'm'   ? '\0'
			       : extension[1] == 'F' ? '-'
						     : ':'));
	return true;
}

static bool print_uuid(struct buf *out, const char *extension, struct bytes bytes)
{
	static const unsigned char swapped[16] = {3, 2, 1,  0,	5,  4,	7,  6,
						  8, 9, 10, 11, 12, 13, 14, 15};
	bool little = extension[1] == 'l' || extension[1] == 'L';
	const char *digits = isupper((unsigned char)extension[1]) ? "0123456789ABCDEF" : hex_digits;

	if (bytes.len < sizeof(swapped))
		return false;
	for (size_t i = 0; i < sizeof(swapped); i++) {
		unsigned char byte = bytes.at[little ? swapped[i] : i];

		buf_fill(out, '-', i == 4 || i == 6 || i == 8 || i == 10);
		buf_putc(out, digits[byte >> 4]);
		buf_putc(out, digits[byte & 15]);
	}
	return true;
}

static void print_ipv4(struct buf *out, const char *extension, const struct machine *machine,
		       const unsigned char *addr)
{
	bool reversed = strchr(extension, 'l') || (strchr(extension, 'h') && !machine->big_endian);

	for (size_t i = 0; i < 4; i++) {
		buf_fill(out, '.', i > 0);
		buf_u64_padded(out, addr[reversed ? 3 - i : i], extension[0] == 'i' ? 3 : 0, '0');
	}
}

static void print_ipv6(struct buf *out, const char *extension, const unsigned char *addr)
{
	char text[INET6_ADDRSTRLEN];

	if (extension[0] == 'I' && strchr(extension, 'c')) {
		buf_puts(out, inet_ntop(AF_INET6, addr, text, sizeof(text)));
		return;
	}
	for (size_t i = 0; i < 16; i += 2) {
		buf_fill(out, ':', i && extension[0] == 'I');
		bytes_print_hex(out, (struct bytes){addr + i, 2}, '\0');
	}
}

static bool print_sockaddr(struct buf *out, const char *extension, const struct machine *machine,
			   struct bytes bytes)
{
	static const struct machine network = {.big_endian = true};
	uint64_t family = bytes.len < 8 ? 0 : machine_number(machine, bytes.at, 2, false);
	bool ipv6 = family == FAMILY_IPV6 && bytes.len >= 28;

	if (ipv6) {
		buf_fill(out, '[', strpbrk(extension, "pfs") != NULL);
		print_ipv6(out, extension, bytes.at + 8);
		buf_fill(out, ']', strpbrk(extension, "pfs") != NULL);
	} else if (family == FAMILY_IPV4) {
		print_ipv4(out, extension, machine, bytes.at + 4);
	} else {
		return false;
	}
	if (strchr(extension, 'p')) {
		buf_putc(out, ':');
		buf_u64(out, machine_number(&network, bytes.at + 2, 2, false));
	}
	if (ipv6 && strchr(extension, 'f')) {
		buf_putc(out, '/');
		buf_u64(out, machine_number(&network, bytes.at + 4, 4, false) & 0x0fffffff);
	}
	if (ipv6 && strchr(extension, 's')) {
		buf_putc(out, '%');
		buf_u64(out, machine_number(machine, bytes.at + 24, 4, false));
	}
	return true;
}

static bool print_address(struct buf *out, const char *extension, const struct machine *machine,
			  struct bytes bytes)
{
	switch (extension[0]) {
	case 'M':
	case 'm':
		return print_mac(out, extension, bytes);
	case 'U':
		return print_uuid(out, extension, bytes);
	case 'I':
	case 'i':
		if (extension[1] == '4' && bytes.len >= 4)
			print_ipv4(out, extension, machine, bytes.at);
		else if (extension[1] == '6' && bytes.len >= 16)
			print_ipv6(out, extension, bytes.at);
		else
			return extension[1] == 'S' &&
			       print_sockaddr(out, extension, machine, bytes);
		return true;
	case 'a':
		if (is_number_size(bytes.len))
			buf_printf(out, "0x%0*llx", (int)bytes.len * 2,
				   (unsigned long long)machine_number(machine, bytes.at, bytes.len,
								      false));
		return is_number_size(bytes.len);
	default:
		return false;
	}
}

bool pointer_print_bytes(struct buf *out, const struct conversion *conversion,
			 const struct machine *machine, struct bytes bytes)
{
	const char *extension = conversion->extension;
	/* For %ph and %pb, the width counts the bytes or bits to show. */
	size_t start = out->len, count = (size_t)conversion->width;

	if (extension[0] == 'h') {
		char form = extension[1];

		count = count || conversion->width_is_argument ? MIN(count, MAX_HEX_BYTES) : 1;
		bytes.len = MIN(bytes.len, count);
		bytes_print_hex(out, bytes,
				(char)(form == 'C'   ? ':'
				       : form == 'D' ? '-'
				       : form == 'N' ? '\0'
						     : ' '));
	} else if (extension[0] == 'b') {
		(extension[1] == 'l' ? bytes_print_bit_list : bytes_print_mask)(
			out, machine, bytes, MIN(count, bytes.len * 8));
	} else if (print_address(out, extension, machine, bytes)) {
		conversion_pad(out, conversion, start);
	} else {
		return false;
	}
	return true;
}
