/* The BTF here is built from what the compiler says of these structs. */
#include <string.h>

#include "base/buf.h"
#include "btf/build.h"
#include "probe/describe.h"
#include "unit.h"

struct pair {
	long first, second;
};

struct node {
	int id;
	struct node *next;
	struct pair pair;
	union {
		char name[16];
		struct {
			int low, high;
		};
	};
	unsigned int one : 1, five : 5;
	void *data;
	struct hidden *hidden;
	long tail[];
};

#define BIT_OF(member) ((uint32_t)offsetof(struct node, member) * 8)
#define FLAGS_BIT (BIT_OF(name) + 16 * 8)

struct ids {
	int integer, word, text, pair, node, pointer;
};

static void add_node(struct btf *btf, struct ids *ids)
{
	int flags = btf_add_int(btf, "unsigned int", 4, 0);
	int name = btf_add_array(btf, ids->text, 16);
	int tail = btf_add_array(btf, ids->word, 0);
	int data = btf_add_ptr(btf, 0);
	int hidden = btf_add_ptr(btf, btf_add_fwd(btf, "hidden", false));
	int next = btf_add_ptr(btf, btf_add_fwd(btf, "node", false));
	int halves = btf_add_struct(btf, NULL, 8);

	btf_add_field(btf, "low", ids->integer, 0, 0);
	btf_add_field(btf, "high", ids->integer, 32, 0);
	int either = btf_add_union(btf, NULL, 16);

	btf_add_field(btf, "name", name, 0, 0);
	btf_add_field(btf, NULL, halves, 0, 0);
	ids->node = btf_add_struct(btf, "node", sizeof(struct node));
	btf_add_field(btf, "id", ids->integer, BIT_OF(id), 0);
	btf_add_field(btf, "next", next, BIT_OF(next), 0);
	btf_add_field(btf, "pair", ids->pair, BIT_OF(pair), 0);
	btf_add_field(btf, NULL, either, BIT_OF(name), 0);
	btf_add_field(btf, "one", flags, FLAGS_BIT, 1);
	btf_add_field(btf, "five", flags, FLAGS_BIT + 1, 5);
	btf_add_field(btf, "data", data, BIT_OF(data), 0);
	btf_add_field(btf, "hidden", hidden, BIT_OF(hidden), 0);
	btf_add_field(btf, "tail", tail, BIT_OF(tail), 0);
	ids->pointer = btf_add_ptr(btf, btf_add_reference(btf, BTF_KIND_CONST, NULL, ids->node));
}

/* The parameters are named a, b, c and so on. A type of -1 ends them, and 0 is "...". */
static void add_function(struct btf *btf, const char *name, int result, const int *parameters)
{
	int prototype = btf_add_func_proto(btf, result);

	for (char letter[] = "a"; *parameters >= 0; parameters++, letter[0]++)
		btf_add_func_param(btf, *parameters ? letter : NULL, *parameters);
	btf_add_reference(btf, BTF_KIND_FUNC, name, prototype);
}

static struct btf *build(struct ids *ids)
{
	struct btf *btf = btf_create(NULL, sizeof(void *));

	ids->integer = btf_add_int(btf, "int", 4, BTF_INT_SIGNED);
	ids->word = btf_add_int(btf, "long int", 8, BTF_INT_SIGNED);
	ids->text = btf_add_int(btf, "char", 1, 0);
	ids->pair = btf_add_struct(btf, "pair", sizeof(struct pair));
	btf_add_field(btf, "first", ids->word, 0, 0);
	btf_add_field(btf, "second", ids->word, 64, 0);
	add_node(btf, ids);
	add_function(btf, "visit", ids->pointer, (int[]){ids->pointer, ids->integer, 0, -1});
	return btf;
}

static void open_visit(struct subject *subject)
{
	struct error err;
	struct ids ids;

	kernel_types_add(&subject->types, NULL, build(&ids));
	CHECK_INT(subject_find_types(subject, "visit", NULL, &err), 0);
}

