/* Decoders for socket addresses and message headers. */
#include <arpa/inet.h>
#include <sys/socket.h>

#include "syscall/tables.h"

#define MAX_HARDWARE_ADDRESS 8

static void print_big_endian(struct emitter *to, struct memory memory)
{
	uint64_t value = 0;

	for (size_t i = 0; i < memory.len; i++)
		value = value << 8 | memory.bytes[i];
	buf_u64(to->out, value);
}

static void print_ip(struct emitter *to, struct memory memory)
{
	char text[INET6_ADDRSTRLEN];

	emit_word(to, inet_ntop(memory.len == sizeof(struct in_addr) ? AF_INET : AF_INET6,
				memory.bytes, text, sizeof(text)));
}

static void print_ethertype(struct emitter *to, struct memory memory)
{
	emit_hex(to, (uint64_t)memory.bytes[0] << 8 | memory.bytes[1]);
}

static const struct decoder as_port = {.print_memory = print_big_endian, .size = 2};
static const struct decoder as_flow = {.print_memory = print_big_endian, .size = 4};
static const struct decoder as_ipv4 = {.print_memory = print_ip, .size = 4};
static const struct decoder as_ipv6 = {.print_memory = print_ip, .size = 16};
static const struct decoder as_ethertype = {.print_memory = print_ethertype, .size = 2};

static const struct member ipv4[] = {{"port", 2, 0, &as_port}, {"addr", 4, 0, &as_ipv4}, {0}};
static const struct member ipv6[] = {{"port", 2, 0, &as_port}, {"addr", 8, 0, &as_ipv6}, {0}};
static const struct member ipv6_flow[] = {{"flowinfo", 4, 0, &as_flow}, {0}};
static const struct member ipv6_scope[] = {{"scope_id", 24, 0, &as_uint}, {0}};
static const struct member netlink[] = {{"pid", 4, 0, &as_uint}, {"groups", 8, 0, &as_hex32}, {0}};
static const struct member packet[] = {{"protocol", 2, 0, &as_ethertype},
				       {"ifindex", 4, 0, &as_int},
				       {"hatype", 8, 0, &as_u16},
				       {"pkttype", 10, 0, &as_u8},
				       {0}};

/* An abstract name starts with a NUL, and may have more. */
static void print_unix(struct emitter *to, struct memory path)
{
	if (!path.len)
		return;
	emit_key(to, path.bytes[0] ? "path" : "abstract");
	emit_name(to, path.bytes[0]
			      ? memory_part(path, 0, strnlen((const char *)path.bytes, path.len))
			      : memory_part(path, 1, path.len));
}

static void print_hardware(struct emitter *to, struct memory address)
{
	struct memory bytes = memory_part(
		address, 12, MIN(memory_number(to, address, 11, 1), MAX_HARDWARE_ADDRESS));

	if (!bytes.len)
		return;
	emit_key(to, "addr");
	emit_quote(to);
	for (size_t i = 0; i < bytes.len; i++)
		buf_printf(to->out, i ? ":%02x" : "%02x", bytes.bytes[i]);
	emit_quote(to);
}

static void print_address(struct emitter *to, struct memory address)
{
	uint64_t family = memory_number(to, address, 0, 2);
	struct memory rest = memory_part(address, 2, address.len);

	if (address.len < 2) {
		emit_data(to, address);
		return;
	}
	emit_open(to, '{');
	/* The leading dot matches perf trace. */
	emit_key(to, to->json ? "family" : ".family");
	decoder_print(to, &as_family, family);
	if (family == AF_INET || family == AF_NETLINK) {
		print_members(to, family == AF_INET ? ipv4 : netlink, address);
	} else if (family == AF_INET6) {
		print_members(to, ipv6, address);
		if (memory_number(to, address, ipv6_flow->bytes, 4))
			print_members(to, ipv6_flow, address);
		if (memory_number(to, address, ipv6_scope->bytes, 4))
			print_members(to, ipv6_scope, address);
	} else if (family == AF_PACKET) {
		print_members(to, packet, address);
		print_hardware(to, address);
	} else if (family == AF_UNIX) {
		print_unix(to, rest);
	} else if (family != AF_UNSPEC) {
		emit_key(to, "data");
		emit_data(to, rest);
	}
	if (address.is_cut) {
		emit_key(to, "cut");
		buf_puts(to->out, "true");
	}
	emit_close(to, '}');
}

static void print_address_at(struct emitter *to, enum piece_kind kind, uint64_t pointer)
{
	struct memory address;

	if (emitter_follow(to, kind, pointer, &address))
		print_address(to, address);
}

static void print_address_arg(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	(void)decoder;
	print_address_at(to, PIECE_MEMORY, value);
}

