#include "spec/cgroup_name.h"

#include "base/escape.h"
#include "base/suggest.h"

#define CONTAINER_ID_LENGTH 64
#define LISTED_CGROUPS 6

static const char *const mounts[] = {"/sys/fs/cgroup/unified", "/sys/fs/cgroup"};
static const char *const unit_types[] = {"", ".service", ".scope", ".slice"};

bool cgroup_is_within(const char *path, const char *top)
{
	return str_eq(top, "/") || (str_starts(path, top) && strchr("/", path[strlen(top)]));
}

/* Without the mount point, or a slash at the end. Free it. */
static char *tidy(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		if (cgroup_is_within(name, mounts[i])) {
			name = name[strlen(mounts[i])] ? name + strlen(mounts[i]) : "/";
			break;
		}
	}
	size_t len = strlen(name);

	while (len > 1 && name[len - 1] == '/')
		len--;
	return str_ndup(name, len);
}

/* Runtimes name a container's cgroup ID or RUNTIME-ID.scope. Podman's monitor is outside it. */
static const char *container_id(const char *part)
{
	const char *id = strrchr(part, '-') ? strrchr(part, '-') + 1 : part;

	return strspn(id, "0123456789abcdef") == CONTAINER_ID_LENGTH && !strstr(part, "-conmon-")
		       ? id
		       : NULL;
}

static bool names_part(const char *name, const char *part)
{
	const char *id = container_id(part);

	for (size_t i = 0; str_starts(part, name) && i < ARRAY_SIZE(unit_types); i++)
		if (str_eq(part + strlen(name), unit_types[i]))
			return true;
	return id && strncasecmp(id, name, strlen(name)) == 0;
}

size_t cgroup_name_match(const char *name, const char *path)
{
	AUTO(mem) char *wanted = tidy(name);
	AUTO(mem) char *top = str_format("%s%s", *wanted == '/' ? "" : "/", wanted);

	if (strchr(wanted, '/'))
		return cgroup_is_within(path, top) ? strlen(top) : 0;
	for (const char *at = path, *end; *at == '/'; at = end) {
		end = strchrnul(at + 1, '/');
		AUTO(mem) char *part = str_ndup(at + 1, (size_t)(end - at - 1));

		if (names_part(wanted, part))
			return (size_t)(end - path);
	}
	return 0;
}

static void hint_list(const char *lead, const struct strings *paths, struct error *err)
{
	AUTO(buf) struct buf list = {0};

	for (size_t i = 0; i < MIN(paths->len, LISTED_CGROUPS); i++) {
		buf_puts(&list, i ? ", " : "");
		escape_text_str(&list, paths->at[i]);
	}
	if (paths->len > LISTED_CGROUPS)
		buf_printf(&list, " and %zu more", paths->len - LISTED_CGROUPS);
	error_add_hint(err, "%s %s", lead, buf_str(&list));
}

/* Adds each name of the same form as `typed` that would match the path. */
static void add_spellings(struct strings *names, const char *typed, const char *path)
{
	for (const char *at = path, *end; *at == '/' && at[1]; at = end) {
		end = strchrnul(at + 1, '/');
		AUTO(mem) char *part = str_ndup(at + 1, (size_t)(end - at - 1));
		const char *id = container_id(part);

		if (strchr(typed, '/')) {
			const char *start = path + (*typed != '/');

			strings_addf(names, "%.*s", (int)(end - start), start);
		} else if (id) {
			strings_addf(names, "%.*s", (int)strlen(typed), id);
		} else {
			strings_add(names, part);
			for (size_t i = 1; !strchr(typed, '.') && i < ARRAY_SIZE(unit_types); i++)
				if (str_ends(part, unit_types[i]))
					*strrchr(*vec_last(names), '.') = '\0';
		}
	}
}

static void refuse_unknown(const char *name, const struct strings *paths, struct error *err)
{
	AUTO(mem) char *typed = tidy(name);
	AUTO(strings) struct strings names = {0};
	struct suggest near = {.typed = typed};

	error_fill(err, ENOENT, STATUS_FAILURE, "no cgroup, unit or container matches '%s'", name);
	vec_each(path, paths)
		add_spellings(&names, typed, *path);
	strings_sort_unique(&names);
	vec_each(each, &names)
		suggest_offer(&near, *each);
	if (!suggest_hint(&near, err))
		hint_list("the cgroups are", paths, err);
}

char *cgroup_name_find(const char *name, const struct strings *paths, struct error *err)
{
	AUTO(strings) struct strings found = {0};

	vec_each(path, paths) {
		size_t len = cgroup_name_match(name, *path);

		if (len)
			strings_addf(&found, "%.*s", (int)len, *path);
	}
	strings_sort_unique(&found);
	if (found.len == 1)
		return str_dup(*found.at);
	if (!found.len) {
		refuse_unknown(name, paths, err);
		return NULL;
	}
	error_fill(err, EINVAL, STATUS_FAILURE, "'%s' matches %zu cgroups", name, found.len);
	hint_list("give one of", &found, err);
	return NULL;
}
