/* An event of libkft is a line of the JSON view, so the two cannot differ. */
#pragma once

#include "api/kft.h"

struct kft_event {
	const char *line;
	struct json_object *parsed; /* NULL until it is needed */
};

void kft_event_release(struct kft_event *event);
