/* The format files that a text's records are given. */
#include "format/own.h"
#include "source/text/reader.h"

#define FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"
#define COMMON_FIELDS                                        \
	FIELD("unsigned short common_type", 0, 2, 0)         \
	FIELD("unsigned char common_flags", 2, 1, 0)         \
	FIELD("unsigned char common_preempt_count", 3, 1, 0) \
	FIELD("int common_pid", 4, 4, 1)
#define CALL_FIELDS "\n" FIELD("unsigned long func", 8, 8, 0) FIELD("int depth", 16, 4, 1)
#define EXIT_FIELDS                                    \
	CALL_FIELDS                                    \
	FIELD("unsigned int overrun", 20, 4, 0)        \
	FIELD("unsigned long long calltime", 24, 8, 0) \
	FIELD("unsigned long long rettime", 32, 8, 0)
#define ENTRY_PRINT "\"--> %ps (%d)\", (void *)REC->func, REC->depth"
#define EXIT_PRINT "\"<-- %ps (%d)\", (void *)REC->func, REC->depth"

/* records.c, stacks.c and tasks.c have the same layouts as structs. */
static const struct {
	const char *system, *name, *fields, *print;
} tracer_formats[TYPE_FIRST_EVENT] = {
	[TYPE_FUNCTION] = {"ftrace", "function",
			   "\n" FIELD("unsigned long ip", 8, 8, 0)
				   FIELD("unsigned long parent_ip", 16, 8, 0)
					   FIELD("unsigned long args[]", 24, 0, 0),
			   "\" %ps <-- %ps\", (void *)REC->ip, (void *)REC->parent_ip"},
	[TYPE_STACK] = {"ftrace", "kernel_stack",
			"\n" FIELD("int size", 8, 4, 1) FIELD("unsigned long caller[]", 16, 0, 0),
			"\"%d frames\", REC->size"},
	[TYPE_USER_STACK] = {"ftrace", "user_stack",
			     "\n" FIELD("int size", 8, 4, 1)
				     FIELD("unsigned long caller[]", 16, 0, 0),
			     "\"%d frames\", REC->size"},
	[TYPE_PRINT] = {"ftrace", "print",
			"\n" FIELD("unsigned long ip", 8, 8, 0) FIELD("char buf[]", 16, 0, 0),
			"\"%ps: %s\", (void *)REC->ip, REC->buf"},
	[TYPE_ENTER] = {"ftrace", "funcgraph_entry",
			CALL_FIELDS FIELD("unsigned long args[]", 24, 0, 0), ENTRY_PRINT},
	[TYPE_ENTER_FROM] = {"ftrace", "fgraph_retaddr_entry",
			     CALL_FIELDS FIELD("unsigned long retaddr", 24, 8, 0)
				     FIELD("unsigned long args[]", 32, 0, 0),
			     ENTRY_PRINT},
	[TYPE_LEAVE] = {"ftrace", "funcgraph_exit", EXIT_FIELDS, EXIT_PRINT},
	[TYPE_LEAVE_WITH] = {"ftrace", "funcgraph_exit",
			     EXIT_FIELDS FIELD("unsigned long retval", 40, 8, 0), EXIT_PRINT},
	[TYPE_RENAME] = {"task", "task_rename",
			 "\n" FIELD("int pid", 8, 4, 1) FIELD("char oldcomm[16]", 12, 16, 0)
				 FIELD("char newcomm[16]", 28, 16, 0),
			 "\"pid=%d oldcomm=%s newcomm=%s\", REC->pid, REC->oldcomm, REC->newcomm"},
	[TYPE_STACK_PROBE] = {OWN_SYSTEM, OWN_STACK_PROBE "0",
			      "\n" FIELD("unsigned long __probe_ip", 8, 8, 0),
			      "\"(%ps)\", (void *)REC->__probe_ip"},
};

void text_add_format(struct text_reader *reader, const char *system, const char *name, int type,
		     const char *fields, const char *print)
{
	AUTO(mem)
	char *text = str_format("name: %s\nID: %d\nformat:\n" COMMON_FIELDS "%s\nprint fmt: %s\n",
				name, type, fields, print);
	struct error err;

	if (catalog_add_format(&reader->recording->catalog, system, text, strlen(text), &err) < 0)
		reader->excess = "kinds of event";
}

void text_add_tracer_format(struct text_reader *reader, enum text_record_type type)
{
	reader->has_format[type] = true;
	text_add_format(reader, tracer_formats[type].system, tracer_formats[type].name, (int)type,
			tracer_formats[type].fields, tracer_formats[type].print);
}
