/* Where the running kernel's code lies. */
#pragma once

#include "base/vec.h"

/* Adds "ADDRESS NAME" for the kernel and each module, by perf's names, unless they are hidden. */
void kernel_text_list(struct strings *maps);
