/* libkft's tables, read as a consumer of Arrow reads them. This is how the sanitizers see them. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "api/kft.h"
#include "api/table/arrow.h"
#include "base/buf.h"
#include "base/file.h"
#include "source/input.h"
#include "unit.h"

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* More than a batch has. */
#define MANY_ROWS 33000

static const char trace[] = "b-2 [001] 1.000000: kernel_stack: <stack trace >\n"
			    "=> lone (ffffffff81000100)\n"
			    "=> start (ffffffff81000200)\n"
			    "1.000001 | 0) a-1 |               |  outer [mod](n=3) {\n"
			    "1.000002 | 0) a-1 |   1.000 us    |    inner(); /* ret=-22 */\n"
			    "a-1 [000] 1.000004: ev: n=-1 big=18446744073709551615 s=caf\xe9\n"
			    "a-1 [000] 1.000004: kernel_stack: <stack trace >\n"
			    "=> outer (ffffffff81000010)\n"
			    "=> helper (inlined) at a.h:3\n"
			    "=> main (401000) /bin/a at a.c:9\n"
			    "a-1 [000] 1.000005: ev: n=2 big=0 s=x\n"
			    "1.000006 | 0) a-1 |   5.000 us    |  }\n"
			    "b-2 [001] 1.000007: sys_close(fd: 1f)\n"
			    "b-2 [001] 1.000009: sys_close -> 0xfffffffffffffff7\n"
			    "1.000010 | 1) b-2 |               |  open() {\n";

static struct kft_recording *open_text(const char *text)
{
	AUTO(fd) int fd = temporary_open();
	AUTO(mem) char *path = str_format("/proc/self/fd/%d", fd);

	CHECK_INT(fd_write_all(fd, text, strlen(text)), 0);
	return kft_open(path, 0);
}

static bool bit(const void *bits, int64_t i)
{
	return ((const uint8_t *)bits)[i / 8] >> i % 8 & 1;
}

static void print_value(struct buf *out, const struct ArrowSchema *schema,
			const struct ArrowArray *array, int64_t row)
{
	const char *type = schema->format;
	const void *values = array->n_buffers > 1 ? array->buffers[1] : NULL;
	const int32_t *offsets = values;

	if (!CHECK(row < array->length) || (array->null_count && !bit(array->buffers[0], row))) {
		buf_putc(out, '-');
	} else if (str_eq(type, "+s")) {
		for (int64_t i = 0; i < array->n_children; i++) {
			buf_fill(out, ' ', i > 0);
			print_value(out, schema->children[i], array->children[i], row);
		}
	} else if (!values) {
		CHECK(values);
	} else if (str_eq(type, "+l")) {
		for (int32_t i = offsets[row]; i < offsets[row + 1]; i++) {
			buf_putc(out, '/');
			print_value(out, schema->children[0], array->children[0], i);
		}
	} else if (str_eq(type, "u")) {
		for (int32_t i = offsets[row]; i < offsets[row + 1]; i++)
			buf_putc(out, ((const char *)array->buffers[2])[i]);
	} else if (str_eq(type, "b")) {
		buf_puts(out, bit(values, row) ? "yes" : "no");
	} else if (str_eq(type, "L")) {
		buf_printf(out, "%" PRIx64, ((const uint64_t *)values)[row]);
	} else {
		buf_i64(out, str_eq(type, "i") ? offsets[row] : ((const int64_t *)values)[row]);
	}
}

/* Each row ends in "|". After them comes any error. */
static char *read_table(const char *text, const char *name, const char *const *columns,
			kft_loss_handler *on_loss)
{
	struct kft_recording *recording = open_text(text);
	struct ArrowArrayStream stream;
	struct ArrowSchema schema;
	struct ArrowArray batch;
	struct buf out = {0};
	int error = kft_table(recording, name, columns, on_loss, &out, &stream);

	if (error) {
		CHECK(kft_error(recording));
		kft_close(recording);
		return str_format("refused: %d", error);
	}
	CHECK_INT(stream.get_schema(&stream, &schema), 0);
	while (!(error = stream.get_next(&stream, &batch)) && batch.release) {
		for (int64_t row = 0; row < batch.length; row++) {
			print_value(&out, &schema, &batch, row);
			buf_putc(&out, '|');
		}
		batch.release(&batch);
	}
	if (error)
		buf_printf(&out, "failed:%s", strrchr(stream.get_last_error(&stream), ':') + 1);
	stream.release(&stream);
	schema.release(&schema);
	return buf_detach(&out);
}