TEST(ktype_members_are_where_the_compiler_put_them)
{
	static const struct {
		const char *text, *type;
		int64_t offset;
		bool is_through_pointer;
	} cases[] = {
		{"a->id", "int", offsetof(struct node, id), true},
		{"$arg1->high", "int", offsetof(struct node, high), true},
		{"$retval->next->next->name", "char[16]", offsetof(struct node, name), true},
		{"a->pair.second", "long int", offsetof(struct pair, second), false},
		{"((struct node *)a->data)->pair.second", "long int", offsetof(struct pair, second),
		 false},
		{"a->name[15]", "char", 15, false},
		{"a->tail[100]", "long int", 800, false},
		{"a[-2]", "const struct node", -2 * (int64_t)sizeof(struct node), true},
	};
	AUTO(subject) struct subject subject = {0};
	struct kmember value;
	struct error err;

	open_visit(&subject);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (!CHECK_INT(subject_follow(&subject, cases[i].text, &value, NULL, &err), 0))
			continue;
		AUTO(mem) char *type = ktype_spell(value.type, NULL);

		CHECK_STR(type, cases[i].type);
		CHECK_INT(value.offset, cases[i].offset);
		CHECK_INT(value.is_through_pointer, cases[i].is_through_pointer);
	}
}

static uint64_t read_bits(const void *holder, const struct kmember *member)
{
	uint64_t unit = 0;

	memcpy(&unit, (const char *)holder + member->offset, member->unit_size);
	return unit >> member->bit_offset & ((UINT64_C(1) << member->bit_size) - 1);
}

TEST(ktype_bit_fields_read_back_what_was_stored)
{
	static const struct node node = {.one = 1, .five = 22};
	static const struct __attribute__((packed)) {
		unsigned int pad : 29, across : 10;
		char rest[8];
	} packed = {.across = 777};
	AUTO(subject) struct subject subject = {0};
	struct kmember value;
	struct error err;

	open_visit(&subject);
	CHECK_INT(subject_follow(&subject, "a->five", &value, NULL, &err), 0);
	CHECK_INT(read_bits(&node, &value), 22);

	struct btf *btf = subject.types.at[0].btf;
	uint32_t flags = value.type.id;
	struct ktype holder = {btf, (uint32_t)btf_add_struct(btf, "packed", sizeof(packed))};

	btf_add_field(btf, "across", (int)flags, 29, 10);
	CHECK_INT(ktype_dot(&value, holder, "across", &err), 0);
	CHECK_INT(read_bits(&packed, &value), 777);
}

TEST(ktype_wrong_steps_give_the_cause)
{
	static const char *const cases[][3] = {
		{"a.id", "is a pointer", "'->id'"},
		{"a->pair->first", "is not a pointer", "'.first'"},
		{"a->nxet", "has no member 'nxet'", "'next'"},
		{"a->second", "has no member 'second'", "'pair.second'"},
		{"a->data->x", "members of 'void' are not known", "offset"},
		{"a->hidden->x", "members of 'struct hidden' are not known", "offset"},
		{"a->data[0]", "no known size", ""},
		{"a->name[16]", "0 to 15", ""},
		{"a->name[-1]", "0 to 15", ""},
		{"a[99999999999999999999]", "an index must be", ""},
		{"a->name.x", "is an array", "[0]"},
		{"b->x", "'int' has no members", ""},
		{"b[0]", "neither an array nor a pointer", ""},
		{"a->name[", "an index is missing", ""},
		{"a-", "expected", ""},
		{"$retvla", "unknown variable", "'$retval'"},
	};
	AUTO(subject) struct subject subject = {0};
	struct kmember value;
	struct error err;

	open_visit(&subject);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (!CHECK_INT(subject_follow(&subject, cases[i][0], &value, NULL, &err), -1))
			continue;
		if (!strstr(err.message, cases[i][1]))
			CHECK_STR(err.message, cases[i][1]);
		if (!strstr(err.hint, cases[i][2]))
			CHECK_STR(err.hint, cases[i][2]);
	}
}

static void check_spelling(struct btf *btf, int id, const char *name, const char *want)
{
	AUTO(mem) char *got = ktype_spell((struct ktype){btf, (uint32_t)id}, name);

	CHECK_STR(got, want);
}

