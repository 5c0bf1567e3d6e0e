#include "btf/btf.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC 0xeb9f
#define MAX_CHAIN 32 /* of typedefs, qualifiers and dimensions */

struct header {
	uint16_t magic;
	uint8_t version, flags;
	uint32_t size;
	struct section {
		uint32_t offset, size;
	} types, strings;
};

/* The bytes that follow a type of each kind: once, and for each of its btf_vlen() items. */
static const struct {
	uint8_t once, each;
} tails[] = {
	[BTF_KIND_INT] = {4, 0},
	[BTF_KIND_ARRAY] = {sizeof(struct btf_array), 0},
	[BTF_KIND_STRUCT] = {0, sizeof(struct btf_member)},
	[BTF_KIND_UNION] = {0, sizeof(struct btf_member)},
	[BTF_KIND_ENUM] = {0, sizeof(struct btf_enum)},
	[BTF_KIND_FUNC_PROTO] = {0, sizeof(struct btf_param)},
	[BTF_KIND_VAR] = {4, 0},
	[BTF_KIND_DATASEC] = {0, 12},
	[BTF_KIND_DECL_TAG] = {4, 0},
	[BTF_KIND_ENUM64] = {0, sizeof(struct btf_enum64)},
};

struct btf *btf_create(const struct btf *base, uint32_t pointer_size)
{
	struct btf *btf = mem_zalloc(sizeof(*btf));

	btf->base = base;
	btf->pointer_size = pointer_size;
	btf->first_id = base ? btf_count(base) : 1;
	if (base)
		btf->first_string = base->first_string + (uint32_t)base->strings.len;
	else
		buf_putc(&btf->strings, '\0');
	return btf;
}

static bool index_types(struct btf *btf)
{
	size_t at = 0;

	while (at + sizeof(struct btf_type) <= btf->types.len) {
		const struct btf_type *type = (const void *)(btf->types.data + at);
		enum btf_kind kind = btf_kind(type);

		if (kind >= ARRAY_SIZE(tails) || !btf_string(btf, type->name_off))
			return false;
		vec_push(&btf->offsets, (uint32_t)at);
		at += sizeof(*type) + tails[kind].once + (size_t)tails[kind].each * btf_vlen(type);
	}
	return at == btf->types.len;
}

static bool read_section(struct buf *to, int fd, uint32_t header_size, struct section section)
{
	off_t start = (off_t)header_size + section.offset;
	struct stat metadata;

	if (fstat(fd, &metadata) < 0 || start + section.size > metadata.st_size)
		return false;
	to->len = 0;
	buf_reserve(to, section.size);
	/* sysfs gives a page at a time. */
	for (ssize_t got; to->len < section.size; to->len += (size_t)got)
		if ((got = pread(fd, to->data + to->len, section.size - to->len,
				 start + (off_t)to->len)) <= 0)
			return false;
	return true;
}

struct btf *btf_from_file(const char *path, const struct btf *base)
{
	AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct header header;

	if (fd < 0)
		return NULL;
	struct btf *btf = btf_create(base, sizeof(void *));

	if (read(fd, &header, sizeof(header)) == sizeof(header) && header.magic == MAGIC &&
	    header.version == 1 && read_section(&btf->types, fd, header.size, header.types) &&
	    read_section(&btf->strings, fd, header.size, header.strings) &&
	    (btf->strings.len ? !btf->strings.data[btf->strings.len - 1] : base != NULL) &&
	    index_types(btf))
		return btf;
	btf_destroy(btf);
	errno = EINVAL;
	return NULL;
}

void btf_destroy(struct btf *btf)
{
	if (!btf)
		return;
	buf_release(&btf->types);
	buf_release(&btf->strings);
	vec_free(&btf->offsets);
	free(btf);
}

const struct btf *btf_base(const struct btf *btf)
{
	return btf->base;
}

uint32_t btf_count(const struct btf *btf)
{
	return btf->first_id + (uint32_t)btf->offsets.len;
}

struct btf_type *btf_type_at(const struct btf *btf, uint32_t id)
{
	static const struct btf_type void_type;

	if (!id)
		return (struct btf_type *)&void_type;
	while (id < btf->first_id)
		btf = btf->base;
	id -= btf->first_id;
	return id < btf->offsets.len ? (void *)(btf->types.data + btf->offsets.at[id]) : NULL;
}

const char *btf_string(const struct btf *btf, uint32_t offset)
{
	while (offset < btf->first_string)
		btf = btf->base;
	offset -= btf->first_string;
	return offset < btf->strings.len ? btf->strings.data + offset : NULL;
}

static int32_t find(const struct btf *btf, const char *name, uint32_t kinds)
{
	if (str_eq(name, "void"))
		return 0;
	for (uint32_t id = 1, count = btf_count(btf); id < count; id++) {
		const struct btf_type *type = btf_type_at(btf, id);

		if (kinds >> btf_kind(type) & 1 && str_eq(btf_string(btf, type->name_off), name))
			return (int32_t)id;
	}
	return -1;
}

int32_t btf_find(const struct btf *btf, const char *name)
{
	return find(btf, name, UINT32_MAX);
}

int32_t btf_find_kind(const struct btf *btf, const char *name, enum btf_kind kind)
{
	return find(btf, name, 1U << kind);
}

int64_t btf_size_of(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type;
	uint64_t count = 1;

	for (int i = 0; i < MAX_CHAIN && count <= UINT32_MAX && (type = btf_type_at(btf, id));
	     i++) {
		if (btf_is_array(type)) {
			count *= btf_array(type)->nelems;
			id = btf_array(type)->type;
		} else if (btf_is_mod(type) || btf_is_typedef(type)) {
			id = type->type;
		} else if (btf_is_ptr(type) || btf_is_int(type) || btf_is_composite(type) ||
			   btf_is_any_enum(type) || btf_kind(type) == BTF_KIND_FLOAT) {
			count *= btf_is_ptr(type) ? btf->pointer_size : type->size;
			return count <= UINT32_MAX ? (int64_t)count : -1;
		} else {
			break;
		}
	}
	return -1;
}
