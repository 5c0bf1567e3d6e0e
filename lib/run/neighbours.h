/* What others can do to a run that tracefs itself does not prevent. */
#pragma once

#include "plan/plan.h"

/* Fails if another kft will, as it ends, put back a setting that the plan relies on. */
int neighbours_check(const struct tracefs *fs, const struct plan *plan, struct error *err);

/* Notes the present value of each setting that the plan relies on. */
void neighbours_watch(const struct tracefs *fs, struct plan *plan);
/* Adds the path of each that has changed since, and of each buffer that was switched off. */
void neighbours_changes(const struct tracefs *fs, const struct plan *plan, struct strings *paths);

/* Adds kft's instances that have neither a journal nor a reader here, as a dead container's. */
void neighbours_strays(const struct tracefs *fs, struct strings *instances);
