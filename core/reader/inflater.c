#include "core/reader/inflater.h"

#include <endian.h>
#include <limits.h>
#include <zlib.h>
#include <zstd.h>

#include "core/base/error.h"
#include "core/base/pack.h"

enum {
	BLOCK_SIZE = 32 * 1024,
	WINDOW_SIZE = 1 << MAX_WBITS,
	SPACING = 256 * 1024, /* inflating half of this takes less time than parsing a session */
	SEED_BYTES = 256,

	/* What inflate() leaves in `data_type`. */
	UNUSED_BITS = 7,
	IN_LAST_BLOCK = 64,
	BETWEEN_BLOCKS = 128,
};

struct inflater {
	struct sfs_deflated deflated;
	struct sfs_route route;
	z_stream stream;
	struct sfs_buf block;
	uint64_t next;		      /* in the file: of the block to read next */
	uint64_t offset, last_passed; /* in the text */
	uint32_t crc;		      /* of the text so far, if it is read from the start */
	bool has_ended;
};

static int fail(void)
{
	return sfs_fail(EBADMSG, "cannot read the zip: it is damaged");
}

/* Masks or unmasks `window` with the bytes before `place`, and gives the last of those. */
static int mask(struct sfs_buf *window, const struct inflater *self, uint64_t place)
{
	const size_t len = SFS_MIN(place, (uint64_t)SEED_BYTES);
	struct sfs_buf before = { 0 };
	const int err = sfs_read_exactly(&before, self->deflated.fd, place - len, len);
	const uint64_t seed = sfs_hash(0, sfs_buf_str(&before));
	const int last = before.len ? (unsigned char)before.data[before.len - 1] : 0;
	uint64_t noise = 0;

	for (size_t i = 0; i < window->len; i++) {
		noise = i % sizeof(noise) ? noise >> CHAR_BIT : sfs_hash_number(seed, i);
		((unsigned char *)window->data)[i] ^= (unsigned char)noise;
	}
	sfs_buf_release(&before);
	return err ? err : last;
}

static void pass_waypoint(struct inflater *self)
{
	const uint64_t place = self->next - self->stream.avail_in;
	const size_t bound = ZSTD_compressBound(WINDOW_SIZE);
	struct sfs_buf window = { 0 };
	struct sfs_buf waypoint = { 0 };
	unsigned char text[WINDOW_SIZE];
	unsigned len = 0;

	inflateGetDictionary(&self->stream, text, &len);

	const size_t size = ZSTD_compress(sfs_buf_reserve(&window, bound), bound, text, len, 1);

	if (ZSTD_isError(size))
		sfs_out_of_memory();
	sfs_buf_set_len(&window, size);
	if (mask(&window, self, place) >= 0) {
		sfs_pack_number(&waypoint, self->offset);
		sfs_pack_number(&waypoint, place);
		sfs_pack_number(&waypoint, (unsigned)self->stream.data_type & UNUSED_BITS);
		sfs_pack_str(&waypoint, sfs_buf_str(&window));
		self->route.pass(self->route.context, self->offset, sfs_buf_str(&waypoint));
	}
	self->last_passed = self->offset;
	sfs_buf_release(&window);
	sfs_buf_release(&waypoint);
}

static int start_at_waypoint(struct inflater *self)
{
	struct sfs_unpacker in = { self->route.from };
	struct sfs_buf window = { 0 };
	unsigned char text[WINDOW_SIZE];

	self->offset = sfs_unpack_number(&in);
	self->next = sfs_unpack_number(&in);

	const int bits = (int)(sfs_unpack_number(&in) & UNUSED_BITS);

	sfs_buf_add_str(&window, sfs_unpack_str(&in));

	const int last = mask(&window, self, self->next);
	const size_t len = ZSTD_decompress(text, sizeof(text), window.data, window.len);

	sfs_buf_release(&window);
	return last < 0 || ZSTD_isError(len) ||
			       inflatePrime(&self->stream, bits, last >> (CHAR_BIT - bits)) ||
			       inflateSetDictionary(&self->stream, text, (unsigned)len)
		       ? fail()
		       : 0;
}

/* After the stream, the sum may or may not follow a signature. */
static int check_crc(const struct inflater *self)
{
	const uint32_t stored = htole32(self->crc);
	struct sfs_buf after = { 0 };

	if (!self->deflated.has_crc_after)
		return self->crc == self->deflated.crc ? 0 : fail();

	int err = sfs_read_exactly(&after, self->deflated.fd, self->next - self->stream.avail_in,
				   2 * sizeof(stored));

	if (!err && !memmem(after.data, after.len, &stored, sizeof(stored)))
		err = fail();
	sfs_buf_release(&after);
	return err;
}

static int refill(struct inflater *self)
{
	sfs_buf_clear(&self->block);

	const int err = sfs_read_some(&self->block, self->deflated.fd, self->next, BLOCK_SIZE);

	self->next += self->block.len;
	self->stream.next_in = (unsigned char *)self->block.data;
	self->stream.avail_in = (unsigned)self->block.len;
	return err;
}

/* Adds at most `room` bytes, and stops at the end of a deflated block. */
static int inflate_some(struct inflater *self, struct sfs_buf *out, unsigned room)
{
	z_stream *stream = &self->stream;
	const bool is_from_start = !self->route.from.len;
	const int err = stream->avail_in ? 0 : refill(self);

	if (err)
		return err;
	stream->next_out = (unsigned char *)sfs_buf_reserve(out, room);
	stream->avail_out = room;

	const int result = inflate(stream, Z_BLOCK);
	const unsigned got = room - stream->avail_out;

	if (is_from_start)
		self->crc = (uint32_t)crc32(self->crc, stream->next_out - got, got);
	sfs_buf_set_len(out, out->len + got);
	self->offset += got;
	self->has_ended = result != Z_OK;
	if (result == Z_STREAM_END)
		return is_from_start ? check_crc(self) : 0;
	if (result != Z_OK)
		return fail();
	if (self->route.pass && self->offset - self->last_passed >= SPACING &&
	    (stream->data_type & (BETWEEN_BLOCKS | IN_LAST_BLOCK)) == BETWEEN_BLOCKS)
		pass_waypoint(self);
	return 0;
}

static int read_inflated(void *state, struct sfs_buf *out, uint64_t offset, size_t len)
{
	struct inflater *self = state;
	int err = offset < self->offset ? fail() : 0;

	for (const uint64_t end = offset + len; !err && !self->has_ended && self->offset < end;) {
		const bool skips = self->offset < offset;
		const size_t before = out->len;

		err = inflate_some(self, out,
				   (unsigned)SFS_MIN((skips ? offset : end) - self->offset,
						     (uint64_t)SPACING));
		if (skips)
			sfs_buf_set_len(out, before);
	}
	return err;
}

static void close_inflater(void *state)
{
	struct inflater *self = state;

	inflateEnd(&self->stream);
	sfs_buf_release(&self->block);
	free(self);
}

int sfs_inflater_open(struct sfs_input *out, const struct sfs_deflated *deflated,
		      const struct sfs_route *route)
{
	struct inflater *self = sfs_alloc(sizeof(*self));

	*self = (struct inflater){ *deflated, *route, .next = deflated->start };
	*out = (struct sfs_input){ out->st, read_inflated, close_inflater, self };
	if (inflateInit2(&self->stream, -MAX_WBITS))
		sfs_out_of_memory();
	return route->from.len ? start_at_waypoint(self) : 0;
}
