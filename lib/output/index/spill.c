#include "output/index/spill.h"

#include <unistd.h>

#include "base/file.h"
#include "source/input.h"

#define BLOCK_SIZE ((size_t)64 << 10)

/* No record spans two. */
struct spill_block {
	uint64_t address, offset;
	size_t len, packed_len;
};

static int write_tail(struct spill *spill)
{
	bool is_first = !spill->blocks.len;
	struct spill_block block = {spill->sealed, spill->written, spill->tail.len, 0};
	size_t room = ZSTD_compressBound(block.len);

	if (!spill->packer && !(spill->packer = ZSTD_createCCtx()))
		mem_exhausted();
	block.packed_len = ZSTD_compressCCtx(spill->packer, buf_reserve(&spill->packed, room), room,
					     spill->tail.data, block.len, 1);
	if (ZSTD_isError(block.packed_len))
		mem_exhausted();
	AUTO(fd) int created = is_first ? temporary_open() : -1;
	int fd = is_first ? created : spill->fd;

	if (fd < 0 || fd_write_all(fd, spill->packed.data, block.packed_len) < 0)
		return errno;
	created = -1;
	spill->fd = fd;
	vec_push(&spill->blocks, block);
	spill->sealed += block.len;
	spill->written += block.packed_len;
	spill->tail.len = 0;
	return 0;
}

void spill_step(struct spill *spill)
{
	if (spill->tail.len >= BLOCK_SIZE && !spill->error)
		spill->error = write_tail(spill);
}

static int compare_address(const void *key, const void *element)
{
	const struct spill_block *block = element;
	uint64_t address = *(const uint64_t *)key;

	return address < block->address ? -1 : address - block->address >= block->len;
}

const char *spill_read(struct spill *spill, uint64_t address)
{
	if (address >= spill->sealed)
		return spill->tail.data + (address - spill->sealed);
	struct unpacked_block *cached = spill->cache;

	for (; cached < spill->cache + SPILL_CACHED_BLOCKS; cached++)
		if (address - cached->address < cached->bytes.len)
			return cached->bytes.data + (address - cached->address);
	const struct spill_block *block = bsearch(&address, spill->blocks.at, spill->blocks.len,
						  sizeof(*block), compare_address);

	cached = &spill->cache[spill->oldest++ % SPILL_CACHED_BLOCKS];
	cached->bytes.len = 0;
	if (pread(spill->fd, buf_reserve(&spill->packed, block->packed_len), block->packed_len,
		  (off_t)block->offset) != (ssize_t)block->packed_len ||
	    ZSTD_decompress(buf_reserve(&cached->bytes, block->len), block->len, spill->packed.data,
			    block->packed_len) != block->len) {
		spill->error = spill->error ?: EIO;
		return NULL;
	}
	cached->address = block->address;
	cached->bytes.len = block->len;
	return cached->bytes.data + (address - cached->address);
}

void spill_release(struct spill *spill)
{
	if (spill->blocks.len)
		close(spill->fd);
	vec_free(&spill->blocks);
	for (size_t i = 0; i < SPILL_CACHED_BLOCKS; i++)
		buf_release(&spill->cache[i].bytes);
	buf_release(&spill->tail);
	buf_release(&spill->packed);
	ZSTD_freeCCtx(spill->packer);
}
