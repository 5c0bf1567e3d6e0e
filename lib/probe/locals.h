/* Resolves the root of an argument by DWARF: a parameter, a local or a global variable. */
#pragma once

#include "elf/variables.h"
#include "probe/roots.h"

/* The code of an error about a value that one site lacks, and another may have. */
#define EUNAVAILABLE EADDRNOTAVAIL

/* These are for the scope's first site; see probe/site_fields.h. */
int locals_parameters(struct scope *scope, struct strings *names, struct error *err);
/* Adds the local variables that are in scope. There are none at a function's start. */
void locals_add_names(struct scope *scope, struct strings *names);
int locals_resolve(struct value *value, struct scope *scope, const struct spec_arg *arg,
		   struct error *err);
/* Gives $retval the function's type, if the value is in the result register. */
int locals_type_result(struct value *value, struct scope *scope, const struct spec_arg *arg,
		       struct error *err);
/* The program's types, which then include what `type_name` means at `point`. That may be NULL. */
const struct btf *locals_types_for(struct debuginfo *info, struct source_point *point,
				   const char *type_name);

/* True if the spec reads a variable that the function has yet to store at `point`. */
bool locals_await_prologue(struct debuginfo *info, struct source_point *point,
			   const struct probe_spec *spec);
/* Finds a variable in scope, or fails with the nearest names. */
int locals_find(struct variable *variable, struct debuginfo *info, struct source_point *point,
		const char *name, struct error *err);
struct ktype locals_type(struct debuginfo *info, Dwarf_Die *die);
/* Converts the definition of a struct that `type` points to, if its own unit only declares it. */
void locals_complete_type(struct debuginfo *info, struct ktype type);
/* Why a probe cannot read there, to follow "'NAME' is"; or NULL if it can. */
const char *location_obstacle(const struct debuginfo *info, const struct location *location);
