#include "core/message/prints.h"

#include "core/base/map.h"

enum {
	MULTIPLIER = 0x01000193,
	NEIGHBOURS = 3,
	TELLING_LEN = 12 /* a shorter line that turns up elsewhere has not moved; it is common */
};

#define UNPAIRED SIZE_MAX

struct sfs_print sfs_print_of(struct sfs_str line)
{
	uint32_t hash = 0;
	size_t len = 0;

	for (size_t i = 0; i < line.len; i++) {
		const unsigned char c = (unsigned char)line.data[i];

		if (c > ' ' && c != ',' && c != ';') {
			hash = hash * MULTIPLIER + (c == '\'' ? '"' : c);
			len++;
		}
	}
	return (struct sfs_print){ hash, (uint16_t)SFS_MIN(len, UINT16_MAX) };
}

struct sfs_print sfs_print_join(struct sfs_print first, struct sfs_print second)
{
	uint32_t hash = first.hash;

	for (uint32_t power = MULTIPLIER, left = second.len; left; left >>= 1, power *= power)
		hash *= left & 1 ? power : 1;
	return (struct sfs_print){ hash + second.hash,
				   (uint16_t)SFS_MIN(first.len + second.len, UINT16_MAX),
				   first.is_new && second.is_new };
}

void sfs_prints_add(struct sfs_prints *out, struct sfs_str text)
{
	for (struct sfs_str line; sfs_str_split(&text, '\n', &line);) {
		const struct sfs_print print = sfs_print_of(line);

		if (print.len)
			SFS_PUSH(out, print);
	}
	SFS_PUSH(out, (struct sfs_print){ 0 });
}

void sfs_prints_load(struct sfs_prints *out, struct sfs_str bytes)
{
	out->count = bytes.len / sizeof(*out->items);
	if (out->count > out->capacity) {
		out->items = sfs_resize(out->items, out->count, sizeof(*out->items));
		out->capacity = out->count;
	}
	if (out->count)
		memcpy(out->items, bytes.data, out->count * sizeof(*out->items));
}

/* Which line of `before` each line of `after` is. */
struct pairing {
	const struct sfs_prints *before, *after;
	size_t *partners; /* for each of `after` */
	bool *is_taken;	  /* for each of `before` */
};

static bool pair(const struct pairing *self, size_t old, size_t new)
{
	if (old >= self->before->count || new >= self->after->count || self->is_taken[old] ||
	    self->partners[new] != UNPAIRED ||
	    sfs_print_key(self->before->items[old]) != sfs_print_key(self->after->items[new]))
		return false;
	self->partners[new] = old;
	self->is_taken[old] = true;
	return true;
}

static void pair_ends(const struct pairing *self)
{
	for (size_t i = 0; pair(self, i, i);)
		i++;
	for (size_t i = 1; pair(self, self->before->count - i, self->after->count - i);)
		i++;
}

/* Pairs the telling lines in the order in which they come, wherever they stand. */
static void pair_telling(const struct pairing *self)
{
	size_t *next = sfs_alloc((self->before->count + 1) * sizeof(*next));
	struct sfs_map firsts = { 0 }; /* 1 + an index, as in `next` */

	for (size_t old = self->before->count; old--;) {
		const struct sfs_print print = self->before->items[old];

		if (!self->is_taken[old] && print.len >= TELLING_LEN) {
			struct sfs_map_slot *slot = sfs_map_insert(&firsts, sfs_print_key(print));

			next[old] = slot->number;
			slot->number = old + 1;
		}
	}
	for (size_t new = 0; new < self->after->count; new ++) {
		struct sfs_map_slot *slot =
			sfs_map_find(&firsts, sfs_print_key(self->after->items[new]));

		if (slot && slot->number && pair(self, slot->number - 1, new))
			slot->number = next[slot->number - 1];
	}
	sfs_map_release(&firsts);
	free(next);
}

static void pair_neighbours(const struct pairing *self)
{
	for (size_t new = 0; new < self->after->count; new ++)
		if (self->partners[new] != UNPAIRED)
			pair(self, self->partners[new] + 1, new + 1);
	for (size_t new = self->after->count; new --;)
		if (self->partners[new] != UNPAIRED)
			pair(self, self->partners[new] - 1, new - 1);
}

static bool is_new(const struct pairing *self, size_t line)
{
	return line < self->after->count && self->after->items[line].len &&
	       self->partners[line] == UNPAIRED;
}

void sfs_prints_add_new(struct sfs_prints *out, const struct sfs_prints *before,
			const struct sfs_prints *after)
{
	const struct pairing self = { before, after,
				      sfs_alloc((after->count + 1) * sizeof(*self.partners)),
				      sfs_alloc(before->count + 1) };

	for (size_t i = 0; i < after->count; i++)
		self.partners[i] = UNPAIRED;
	pair_ends(&self);
	pair_telling(&self);
	pair_neighbours(&self);
	for (size_t i = 0; i < after->count; i++) {
		struct sfs_print print = { 0 };

		for (size_t step = 0; step <= NEIGHBOURS; step++)
			if (is_new(&self, i - step) || is_new(&self, i + step))
				print = after->items[i];
		print.is_new = is_new(&self, i);
		if (print.len || (out->count && out->items[out->count - 1].len))
			SFS_PUSH(out, print);
	}
	free(self.partners);
	free(self.is_taken);
}
