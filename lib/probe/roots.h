/* What an argument starts from: a parameter, a variable, a register or an address. */
#pragma once

#include "probe/sites.h"
#include "probe/syscall.h"
#include "probe/value.h"

/* What can be seen from a probe. Set the first four members. */
struct scope {
	struct prober *prober;
	const struct probe_spec *spec;
	const struct sites *sites;
	struct strings *notes;
	struct kfunction function;
	struct syscall_parameters syscall;
	bool has_prototype;
	bool reads_parameters; /* where the prototype says that they are */
};

void scope_release(struct scope *scope);

/* An error here is not yet blamed on a place in the spec. */
int scope_parameters(struct scope *scope, struct strings *names, struct error *err);
int root_resolve(struct value *value, struct scope *scope, const struct spec_arg *arg,
		 struct error *err);
