#include "core/base/alloc.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/buf.h"
#include "core/base/os.h"

enum {
	FIRST_BLOCK = 960,
	LARGEST_BLOCK = 64 * 1024
};

struct sfs_arena_block {
	struct sfs_arena_block *previous;
	size_t size, used;
	alignas(max_align_t) char data[];
};

void sfs_out_of_memory(void)
{
	fputs("sesfs: out of memory\n", stderr);
	_exit(EXIT_FAILURE);
}

void *sfs_resize(void *memory, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		sfs_out_of_memory();
	memory = sfs_os.realloc(memory, total ? total : 1);
	if (!memory)
		sfs_out_of_memory();
	return memory;
}

void *sfs_alloc(size_t size)
{
	return memset(sfs_resize(NULL, 1, size), 0, size);
}

static char *copy_terminated(char *copy, const char *text, size_t len)
{
	if (len)
		memcpy(copy, text, len);
	copy[len] = '\0';
	return copy;
}

char *sfs_strndup(const char *text, size_t len)
{
	return copy_terminated(sfs_resize(NULL, len + 1, 1), text, len);
}

char *sfs_strdup(const char *text)
{
	return text ? sfs_strndup(text, strlen(text)) : NULL;
}

char *sfs_sprintf(const char *format, ...)
{
	struct sfs_buf text = { 0 };
	va_list args;

	va_start(args, format);
	sfs_buf_vprintf(&text, format, args);
	va_end(args);
	return sfs_buf_detach(&text);
}

void sfs_set_string(char **slot, const char *text)
{
	char *copy = text && *text ? sfs_strdup(text) : NULL;

	free(*slot);
	*slot = copy;
}

void *sfs_make_room(void *items, size_t *capacity, size_t count, size_t size)
{
	if (items && count < *capacity)
		return items;
	*capacity = count + count / 2 + 4;
	return sfs_resize(items, *capacity, size);
}

void sfs_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

void sfs_arena_reserve(struct sfs_arena *arena, size_t size)
{
	struct sfs_arena_block *block = sfs_resize(NULL, 1, sizeof(*block) + size);

	block->previous = arena->block;
	block->size = size;
	block->used = 0;
	arena->block = block;
}

void *sfs_arena_alloc(struct sfs_arena *arena, size_t size)
{
	const struct sfs_arena_block *last = arena->block;

	size = (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
	if (!last || last->size - last->used < size) {
		const size_t room =
			last ? SFS_MIN(last->size * 2, (size_t)LARGEST_BLOCK) : FIRST_BLOCK;

		sfs_arena_reserve(arena, SFS_MAX(room, size));
	}
	arena->block->used += size;
	return arena->block->data + arena->block->used - size;
}

char *sfs_arena_copy(struct sfs_arena *arena, const char *text, size_t len)
{
	return copy_terminated(sfs_arena_alloc(arena, len + 1), text, len);
}

void sfs_arena_release(struct sfs_arena *arena)
{
	while (arena->block) {
		struct sfs_arena_block *block = arena->block;

		arena->block = block->previous;
		free(block);
	}
}