TEST(ktype_is_spelt_and_classed_as_in_c)
{
	struct ids ids;
	struct btf *btf = build(&ids);
	int row = btf_add_array(btf, ids.integer, 3);
	int user = btf_add_ptr(btf, btf_add_reference(btf, BTF_KIND_TYPE_TAG, "user", ids.text));
	int pid = btf_add_reference(btf, BTF_KIND_VOLATILE, NULL,
				    btf_add_reference(btf, BTF_KIND_TYPEDEF, "pid_t", ids.integer));
	int visit = btf_find(btf, "visit") - 1;

	check_spelling(btf, visit, "visit",
		       "const struct node *visit(const struct node *a, int b, ...)");
	check_spelling(btf, btf_add_ptr(btf, btf_add_func_proto(btf, 0)), "f", "void (*f)(void)");
	check_spelling(btf, btf_add_ptr(btf, row), NULL, "int (*)[3]");
	check_spelling(btf, btf_add_array(btf, user, 2), "v", "char __user *v[2]");
	check_spelling(btf, btf_add_reference(btf, BTF_KIND_CONST, NULL, ids.pointer), NULL,
		       "const struct node *const");
	check_spelling(btf, pid, NULL, "volatile pid_t");

	struct ktype_info info = ktype_info((struct ktype){btf, (uint32_t)pid});

	CHECK(info.class == KTYPE_INT && info.is_signed && info.size == 4);
	info = ktype_info((struct ktype){btf, (uint32_t)user});
	CHECK(info.is_user && ktype_info(info.target).class == KTYPE_CHAR);
	CHECK(!ktype_info((struct ktype){btf, (uint32_t)ids.pointer}).is_user);
	btf_destroy(btf);
}

#ifdef __x86_64__
static void check_slots(struct kernel_types *types, const char *name, const char *want)
{
	AUTO(kfunction) struct kfunction function = {0};
	AUTO(buf) struct buf got = {0};
	struct error err;

	CHECK_INT(kfunction_find(&function, types, name, NULL, &err), 0);
	vec_each(parameter, &function)
		buf_printf(&got, "%u%s ", parameter->slot, parameter->is_on_stack ? "s" : "");
	CHECK_STR(str_trim(buf_str(&got)), want);
}

TEST(kfunction_structs_by_value_shift_later_parameters)
{
	AUTO(kernel_types) struct kernel_types types = {0};
	struct ids ids;
	struct btf *btf = build(&ids);
	int n = ids.integer, empty = btf_add_struct(btf, "empty", 0);

	add_function(btf, "small", 0, (int[]){ids.pair, empty, n, -1});
	add_function(btf, "large", 0, (int[]){ids.node, n, -1});
	add_function(btf, "spilt", 0, (int[]){n, n, n, n, n, ids.pair, n, n, -1});
	add_function(btf, "hidden", ids.node, (int[]){n, -1});
	kernel_types_add(&types, NULL, btf);
	check_slots(&types, "small", "1 0 3");
	check_slots(&types, "large", "7s 1");
	check_slots(&types, "spilt", "1 2 3 4 5 7s 6 9s");
	check_slots(&types, "hidden", "2");
}
#endif

static int failure_of(struct kernel_types *types, const char *name, const char *module)
{
	AUTO(kfunction) struct kfunction function = {0};
	struct error err;

	return kfunction_find(&function, types, name, module, &err) < 0 ? err.code : 0;
}

TEST(kfunction_is_found_in_its_own_module_or_says_why_not)
{
	AUTO(kernel_types) struct kernel_types types = {0};
	struct ids ids;
	struct btf *core = build(&ids), *module = btf_create(core, sizeof(void *));
	struct ktype type;
	struct error err;

	add_function(module, "own", 0, (int[]){ids.pointer, -1});
	add_function(module, "twin", 0, (int[]){ids.pointer, -1});
	add_function(module, "twin", 0, (int[]){ids.integer, -1});
	kernel_types_add(&types, NULL, core);
	kernel_types_add(&types, "extra", module);
	kernel_types_add(&types, "bare", NULL);
	CHECK_INT(failure_of(&types, "own", "extra"), 0);
	CHECK_INT(failure_of(&types, "own", NULL), ENOENT);
	CHECK_INT(failure_of(&types, "visit", "extra"), ENOENT);
	CHECK_INT(failure_of(&types, "twin", "extra"), ENOTUNIQ);
	CHECK_INT(failure_of(&types, "own", "bare"), ENODATA);
	CHECK_INT(ktype_find_struct(&type, &types, "node", "extra", &err), 0);
	CHECK_INT(type.id, ids.node);
}
