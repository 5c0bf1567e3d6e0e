#include "made_kernel.h"

#include "btf/build.h"

static const char symbols[] = "0000000000000100 A current_task\n"
			      "0000000000000200 A cpu_number\n"
			      "0000000000001000 T _stext\n"
			      "0000000000001100 T work\n"
			      "0000000000001200 t twin\n"
			      "0000000000001300 t twin\n"
			      "0000000000001400 T split\n"
			      "0000000000001500 t split.part.0\n"
			      "0000000000001600 t split.cold\n"
			      "0000000000001700 t lone.isra.0\n"
			      "0000000000001800 T hidden\n"
			      "0000000000001900 T banned\n"
			      "0000000000001a00 t within_notrace_func\n"
			      "0000000000002000 T _etext\n"
			      "0000000000003000 D __per_cpu_offset\n"
			      "0000000000003100 d _kbl_addr_banned\n"
			      "0000000000003200 W ticks\n"
			      "0000000000009000 t first\t[my_mod]\n"
			      "0000000000009100 t again\t[my_mod]\n"
			      "0000000000009200 t again\t[my_mod]\n";
const char made_functions[] = "work\ntwin\ntwin\nsplit\nsplit.part.0\nlone.isra.0\nbanned\n"
			      "first [my_mod]\nagain [my_mod]\nagain [my_mod]\n";

/*
 * struct task_struct { int pid; unsigned flag:3; char comm[8]; struct task_struct *next;
 *			char *path; int pair[2]; __be16 port; enum mood mood; };
 * It also has an int level:3, after flag.
 * Each function is int NAME(struct task_struct *task, int count).
 */
static struct btf *make_types(void)
{
	struct btf *btf = btf_create(NULL, sizeof(void *));
	int number = btf_add_int(btf, "int", 4, BTF_INT_SIGNED);
	int natural = btf_add_int(btf, "unsigned int", 4, 0);
	int letter = btf_add_int(btf, "char", 1, 0);
	int text = btf_add_ptr(btf, letter), name = btf_add_array(btf, letter, 8);
	int port = btf_add_reference(btf, BTF_KIND_TYPEDEF, "__be16",
				     btf_add_int(btf, "unsigned short", 2, 0));
	int mood = btf_add_enum(btf, "mood", 4, false);

	btf_add_enum_value(btf, "MOOD_CALM", 0);
	btf_add_enum_value(btf, "MOOD_SAD", 7);
	int pair = btf_add_array(btf, number, 2), task = btf_add_ptr(btf, pair + 2);

	btf_add_struct(btf, "task_struct", 48);
	btf_add_field(btf, "pid", number, 0, 0);
	btf_add_field(btf, "flag", natural, 34, 3);
	btf_add_field(btf, "level", number, 37, 3);
	btf_add_field(btf, "comm", name, 64, 0);
	btf_add_field(btf, "next", task, 128, 0);
	btf_add_field(btf, "path", text, 192, 0);
	btf_add_field(btf, "pair", pair, 256, 0);
	btf_add_field(btf, "port", port, 320, 0);
	btf_add_field(btf, "mood", mood, 352, 0);
	int prototype = btf_add_func_proto(btf, number);

	btf_add_func_param(btf, "task", task);
	btf_add_func_param(btf, "count", number);
	btf_add_reference(btf, BTF_KIND_FUNC, "work", prototype);
	btf_add_reference(btf, BTF_KIND_FUNC, "split", prototype);
	btf_add_reference(btf, BTF_KIND_FUNC, "lone", prototype);
	return btf;
}

struct prober *made_prober(struct kernel *kernel, const char *readme, bool has_btf)
{
	struct prober *prober = prober_new(kernel);

	symbols_parse(&kernel->symbols, str_dup(symbols));
	functions_parse(&kernel->functions, str_dup(made_functions));
	kernel->readme = str_dup(readme);
	kernel_types_add(prober->types, NULL, has_btf ? make_types() : NULL);
	kernel_types_add(prober->types, "my_mod", NULL);
	prober->types->has_modules = true;
	return prober;
}
