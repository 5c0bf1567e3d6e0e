#include "elf/go.h"

#include <string.h>
#include <unistd.h>

#include "elf/instruction.h"

#define MAX_FUNCTION_SIZE ((uint64_t)16 << 20)
/* The check of a large frame has two branches among this many instructions. */
#define MAX_CHECK_LENGTH 7

bool binary_is_go(const struct binary *binary)
{
	return binary->go.count || section_find(binary->file.elf, ".go.buildinfo", NULL) ||
	       section_find(binary->file.elf, ".gopclntab", NULL);
}

enum convention function_convention(const struct binary *binary, const struct elf_symbol *function)
{
	struct go_function found;
	uint64_t addr;

	if (!binary_address(binary, function->offset, &addr) ||
	    !go_table_lookup(&binary->go, addr, &found) || found.start != addr ||
	    (!strchr(found.name, '.') && !found.is_assembly))
		return CONVENTION_C;
	if (!binary->go_has_registers || str_ends(function->name, ".abi0"))
		return CONVENTION_GO_STACK;
	return found.is_assembly && (binary->is_stripped || !strchr(found.name, '.'))
		       ? CONVENTION_GO_UNKNOWN
		       : CONVENTION_GO_REGISTERS;
}

struct body {
	bool (*decode)(const unsigned char *code, size_t size, struct instruction *instruction);
	uint64_t size;
	struct instruction *at; /* by offset; `len` is 0 where none starts */
};

static uint64_t target_of(const struct body *body, uint64_t offset)
{
	return offset + body->at[offset].len + (uint64_t)body->at[offset].distance;
}

static bool is_direct(const struct instruction *instruction)
{
	return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
}

/* An arm64 function ends with its constants, which have up to two words. */
static void skip_literal(struct body *body, uint64_t at)
{
	for (uint64_t word = at; word < MIN(at + 8, body->size); word += 4)
		body->at[word] = (struct instruction){FLOW_PLAIN, 4, 0};
}

/* Other data among the instructions shows as one that is not valid, or as a branch into one. */
static bool decode_body(struct body *body, const unsigned char *code)
{
	for (uint64_t at = 0; at < body->size; at += body->at[at].len)
		if (!body->decode(code + at, body->size - at, &body->at[at]))
			return false;
	for (uint64_t at = 0; body->decode == arm64_decode && at < body->size; at += 4)
		if (body->at[at].flow == FLOW_PLAIN && body->at[at].distance > 0)
			skip_literal(body, target_of(body, at));
	for (uint64_t at = 0; at < body->size; at += body->at[at].len)
		if (is_direct(&body->at[at]) && target_of(body, at) < body->size &&
		    !body->at[target_of(body, at)].len)
			return false;
	return true;
}

/* Whether the code at `at` calls the runtime for more stack, and starts the function again. */
static bool grows_stack(const struct body *body, uint64_t at)
{
	bool has_call = false;

	for (; at < body->size; at += body->at[at].len) {
		enum flow flow = body->at[at].flow;

		if (flow != FLOW_PLAIN && flow != FLOW_CALL)
			return has_call && flow == FLOW_JUMP && !target_of(body, at);
		has_call |= flow == FLOW_CALL;
	}
	return false;
}

static uint64_t skip_stack_check(const struct body *body)
{
	uint64_t at = 0, entry = 0;

	for (int i = 0; i < MAX_CHECK_LENGTH && at < body->size; i++, at += body->at[at].len) {
		if (body->at[at].flow == FLOW_PLAIN)
			continue;
		if (body->at[at].flow != FLOW_BRANCH || !grows_stack(body, target_of(body, at)))
			break;
		entry = at + body->at[at].len;
	}
	return entry < body->size ? entry : 0;
}

bool go_edges_find(struct go_edges *edges, const struct binary *binary,
		   const struct elf_symbol *function)
{
	*edges = (struct go_edges){0};
	bool is_arm64 = binary->header.e_machine == EM_AARCH64;

	if ((!is_arm64 && binary->header.e_machine != EM_X86_64) || !function->size ||
	    function->size > MAX_FUNCTION_SIZE)
		return false;
	AUTO(mem) unsigned char *code = mem_zalloc(function->size);
	AUTO(mem) struct instruction *all = mem_zalloc(function->size * sizeof(*all));
	struct body body = {is_arm64 ? arm64_decode : x86_decode, function->size, all};

	if (pread(binary->file.fd, code, body.size, (off_t)function->offset) !=
		    (ssize_t)body.size ||
	    !decode_body(&body, code))
		return false;
	edges->entry = skip_stack_check(&body);
	for (uint64_t at = 0; at < body.size; at += all[at].len) {
		if (all[at].flow == FLOW_RETURN)
			vec_push(edges, at);
		edges->has_tail_call |= is_direct(&all[at]) && target_of(&body, at) >= body.size;
	}
	return true;
}

void go_edges_release(struct go_edges *edges)
{
	vec_free(edges);
}

/* A goroutine's first function returns to goexit. The others begin a thread's own stack. */
static bool is_outermost(const char *name)
{
	return str_eq(name, "runtime.goexit") || str_eq(name, "runtime.mstart") ||
	       str_eq(name, "runtime.rt0_go");
}

struct cfi_rule *go_rule(const struct binary *binary, const struct unwind_abi *abi, uint64_t addr)
{
	struct go_function function;
	uint64_t size;

	if (!go_table_lookup(&binary->go, addr, &function) ||
	    !go_frame_size(&binary->go, &function, addr, &size))
		return NULL;
	struct cfi_rule *rule = mem_zalloc(sizeof(*rule) + sizeof(*rule->saved));

	rule->is_outermost = is_outermost(function.name);
	rule->cfa = (struct cfi_value){CFI_FROM_REGISTER, .source = abi->sp,
				       .offset = size + cfi_call_size(abi)};
	/* Go saves a link register at the bottom of the frame, once there is a frame. */
	if (rule->cfa.offset)
		rule->saved[rule->count++] =
			(struct cfi_value){CFI_FROM_CFA, abi->ra, .is_address = true,
					   .offset = -(cfi_call_size(abi) ?: size)};
	return rule;
}
