#include "plan/script.h"

#include "base/escape.h"
#include "kernel/users.h"

static void put_path(struct buf *out, const char *path)
{
	buf_puts(out, "\"$T\"/");
	escape_shell(out, path);
}

static void put_write(struct buf *out, const char *value, const char *path, bool append)
{
	/* In some shells, echo interprets a backslash or a leading dash. */
	buf_puts(out, !*value				     ? "\ttrue"
		      : strchr(value, '\\') || *value == '-' ? "\tprintf '%s\\n' "
							     : "\techo ");
	if (*value)
		escape_shell(out, value);
	buf_puts(out, append ? " >> " : " > ");
	put_path(out, path);
	buf_putc(out, '\n');
}

static void put_command(struct buf *out, const char *command, const char *path)
{
	buf_printf(out, "\t%s ", command);
	put_path(out, path);
	buf_putc(out, '\n');
}

void script_undo(struct buf *out, enum undo undo, const char *path, const char *old_value)
{
	if (undo == UNDO_RMDIR)
		put_command(out, "rmdir", path);
	else
		put_write(out, old_value, path, undo == UNDO_APPEND);
}

void script_step(struct buf *out, const struct step *step)
{
	if (step->action == ACTION_MKDIR)
		put_command(out, "mkdir", step->path);
	else
		put_write(out, step->value, step->path, step->action == ACTION_APPEND);
}

static void put_undo(struct buf *out, const struct step *step)
{
	script_undo(out, step->undo, step->path, step->old_value);
}

void script_begin(struct buf *out, const char *comment, const char *tracefs)
{
	buf_printf(out, "#!/bin/sh\n# %s\nT=", comment);
	escape_shell(out, tracefs);
	buf_putc(out, '\n');
}

static void put_targets(struct buf *out, const struct target *target)
{
	if (target_is_command(target))
		buf_puts(out, " \"$self\"");
	vec_each(pid, &target->pids)
		buf_printf(out, " $(ls /proc/%d/task)", *pid);
	vec_each(tid, &target->tids)
		buf_printf(out, " %d", *tid);
	if (target->cgroup) {
		/* The script's own shell keeps the list from being empty. */
		buf_puts(out, " $$ $(find ");
		escape_shell(out, target->cgroup);
		buf_puts(out, " -name cgroup.threads -exec cat {} +)");
	}
}

static void put_step(struct buf *out, const struct plan *plan, const struct step *step,
		     const struct target *target)
{
	switch (step->action) {
	case ACTION_MKDIR:
	case ACTION_WRITE:
	case ACTION_APPEND:
		script_step(out, step);
		return;
	case ACTION_GIVE_BACK:
		vec_each(earlier, plan)
			if (earlier->undo && str_eq(earlier->path, step->path))
				put_undo(out, earlier);
		return;
	case ACTION_SAVE:
		return;
	case ACTION_WRITE_TARGETS:
		/* If the tasks were gone, an empty list would trace every task. */
		buf_puts(out, "\tset --");
		put_targets(out, target);
		buf_puts(out, "\n\techo \"${*:?the target has ended}\" > ");
		break;
	case ACTION_WRITE_OWN:
		buf_puts(out, "\techo $$ > ");
		break;
	}
	put_path(out, step->path);
	buf_putc(out, '\n');
}

static void put_phase(struct buf *out, const struct plan *plan, enum phase phase,
		      const struct target *target)
{
	vec_each(step, plan)
		if (step->phase == phase)
			put_step(out, plan, step, target);
}

static void put_seconds(struct buf *out, const char *before, uint64_t ns, const char *after)
{
	buf_puts(out, before);
	buf_u64(out, ns / NS_PER_S);
	buf_putc(out, '.');
	buf_u64_padded(out, ns % NS_PER_S / NS_PER_US, 6, '0');
	buf_puts(out, after);
}

static void put_start(struct buf *out, const struct plan *plan, const struct target *target)
{
	bool aside = target->delay && target->command;

	if (aside)
		buf_puts(out, "\t{\n");
	if (target->delay)
		put_seconds(out, "\tsleep ", target->delay, "\n");
	put_phase(out, plan, PHASE_START, target);
	if (aside)
		buf_puts(out, "\t} &\n\techo $! > \"$timer\"\n");
}

static void put_wait(struct buf *out, const struct target *target)
{
	buf_puts(out, "\texec");
	if (target->timeout)
		put_seconds(out, " timeout --foreground ",
			    target->timeout + (target->command ? target->delay : 0), "");
	for (char **word = target->command; word && *word; word++) {
		buf_putc(out, ' ');
		escape_shell(out, *word);
	}
	if (!target->command && !target->pids.len && !target->tids.len) {
		buf_puts(out, " sleep infinity");
	} else if (!target->command) {
		buf_puts(out,
			 " sh -c 'for id; do while [ -d /proc/$id ]; do sleep 0.1; done; done' sh");
		vec_each(pid, &target->pids)
			buf_printf(out, " %d", *pid);
		vec_each(tid, &target->tids)
			buf_printf(out, " %d", *tid);
	}
	buf_putc(out, '\n');
}

static void put_undo_function(struct buf *out, const struct plan *plan)
{
	buf_puts(out, "undo() {\n\ttrap '' INT TERM HUP PIPE\n");
	for (size_t i = plan->len; i--;)
		if (plan->at[i].undo)
			put_undo(out, &plan->at[i]);
	buf_puts(out, "}\ntrap undo EXIT\ntrap exit TERM HUP PIPE\ntrap : INT\n\n");
}

int plan_script(struct buf *out, const struct plan *plan, const char *tracefs,
		const struct target *target, struct error *err)
{
	bool timer = target->delay && target->command;

	if (plan->id_instance) {
		error_fill(
			err, EINVAL, STATUS_FAILURE,
			"cannot write a script inside a PID namespace: tracefs knows tasks by other ids");
		return error_hint(err, "use --dry-run outside the namespace");
	}
	script_begin(out, "What kft would change in tracefs as it is now, and the undo.", tracefs);
	buf_puts(out, timer ? "timer=$(mktemp)\n\n" : "\n");
	put_undo_function(out, plan);
	buf_puts(out, "(\n\tset -e\n");
	if (target_is_command(target))
		buf_puts(out, "\tread -r self _ < /proc/self/stat\n");
	put_phase(out, plan, PHASE_PREPARE, target);
	put_phase(out, plan, PHASE_ARM, target);
	put_start(out, plan, target);
	put_wait(out, target);
	buf_puts(out, ")\nstatus=$?\n");
	if (!target->command)
		buf_puts(out, "case $status in 124 | 130) status=0 ;; esac\n");
	if (timer)
		buf_puts(out, "kill \"$(cat \"$timer\")\" 2> /dev/null\nrm \"$timer\"\n");
	buf_puts(out,
		 "\n# The kernel's own text, without the filters that kft applies itself.\n{\n");
	put_phase(out, plan, PHASE_STOP, target);
	vec_each(buffer, &plan->buffers) {
		AUTO(mem) char *trace = buffer_path(buffer->instance, "trace");

		if (buffer->internal || buffer->holds_values)
			continue;
		buf_puts(out, "\tcat ");
		put_path(out, trace);
		buf_putc(out, '\n');
	}
	buf_puts(out, "}\nexit $status\n");
	return 0;
}
