/* The screen and the keyboard. Only terminal.c knows ncurses. */
#pragma once

#include "base/error.h"

enum style {
	STYLE_PLAIN,
	STYLE_BAR, /* the title, and the line of the cursor */
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_EVENT,
	STYLE_ALARM,
	STYLES
};

/* Any other key is its byte. */
enum press {
	PRESS_NOTHING = 0, /* or a resize, or a key that means nothing to kft */
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_BACKSPACE = 127,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_DELETE,
	PRESS_QUIT, /* Ctrl-C, or the terminal is gone */
};

#define PRESS_CONTROL(letter) ((letter)&0x1f)

/* Fails unless stdout is a terminal that can show a full screen. It changes nothing. */
int terminal_check(struct error *err);
/* After that. Until terminal_close(), any signal that ends kft first restores the terminal. */
int terminal_open(bool color, struct error *err);
void terminal_close(void);

bool terminal_has_key(void);
int terminal_key(bool wait);
/* If so, end by SIGINT. */
bool terminal_was_interrupted(void);

/* Clears the next screen, and gives its size. */
void terminal_begin(int *width, int *height);
/* `text` must come from fit_text(). */
void terminal_line(int y, const char *text, enum style style);
/* Shows it. A negative `x` hides the terminal's own cursor. */
void terminal_end(int x, int y);
