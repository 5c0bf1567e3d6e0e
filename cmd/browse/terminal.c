#include "cmd/browse/terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

/* How long an Escape waits to turn out to be the start of another key, in milliseconds. */
#define ESCAPE_DELAY 50
#define USE_REPORT "use 'kft report' or 'kft report profile', which print the same as text"

static SCREEN *screen;
static FILE *keyboard;
static attr_t attributes[STYLES] = {
	[STYLE_BAR] = A_REVERSE, [STYLE_HEADING] = A_BOLD, [STYLE_ALARM] = A_BOLD};

/* endwin() is not safe in a signal handler, so the handler has all that it needs here. */
static struct termios saved_modes;
static char restoring[256];
static size_t restoring_len;
static volatile sig_atomic_t is_open, is_interrupted;

static void restore_and_die(int number)
{
	/* In the background, the terminal is the shell's, and ncurses has restored it. */
	pid_t foreground = tcgetpgrp(STDOUT_FILENO);

	if (is_open && (foreground < 0 || foreground == getpgrp())) {
		tcsetattr(STDOUT_FILENO, TCSAFLUSH, &saved_modes);
		(void)!write(STDOUT_FILENO, restoring, restoring_len);
	}
	signal(number, SIG_DFL);
	raise(number);
}

/* The first Ctrl-C lets kft say what was lost. */
static void interrupt(int number)
{
	is_interrupted = true;
	signal(number, restore_and_die);
}

/* While kft was stopped, any resize was told to the shell. */
static void check_size(int number)
{
	(void)number;
	raise(SIGWINCH);
}

static void catch_signals(void)
{
	static const int harmless[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN,
				       SIGTTOU, SIGURG,	 SIGWINCH};

	for (int number = 1; number < NSIG; number++) {
		struct sigaction old;
		bool is_fatal = sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL;

		for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
			is_fatal &= number != harmless[i];
		if (is_fatal)
			signal(number, number == SIGINT ? interrupt : restore_and_die);
	}
	signal(SIGCONT, check_size);
}

static int add_restoring(int byte)
{
	if (restoring_len < sizeof(restoring))
		restoring[restoring_len++] = (char)byte;
	return byte;
}

static void prepare_restoring(void)
{
	const char *const steps[] = {exit_attribute_mode, "\r\n", cursor_normal, keypad_local,
				     exit_ca_mode};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (steps[i])
			tputs(steps[i], 1, add_restoring);
}

int terminal_check(struct error *err)
{
	int status;

	if (!isatty(STDOUT_FILENO)) {
		error_fill(err, ENOTTY, STATUS_FAILURE,
			   "browse needs a terminal, and standard output is not one");
		return error_hint(err, USE_REPORT "; over ssh, give ssh -t");
	}
	bool is_known = setupterm(NULL, STDOUT_FILENO, &status) == OK;
	bool can_move = is_known && cursor_address;

	if (is_known)
		del_curterm(cur_term);
	if (!can_move) {
		error_fill(err, ENOTTY, STATUS_FAILURE, "the terminal type '%s' %s",
			   getenv("TERM") ?: "",
			   is_known ? "cannot move its cursor" : "is not known on this machine");
		return error_hint(err, "set TERM=xterm, or " USE_REPORT);
	}
	/* The recording may be on stdin. */
	keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (keyboard)
		return 0;
	error_fill_errno(err, "browse needs a keyboard, and cannot open /dev/tty");
	return error_hint(err, USE_REPORT);
}

static void add_colors(void)
{
	start_color();
	use_default_colors();
	init_pair(STYLE_EVENT, COLOR_CYAN, -1);
	init_pair(STYLE_ALARM, COLOR_RED, -1);
	attributes[STYLE_EVENT] |= COLOR_PAIR(STYLE_EVENT);
	attributes[STYLE_ALARM] |= COLOR_PAIR(STYLE_ALARM);
	attributes[STYLE_FAINT] |= A_DIM;
}

