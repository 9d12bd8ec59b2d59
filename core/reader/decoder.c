#include "core/reader/decoder.h"

#include <zstd.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"

enum {
	/* Text shrinks some tenfold. What grows far beyond that was made to fill the disk. */
	RATIO_MAX = 2000,
	RATIO_GRACE = 512 * 1024 * 1024,
};

struct decoder {
	struct sfs_input file;
	uint64_t taken; /* of the file */
	struct sfs_buf bytes;
	ZSTD_DStream *stream;
	ZSTD_inBuffer unread; /* in `bytes` */
	bool inside_frame;
};

static int take(struct decoder *decoder, size_t len)
{
	sfs_buf_clear(&decoder->bytes);

	const int err =
		decoder->file.read(decoder->file.state, &decoder->bytes, decoder->taken, len);

	decoder->taken += decoder->bytes.len;
	decoder->unread = (ZSTD_inBuffer){ decoder->bytes.data, decoder->bytes.len, 0 };
	return err;
}

static int read_zstd(void *state, struct sfs_buf *out, uint64_t offset, size_t len)
{
	struct decoder *decoder = state;
	ZSTD_outBuffer room = { sfs_buf_reserve(out, len), len, 0 };

	if (offset > RATIO_GRACE && offset / RATIO_MAX > decoder->taken)
		return sfs_fail(EBADMSG, "it decompresses to more than %d times its size",
				RATIO_MAX);
	while (!room.pos) {
		const int err = decoder->unread.pos < decoder->unread.size ? 0 : take(decoder, len);

		if (err || (!decoder->bytes.len && !decoder->inside_frame))
			return err;

		const size_t result =
			ZSTD_decompressStream(decoder->stream, &room, &decoder->unread);

		if (ZSTD_isError(result))
			return sfs_fail(EBADMSG, "cannot decompress: %s",
					ZSTD_getErrorName(result));
		if (!room.pos && !decoder->bytes.len)
			return sfs_fail(EBADMSG, "cannot decompress: it is cut short");
		decoder->inside_frame = result != 0;
	}
	sfs_buf_set_len(out, out->len + room.pos);
	return 0;
}

/* No agent writes UTF-16: such a file has been through an editor, so it is converted at once. */
static int read_utf16(void *state, struct sfs_buf *out, uint64_t offset, SFS_UNUSED size_t len)
{
	struct decoder *decoder = state;
	const size_t size = (size_t)decoder->file.st.st_size;

	if (size > SFS_RECORD_MAX)
		return sfs_fail(EFBIG, "it is UTF-16, and longer than the limit of %zu MiB",
				SFS_RECORD_MAX / SFS_MIB);

	const int err = offset ? 0 : take(decoder, size);

	if (!offset)
		sfs_utf8_from_file(out, sfs_buf_str(&decoder->bytes));
	return err;
}

static void close_decoder(void *state)
{
	struct decoder *decoder = state;

	sfs_input_close(&decoder->file);
	ZSTD_freeDStream(decoder->stream);
	sfs_buf_release(&decoder->bytes);
	free(decoder);
}

int sfs_input_decode(struct sfs_input *input)
{
	struct sfs_buf start = { 0 };
	const int err = input->read(input->state, &start, 0, strlen(SFS_ZSTD_MAGIC));
	const bool is_zstd = sfs_str_is(sfs_buf_str(&start), SFS_ZSTD_MAGIC);
	const bool is_utf16 = sfs_is_utf16(sfs_buf_str(&start));

	sfs_buf_release(&start);
	if (err || (!is_zstd && !is_utf16))
		return err;

	struct decoder *decoder = sfs_alloc(sizeof(*decoder));

	decoder->file = *input;
	decoder->stream = is_zstd ? ZSTD_createDStream() : NULL;
	if (is_zstd && !decoder->stream)
		sfs_out_of_memory();
	*input = (struct sfs_input){ input->st, is_zstd ? read_zstd : read_utf16, close_decoder,
				     decoder };
	return 1;
}
