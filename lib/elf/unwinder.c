#include "elf/unwinder.h"

#include "elf/process.h"

/* The cached frame number and CFI rule for one address in a mapped file. */
struct code_location {
	const struct image *image;
	uint64_t addr;
	uint64_t offset;
	bool is_return;
	uint32_t frame;
	const struct cfi_rule *rule;
};

struct numbered_frame {
	struct user_frame frame;
	uint32_t number;
};

struct walk {
	struct unwinder *unwinder;
	struct process *process;
	struct cursor cursor;
	bool is_jit_fresh;
};

enum step {
	STEP_TAKEN,
	STEP_FAILED,
	STEP_OUTERMOST,
};

uint64_t unwinder_registers(void)
{
	return host_arch->perf_registers;
}

struct unwinder *unwinder_new(unsigned int details)
{
	struct unwinder *unwinder = mem_zalloc(sizeof(*unwinder));

	unwinder->images.details = details;
	unwinder->started = time(NULL);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	map_release_values(&unwinder->locations);
	dict_release_values(&unwinder->frames);
	dict_release(&unwinder->names);
	unwinder_forget(unwinder);
	images_release(&unwinder->images);
	free(unwinder);
}

static struct jit *jit_of(const struct unwinder *unwinder, struct process *process)
{
	if (!process->jit)
		process->jit = jit_new(process->pid, unwinder->started);
	return process->jit;
}

/* Some JITs write their code through one mapping of a memfd and run it through another. */
static bool is_generated(const struct image *image)
{
	return image->kind == IMAGE_GENERATED ||
	       (!image->code && str_starts(image->path, "/memfd:"));
}

void unwinder_map(struct unwinder *unwinder, int pid, const struct mapping *mapping)
{
	if (mapping->start + mapping->size <= mapping->start || !unwinder_knows(unwinder, pid))
		return;
	struct process *process = process_find(unwinder, pid);
	struct region region = images_map(&unwinder->images, pid, mapping);

	space_insert(&process->space, &region);
	/* Read /proc now, before the process exits. [vsyscall] is not JIT code. */
	if (is_generated(region.image) && !str_eq(mapping->path, "[vsyscall]"))
		jit_of(unwinder, process);
}

static const char *intern_name(struct unwinder *unwinder, const char *name)
{
	return name ? dict_add(&unwinder->names, name, strlen(name))->key : NULL;
}

/* Equal frames get the same number. A new frame is copied, with its names but not its calls. */
static uint32_t number_frame(struct unwinder *unwinder, struct user_frame frame)
{
	frame.func = intern_name(unwinder, frame.func);
	frame.file = intern_name(unwinder, frame.file);
	frame.source = intern_name(unwinder, frame.source);
	/* A frame has no padding. */
	struct dict_entry *entry = dict_add(&unwinder->frames, &frame, sizeof(frame));
	struct numbered_frame *numbered = entry->value;

	if (!numbered) {
		entry->value = numbered = mem_zalloc(sizeof(*numbered));
		*numbered = (struct numbered_frame){frame, (uint32_t)unwinder->frames.len - 1};
	}
	return numbered->number;
}

static const struct cfi_rule *find_rule(struct code *code, uint64_t offset, bool is_return)
{
	const struct cfi_rule *rule =
		code_signal_rule(code, offset) ?: code_rule(code, offset - is_return);

	if (rule || !is_return)
		return rule;
	/* The CFI of a signal trampoline usually starts a byte early, but not in every vDSO. */
	rule = code_rule(code, offset);
	return rule && rule->is_signal ? rule : NULL;
}

static const struct code_location *find_location(struct unwinder *unwinder,
						 const struct code_location *wanted)
{
	uint64_t key = (wanted->addr * 2 + wanted->is_return) ^ (uintptr_t)wanted->image << 20;
	struct code_location *location;

	for (; (location = map_get(&unwinder->locations, key)); key++)
		if (location->image == wanted->image && location->addr == wanted->addr &&
		    location->offset == wanted->offset && location->is_return == wanted->is_return)
			return location;
	struct code *code = wanted->image->code;
	struct user_frame frame = {
		.addr = wanted->addr, .offset = wanted->offset, .file = wanted->image->path};

	location = mem_zalloc(sizeof(*location));
	*location = *wanted;
	location->rule = find_rule(code, location->offset, location->is_return);
	/* A signal handler returns to the trampoline's first byte, with no call before it. */
	code_describe(code, location->offset,
		      location->is_return && !(location->rule && location->rule->is_signal),
		      &frame);
	location->frame = number_frame(unwinder, frame);
	map_put(&unwinder->locations, key, location);
	return location;
}

/*
 * Recognizes frameless code that has no CFI. Some linkers emit none for PLT stubs. In glibc's
 * clone, the CFI ends before the system call because it is wrong for the child (result 0).
 */
static bool is_frameless(const struct cursor *cursor, struct code *code, uint64_t offset)
{
	const struct unwind_abi *abi = cursor->abi;

	if (cursor->is_return)
		return false;
	if (code_is_plt(code, offset))
		return true;
	const struct cfi_rule *before = code_rule(code, offset - host_arch->syscall_size - 1);

	return before && cfi_is_frameless(before, abi) && cursor->regs[host_arch->syscall_result];
}

/* The loader's entry point has no CFI, but a process starts with a frame pointer of 0. */
static bool is_outermost(const struct cursor *cursor, const struct code_location *location)
{
	uint64_t fp;

	if (location->rule)
		return location->rule->is_outermost;
	return code_is_entry(location->image->code, location->offset) &&
	       cursor_register(cursor, cursor->abi->fp, &fp) && !fp;
}

