/* Decoders for socket system calls. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <linux/netlink.h>

#include "syscall/recent.h"
#include "syscall/tables.h"

#define TYPE_MASK 0xf

static const struct constant families[] = {
	NAME(AF_, UNSPEC),  NAME(AF_, UNIX),   NAME(AF_, INET),	  NAME(AF_, INET6),
	NAME(AF_, NETLINK), NAME(AF_, PACKET), NAME(AF_, BRIDGE), NAME(AF_, KEY),
	NAME(AF_, RDS),	    NAME(AF_, CAN),    NAME(AF_, TIPC),	  NAME(AF_, BLUETOOTH),
	NAME(AF_, ALG),	    NAME(AF_, VSOCK),  NAME(AF_, XDP),	  {0},
};
static const struct constant types[] = {
	FIELD(SOCK_, STREAM, TYPE_MASK),
	FIELD(SOCK_, DGRAM, TYPE_MASK),
	FIELD(SOCK_, RAW, TYPE_MASK),
	FIELD(SOCK_, RDM, TYPE_MASK),
	FIELD(SOCK_, SEQPACKET, TYPE_MASK),
	FIELD(SOCK_, PACKET, TYPE_MASK),
	NAME(SOCK_, NONBLOCK),
	NAME(SOCK_, CLOEXEC),
	{0},
};
static const struct constant ip_protocols[] = {
	NAME(IPPROTO_, IP),
	NAME(IPPROTO_, ICMP),
	NAME(IPPROTO_, IGMP),
	NAME(IPPROTO_, TCP),
	NAME(IPPROTO_, UDP),
	NAME(IPPROTO_, IPV6),
	NAME(IPPROTO_, GRE),
	NAME(IPPROTO_, ICMPV6),
	NAME(IPPROTO_, SCTP),
	NAME(IPPROTO_, UDPLITE),
	NAME(IPPROTO_, RAW),
	NAME(IPPROTO_, MPTCP),
	{0},
};
static const struct constant netlink_protocols[] = {
	NAME(NETLINK_, ROUTE),		NAME(NETLINK_, SOCK_DIAG), NAME(NETLINK_, XFRM),
	NAME(NETLINK_, AUDIT),		NAME(NETLINK_, CONNECTOR), NAME(NETLINK_, NETFILTER),
	NAME(NETLINK_, KOBJECT_UEVENT), NAME(NETLINK_, GENERIC),   {0},
};
static const struct constant message_flags[] = {
	NAME(MSG_, OOB),
	NAME(MSG_, PEEK),
	NAME(MSG_, DONTROUTE),
	NAME(MSG_, CTRUNC),
	NAME(MSG_, TRUNC),
	NAME(MSG_, DONTWAIT),
	NAME(MSG_, EOR),
	NAME(MSG_, WAITALL),
	NAME(MSG_, CONFIRM),
	NAME(MSG_, ERRQUEUE),
	NAME(MSG_, NOSIGNAL),
	NAME(MSG_, MORE),
	NAME(MSG_, WAITFORONE),
	NAME(MSG_, ZEROCOPY),
	NAME(MSG_, FASTOPEN),
	NAME(MSG_, CMSG_CLOEXEC),
	{0},
};
static const struct constant shutdowns[] = {
	NAME(SHUT_, RD),
	NAME(SHUT_, WR),
	NAME(SHUT_, RDWR),
	{0},
};
static const struct constant levels[] = {
	NAME(SOL_, SOCKET),
	NAME(SOL_, IP),
	NAME(SOL_, TCP),
	NAME(IPPROTO_, UDP),
	NAME(SOL_, IPV6),
	NAME(SOL_, ICMPV6),
	NAME(SOL_, RAW),
	NAME(SOL_, PACKET),
	NAME(SOL_, NETLINK),
	NAME(SOL_, TLS),
	{0},
};
static const struct constant socket_options[] = {
	NAME(SO_, DEBUG),	 NAME(SO_, REUSEADDR),	   NAME(SO_, TYPE),
	NAME(SO_, ERROR),	 NAME(SO_, DONTROUTE),	   NAME(SO_, BROADCAST),
	NAME(SO_, SNDBUF),	 NAME(SO_, RCVBUF),	   NAME(SO_, KEEPALIVE),
	NAME(SO_, OOBINLINE),	 NAME(SO_, PRIORITY),	   NAME(SO_, LINGER),
	NAME(SO_, REUSEPORT),	 NAME(SO_, PASSCRED),	   NAME(SO_, PEERCRED),
	NAME(SO_, RCVLOWAT),	 NAME(SO_, RCVTIMEO),	   NAME(SO_, SNDTIMEO),
	NAME(SO_, BINDTODEVICE), NAME(SO_, ATTACH_FILTER), NAME(SO_, TIMESTAMP),
	NAME(SO_, ACCEPTCONN),	 NAME(SO_, PEERSEC),	   NAME(SO_, SNDBUFFORCE),
	NAME(SO_, RCVBUFFORCE),	 NAME(SO_, TIMESTAMPNS),   NAME(SO_, MARK),
	NAME(SO_, TIMESTAMPING), NAME(SO_, PROTOCOL),	   NAME(SO_, DOMAIN),
	NAME(SO_, BUSY_POLL),	 NAME(SO_, ZEROCOPY),	   {0},
};
static const struct constant ip_options[] = {
	NAME(IP_, TOS),
	NAME(IP_, TTL),
	NAME(IP_, HDRINCL),
	NAME(IP_, OPTIONS),
	NAME(IP_, RETOPTS),
	NAME(IP_, PKTINFO),
	NAME(IP_, MTU_DISCOVER),
	NAME(IP_, RECVERR),
	NAME(IP_, RECVTTL),
	NAME(IP_, RECVTOS),
	NAME(IP_, MTU),
	NAME(IP_, FREEBIND),
	NAME(IP_, TRANSPARENT),
	NAME(IP_, BIND_ADDRESS_NO_PORT),
	NAME(IP_, MULTICAST_IF),
	NAME(IP_, MULTICAST_TTL),
	NAME(IP_, MULTICAST_LOOP),
	NAME(IP_, ADD_MEMBERSHIP),
	NAME(IP_, DROP_MEMBERSHIP),
	{0},
};
static const struct constant ipv6_options[] = {
	NAME(IPV6_, CHECKSUM),	     NAME(IPV6_, UNICAST_HOPS),	  NAME(IPV6_, MULTICAST_IF),
	NAME(IPV6_, MULTICAST_HOPS), NAME(IPV6_, MULTICAST_LOOP), NAME(IPV6_, JOIN_GROUP),
	NAME(IPV6_, LEAVE_GROUP),    NAME(IPV6_, MTU_DISCOVER),	  NAME(IPV6_, MTU),
	NAME(IPV6_, RECVERR),	     NAME(IPV6_, V6ONLY),	  NAME(IPV6_, RECVPKTINFO),
	NAME(IPV6_, PKTINFO),	     NAME(IPV6_, RECVHOPLIMIT),	  NAME(IPV6_, HOPLIMIT),
	NAME(IPV6_, RECVTCLASS),     NAME(IPV6_, TCLASS),	  {0},
};
static const struct constant tcp_options[] = {
	NAME(TCP_, NODELAY),
	NAME(TCP_, MAXSEG),
	NAME(TCP_, CORK),
	NAME(TCP_, KEEPIDLE),
	NAME(TCP_, KEEPINTVL),
	NAME(TCP_, KEEPCNT),
	NAME(TCP_, SYNCNT),
	NAME(TCP_, LINGER2),
	NAME(TCP_, DEFER_ACCEPT),
	NAME(TCP_, WINDOW_CLAMP),
	NAME(TCP_, INFO),
	NAME(TCP_, QUICKACK),
	NAME(TCP_, CONGESTION),
	NAME(TCP_, USER_TIMEOUT),
	NAME(TCP_, FASTOPEN),
	NAME(TCP_, NOTSENT_LOWAT),
	NAME(TCP_, FASTOPEN_CONNECT),
	NAME(TCP_, ULP),
	{0},
};

const struct decoder as_family = ENUM(families);
const struct decoder as_socket_level = ENUM(levels);
const struct decoder as_message_flags = FLAGS(message_flags);
static const struct decoder as_type = FLAGS(types);
static const struct decoder as_shutdown = ENUM(shutdowns);

static const struct decoder *choose_protocol(const struct syscall *call)
{
	static const struct decoder as_ip = ENUM(ip_protocols),
				    as_netlink = ENUM(netlink_protocols);
	int family = (int)call->args[0];

	return family == AF_INET || family == AF_INET6 ? &as_ip
	       : family == AF_NETLINK		       ? &as_netlink
						       : &as_int;
}

static const struct decoder *choose_option(const struct syscall *call)
{
	static const struct {
		int level;
		struct decoder decoder;
	} options[] = {
		{SOL_SOCKET, ENUM(socket_options)},
		{SOL_IP, ENUM(ip_options)},
		{SOL_IPV6, ENUM(ipv6_options)},
		{SOL_TCP, ENUM(tcp_options)},
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].level == (int)call->args[1])
			return &options[i].decoder;
	return &as_int;
}

/* Most socket options are ints. Two are strings, which can have the same length as an int. */
static void print_option_value(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	int level = (int)to->call->args[1], option = (int)to->call->args[2];
	bool is_name = (level == SOL_SOCKET && option == SO_BINDTODEVICE) ||
		       (level == SOL_TCP && (option == TCP_CONGESTION || option == TCP_ULP));
	struct emitter ahead = *to;
	struct memory memory;

	if (!is_name && emitter_take(&ahead, PIECE_MEMORY, &memory) && memory.len == sizeof(int) &&
	    !memory.is_cut)
		print_target(to, &as_int_in, value);
	else
		print_bytes(to, decoder, value);
}

