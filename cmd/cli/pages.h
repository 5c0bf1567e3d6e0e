/* The sources of the man pages, which Documentation/rules.mk builds into the program. */
#pragma once

struct page {
	const char *name; /* "kft-list"; NULL ends the table */
	const char *text;
};

extern const struct page pages[];
