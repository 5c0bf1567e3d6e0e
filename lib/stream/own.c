#include "stream/own.h"

#define COMMON_FIELDS                                                                  \
	"format:\n"                                                                    \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

static const struct {
	const char *name;
	int type;
	const char *fields;
	const char *print;
} own_formats[] = {
	{"task", OWN_TYPE_TASK,
	 "\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;\n"
	 "\tfield:unsigned int role;\toffset:12;\tsize:4;\tsigned:0;\n"
	 "\tfield:char comm[16];\toffset:16;\tsize:16;\tsigned:0;\n",
	 "\"pid=%d role=%x comm=%s\", REC->pid, REC->role, REC->comm"},
};

int own_formats_add(struct formats *formats, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(own_formats); i++) {
		AUTO(mem)
		char *text = str_format("name: %s\nID: %d\n" COMMON_FIELDS "%s\nprint fmt: %s\n",
					own_formats[i].name, own_formats[i].type,
					own_formats[i].fields, own_formats[i].print);

		if (!formats_add(formats, OWN_SYSTEM, text, strlen(text), err))
			return -1;
	}
	return 0;
}

bool own_is_stack_probe(const struct format *format)
{
	return str_eq(format->system, OWN_SYSTEM) && str_starts(format->name, OWN_STACK_PROBE);
}
