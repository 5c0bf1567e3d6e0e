#include "elf/binary_match.h"

#include <elfutils/libdw.h>
#include <libgen.h>
#include <string.h>

#include "base/pattern.h"
#include "base/suggest.h"
#include "elf/path.h"
#include "elf/spelling.h"

/* The most names that a hint lists. */
#define MAX_HINT_NAMES 6

/* Only known suffixes count, because Go's symbols have a dot after the package name. */
static bool is_clone_suffix(const char *suffix)
{
	static const char *const marks[] = {".isra.",	  ".constprop.", ".part.",
					    ".lto_priv.", ".llvm.",	 ".__uniq."};

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (str_starts(suffix, marks[i]))
			return !strstr(suffix, ".cold");
	return false;
}

bool symbol_is_clone(const char *name)
{
	while ((name = strchr(name, '.')) && !is_clone_suffix(name))
		name++;
	return name;
}

static bool name_matches(const char *typed, const char *name)
{
	size_t len = strcspn(typed, "@");

	if (strncmp(typed, name, len) != 0)
		return false;
	typed += len;
	name += len;
	if (!*typed)
		return !*name || *name == '@' || is_clone_suffix(name);
	return *name == '@' && str_eq(typed + strspn(typed, "@"), name + strspn(name, "@"));
}

static int compare_names(const void *left, const void *right)
{
	const struct elf_symbol *const *a = left, *const *b = right;

	return symbol_compare_names((*a)->name, (*b)->name) ?: (*a > *b) - (*a < *b);
}

static bool find_functions(const struct binary *binary, const char *name,
			   bool (*matches)(const char *, const char *), struct binary_match *match)
{
	/* The table is sorted by offset, so aliases are adjacent. */
	vec_each(function, &binary->functions)
		if (function->type != STT_NOTYPE && matches(name, function->name) &&
		    (!match->len || (*vec_last(match))->offset != function->offset))
			vec_push(match, function);
	vec_sort(match, compare_names);
	return match->len;
}

/* Finds any symbol of that name in a SHT_SYMTAB or SHT_DYNSYM table, even if it is no function. */
static bool find_symbol(Elf *elf, uint32_t table, const char *name, GElf_Sym *symbol)
{
	GElf_Shdr header;
	Elf_Data *data = section_data(elf, table, &header);

	for (int i = 1; gelf_getsym(data, i, symbol); i++)
		if (str_eq(elf_strptr(elf, header.sh_link, symbol->st_name) ?: "", name))
			return true;
	return false;
}

static void hint_names(struct error *err, const char *lead, const struct strings *names)
{
	struct strings first = {.at = names->at, .len = MIN(names->len, MAX_HINT_NAMES)};
	AUTO(mem) char *list = strings_join(&first, ", ");

	if (names->len)
		error_add_hint(err, "%s: %s%s", lead, list,
			       names->len > MAX_HINT_NAMES ? ", ..." : "");
}

static void add_dir_of(struct strings *dirs, const struct binary *binary, const char *file)
{
	AUTO(mem) char *root = str_ndup(binary->path, (size_t)path_root_length(binary->path, NULL));
	AUTO(mem) char *path = path_locate(root, file);

	if (path)
		strings_add(dirs, dirname(path + path_root_length(path, NULL)));
}

/* Lists the libraries that a binary needs, and the directories that the loader searches. */
static void list_libraries(const struct binary *binary, struct strings *needed,
			   struct strings *dirs)
{
	Elf *elf = binary->file.elf;
	GElf_Shdr header;
	Elf_Data *data = section_data(elf, SHT_DYNAMIC, &header);
	GElf_Dyn entry;

	strings_split(dirs, getenv("LD_LIBRARY_PATH") ?: "", ":");
	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		const char *text = elf_strptr(elf, header.sh_link, entry.d_un.d_val);

		if (text && entry.d_tag == DT_NEEDED)
			strings_add(needed, text);
		if (text && (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH))
			strings_split(dirs, text, ":");
	}
	/* The system's libraries are in the same directory as its loader. */
	if (section_find(elf, ".interp", &header) &&
	    (data = elf_getdata_rawchunk(elf, (int64_t)header.sh_offset, header.sh_size,
					 ELF_T_BYTE)) &&
	    data->d_size && memchr(data->d_buf, '\0', data->d_size))
		add_dir_of(dirs, binary, data->d_buf);
	strings_split(dirs, "$ORIGIN:/usr/local/lib:/usr/lib64:/usr/lib", ":");
}