static const struct decoder as_protocol = {.choose = choose_protocol};
static const struct decoder as_option = {.choose = choose_option};
static const struct decoder as_option_in = {
	.print = print_option_value, .how = FETCH_ALL, .when = AT_ENTRY, .count = COUNT_IS_NEXT};
static const struct decoder as_option_out = {.print = print_option_value,
					     .how = FETCH_SIZED,
					     .when = AT_SUCCESS,
					     .count = COUNT_IS_NEXT};

const struct call_row socket_calls[] = {
	{"socket socketpair", .args = {&as_family, &as_type, &as_protocol, &as_two_fds_out}},
	{"bind connect", .args = {[1] = &as_address_in}},
	{"accept accept4 getsockname getpeername",
	 .args = {NULL, &as_address_out, &as_int_out, &as_type}},
	{"sendto", .args = {[1] = &as_bytes_in, [3] = &as_message_flags, [4] = &as_address_in}},
	{"recvfrom",
	 .args = {NULL, &as_bytes_out, NULL, &as_message_flags, &as_address_out, &as_int_out}},
	{"sendmsg", .args = {NULL, &as_message_in, &as_message_flags}},
	{"recvmsg", .args = {NULL, &as_message_out, &as_message_flags}},
	{"sendmmsg", .args = {[1] = &as_messages_in, [3] = &as_message_flags}},
	{"recvmmsg recvmmsg_time64", .args = {[1] = &as_messages_out, [3] = &as_message_flags}},
	{"setsockopt", .args = {NULL, &as_socket_level, &as_option, &as_option_in}},
	{"getsockopt", .args = {NULL, &as_socket_level, &as_option, &as_option_out, &as_int_out}},
	{"shutdown", .args = {[1] = &as_shutdown}},
	{0},
};
