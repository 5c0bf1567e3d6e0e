#include "base/errnos.h"

#include <string.h>

#include "base/base.h"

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

	return own ? own->name : number > 0 ? strerrorname_np(number) : NULL;
}

const char *errno_text(int number)
{
	const struct internal_errno *own = find_internal(number);

	return own ? own->text : number > 0 ? strerrordesc_np(number) : NULL;
}