static int refuse_import(const struct binary *binary, const char *name, struct error *err)
{
	AUTO(strings) struct strings needed = {0};
	AUTO(strings) struct strings dirs = {0};
	int origin_len = (int)(strrchr(binary->path, '/') - binary->path);
	int root_len = path_root_length(binary->path, NULL);

	error_fill(err, ENOENT, STATUS_FAILURE, "%s only calls '%s', which comes from a library",
		   binary->path, name);
	list_libraries(binary, &needed, &dirs);
	vec_each(file, &needed) {
		vec_each(dir, &dirs) {
			bool is_relative = str_starts(*dir, "$ORIGIN");
			AUTO(mem)
			char *path = str_format("%.*s%s/%s", is_relative ? origin_len : root_len,
						binary->path,
						*dir + is_relative * strlen("$ORIGIN"), *file);
			AUTO(binary) struct binary library = {0};
			struct error ignored;
			GElf_Sym symbol;

			if (binary_open(&library, path, &ignored) < 0 ||
			    library.is_32_bit != binary->is_32_bit)
				continue;
			if (find_symbol(library.file.elf, SHT_DYNSYM, name, &symbol) &&
			    symbol.st_shndx != SHN_UNDEF)
				return error_hint(err, "probe it there: -x %s", library.path);
			break;
		}
	}
	hint_names(err, "give -x the path of one of its libraries", &needed);
	return -1;
}

static void hint_nearest(const struct binary *binary, const char *name, struct error *err)
{
	AUTO(strings) struct strings plain = {0};
	AUTO(strings) struct strings versions = {0};
	AUTO(strings) struct strings qualified = {0};
	AUTO(strings) struct strings overloads = {0};
	const char *parameters = strchr(name + (*name != '\0'), '(');
	AUTO(mem)
	char *bare = str_ndup(name, parameters ? (size_t)(parameters - name) : strlen(name));
	AUTO(mem) char *suffix = str_format("::%s", bare);
	AUTO(mem) char *go_suffix = str_format(".%s", name);
	struct suggest near = {.typed = name};

	vec_each(function, &binary->functions) {
		vec_push(&plain, symbol_demangle(function->name));
		if (name_matches(name, function->name))
			strings_add(&versions, function->name);
		if (str_ends(*vec_last(&plain), suffix) || str_ends(function->name, go_suffix))
			strings_add(&qualified, *vec_last(&plain));
		if (parameters && spelling_is_short(bare, function->name))
			vec_push(&overloads, symbol_signature(function->name));
	}
	strings_sort_unique(&plain);
	strings_sort_unique(&versions);
	strings_sort_unique(&qualified);
	strings_sort_unique(&overloads);
	vec_each(each, &plain)
		suggest_offer(&near, *each);
	hint_names(err, "it has", &versions);
	hint_names(err, "give its qualified name", &qualified);
	hint_names(err, "its overloads are", &overloads);
	if (!*err->hint)
		suggest_hint(&near, err);
}

static int stop_at_inlined(Dwarf_Die *function, void *name)
{
	return dwarf_func_inline(function) > 0 && str_eq(dwarf_diename(function) ?: "", name)
		       ? DWARF_CB_ABORT
		       : DWARF_CB_OK;
}

static bool is_inlined(const struct binary *binary, char *name)
{
	Dwarf *dwarf = dwarf_begin_elf(binary->debug.elf ?: binary->file.elf, DWARF_C_READ, NULL);
	bool found = false;
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL;
	     !found && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
		found = dwarf_getfuncs(&die, stop_at_inlined, name, 0) > 0;
	dwarf_end(dwarf);
	return found;
}

static int no_match(const struct binary *binary, const char *name, struct error *err)
{
	AUTO(mem) char *plain = str_ndup(name, strcspn(name, "@"));
	GElf_Sym symbol;
	bool is_known =
		find_symbol(binary->file.elf, SHT_DYNSYM, plain, &symbol) ||
		find_symbol(binary->debug.elf ?: binary->file.elf, SHT_SYMTAB, plain, &symbol);
	int type = is_known ? GELF_ST_TYPE(symbol.st_info) : STT_NOTYPE;

	if (type == STT_OBJECT || type == STT_TLS)
		return error_set(err, ENOENT, "'%s' is a variable of %s, not a function", plain,
				 binary->path);
	if (is_known && symbol.st_shndx == SHN_UNDEF)
		return refuse_import(binary, plain, err);
	error_fill(err, ENOENT, STATUS_FAILURE, "%s has no function '%s'", binary->path, name);
	if (is_inlined(binary, plain))
		return error_hint(err, "the compiler inlined it everywhere: probe a caller");
	hint_nearest(binary, plain, err);
	if (binary->is_stripped && section_find(binary->file.elf, ".gopclntab", NULL) &&
	    !binary->go.count)
		return error_hint(err, "its table of Go functions is damaged, or from a newer Go");
	if (binary->go.count && *err->hint)
		return -1;
	if (binary->go.count)
		return error_hint(
			err, "Go inlines small functions, unless it is built with -gcflags=-l");
	if (binary->is_stripped)
		return error_hint(err,
				  "it is stripped, so only functions that it exports have names");
	if (!*err->hint)
		error_add_hint(err, "search with kft probe funcs -x %s", binary->path);
	return -1;
}

