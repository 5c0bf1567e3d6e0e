/* Makes probes that outlive kft. */
#pragma once

#include "plan/plan.h"

/*
 * Takes every step of the plan and keeps the result, or else leaves tracefs as it was, even if kft
 * is killed. Call it under tracefs_lock().
 */
int install_plan(const struct kernel *kernel, const struct plan *plan, struct error *err);
