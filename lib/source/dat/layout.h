/* trace-cmd's trace.dat, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) give it, and kft's part. */
#pragma once

#define DAT_MAGIC "\x17\x08\x44tracing"
#define DAT_MAGIC_SIZE 10

/* Sections and options are numbered together. */
enum dat_id {
	DAT_OPTIONS = 0, /* as an option, it ends a list and has the offset of the next */
	DAT_DATE = 1,
	DAT_CPUSTAT = 2,
	DAT_BUFFER = 3,
	DAT_TRACECLOCK = 4,
	DAT_UNAME = 5,
	DAT_OFFSET = 7,
	DAT_CPUCOUNT = 8,
	DAT_VERSION = 9,
	DAT_TIME_SHIFT = 12,
	DAT_TSC2NSEC = 14,
	DAT_STRINGS = 15,
	DAT_HEADER_INFO = 16,
	DAT_FTRACE_EVENTS = 17,
	DAT_EVENT_FORMATS = 18,
	DAT_KALLSYMS = 19,
	DAT_PRINTK = 20,
	DAT_CMDLINES = 21,
	DAT_BUFFER_TEXT = 22,
	DAT_KFT = 0x666b,
};

#define DAT_SECTION_HEAD_SIZE 16
#define DAT_COMPRESSED 1

/* The buffer that has kft's own records, which describe tasks and are not shown. */
#define DAT_OWN_BUFFER "kft"
/* How the DAT_VERSION option of a file that must have a DAT_KFT section starts. */
#define DAT_KFT_WRITER "kft "
#define DAT_KFT_VERSION 1

/*
 * The DAT_KFT section comes straight after the file's header. It is not compressed, no option
 *points at it, and its numbers are little-endian:
 *
 *	4  DAT_KFT_VERSION
 *	4  CRC-32 of the rest of the section
 *	8  the size of the file
 *	4  how many ranges follow; then for each: 8 offset, 8 length, 4 CRC-32
 *	   the "about" text, to the end of the section
 *
 * The ranges cover every byte outside the section but the chunks of CPU data, which have zstd's
 * checksums. All else comes before the first of those, and kft's own buffer before the main one.
 */
#define DAT_KFT_HEAD_SIZE 20
#define DAT_KFT_RANGE_SIZE 20
