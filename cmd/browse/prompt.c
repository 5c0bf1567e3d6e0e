#include "cmd/browse/prompt.h"

#include "base/escape.h"
#include "cmd/browse/terminal.h"

#define MAX_TEXT 4096

static size_t neighbour(const char *text, size_t at, bool forward)
{
	if (forward ? !text[at] : !at)
		return at;
	do
		at = forward ? at + 1 : at - 1;
	while (at && (text[at] & 0xc0) == 0x80);
	return at;
}

static size_t word_before(const char *text, size_t at)
{
	while (at && text[at - 1] == ' ')
		at--;
	while (at && text[at - 1] != ' ')
		at--;
	return at;
}

static void erase(struct prompt *prompt, size_t from, size_t to)
{
	memmove(prompt->text.data + from, prompt->text.data + to, prompt->text.len - to);
	prompt->text.len -= to - from;
	prompt->at = from;
}

static void insert(struct prompt *prompt, char byte)
{
	buf_putc(&prompt->text, byte);
	char *at = prompt->text.data + prompt->at++;

	memmove(at + 1, at, prompt->text.len - prompt->at);
	*at = byte;
}

void prompt_edit(struct prompt *prompt, int key)
{
	const char *text = buf_str(&prompt->text);
	size_t at = prompt->at;

	if (key == PRESS_LEFT || key == PRESS_RIGHT)
		prompt->at = neighbour(text, at, key == PRESS_RIGHT);
	else if (key == PRESS_HOME || key == PRESS_CONTROL('A'))
		prompt->at = 0;
	else if (key == PRESS_END || key == PRESS_CONTROL('E'))
		prompt->at = prompt->text.len;
	else if (key == PRESS_BACKSPACE)
		erase(prompt, neighbour(text, at, false), at);
	else if (key == PRESS_DELETE)
		erase(prompt, at, neighbour(text, at, true));
	else if (key == PRESS_CONTROL('W'))
		erase(prompt, word_before(text, at), at);
	else if (key == PRESS_CONTROL('U'))
		erase(prompt, 0, at);
	else if (key >= ' ' && key <= UINT8_MAX && prompt->text.len < MAX_TEXT)
		insert(prompt, (char)key);
}

void prompt_set_words(struct prompt *prompt, const struct strings *words)
{
	prompt->text.len = 0;
	vec_each(word, words) {
		escape_shell(&prompt->text, *word);
		buf_putc(&prompt->text, ' ');
	}
	prompt->at = prompt->text.len;
}

int prompt_get_words(struct prompt *prompt, struct strings *words, struct error *err)
{
	const char *at = buf_str(&prompt->text);

	while (*(at += strspn(at, " "))) {
		AUTO(buf) struct buf word = {0};
		char quote = 0;

		for (; *at && (quote || *at != ' '); at++) {
			if (*at == quote)
				quote = 0;
			else if (!quote && (*at == '\'' || *at == '"'))
				quote = *at;
			else if (*at == '\\' && at[1] &&
				 (!quote || (quote == '"' && strchr("\"\\$", at[1]))))
				buf_putc(&word, *++at);
			else
				buf_putc(&word, *at);
		}
		if (quote)
			return error_usage(err, "a %c has no other to close it", quote);
		strings_add(words, buf_str(&word));
	}
	return 0;
}