int terminal_open(bool color, struct error *err)
{
	setlocale(LC_CTYPE, "");
	tcgetattr(STDOUT_FILENO, &saved_modes);
	catch_signals();
	/* They would hold through a resize. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	if (!(screen = newterm(NULL, stdout, keyboard))) {
		error_fill(err, ENOTTY, STATUS_FAILURE, "ncurses cannot start on this terminal");
		return error_hint(err, USE_REPORT);
	}
	prepare_restoring();
	is_open = true;
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY);
	if (color && has_colors())
		add_colors();
	return 0;
}

void terminal_close(void)
{
	endwin();
	is_open = false;
	delscreen(screen);
}

static int keyboard_state(void)
{
	struct pollfd state = {fileno(keyboard), POLLIN, 0};

	return poll(&state, 1, 0) > 0 ? state.revents : 0;
}

bool terminal_has_key(void)
{
	return keyboard_state();
}

/*
 * Terminals send keys that their terminfo does not list. Such a sequence is taken whole, so that it
 * is not run as Escape and some letters.
 */
static int finish_sequence(void)
{
	static const struct {
		const char *end;
		int key;
	} known[] = {{"A", PRESS_UP},	    {"B", PRESS_DOWN},	    {"C", PRESS_RIGHT},
		     {"D", PRESS_LEFT},	    {"H", PRESS_HOME},	    {"1~", PRESS_HOME},
		     {"F", PRESS_END},	    {"4~", PRESS_END},	    {"3~", PRESS_DELETE},
		     {"5~", PRESS_PAGE_UP}, {"6~", PRESS_PAGE_DOWN}};
	char end[16] = "";
	int key = getch();

	if (key == ERR || key == PRESS_ESCAPE || key > UINT8_MAX) {
		if (key != ERR)
			ungetch(key);
		return PRESS_ESCAPE;
	}
	if (key != '[' && key != 'O')
		return PRESS_NOTHING;
	for (size_t len = 0; len + 1 < sizeof(end) && (key = getch()) != ERR;)
		if ((end[len++] = (char)key) >= '@')
			break;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (str_eq(end, known[i].end))
			return known[i].key;
	return PRESS_NOTHING;
}

/* Unlike a read, ppoll() ends at every signal, and misses none. */
static int await_byte(bool wait)
{
	struct pollfd input = {fileno(keyboard), POLLIN, 0};
	sigset_t awaited, usual;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGWINCH);
	sigaddset(&awaited, SIGINT);
	sigprocmask(SIG_BLOCK, &awaited, &usual);
	int key = getch();

	if (key == ERR && wait && !is_interrupted)
		ppoll(&input, 1, NULL, &usual);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return key == ERR ? getch() : key;
}

int terminal_key(bool wait)
{
	static const int keys[][2] = {
		{KEY_UP, PRESS_UP},	    {KEY_DOWN, PRESS_DOWN},
		{KEY_LEFT, PRESS_LEFT},	    {KEY_RIGHT, PRESS_RIGHT},
		{KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
		{KEY_HOME, PRESS_HOME},	    {KEY_END, PRESS_END},
		{KEY_DC, PRESS_DELETE},	    {KEY_BACKSPACE, PRESS_BACKSPACE},
		{'\b', PRESS_BACKSPACE},    {KEY_ENTER, PRESS_ENTER},
	};
	int key = await_byte(wait);

	if (is_interrupted || (key == ERR && keyboard_state() & ~POLLIN))
		return PRESS_QUIT;
	if (key == PRESS_ESCAPE)
		return finish_sequence();
	if (key == PRESS_CONTROL('L'))
		clearok(curscr, true);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (key == keys[i][0])
			return keys[i][1];
	return key > 0 && key <= UINT8_MAX ? key : PRESS_NOTHING;
}

bool terminal_was_interrupted(void)
{
	return is_interrupted;
}

void terminal_begin(int *width, int *height)
{
	erase();
	*width = COLS;
	*height = LINES;
}

void terminal_line(int y, const char *text, enum style style)
{
	attr_set(attributes[style], (short)PAIR_NUMBER(attributes[style]), NULL);
	mvaddstr(y, 0, text);
}

void terminal_end(int x, int y)
{
	curs_set(x >= 0);
	move(y, MAX(x, 0));
	refresh();
}