static void print_control_data(struct emitter *to, uint64_t level, uint64_t type,
			       struct memory data)
{
	static const struct constant types[] = {NAME(SCM_, RIGHTS), NAME(SCM_, CREDENTIALS), {0}};
	static const struct decoder as_type = ENUM(types);
	static const struct member credentials[] = {
		{"pid", 0, 0, &as_int}, {"uid", 4, 0, &as_uint}, {"gid", 8, 0, &as_uint}, {0}};

	emit_key(to, "cmsg_level");
	decoder_print(to, &as_socket_level, level);
	emit_key(to, "cmsg_type");
	decoder_print(to, level == SOL_SOCKET ? &as_type : &as_int, type);
	if (level == SOL_SOCKET && type == SCM_CREDENTIALS) {
		print_members(to, credentials, data);
	} else if (level == SOL_SOCKET && type == SCM_RIGHTS) {
		emit_key(to, "fds");
		emit_open(to, '[');
		for (size_t at = 0; at + 4 <= data.len; at += 4) {
			emit_item(to);
			decoder_print(to, &as_int, memory_number(to, data, at, 4));
		}
		if (data.is_cut)
			emit_more(to);
		emit_close(to, ']');
	} else {
		emit_key(to, "cmsg_data");
		emit_data(to, data);
	}
}

static void print_control(struct emitter *to, uint64_t pointer)
{
	size_t word = emitter_word(to), head = word + 8;
	struct memory control;

	if (!emitter_follow(to, PIECE_CONTROL, pointer, &control))
		return;
	emit_open(to, '[');
	for (size_t at = 0, len; at + head <= control.len; at += (len + word - 1) / word * word) {
		len = MIN(memory_number(to, control, at, word), UINT16_MAX);
		if (len < head)
			break;
		struct memory data = memory_part(control, at + head, len - head);

		data.is_cut = data.len < len - head;
		emit_item(to);
		emit_open(to, '{');
		print_control_data(to, memory_number(to, control, at + word, 4),
				   memory_number(to, control, at + word + 4, 4), data);
		emit_close(to, '}');
	}
	if (control.is_cut)
		emit_more(to);
	emit_close(to, ']');
}

/* Each member of a msghdr is word-aligned, as is the length in an mmsghdr. */
static void print_message(struct emitter *to, struct memory header, bool is_received)
{
	size_t word = emitter_word(to);

	emit_open(to, '{');
	emit_key(to, "msg_name");
	print_address_at(to, PIECE_ADDRESS, memory_number(to, header, 0, word));
	emit_key(to, "msg_iov");
	print_iovecs_at(to, memory_number(to, header, 2 * word, word));
	if (memory_number(to, header, 5 * word, word)) {
		emit_key(to, "msg_control");
		print_control(to, memory_number(to, header, 4 * word, word));
	}
	if (is_received) {
		emit_key(to, "msg_flags");
		decoder_print(to, &as_message_flags, memory_number(to, header, 6 * word, 4));
	}
	if (is_received && header.len == 8 * word) {
		emit_key(to, "msg_len");
		buf_u64(to->out, memory_number(to, header, 7 * word, 4));
	}
	emit_close(to, '}');
}

static void print_one_message(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	struct memory header;

	if (emitter_follow(to, PIECE_MEMORY, value, &header))
		print_message(to, header, decoder->when != AT_ENTRY);
}

static void print_messages(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	bool is_received = decoder->when != AT_ENTRY;
	uint32_t left = (uint32_t)(is_received ? (uint64_t)to->call->ret : to->call->args[2]);
	struct memory header;

	if (!emitter_follow(to, PIECE_MEMORY, value, &header))
		return;
	emit_open(to, '[');
	do {
		emit_item(to);
		print_message(to, header, is_received);
	} while (--left && emitter_take(to, PIECE_MEMORY, &header) && !header.is_unreadable);
	if (left)
		emit_more(to);
	emit_close(to, ']');
}

const struct decoder as_address_in = {.print = print_address_arg,
				      .how = FETCH_ALL,
				      .when = AT_ENTRY,
				      .count = COUNT_IS_NEXT,
				      .most = MAX_ADDRESS};
const struct decoder as_address_out = {.print = print_address_arg,
				       .how = FETCH_SIZED,
				       .when = AT_SUCCESS,
				       .count = COUNT_IS_NEXT,
				       .most = MAX_ADDRESS};
const struct decoder as_message_in = {
	.print = print_one_message, .how = FETCH_MESSAGE, .when = AT_ENTRY};
const struct decoder as_message_out = {
	.print = print_one_message, .how = FETCH_MESSAGE, .when = AT_SUCCESS};
const struct decoder as_messages_in = {
	.print = print_messages, .how = FETCH_MESSAGES, .when = AT_ENTRY, .count = COUNT_IS_NEXT};
const struct decoder as_messages_out = {
	.print = print_messages, .how = FETCH_MESSAGES, .when = AT_SUCCESS, .count = COUNT_IS_NEXT};
