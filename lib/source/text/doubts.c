/* Notes the lines that are not understood or not as the kernel printed them, and warns of all. */
#include <inttypes.h>

#include "base/escape.h"
#include "source/text/reader.h"

#define SHOWN_LEN 100U
/* No mail program wraps lines that are shorter than this. */
#define LEAST_WRAP_WIDTH 48U
#define FILE_HINT "give 'kft report' the text in a file, where it can look further ahead"

void text_note_mangled(struct text_reader *reader, const char *how, uint64_t number)
{
	struct source *source = &reader->recording->source;

	if (reader->first_mangled)
		return;
	reader->first_mangled = number;
	reader->mangling = how;
	source->incomplete = source->incomplete ?: "a mail program seems to have changed the text";
}

/* A line is wrapped before the word that would have made it longer than `width`. */
static bool may_be_tail(const struct text_reader *reader, struct span text, size_t width)
{
	struct span rest = text;

	span_take_spaces(&rest);
	size_t word = (size_t)((span_find(rest, " ") ?: rest.end) - text.at);

	return reader->record_line && reader->record_line + 1 == reader->lines.place.number &&
	       reader->record_len + 1 + word > MAX(width, LEAST_WRAP_WIDTH);
}

bool text_hides_tail(const struct text_reader *reader, struct span text)
{
	struct span rest = span_trim(text);

	/* These do follow an event. The rest of what tells nothing comes before the first. */
	return !reader->was_call && span_len(rest) && !span_is(rest, "*/") &&
	       !span_starts(rest, "-----------------") && !span_starts(rest, "# tracer: ") &&
	       !span_ends(rest, " buffer started ####") && may_be_tail(reader, text, 0);
}

void text_count_unknown(struct text_reader *reader, struct span text)
{
	struct buf shown = {0};

	if (may_be_tail(reader, text, reader->longest_record))
		text_note_mangled(reader, "wrapped", reader->record_line);
	/* A graph's columns, without their function. */
	if (span_ends(text, "  |") && span_find(text, ") "))
		text_note_mangled(reader, "wrapped", reader->lines.place.number);
	if (reader->unknown_lines++)
		return;
	text = span_trim(text);
	escape_text(&shown, text.at, MIN(span_len(text), SHOWN_LEN));
	buf_puts(&shown, span_len(text) > SHOWN_LEN ? "..." : "");
	reader->first_unknown = buf_detach(&shown);
	reader->first_unknown_number = reader->lines.place.number;
}

static bool has_second_line(const struct line *line, struct span text)
{
	struct span rest = {line->kind == LINE_FUNCTION ? line->name.end : line->text.at, text.end};

	if (!rest.at)
		return false;
	if (line->kind == LINE_STACK || line->kind == LINE_USER_STACK)
		return span_find(rest, "=> ");
	if (line->has & HAS_INDENTATION && span_find(rest, " */ "))
		return true;
	if (span_find(rest, "  |  "))
		return line->kind != LINE_PRINT || line->has & HAS_INDENTATION;
	return has_event_columns(rest);
}

void text_check_fields(struct text_reader *reader, const struct line *line, struct span text)
{
	const char *sign = memchr(text.at, '=', span_len(text));

	if (sign && span_starts((struct span){sign, text.end}, "=3D"))
		text_note_mangled(reader, "put quoted-printable in", reader->lines.place.number);
	else if (has_second_line(line, text))
		text_note_mangled(reader, JOINED_LINES, reader->lines.place.number);
}

void text_warn(const struct recording *recording, diag_fn *say)
{
	const struct text_reader *reader = recording->reader;

	if (reader->incomplete) {
		say(DIAG_WARNING, "%s", reader->incomplete);
		say(DIAG_HINT, "trace again with a larger buffer_size_kb, or read trace_pipe");
	}
	if (reader->buffer && reader->has_switches && !(reader->has & (HAS_CPU | HAS_TASK))) {
		say(DIAG_WARNING,
		    "its lines name no CPU and no task, so all calls are taken for one task's");
		say(DIAG_HINT, "turn on the trace option funcgraph-proc");
	}
	if (reader->late_hex) {
		say(DIAG_WARNING, "%s", reader->late_hex);
		say(DIAG_HINT, FILE_HINT);
	}
	if (reader->late_switch) {
		say(DIAG_WARNING,
		    "line %" PRIu64
		    " names its CPU's first task too late, so some of that task's calls are cut",
		    reader->late_switch);
		say(DIAG_HINT, FILE_HINT);
	}
	if (reader->reversals)
		say(DIAG_WARNING,
		    "the time goes back in %" PRIu64
		    " place%s; the lines keep their order, but a copy is sorted by time and may pair calls differently",
		    reader->reversals, plural(reader->reversals));
	if (reader->unknown_lines)
		say(DIAG_WARNING, "%" PRIu64 " line%s of %s not understood; %sline %" PRIu64 ": %s",
		    reader->unknown_lines, plural(reader->unknown_lines), recording->source.name,
		    reader->unknown_lines > 1 ? "the first is " : "it is ",
		    reader->first_unknown_number, reader->first_unknown);
	if (reader->first_mangled) {
		say(DIAG_WARNING,
		    "a mail program seems to have %s line %" PRIu64
		    ", so fields may be wrong and events missing",
		    reader->mangling, reader->first_mangled);
		say(DIAG_HINT, "use the trace as it was saved: ask for it as an attachment");
	}
}
