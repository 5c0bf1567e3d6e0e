/* Resolves the root of an argument: a parameter, a variable, a register or an address. */
#pragma once

#include "probe/sites.h"
#include "probe/syscall.h"
#include "probe/value.h"

/* The names that a probe's arguments can refer to. Set the first four members. */
struct scope {
	struct prober *prober;
	const struct probe_spec *spec;
	const struct sites *sites;
	struct strings *notes;
	struct kfunction function;
	struct syscall_parameters syscall;
	bool has_prototype;
	bool reads_parameters; /* an argument's location came from the prototype */
};

void scope_release(struct scope *scope);

/* The caller adds the position in the spec to any error. */
int scope_parameters(struct scope *scope, struct strings *names, struct error *err);
int root_resolve(struct value *value, struct scope *scope, const struct spec_arg *arg,
		 struct error *err);
