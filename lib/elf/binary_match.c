/* Chooses a binary's functions by name, and explains a name that chooses none. */
#include "base/buf.h"
#include "base/suggest.h"
#include "elf/binary.h"

/* The most names that a hint lists. */
#define SHOWN 6

/* Not every suffix will do: in Go's symbols, a dot follows the package. */
static bool is_copy_suffix(const char *suffix)
{
	static const char *const marks[] = {".isra.",	  ".constprop.", ".part.",
					    ".lto_priv.", ".llvm.",	 ".__uniq."};

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (str_starts(suffix, marks[i]))
			return !strstr(suffix, ".cold");
	return false;
}

static bool name_matches(const char *typed, const char *name)
{
	size_t len = strcspn(typed, "@");

	if (strncmp(typed, name, len) != 0)
		return false;
	typed += len;
	name += len;
	if (!*typed)
		return !*name || *name == '@' || is_copy_suffix(name);
	return *name == '@' && str_eq(typed + strspn(typed, "@"), name + strspn(name, "@"));
}

static bool defines(const struct binary *binary, const char *name)
{
	vec_each(function, binary)
		if (name_matches(name, function->name))
			return true;
	return false;
}

static void hint_names(struct error *err, const char *lead, const struct strings *names)
{
	struct strings first = {.at = names->at, .len = MIN(names->len, SHOWN)};
	AUTO(mem) char *list = strings_join(&first, ", ");

	if (names->len)
		error_add_hint(err, "%s: %s%s", lead, list, names->len > SHOWN ? ", ..." : "");
}

/* The first library that defines the name, as the loader would find it without its cache. */
static char *find_provider(const struct binary *binary, const char *name)
{
	AUTO(strings) struct strings dirs = {0};

	strings_split(&dirs, getenv("LD_LIBRARY_PATH") ?: "", ":");
	vec_each(dir, &binary->library_dirs)
		strings_add(&dirs, *dir);
	strings_split(&dirs, "/usr/local/lib:/usr/lib64:/usr/lib", ":");
	vec_each(needed, &binary->libraries) {
		vec_each(dir, &dirs) {
			AUTO(mem) char *path = str_format("%s/%s", *dir, *needed);
			AUTO(binary) struct binary library = {0};
			struct error ignored;

			if (binary_open(&library, path, &ignored) < 0 ||
			    library.is_32_bit != binary->is_32_bit)
				continue;
			if (defines(&library, name))
				return str_dup(library.path);
			break;
		}
	}
	return NULL;
}

static int imported(const struct binary *binary, const char *name, struct error *err)
{
	AUTO(mem) char *provider = find_provider(binary, name);

	error_fill(err, ENOENT, STATUS_FAILURE, "%s only calls '%s', which comes from a library",
		   binary->path, name);
	if (provider)
		return error_hint(err, "probe it there: -x %s", provider);
	hint_names(err, "give -x the path of one of its libraries", &binary->libraries);
	return -1;
}

static void hint_nearest(const struct binary *binary, const char *name, struct error *err)
{
	AUTO(strings) struct strings plain = {0};
	AUTO(strings) struct strings versions = {0};
	AUTO(strings) struct strings mangled = {0};
	AUTO(mem) char *counted = str_format("%zu%s", strlen(name), name);
	struct suggest near = {.typed = name};

	vec_each(function, binary) {
		vec_push(&plain, str_ndup(function->name, strcspn(function->name, "@")));
		suggest_offer(&near, *vec_last(&plain));
		if (name_matches(name, function->name))
			strings_add(&versions, function->name);
		if (str_starts(function->name, "_Z") && strstr(function->name, counted))
			strings_add(&mangled, function->name);
	}
	hint_names(err, "it has", &versions);
	hint_names(err, "C++ and Rust functions go by their mangled names", &mangled);
	if (!*err->hint)
		suggest_hint(&near, err);
}

static int no_match(const struct binary *binary, const char *name, struct error *err)
{
	AUTO(mem) char *plain = str_ndup(name, strcspn(name, "@"));

	if (strings_has(&binary->imports, plain) && !defines(binary, plain))
		return imported(binary, plain, err);
	if (strings_has(&binary->variables, plain))
		return error_set(err, ENOENT, "'%s' is a variable of %s, not a function", plain,
				 binary->path);
	error_fill(err, ENOENT, STATUS_FAILURE, "%s has no function '%s'", binary->path, name);
	hint_nearest(binary, plain, err);
	if (binary->is_stripped)
		return error_hint(err,
				  "it is stripped, so only functions that it exports have names");
	if (!*err->hint)
		error_add_hint(err, "it may be inlined: search with kft probe funcs -x %s",
			       binary->path);
	return -1;
}

static int indirect(const struct binary *binary, const struct binary_function *chooser,
		    struct error *err)
{
	AUTO(mem) char *plain = str_ndup(chooser->name, strcspn(chooser->name, "@"));
	AUTO(mem) char *prefix = str_format("%s_", plain + strspn(plain, "_"));
	AUTO(strings) struct strings variants = {0};

	error_fill(
		err, ENOTSUP, STATUS_FAILURE,
		"'%s' is an indirect function (IFUNC): it runs once, to choose the code for this "
		"CPU, so a probe on it would see no call",
		plain);
	vec_each(function, binary)
		if (!binary->is_stripped && function->offset != chooser->offset &&
		    str_starts(function->name + strspn(function->name, "_"), prefix))
			strings_add(&variants, function->name);
	hint_names(err, "the code that it chooses may be one of", &variants);
	return variants.len ? -1 : error_hint(err, "probe a function that calls it");
}

static char *describe_choice(const char *name, const struct binary_match *match)
{
	AUTO(strings) struct strings names = {0};
	const char *first = match->at[0]->name;
	bool has_part = false;

	if (match->len == 1 && strcspn(first, "@") == strcspn(name, "@"))
		return NULL;
	vec_each(function, match) {
		strings_add(&names, (*function)->name);
		has_part |= match->len > 1 && strstr((*function)->name, ".part.");
	}
	strings_sort_unique(&names);
	if (names.len == 1 && str_eq(first, name))
		return str_format("%zu functions are named '%s'; all are chosen", match->len, name);
	AUTO(mem) char *list = strings_join(&names, ", ");

	return str_format("'%s' is %s in this binary%s", name, list,
			  has_part ? "; one call can pass through more than one" : "");
}

static bool has_offset(const struct binary_match *match, uint64_t offset)
{
	vec_each(function, match)
		if ((*function)->offset == offset)
			return true;
	return false;
}

int binary_match(const struct binary *binary, const char *name, struct binary_match *match,
		 struct error *err)
{
	*match = (struct binary_match){0};
	vec_each(function, binary) {
		if (!name_matches(name, function->name))
			continue;
		if (function->is_indirect) {
			binary_match_release(match);
			return indirect(binary, function, err);
		}
		if (!has_offset(match, function->offset))
			vec_push(match, function);
	}
	if (!match->len)
		return no_match(binary, name, err);
	match->note = describe_choice(name, match);
	return 0;
}

void binary_match_release(struct binary_match *match)
{
	vec_free(match);
	mem_release(&match->note);
}