static int refuse_ifunc(const struct binary *binary, const struct elf_symbol *resolver,
			struct error *err)
{
	AUTO(mem) char *plain = str_ndup(resolver->name, strcspn(resolver->name, "@"));
	AUTO(mem) char *prefix = str_format("%s_", plain + strspn(plain, "_"));
	AUTO(strings) struct strings variants = {0};

	error_fill(
		err, ENOTSUP, STATUS_FAILURE,
		"'%s' is an indirect function (IFUNC): it runs once, to choose the code for this "
		"CPU, so a probe on it would see no call",
		plain);
	vec_each(function, &binary->functions)
		if (!binary->is_stripped && function->offset != resolver->offset &&
		    str_starts(function->name + strspn(function->name, "_"), prefix))
			strings_add(&variants, function->name);
	strings_sort_unique(&variants);
	hint_names(err, "the code that it chooses may be one of", &variants);
	return variants.len ? -1 : error_hint(err, "probe a function that calls it");
}

/* Each is given as a spec can pick it: by its signature, or its symbol if they share that. */
static void list_overloads(const struct binary_match *match, struct strings *names)
{
	vec_each(function, match)
		vec_push(names, symbol_signature((*function)->name));
	strings_sort_unique(names);
	if (names->len > 1 || match->len == 1)
		return;
	strings_release(names);
	vec_each(function, match)
		if (!symbol_is_clone((*function)->name))
			strings_add(names, (*function)->name);
	strings_sort_unique(names);
}

static char *describe_overloads(const char *name, const struct binary_match *match)
{
	AUTO(strings) struct strings names = {0};

	list_overloads(match, &names);
	if (names.len < 2)
		return NULL;
	struct strings first = {.at = names.at, .len = MIN(names.len, MAX_HINT_NAMES)};
	AUTO(mem) char *list = strings_join(&first, "; ");

	return str_format("'%s' is %zu functions; to pick one, write it in full: %s%s", name,
			  names.len, list, names.len > first.len ? "; see 'kft probe funcs'" : "");
}

static char *describe_match(const char *name, const struct binary_match *match)
{
	AUTO(strings) struct strings names = {0};
	const char *first = match->at[0]->name;
	bool has_part = false;

	if (!name_matches(name, first))
		return describe_overloads(name, match);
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

static bool find_named(const struct binary *binary, const char *name, struct binary_match *match)
{
	return find_functions(binary, name, name_matches, match) ||
	       find_functions(binary, name, spelling_is_exact, match) ||
	       find_functions(binary, name, spelling_is_short, match);
}

bool binary_has_function(const struct binary *binary, const char *name)
{
	AUTO(binary_match) struct binary_match match = {0};

	return find_named(binary, name, &match);
}

int binary_match(const struct binary *binary, const char *name, struct binary_match *match,
		 struct error *err)
{
	*match = (struct binary_match){0};
	if (!find_named(binary, name, match))
		return no_match(binary, name, err);
	vec_each(function, match)
		if ((*function)->type == STT_GNU_IFUNC)
			return refuse_ifunc(binary, *function, err);
	match->note = describe_match(name, match);
	return 0;
}

static bool glob_selects(const char *glob, const char *name)
{
	AUTO(mem) char *bare = str_ndup(name, strcspn(name, "@"));
	AUTO(mem) char *demangled = symbol_demangle(name);

	return !strstr(name, ".cold") &&
	       (glob_matches(glob, demangled) || glob_matches(glob, bare));
}

int binary_match_glob(const struct binary *binary, const char *glob, struct binary_match *match,
		      struct error *err)
{
	size_t kept = 0;

	*match = (struct binary_match){0};
	/* A name such as operator[] only looks like a glob. */
	if (!is_glob(glob) || find_functions(binary, glob, name_matches, match) ||
	    find_functions(binary, glob, spelling_is_exact, match) ||
	    find_functions(binary, glob, spelling_is_short, match)) {
		binary_match_release(match);
		return binary_match(binary, glob, match, err);
	}
	find_functions(binary, glob, glob_selects, match);
	vec_each(function, match)
		if ((*function)->type == STT_FUNC && (*function)->size)
			match->at[kept++] = *function;
	if ((match->len = kept))
		return 0;
	error_fill(err, ENOENT, STATUS_FAILURE, "no function in %s matches '%s'", binary->path,
		   glob);
	return error_hint(err, "'kft probe funcs -x %s' lists them", binary->path);
}

void binary_match_release(struct binary_match *match)
{
	vec_free(match);
	mem_release(&match->note);
}
