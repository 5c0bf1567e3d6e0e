/* A process that undoes a run's changes if kft dies without doing so, even by SIGKILL. */
#pragma once

#include "run/journal.h"

/* Returns its pid once it has left kft's session and can no longer die with it, or -1. */
int guardian_start(const struct tracefs *fs, const struct journal *journal, struct error *err);
/* Waits for it to end, which it does once the journal is closed. */
void guardian_wait(int pid);
