/* The trace.dat format (see trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5)), and kft's extensions. */
#pragma once

#define DAT_MAGIC "\x17\x08\x44tracing"
#define DAT_MAGIC_SIZE 10

/* Sections and options share one ID space. */
enum dat_id {
	DAT_OPTIONS = 0, /* as an option: ends a list, and holds the next list's offset */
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

/* The buffer for kft's internal task records, which are not printed. */
#define DAT_OWN_BUFFER "kft"
/* If the DAT_VERSION option starts with this, the file must have a DAT_KFT section. */
#define DAT_KFT_WRITER "kft "
#define DAT_KFT_VERSION 1

/*
 * The DAT_KFT section directly follows the file header. It is not compressed, no option points to
 * it, and its numbers are little-endian. Its fields, with their sizes in bytes, are:
 *
 *     4  DAT_KFT_VERSION
 *     4  CRC-32 of the rest of the section
 *     8  the size of the file
 *     4  the number of ranges; then for each: 8 offset, 8 length, 4 CRC-32
 *        the metadata text, to the end of the section
 *
 * The ranges cover every byte outside this section except the CPU data chunks, which have zstd
 * checksums. All metadata precedes the first chunk, and kft's own buffer precedes the main one.
 */
#define DAT_KFT_HEAD_SIZE 20
#define DAT_KFT_RANGE_SIZE 20
