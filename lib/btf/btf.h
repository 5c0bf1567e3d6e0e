/*
 * Reads BTF, the kernel's format for types, in this machine's byte order. A type is known by its
 * id, and 0 is void. A module's BTF is split: its ids and strings go on from those of a base.
 */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* The format is declared here because <linux/btf.h> may be older than the running kernel. */
enum btf_kind {
	BTF_KIND_VOID,
	BTF_KIND_INT,
	BTF_KIND_PTR,
	BTF_KIND_ARRAY,
	BTF_KIND_STRUCT,
	BTF_KIND_UNION,
	BTF_KIND_ENUM,
	BTF_KIND_FWD,
	BTF_KIND_TYPEDEF,
	BTF_KIND_VOLATILE,
	BTF_KIND_CONST,
	BTF_KIND_RESTRICT,
	BTF_KIND_FUNC,
	BTF_KIND_FUNC_PROTO,
	BTF_KIND_VAR,
	BTF_KIND_DATASEC,
	BTF_KIND_FLOAT,
	BTF_KIND_DECL_TAG,
	BTF_KIND_TYPE_TAG,
	BTF_KIND_ENUM64,
};

#define BTF_INT_SIGNED 1U
#define BTF_INT_BOOL 4U
#define BTF_KIND_FLAG (1U << 31)
#define BTF_MAX_VLEN 0xffff

/* Some kinds are followed by one of the next structs, or by btf_vlen() of them. */
struct btf_type {
	uint32_t name_off, info;
	union {
		uint32_t size, type;
	};
};

struct btf_array {
	uint32_t type, index_type, nelems;
};

struct btf_member {
	uint32_t name_off, type, offset;
};

struct btf_param {
	uint32_t name_off, type;
};

struct btf_enum {
	uint32_t name_off;
	int32_t val;
};

struct btf_enum64 {
	uint32_t name_off, low, high;
};

/* Private to this folder. */
struct btf {
	const struct btf *base;
	uint32_t first_id, first_string, pointer_size;
	struct buf types, strings;
	struct {
		VEC(uint32_t);
	} offsets; /* in `types`, from `first_id` on */
};

/* BTF with no types of its own. `base` may be NULL, and must outlast it. */
struct btf *btf_create(const struct btf *base, uint32_t pointer_size);
/* Returns NULL and sets errno on failure. */
struct btf *btf_from_file(const char *path, const struct btf *base);
void btf_destroy(struct btf *btf);

const struct btf *btf_base(const struct btf *btf);
/* One more than the last id. */
uint32_t btf_count(const struct btf *btf);
/* These two return NULL for what is out of range. */
struct btf_type *btf_type_at(const struct btf *btf, uint32_t id);
const char *btf_string(const struct btf *btf, uint32_t offset);
/* The first id with that name, or -1. */
int32_t btf_find(const struct btf *btf, const char *name);
int32_t btf_find_kind(const struct btf *btf, const char *name, enum btf_kind kind);
/* In bytes, or -1 for a type that has no size. */
int64_t btf_size_of(const struct btf *btf, uint32_t id);

static inline enum btf_kind btf_kind(const struct btf_type *type)
{
	return type->info >> 24 & 0x1f;
}

static inline uint16_t btf_vlen(const struct btf_type *type)
{
	return type->info & BTF_MAX_VLEN;
}

/* A struct has bit-fields, an enum is signed, or a forward declaration is a union's. */
static inline bool btf_kflag(const struct btf_type *type)
{
	return type->info & BTF_KIND_FLAG;
}

#define BTF_TEST(name, kinds)                                         \
	static inline bool btf_is_##name(const struct btf_type *type) \
	{                                                             \
		return (kinds) >> btf_kind(type) & 1;                 \
	}
BTF_TEST(void, 1 << BTF_KIND_VOID)
BTF_TEST(int, 1 << BTF_KIND_INT)
BTF_TEST(ptr, 1 << BTF_KIND_PTR)
BTF_TEST(array, 1 << BTF_KIND_ARRAY)
BTF_TEST(struct, 1 << BTF_KIND_STRUCT)
BTF_TEST(union, 1 << BTF_KIND_UNION)
BTF_TEST(composite, 1 << BTF_KIND_STRUCT | 1 << BTF_KIND_UNION)
BTF_TEST(enum, 1 << BTF_KIND_ENUM)
BTF_TEST(enum64, 1 << BTF_KIND_ENUM64)
BTF_TEST(any_enum, 1 << BTF_KIND_ENUM | 1 << BTF_KIND_ENUM64)
BTF_TEST(fwd, 1 << BTF_KIND_FWD)
BTF_TEST(typedef, 1 << BTF_KIND_TYPEDEF)
BTF_TEST(volatile, 1 << BTF_KIND_VOLATILE)
BTF_TEST(const, 1 << BTF_KIND_CONST)
BTF_TEST(type_tag, 1 << BTF_KIND_TYPE_TAG)
BTF_TEST(mod, 1 << BTF_KIND_VOLATILE | 1 << BTF_KIND_CONST | 1 << BTF_KIND_RESTRICT |
		      1 << BTF_KIND_TYPE_TAG)
BTF_TEST(func, 1 << BTF_KIND_FUNC)
BTF_TEST(func_proto, 1 << BTF_KIND_FUNC_PROTO)
#undef BTF_TEST

#define btf_array(type) ((struct btf_array *)((type) + 1))
#define btf_members(type) ((struct btf_member *)((type) + 1))
#define btf_params(type) ((struct btf_param *)((type) + 1))
#define btf_enum(type) ((struct btf_enum *)((type) + 1))
#define btf_enum64(type) ((struct btf_enum64 *)((type) + 1))

static inline uint32_t btf_int_encoding(const struct btf_type *type)
{
	return *(const uint32_t *)(type + 1) >> 24 & 0xf;
}

static inline uint64_t btf_enum64_value(const struct btf_enum64 *constant)
{
	return (uint64_t)constant->high << 32 | constant->low;
}

static inline uint32_t btf_member_bit_offset(const struct btf_type *type, uint32_t index)
{
	return btf_members(type)[index].offset & (btf_kflag(type) ? 0xffffff : UINT32_MAX);
}

/* 0 unless it is a bit-field. */
static inline uint32_t btf_member_bitfield_size(const struct btf_type *type, uint32_t index)
{
	return btf_kflag(type) ? btf_members(type)[index].offset >> 24 : 0;
}
