#include "base/errnos.h"

#include <errno.h>
#include <string.h>

#include "base/base.h"

/* glibc has strerrorname_np() only from 2.32 on. */
#define E(name) [E##name] = "E" #name
static const char *const names[] = {
	E(PERM),
	E(NOENT),
	E(SRCH),
	E(INTR),
	E(IO),
	E(NXIO),
	E(2BIG),
	E(NOEXEC),
	E(BADF),
	E(CHILD),
	E(AGAIN),
	E(NOMEM),
	E(ACCES),
	E(FAULT),
	E(NOTBLK),
	E(BUSY),
	E(EXIST),
	E(XDEV),
	E(NODEV),
	E(NOTDIR),
	E(ISDIR),
	E(INVAL),
	E(NFILE),
	E(MFILE),
	E(NOTTY),
	E(TXTBSY),
	E(FBIG),
	E(NOSPC),
	E(SPIPE),
	E(ROFS),
	E(MLINK),
	E(PIPE),
	E(DOM),
	E(RANGE),
	E(DEADLK),
	E(NAMETOOLONG),
	E(NOLCK),
	E(NOSYS),
	E(NOTEMPTY),
	E(LOOP),
	E(NOMSG),
	E(IDRM),
	E(CHRNG),
	E(L2NSYNC),
	E(L3HLT),
	E(L3RST),
	E(LNRNG),
	E(UNATCH),
	E(NOCSI),
	E(L2HLT),
	E(BADE),
	E(BADR),
	E(XFULL),
	E(NOANO),
	E(BADRQC),
	E(BADSLT),
	E(BFONT),
	E(NOSTR),
	E(NODATA),
	E(TIME),
	E(NOSR),
	E(NONET),
	E(NOPKG),
	E(REMOTE),
	E(NOLINK),
	E(ADV),
	E(SRMNT),
	E(COMM),
	E(PROTO),
	E(MULTIHOP),
	E(DOTDOT),
	E(BADMSG),
	E(OVERFLOW),
	E(NOTUNIQ),
	E(BADFD),
	E(REMCHG),
	E(LIBACC),
	E(LIBBAD),
	E(LIBSCN),
	E(LIBMAX),
	E(LIBEXEC),
	E(ILSEQ),
	E(RESTART),
	E(STRPIPE),
	E(USERS),
	E(NOTSOCK),
	E(DESTADDRREQ),
	E(MSGSIZE),
	E(PROTOTYPE),
	E(NOPROTOOPT),
	E(PROTONOSUPPORT),
	E(SOCKTNOSUPPORT),
	E(OPNOTSUPP),
	E(PFNOSUPPORT),
	E(AFNOSUPPORT),
	E(ADDRINUSE),
	E(ADDRNOTAVAIL),
	E(NETDOWN),
	E(NETUNREACH),
	E(NETRESET),
	E(CONNABORTED),
	E(CONNRESET),
	E(NOBUFS),
	E(ISCONN),
	E(NOTCONN),
	E(SHUTDOWN),
	E(TOOMANYREFS),
	E(TIMEDOUT),
	E(CONNREFUSED),
	E(HOSTDOWN),
	E(HOSTUNREACH),
	E(ALREADY),
	E(INPROGRESS),
	E(STALE),
	E(UCLEAN),
	E(NOTNAM),
	E(NAVAIL),
	E(ISNAM),
	E(REMOTEIO),
	E(DQUOT),
	E(NOMEDIUM),
	E(MEDIUMTYPE),
	E(CANCELED),
	E(NOKEY),
	E(KEYEXPIRED),
	E(KEYREVOKED),
	E(KEYREJECTED),
	E(OWNERDEAD),
	E(NOTRECOVERABLE),
	E(RFKILL),
	E(HWPOISON),
};
#undef E

static const struct internal_errno {
	int number;
	const char *name;
	const char *text;
} internal[] = {
	{512, "ERESTARTSYS", "Restarted if the signal's handler has SA_RESTART"},
	{513, "ERESTARTNOINTR", "Restarted after the signal"},
	{514, "ERESTARTNOHAND", "Restarted if the signal has no handler"},
	{515, "ENOIOCTLCMD", "No such ioctl"},
	{516, "ERESTART_RESTARTBLOCK", "Resumed by restart_syscall"},
	{517, "EPROBE_DEFER", "The driver asks to be probed later"},
	{518, "EOPENSTALE", "The open met a stale entry"},
	{519, "ENOPARAM", "No such parameter"},
	{521, "EBADHANDLE", "Bad NFS file handle"},
	{522, "ENOTSYNC", "The update is out of step"},
	{523, "EBADCOOKIE", "Stale cookie"},
	{524, "ENOTSUPP", "Not supported"},
	{525, "ETOOSMALL", "The buffer or request is too small"},
	{526, "ESERVERFAULT", "The server failed"},
	{527, "EBADTYPE", "The server lacks this type"},
	{528, "EJUKEBOX", "The request will not end in time"},
	{529, "EIOCBQUEUED", "Queued; it completes later"},
	{530, "ERECALLCONFLICT", "It conflicts with a recall"},
	{531, "ENOGRACE", "The lock cannot be reclaimed"},
};

static const struct internal_errno *find_internal(int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(internal); i++)
		if (internal[i].number == number)
			return &internal[i];
	return NULL;
}

const char *errno_name(int number)
{
	const struct internal_errno *own = find_internal(number);

	return own ? own->name : (size_t)number < ARRAY_SIZE(names) ? names[number] : NULL;
}

const char *errno_text(int number)
{
	const struct internal_errno *own = find_internal(number);

	return own ? own->text : errno_name(number) ? strerror(number) : NULL;
}
