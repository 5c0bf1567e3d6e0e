/* Chooses the decoders for a signature, and derives the BPF program's fetch rules from them. */
#include "syscall/numbers.h"
#include "syscall/tables.h"

static const struct call_row *const call_tables[] = {
	file_calls, memory_calls, process_calls, signal_calls, socket_calls, time_calls,
};

static const struct type_row *const type_tables[] = {file_types, process_types, signal_types,
						     time_types};

static const struct {
	const char *types; /* comma-separated, with a comma at both ends */
	const struct decoder *decoder;
} numbers[] = {
	{",int,pid_t,uid_t,gid_t,key_t,key_serial_t,mqd_t,timer_t,qid_t,s32,__s32,rwf_t,", &as_int},
	{",unsigned int,unsigned,u32,__u32,uint32_t,", &as_uint},
	{",long,off_t,loff_t,ssize_t,", &as_long},
	{",size_t,unsigned long,u64,__u64,", &as_ulong},
	{",umode_t,", &as_mode},
};

#define FD_NAMES                                                                              \
	"fd epfd fd_in fd_out in_fd out_fd fdin fdout oldfd newfd fildes ufd pidfd group_fd " \
	"fanotify_fd fs_fd ruleset_fd mountdirfd kernel_fd initrd_fd"
#define DIR_FD_NAMES "dfd olddfd newdfd from_dfd to_dfd"
#define ADDRESS_NAMES "addr start brk new_addr shmaddr"
#define NAME_NAMES "filename pathname path name dev_name dir_name type"

static const struct call_row *find_call(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(call_tables); i++)
		for (const struct call_row *row = call_tables[i]; row->calls; row++)
			if (has_word(row->calls, name))
				return row;
	return NULL;
}

static const struct decoder *choose_pointer(const struct field *arg)
{
	if (str_eq(arg->type, "const char *") ||
	    (str_eq(arg->type, "char *") && has_word(NAME_NAMES, arg->name)))
		return &as_string;
	for (size_t i = 0; i < ARRAY_SIZE(type_tables); i++)
		for (const struct type_row *row = type_tables[i]; row->type; row++)
			if (str_eq(row->type, arg->type))
				return row->decoder;
	return &as_pointer;
}

static const struct decoder *choose_number(const struct field *arg)
{
	const char *type = arg->type + (str_starts(arg->type, "const ") ? strlen("const ") : 0);
	size_t len = strlen(type);

	if (has_word(FD_NAMES, arg->name))
		return &as_fd;
	if (has_word(DIR_FD_NAMES, arg->name))
		return &as_dir_fd;
	if (has_word(ADDRESS_NAMES, arg->name))
		return &as_pointer;
	if (str_starts(type, "enum "))
		return &as_int;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		for (const char *at = numbers[i].types; at[1]; at = strchr(at + 1, ',')) {
			const struct decoder *found = numbers[i].decoder;

			if (strncmp(at + 1, type, len) != 0 || at[len + 1] != ',')
				continue;
			if (strstr(arg->name, "flag") || str_starts(arg->name, "arg"))
				return found->size ? &as_hex32 : &as_hex;
			return found;
		}
	}
	return &as_hex;
}

void signature_decode(struct signature *signature)
{
	if (signature->has_decoders)
		return;
	const struct call_row *row = find_call(signature->name);

	for (size_t i = 0; i < signature->count; i++) {
		const struct field *arg = &signature->args[i];

		/* register_t is an unnamed word, as in a 32-bit call with a different layout. */
		if (row && row->args[i] && !str_eq(arg->type, "register_t"))
			signature->decoders[i] = row->args[i];
		else if (strchr(arg->type, '*'))
			signature->decoders[i] = choose_pointer(arg);
		else
			signature->decoders[i] = choose_number(arg);
	}
	signature->result = row ? row->result : NULL;
	signature->has_decoders = true;
}

static void add_fetch(struct syscall_rule *rule, struct fetch fetch)
{
	if (rule->fetch_count < MAX_FETCHES)
		rule->fetches[rule->fetch_count++] = fetch;
}

void signature_fetches(const struct signature *signature, size_t data_size,
		       struct syscall_rule *rule)
{
	for (size_t i = 0; i < signature->count; i++) {
		const struct decoder *decoder = signature->decoders[i];
		size_t size = decoder->target ? decoder_size(decoder->target, signature) : 1;
		struct fetch fetch = {
			.how = decoder->how,
			.when = decoder->when,
			.arg = (uint8_t)i,
			.count_arg = (uint8_t)MAX((int)i + decoder->count, 0),
			.size = (uint16_t)size,
			.most = (uint16_t)(decoder->most ?: data_size),
		};

		/* An array of a known length. */
		if (fetch.how == FETCH_FIXED && decoder->print == print_array) {
			fetch.size = (uint16_t)(size * (size_t)decoder->count);
			fetch.count_arg = 0;
		}
		/* The kernel returns an address's full length, even if the buffer was smaller. */
		if (fetch.how == FETCH_SIZED)
			add_fetch(rule,
				  (struct fetch){FETCH_ROOM, AT_ENTRY, fetch.count_arg, 0, 0, 0});
		if (fetch.how == FETCH_MESSAGE && fetch.when != AT_ENTRY)
			add_fetch(rule, (struct fetch){FETCH_ROOM, AT_ENTRY, fetch.arg, 0, 1, 0});
		if (fetch.how != FETCH_NOTHING)
			add_fetch(rule, fetch);
	}
}
