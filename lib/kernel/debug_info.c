#include "kernel/debug_info.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/modules.h"

#define DEBUG_DIR "/usr/lib/debug"
#define ALIGN_NOTE(size) (((size_t)(size) + 3) & ~(size_t)3)

static struct build_id running_build_id(const char *module)
{
	AUTO(mem)
	char *path = module ? str_format("/sys/module/%s/notes/.note.gnu.build-id", module)
			    : str_dup("/sys/kernel/notes");
	AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	unsigned char notes[4096];
	ssize_t got = fd < 0 ? 0 : read(fd, notes, sizeof(notes));
	size_t size = (size_t)MAX(got, 0);
	Elf32_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));
		size_t name = at + sizeof(note), id = name + ALIGN_NOTE(note.n_namesz);

		at = id + ALIGN_NOTE(note.n_descsz);
		if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp(notes + name, "GNU", 4))
			return build_id_from(notes + id, note.n_descsz);
	}
	return (struct build_id){0};
}

static bool is_running(const struct debuginfo *info, const char *module)
{
	struct build_id own = debuginfo_build_id(info), running = running_build_id(module);

	return own.size && build_id_eq(&own, &running);
}

static bool find_loaded_module(struct debuginfo *info)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, "/proc/modules");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		*strchrnul(line, ' ') = '\0';
		if (*line && is_running(info, line)) {
			info->module = str_dup(line);
			return true;
		}
	}
	return false;
}

static struct debuginfo *open_named(const char *module, const char *file, struct error *err)
{
	struct debuginfo *info = debuginfo_open_kernel(file, err);

	if (!info)
		return NULL;
	info->module = module ? str_dup(module) : NULL;
	if (is_running(info, module) || (!module && find_loaded_module(info)))
		return info;
	debuginfo_free(info);
	if (module)
		error_fill(err, ESTALE, STATUS_FAILURE,
			   "%s does not have the build ID of the loaded module '%s'", file, module);
	else
		error_fill(err, ESTALE, STATUS_FAILURE,
			   "%s does not have the build ID of the running kernel or a loaded module",
			   file);
	error_add_hint(err, "another build has other addresses; name the file of this one");
	return NULL;
}

static void list_places(struct strings *paths, const char *module, const char *release)
{
	struct build_id id = running_build_id(module);
	AUTO(buf) struct buf by_id = {0};

	for (size_t i = 0; i < id.size; i++)
		buf_printf(&by_id, "%02x%s", id.bytes[i], i ? "" : "/");
	strings_addf(paths, DEBUG_DIR "/.build-id/%s.debug", buf_str(&by_id));
	if (!module) {
		strings_addf(paths, DEBUG_DIR "/boot/vmlinux-%s", release);
		strings_addf(paths, DEBUG_DIR "/lib/modules/%s/vmlinux", release);
		strings_addf(paths, "/lib/modules/%s/build/vmlinux", release);
		strings_addf(paths, "/boot/vmlinux-%s", release);
		return;
	}
	AUTO(mem) char *file = module_file(module);
	const char *suffix = file ? strstr(file, ".ko") : NULL;

	if (!suffix)
		return;
	strings_addf(paths, DEBUG_DIR "%.*s.ko", (int)(suffix - file), file);
	strings_addf(paths, DEBUG_DIR "%.*s.ko.debug", (int)(suffix - file), file);
	strings_add(paths, file);
}

struct debuginfo *kernel_debuginfo_open(const char *module, const char *file, struct error *err)
{
	AUTO(strings) struct strings paths = {0};
	AUTO(mem) char *refusal = NULL;
	struct utsname system;

	if (module && !module_is_loaded(module)) {
		error_fill(err, ENOENT, STATUS_FAILURE, "module '%s' is not loaded", module);
		return NULL;
	}
	if (file)
		return open_named(module, file, err);
	uname(&system);
	list_places(&paths, module, system.release);
	vec_each(path, &paths) {
		if (access(*path, F_OK) < 0)
			continue;
		struct debuginfo *info = open_named(module, *path, err);

		if (info)
			return info;
		if (!refusal && err->code != ENODATA)
			refusal = str_dup(err->message);
	}
	if (module)
		error_fill(err, ENODATA, STATUS_FAILURE,
			   "no debug information (DWARF) is installed for module '%s'", module);
	else
		error_fill(err, ENODATA, STATUS_FAILURE,
			   "no debug information (DWARF) is installed for this kernel");
	if (refusal)
		error_add_hint(err, "%s", refusal);
	error_add_hint(err, "install it (on Debian, linux-image-%s-dbg), or name it with --vmlinux",
		       system.release);
	return NULL;
}