static size_t count_rows(const char *rows)
{
	size_t count = 0;

	for (; (rows = strchr(rows, '|')); rows++)
		count++;
	return count;
}

TEST(arrow_tables_have_the_rows_of_the_trace)
{
	const struct {
		const char *name, *const *columns, *rows;
	} tables[] = {
		{"calls", COLUMNS("func", "module", "duration", "self", "parent", "error", "cut"),
		 "inner - 1000 1000 1 EINVAL no|outer mod 5000 4000 - - no|open - - - - - yes|"},
		{"stacks", COLUMNS("space", "address", "func", "source", "line", "inlined"),
		 "kernel ffffffff81000100 lone - - no|kernel ffffffff81000200 start - - no|"
		 "kernel ffffffff81000010 outer - - no|user 401000 helper a.h 3 yes|"
		 "user 401000 main a.c 9 no|"},
		{"syscalls", COLUMNS("name", "nr", "duration", "errno"), "close - 2000 EBADF|"},
		{"tasks", COLUMNS("tid", "comm", "events"), "2 b 5|1 a 6|"},
		{"ev", COLUMNS("cpu", "n", "big", "s"), "0 -1 ffffffffffffffff caf\\xe9|0 2 0 x|"},
		{"kernel_stack", COLUMNS("caller"), "/ffffffff81000100/ffffffff81000200|"},
		{"events", COLUMNS("tid"), "2|1|1|1|1|1|1|2|2|2|2|"},
		{"recordings", COLUMNS("lost", "damage"), "0 -|"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		AUTO(mem) char *some = read_table(trace, tables[i].name, tables[i].columns, NULL);
		AUTO(mem) char *all = read_table(trace, tables[i].name, NULL, NULL);

		CHECK_STR(some, tables[i].rows);
		CHECK_INT(count_rows(all), count_rows(tables[i].rows));
	}
}

static bool note_loss(void *out, const char *message)
{
	buf_printf(out, "heard:%s|", strrchr(message, ':') + 1);
	return true;
}

TEST(arrow_tables_refuse_and_tell_of_loss)
{
	const char *lossy =
		"a-1 [000] 1.0: ev: x=1\nCPU:0 [LOST 7 EVENTS]\na-1 [000] 2.0: ev: x=2\n";
	AUTO(mem) char *no_table = read_table(trace, "absent", NULL, NULL);
	AUTO(mem) char *no_column = read_table(trace, "calls", COLUMNS("absent"), NULL);
	AUTO(mem) char *enoent = str_format("refused: %d", ENOENT);
	AUTO(mem) char *einval = str_format("refused: %d", EINVAL);
	AUTO(mem) char *failed = read_table(lossy, "ev", COLUMNS("x"), NULL);
	AUTO(mem) char *heard = read_table(lossy, "ev", COLUMNS("x"), note_loss);

	CHECK_STR(no_table, enoent);
	CHECK_STR(no_column, einval);
	CHECK_STR(failed, "failed: 7 events were lost");
	CHECK_STR(heard, "heard: 7 events were lost|1|2|");
}

TEST(arrow_batches_and_their_columns_outlive_the_stream)
{
	AUTO(buf) struct buf text = {0};
	AUTO(buf) struct buf want = {0};
	struct ArrowArrayStream stream;
	struct ArrowArray batch;

	for (int i = 0; i < MANY_ROWS; i++) {
		buf_printf(&text, "a-1 [000] 1.0: ev: x=%d\n", i);
		buf_printf(&want, "%d -|", i);
	}
	AUTO(mem) char *got = read_table(buf_str(&text), "ev", COLUMNS("x", "stack"), NULL);

	CHECK(str_eq(got, buf_str(&want)));
	if (!CHECK_INT(kft_table(open_text(text.data), "ev", COLUMNS("x"), NULL, NULL, &stream),
		       0) ||
	    !CHECK_INT(stream.get_next(&stream, &batch), 0))
		return;
	stream.release(&stream);
	struct ArrowArray column = *batch.children[0];

	batch.children[0]->release = NULL;
	batch.release(&batch);
	CHECK(column.length < MANY_ROWS);
	CHECK_INT(((const int64_t *)column.buffers[1])[column.length - 1], column.length - 1);
	column.release(&column);
}
