/*
 * Allocation that ends the process on failure, which is safe because the store survives a crash at
 * any point. limits.h bounds what input can ask for. The caller frees whatever these return.
 */
#ifndef SFS_BASE_ALLOC_H
#define SFS_BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#define SFS_PRINTF(format_arg, first_arg) __attribute__((format(printf, format_arg, first_arg)))
#define SFS_UNUSED __attribute__((unused))
#define SFS_NONNULL __attribute__((returns_nonnull))

#define SFS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SFS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SFS_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Below, equal or above zero, as qsort wants it. */
#define SFS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

_Noreturn void sfs_out_of_memory(void);

SFS_NONNULL void *sfs_alloc(size_t size); /* zeroed */
SFS_NONNULL void *sfs_resize(void *memory, size_t count, size_t size);
SFS_NONNULL char *sfs_strndup(const char *text, size_t len);
SFS_NONNULL char *sfs_sprintf(const char *format, ...) SFS_PRINTF(1, 2);
char *sfs_strdup(const char *text); /* NULL gives NULL */

/* Frees the string in `*slot` and puts a copy of `text` there; empty text is stored as NULL. */
void sfs_set_string(char **slot, const char *text);

/* A growing array, empty when zeroed: `struct tag`, or unnamed. The holder frees `items`. */
#define SFS_NAMED_ARRAY(tag, type)      \
	struct tag {                    \
		type *items;            \
		size_t count, capacity; \
	}
#define SFS_ARRAY(type) SFS_NAMED_ARRAY(, type)

/* Adds one item. `value` is evaluated after the array may have moved. */
#define SFS_PUSH(array, value)                                                                     \
	do {                                                                                       \
		(array)->items = sfs_make_room((array)->items, &(array)->capacity, (array)->count, \
					       sizeof(__typeof__(*(array)->items)));               \
		(array)->items[(array)->count] = (value);                                          \
		(array)->count++;                                                                  \
	} while (0)

/* Declares `item`, a pointer to each element in turn. The array must not grow meanwhile. */
#define SFS_EACH(item, array)                                    \
	for (__typeof__(*(array)->items) *item = (array)->items; \
	     (array)->count && item < (array)->items + (array)->count; item++)

#define SFS_SORT(array, compare) \
	sfs_sort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare)

SFS_NONNULL void *sfs_make_room(void *items, size_t *capacity, size_t count, size_t size);
void sfs_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* Many allocations with one lifetime. Empty when zeroed. */
struct sfs_arena {
	struct sfs_arena_block *block;
};

void sfs_arena_reserve(struct sfs_arena *arena, size_t size); /* starts a block of just this size */
SFS_NONNULL void *sfs_arena_alloc(struct sfs_arena *arena, size_t size); /* not zeroed */
SFS_NONNULL char *sfs_arena_copy(struct sfs_arena *arena, const char *text, size_t len);
void sfs_arena_release(struct sfs_arena *arena);

#endif
