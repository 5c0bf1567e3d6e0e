#include "aggregate/labels.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/pattern.h"
#include "event/frames.h"
#include "stage/rules.h"

const struct label *labels_get(struct labels *labels, enum label_kind kind, const char *text,
			       const char *module)
{
	AUTO(buf) struct buf key = {0};

	escape_text_str(&key, text);
	buf_putc(&key, '\0');
	size_t module_at = key.len;

	escape_text_str(&key, module ?: "");
	buf_putc(&key, '\0');
	buf_putc(&key, (char)kind);
	struct dict_entry *entry = dict_add(&labels->by_name, key.data, key.len);

	if (entry->value)
		return entry->value;
	struct label *label = entry->value = mem_zalloc(sizeof(*label));

	*label = (struct label){labels->len, kind, entry->key,
				.module = module ? entry->key + module_at : NULL};
	label->is_interrupt_edge =
		kind == LABEL_KERNEL && (glob_matches_any(interrupt_edges, label->text) ||
					 str_eq(label->text, "preempt_schedule_irq"));
	vec_push(labels, label);
	return label;
}

const struct label *labels_adopt(struct labels *labels, const struct label *other)
{
	return labels_get(labels, other->kind, other->text, other->module);
}

void labels_release(struct labels *labels)
{
	dict_release_values(&labels->by_name);
	vec_free(labels);
}

int label_compare(const struct label *a, const struct label *b)
{
	return strcmp(a->text, b->text)		       ?:
	       strcmp(a->module ?: "", b->module ?: "") ?:
							  (int)a->kind - (int)b->kind;
}

const char *label_kind_name(enum label_kind kind)
{
	static const char *const names[] = {
		[LABEL_KERNEL] = "kernel", [LABEL_USER] = "user",   [LABEL_INLINED] = "inlined",
		[LABEL_TASK] = "task",	   [LABEL_EVENT] = "event", [LABEL_GAP] = "gap"};

	return names[kind];
}

void label_print(struct buf *out, const struct label *label)
{
	buf_puts(out, label->text);
	if (label->module && label->kind == LABEL_KERNEL)
		buf_printf(out, " [%s]", label->module);
	if (label->kind == LABEL_INLINED)
		buf_puts(out, INLINED_MARK);
}

bool label_is(const struct label *label, const char *name, bool is_exact)
{
	if (!is_exact && str_starts(name, "sys_") &&
	    str_eq(syscall_of_entry(label->text) ?: "", name))
		return true;
	if (!str_starts(name, label->text))
		return false;
	if (str_eq(name, label->text))
		return !is_exact || !label->module;
	AUTO(buf) struct buf whole = {0};

	label_print(&whole, label);
	return str_eq(name, buf_str(&whole));
}

static const struct label *remember(struct map *map, uint64_t key, const struct label *label)
{
	map_put(map, key, (void *)label);
	return label;
}

const struct label *label_of_new_address(struct labeller *labeller, uint64_t addr)
{
	const struct name *name = names_get(labeller->names, addr);

	if (labeller->releases != labeller->names->releases)
		map_release(&labeller->by_addr);
	labeller->releases = labeller->names->releases;
	return remember(&labeller->by_addr, addr,
			addr ? labels_get(labeller->labels, LABEL_KERNEL, name->text, name->module)
			     : labels_get(labeller->labels, LABEL_GAP, "[unknown]", NULL));
}

const struct label *const *labels_of_user_frame(struct labeller *labeller, uint32_t number)
{
	const struct label **labels = (const struct label **)map_get(&labeller->by_frame, number);

	if (labels)
		return labels;
	const struct name_source *source = &labeller->names->source;
	const struct user_frame *frame = source->user_frame(source->symbols.context, number);
	/* With no folder, two builds of a program can be compared. */
	const char *file = frame && frame->file ? basename(frame->file) : NULL;
	AUTO(mem) char *place = file ? str_format("%s+0x%" PRIx64, file, frame->offset) : NULL;
	const char *text = frame && frame->func ? frame->func : place ?: "[unknown]";
	size_t count = frame ? frame->inlined_count : 0;

	labels = (const struct label **)mem_zalloc((count + 2) * sizeof(const struct label *));
	map_put(&labeller->by_frame, number, (void *)labels);
	labels[0] = labels_get(labeller->labels, LABEL_USER, text, file);
	for (size_t i = 0; i < count; i++)
		labels[count - i] =
			labels_get(labeller->labels, LABEL_INLINED, frame->inlined[i].func, file);
	return labels;
}

const struct label *label_of_root(struct labeller *labeller)
{
	return labeller->root
		       ?: (labeller->root =
				   labels_get(labeller->labels, LABEL_GAP, "[root]", NULL));
}

const struct label *label_of_task(struct labeller *labeller, const struct event *event)
{
	return labels_get(labeller->labels, LABEL_TASK, event->comm, NULL);
}

const struct label *label_of_event(struct labeller *labeller, const struct event *event)
{
	const struct format *format = event->payload.format;
	uint64_t key = (uintptr_t)format + (event->task_event != NULL);
	const struct label *label = map_get(&labeller->by_format, key);

	if (label)
		return label;
	AUTO(mem)
	char *text = format && !event->task_event
			     ? str_format("%s:%s", format->system, format->name)
			     : str_format(OWN_SYSTEM ":%s", event->task_event ?: "unknown");

	return remember(&labeller->by_format, key,
			labels_get(labeller->labels, LABEL_EVENT, text, NULL));
}

void labeller_release(struct labeller *labeller)
{
	map_release(&labeller->by_addr);
	map_release_values(&labeller->by_frame);
	map_release(&labeller->by_format);
}
