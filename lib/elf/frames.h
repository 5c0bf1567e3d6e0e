/* Gives equal frames one number. A table that is zeros is empty. */
#pragma once

#include "base/map.h"
#include "base/user_frame.h"
#include "base/vec.h"

struct frames {
	VEC(struct numbered_frame *);
	struct map chains;
	struct map texts;
};

/* Copies the frame and its names, if it is new. */
uint32_t frames_number(struct frames *frames, const struct user_frame *frame);
const struct user_frame *frames_get(const struct frames *frames, uint32_t number);
void frames_release(struct frames *frames);