static enum step step_in_file(struct cursor *cursor, const struct code_location *location)
{
	bool is_taken;

	if (is_outermost(cursor, location))
		return STEP_OUTERMOST;
	if (location->rule)
		is_taken = cfi_step(cursor, location->rule);
	else if (is_frameless(cursor, location->image->code, location->offset))
		is_taken = cfi_step_frameless(cursor);
	else
		is_taken = cfi_step_frame_pointer(cursor);
	return is_taken ? STEP_TAKEN : STEP_FAILED;
}

static void describe_generated(struct walk *walk, struct user_frame *frame)
{
	struct jit *jit = jit_of(walk->unwinder, walk->process);

	if (!walk->is_jit_fresh)
		jit_refresh(jit);
	walk->is_jit_fresh = true;
	jit_describe(jit, walk->cursor.is_return, frame);
}

/* Sets the number of the cursor's frame, which is in `region`, and unwinds to its caller. */
static enum step step(struct walk *walk, struct region *region, uint32_t *number)
{
	struct cursor *cursor = &walk->cursor;
	const struct image *image = region->image;
	uint64_t addr = cursor->regs[cursor->abi->pc];
	uint64_t offset = addr - region->start + region->file_offset;

	if (!image->is_read)
		images_read(&walk->unwinder->images, walk->process->pid, region);
	if (image->code && image->code->abi == cursor->abi) {
		struct code_location wanted = {image, addr, offset, .is_return = cursor->is_return};
		const struct code_location *location = find_location(walk->unwinder, &wanted);

		*number = location->frame;
		return step_in_file(cursor, location);
	}
	struct user_frame frame = {
		.addr = addr, .offset = offset, .file = image->path[0] ? image->path : "//anon"};

	if (is_generated(image))
		describe_generated(walk, &frame);
	*number = number_frame(walk->unwinder, frame);
	/* An unreadable file may omit frame pointers, and following them would skip callers. */
	return is_generated(image) && cfi_step_frame_pointer(cursor) ? STEP_TAKEN : STEP_FAILED;
}

static void start_cursor(struct cursor *cursor, const struct user_sample *sample)
{
	const struct unwind_abi *abi = cursor->abi;

	for (size_t i = 0; i < abi->register_count; i++)
		cursor->regs[i] = cursor_wrap(cursor, sample->regs[abi->perf_index[i]]);
	cursor->known = REGISTER_BIT(abi->register_count) - 1;
	cursor->stack = sample->stack;
	cursor->stack_start = cursor->regs[abi->sp];
	cursor->stack_size = sample->stack_size;
	cursor->outer = sample->outer;
	cursor->outer_size = sample->outer_size;
}

enum user_stack_end unwinder_unwind(struct unwinder *unwinder, const struct user_sample *sample,
				    uint32_t *frames, size_t *depth)
{
	const struct unwind_abi *abi = &host_arch->unwind[sample->is_32_bit];
	struct walk walk = {unwinder, process_find(unwinder, sample->pid), .cursor = {.abi = abi}};
	struct process unknown = {.pid = sample->pid};
	struct region *region = NULL;
	enum step last = STEP_TAKEN;

	*depth = 0;
	if (!abi->word_size || !sample->regs)
		return USER_STACK_NONE;
	if (!walk.process)
		walk.process = &unknown;
	start_cursor(&walk.cursor, sample);
	/* Kernel workers in a process, such as io_uring's, have no user registers. */
	if (!walk.cursor.regs[abi->pc] && !walk.cursor.regs[abi->sp])
		return USER_STACK_NONE;
	while (last == STEP_TAKEN && *depth < MAX_USER_DEPTH) {
		uint64_t addr = walk.cursor.regs[abi->pc] - walk.cursor.is_return;

		if (!region || addr < region->start || addr >= region->end)
			region = space_find(walk.process->space, addr);
		if (!region) {
			/* Drop an unmapped return address as garbage, but keep the sampled pc. */
			if (!walk.cursor.is_return)
				frames[(*depth)++] =
					number_frame(unwinder, (struct user_frame){.addr = addr});
			break;
		}
		last = step(&walk, region, &frames[(*depth)++]);
	}
	return last == STEP_OUTERMOST ? USER_STACK_WHOLE : USER_STACK_CUT;
}

uint64_t unwinder_function_start(struct unwinder *unwinder, int pid, uint64_t addr)
{
	struct process *process = process_find(unwinder, pid);
	struct region *region = process ? space_find(process->space, addr) : NULL;

	if (!region)
		return addr;
	images_read(&unwinder->images, pid, region);
	uint64_t offset = addr - region->start + region->file_offset;
	struct code *code = region->image->code;
	const struct elf_symbol *function =
		code ? symtab_find(&code->binary.functions, offset) : NULL;

	return function ? addr - (offset - function->offset) : addr;
}

const char *unwinder_function(struct unwinder *unwinder, int pid, uint64_t addr, bool is_return)
{
	struct process *process = process_find(unwinder, pid);
	struct region *region = process ? space_find(process->space, addr - is_return) : NULL;

	if (!region)
		return NULL;
	images_read(&unwinder->images, pid, region);
	if (!region->image->code)
		return NULL;
	const struct code_location wanted = {region->image, addr,
					     addr - region->start + region->file_offset,
					     .is_return = is_return};

	return unwinder_frame(unwinder, find_location(unwinder, &wanted)->frame)->func;
}

const struct user_frame *unwinder_frame(const struct unwinder *unwinder, uint32_t number)
{
	return &((const struct numbered_frame *)unwinder->frames.at[number]->value)->frame;
}
