#include "source/live/proc_maps.h"

#include "base/file.h"
#include "source/live/perf_records.h"

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
static bool read_map_line(char *line, struct mapping *mapping)
{
	char *words[5];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!(words[i] = strsep(&line, " ")))
			return false;
	char *end;

	*mapping = (struct mapping){.start = strtoull(words[0], &end, 16),
				    .file_offset = strtoull(words[2], NULL, 16),
				    .inode = strtoull(words[4], NULL, 10),
				    .path = line ? line + strspn(line, " ") : ""};
	mapping->size = strtoull(end + (*end == '-'), NULL, 16) - mapping->start;
	if (!*mapping->path)
		mapping->path = "//anon";
	return strchr(words[1], 'x');
}

bool proc_maps_read(struct samples *samples, const struct sample *like)
{
	AUTO(mem) char *path = str_format("/proc/%d/task/%d/maps", like->pid, like->tid);
	AUTO(mem) char *text = file_read(AT_FDCWD, path);
	size_t before = samples->len;
	struct mapping mapping;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (read_map_line(line, &mapping))
			vec_push(samples, sample_of_mapping(*like, &mapping));
	return samples->len > before;
}
