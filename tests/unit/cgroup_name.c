/* What the NAME of --cgroup stands for. */
#include "spec/cgroup_name.h"

#include "unit.h"

#define ID "ab12cd0000000000000000000000000000000000000000000000000000000007"

TEST(a_cgroup_is_named_by_its_path_unit_or_container)
{
	static const char *const cases[][2] = {
		{"/", "/"},
		{"/sys/fs/cgroup", "/"},
		{"/sys/fs/cgroup/system.slice/web.service/", "/system.slice/web.service"},
		{"system.slice/web.service", "/system.slice/web.service"},
		{"system", "/system.slice"},
		{"web", "/system.slice/web.service"},
		{"web.service", "/system.slice/web.service"},
		{"AB12", "/machine.slice/libpod-" ID ".scope"},
		{"/x", "/x"},
		{"x", "'x' matches 2 cgroups"},
		{"we", "no cgroup, unit or container matches 'we'"},
		{"/system.slice/web", "no cgroup, unit or container matches '/system.slice/web'"},
	};
	AUTO(strings) struct strings paths = {0};

	strings_split(&paths,
		      "/x/x /xy/x /system.slice/web.service/worker /system.slice/web.service2 "
		      "/machine.slice/libpod-" ID
		      ".scope/container /machine.slice/libpod-conmon-" ID ".scope",
		      " ");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error err;
		AUTO(mem) char *found = cgroup_name_find(cases[i][0], &paths, &err);

		CHECK_STR(found ?: err.message, cases[i][1]);
	}
}
