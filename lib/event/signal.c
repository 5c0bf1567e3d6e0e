#include "event/signal.h"

#define ORIGIN_FIELDS                                                      \
	"\tfield:int sig;\toffset:8;\tsize:4;\tsigned:1;\n"                \
	"\tfield:int code;\toffset:12;\tsize:4;\tsigned:1;\n"              \
	"\tfield:int sender;\toffset:16;\tsize:4;\tsigned:1;\n"            \
	"\tfield:char sender_comm[16];\toffset:20;\tsize:16;\tsigned:0;\n" \
	"\tfield:int pid;\toffset:36;\tsize:4;\tsigned:1;\n"
#define ORIGIN_TEXT "sig=%d code=%d sender=%d sender_comm=%s"
#define ORIGIN_VALUES "REC->sig, REC->code, REC->sender, REC->sender_comm"

int signal_formats_add(struct formats *formats, struct error *err)
{
	if (!own_format_add(formats, "signal", SIGNAL_TYPE_DELIVERED,
			    ORIGIN_FIELDS "\tfield:void * addr;\toffset:40;\tsize:8;\tsigned:0;\n",
			    "\"" ORIGIN_TEXT " addr=0x%llx\", " ORIGIN_VALUES ", REC->addr", err))
		return -1;
	if (!own_format_add(formats, "process_end", SIGNAL_TYPE_PROCESS_END,
			    ORIGIN_FIELDS
			    "\tfield:u32 exit_code;\toffset:40;\tsize:4;\tsigned:0;\n"
			    "\tfield:u32 core_dumped;\toffset:44;\tsize:4;\tsigned:0;\n"
			    "\tfield:char comm[16];\toffset:48;\tsize:16;\tsigned:0;\n",
			    "\"pid=%d exit_code=%u core_dumped=%u " ORIGIN_TEXT "\", "
			    "REC->pid, REC->exit_code, REC->core_dumped, " ORIGIN_VALUES,
			    err))
		return -1;
	return 0;
}
