#include "source/catalog.h"

#define SMALLEST_PAGE 256
#define LARGEST_PAGE (1 << 20)
/* Even an empty piece takes some memory. */
#define PIECE_COST 64

bool is_page_size(uint32_t size)
{
	return size >= SMALLEST_PAGE && size <= LARGEST_PAGE;
}

int catalog_init(struct catalog *catalog, const struct machine *machine, struct error *err)
{
	*catalog = (struct catalog){.machine = *machine};
	if (machine->long_size != 4 && machine->long_size != 8)
		return error_set(err, EBADMSG, "it claims a word of %u bytes", machine->long_size);
	if (!is_page_size(machine->page_size))
		return error_set(err, EBADMSG, "it claims a page of %u bytes", machine->page_size);
	catalog->formats = formats_new(&catalog->machine);
	return 0;
}

void catalog_release(struct catalog *catalog)
{
	if (catalog->formats)
		formats_free(catalog->formats);
	buf_release(&catalog->strings);
	metadata_release(&catalog->metadata);
	symbols_release(&catalog->symbols);
	symbol_runs_release(&catalog->later_symbols);
	map_release(&catalog->comms);
	dict_release_values(&catalog->prototypes);
	map_release_values(&catalog->frames);
	strings_release(&catalog->texts);
	*catalog = (struct catalog){0};
}

static int make_room(struct catalog *catalog, size_t len, struct error *err)
{
	len += PIECE_COST;
	if (len > CATALOG_LIMIT - catalog->size)
		return error_set(err, EFBIG, "its formats and names come to over %zu MB",
				 CATALOG_LIMIT >> 20);
	catalog->size += len;
	return 0;
}

static void read_comm(struct catalog *catalog, char *line)
{
	char *name;
	uint64_t tid = strtoull(line, &name, 10);

	if (*name == ' ' && name[1])
		map_put(&catalog->comms, tid, name + 1);
}

static int read_metadata(struct catalog *catalog, char *rest, struct error *err)
{
	const struct stored_filter *filter = &catalog->metadata.filter;

	while (rest) {
		if (filter->roots.len + filter->skips.len + filter->stacked.len > MAX_PATTERNS)
			return error_set(err, EFBIG, "its selection has over %d patterns",
					 MAX_PATTERNS);
		metadata_read_line(catalog, strsep(&rest, "\n"));
	}
	return 0;
}

int catalog_add(struct catalog *catalog, enum catalog_part part, const char *text, size_t len,
		struct error *err)
{
	if (make_room(catalog, len, err) < 0)
		return -1;
	char *rest = str_ndup(text, len);

	vec_push(&catalog->texts, rest);
	if (part == PART_METADATA)
		return read_metadata(catalog, rest, err);
	if (part == PART_STRINGS)
		buf_puts(&catalog->strings, rest);
	if (part == PART_SYMBOLS)
		symbol_runs_add(&catalog->later_symbols, &catalog->symbols, rest);
	else if (part == PART_STRINGS)
		formats_add_strings(catalog->formats, rest);
	else
		while (rest)
			read_comm(catalog, strsep(&rest, "\n"));
	return 0;
}

int catalog_add_format(struct catalog *catalog, const char *system, const char *text, size_t len,
		       struct error *err)
{
	if (make_room(catalog, len, err) < 0)
		return -1;
	return formats_add(catalog->formats, system, text, len, err) ? 0 : -1;
}

/* A recording of kft's has only the symbols that it needs, and marks an address that had none. */
static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	const struct catalog *catalog = context;
	const struct symbol *symbol =
		catalog->has_all_symbols
			? symbols_by_addr(&catalog->symbols, addr)
			: symbol_runs_find(&catalog->later_symbols, &catalog->symbols, addr);

	if (!symbol || symbol_is_per_cpu(symbol))
		return NULL;
	/* A name in hex marks an unknown address. It differs only for a user address with a tag. */
	if (str_starts(symbol->name, "0x") &&
	    (addr != symbol->addr || strtoull(symbol->name, NULL, 16) == addr))
		return NULL;
	*offset = addr - symbol->addr;
	if (module)
		*module = symbol->module;
	return symbol->name;
}

static bool find_prototype(void *context, const char *function, const char *module,
			   struct prototype *prototype)
{
	AUTO(mem)
	char *name = module ? str_format("%s:mod:%s", function, module) : str_dup(function);
	const struct prototype *found = dict_get(&((struct catalog *)context)->prototypes, name);

	if (found)
		*prototype = *found;
	return found;
}

static const char *find_comm(void *context, int tid)
{
	return map_get(&((struct catalog *)context)->comms, (uint64_t)tid);
}

static const struct user_frame *find_user_frame(void *context, uint32_t number)
{
	return map_get(&((struct catalog *)context)->frames, number);
}

struct name_source catalog_source(struct catalog *catalog)
{
	return (struct name_source){
		{find_symbol, catalog}, find_prototype, find_comm, .user_frame = find_user_frame};
}
