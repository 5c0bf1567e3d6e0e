#include "kernel/code_maps.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/file.h"

/* Only per-CPU variables come before the kernel's code. */
#define KALLSYMS_START_SIZE (256 << 10)

static void add_module(struct strings *maps, uint64_t addr, const char *name)
{
	AUTO(mem) char *line = str_format("%" PRIx64 " [%s]", addr, name);

	if (addr && !strings_has(maps, line))
		strings_add(maps, line);
}

void code_maps_add_symbols(struct strings *maps, const struct symbols *symbols)
{
	const struct symbol *start =
		symbols_by_name(symbols, "_text") ?: symbols_by_name(symbols, "_stext");
	const char *last = "";

	if (start)
		strings_addf(maps, "%" PRIx64 " [kernel.kallsyms]%s", start->addr, start->name);
	vec_each(symbol, symbols) {
		const char *module = symbol->module;

		/* BPF programs and trampolines are listed as if they were modules. */
		if (!module || !symbol_is_code(symbol) || str_eq(module, last) ||
		    str_eq(module, "bpf") || str_starts(module, "__builtin__"))
			continue;
		strings_addf(maps, "%" PRIx64 " [%s]", symbol->addr, last = module);
	}
}

void code_maps_add_kernel(struct strings *maps)
{
	AUTO(fd) int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	AUTO(symbols) struct symbols first = {0};
	AUTO(buf) struct buf text = {0};

	/* Each read gives whole lines. */
	for (ssize_t len; text.len < KALLSYMS_START_SIZE && !strstr(buf_str(&text), " _text\n") &&
			  (len = read(fd, buf_reserve(&text, 4096), 4096)) > 0;)
		text.len += (size_t)len;
	symbols_parse(&first, buf_detach(&text));
	code_maps_add_symbols(maps, &first);
}

void code_maps_add_modules(struct strings *maps)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, "/proc/modules");

	/* A line is "NAME SIZE USES USERS STATE ADDRESS", and then any taints. */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;

		if (address)
			add_module(maps, strtoull(address, NULL, 16), name);
	}
}
