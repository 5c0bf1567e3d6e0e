/* The flame graph as one web page: the files in flame/, around the paths as data. */
#pragma once

#include "output/view/aggregate.h"

/* `before` is NULL, or the view to compare with. It must have the same labels. */
void flame_page_print(const struct path_view *view, const struct path_view *before);
