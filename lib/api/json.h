/* Reads the JSON that kft has just printed, which is valid and has no spaces. */
#pragma once

#include "base/buf.h"

/* `at` is a quote. Appends the string's text, and returns what follows the string. */
const char *json_unquote(struct buf *out, const char *at);
/* The member or element that the `len` bytes of `key` name, or NULL. `scratch` is overwritten. */
const char *json_child(const char *at, const char *key, size_t len, struct buf *scratch);
/* Appends an object or an array in the layout that libkft has always given: { "a": [ 1, 2 ] }. */
void json_spread(struct buf *out, const char *at, struct buf *scratch);
