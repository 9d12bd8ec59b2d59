#include "core/reader/decoder.h"

#include <zstd.h>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/utf8.h"

enum {
	CHUNK = 128 * 1024,
	BOM_LEN = 2,
	/* Text shrinks some tenfold. What grows far beyond that was made to fill the disk. */
	RATIO_MAX = 2000,
	RATIO_GRACE = 512 * 1024 * 1024,
};

struct decoder {
	int fd;
	uint64_t offset, produced;
	struct sfs_buf input;
	ZSTD_DStream *stream;
	ZSTD_inBuffer unread;
	bool inside_frame;
};

static int decode_zstd(void *context, struct sfs_buf *out)
{
	struct decoder *decoder = context;
	ZSTD_outBuffer room = { sfs_buf_reserve(out, CHUNK), CHUNK, 0 };

	while (!room.pos) {
		if (decoder->unread.pos == decoder->unread.size) {
			sfs_buf_clear(&decoder->input);

			const int err =
				sfs_read_some(&decoder->input, decoder->fd, decoder->offset, CHUNK);

			if (err || (!decoder->input.len && !decoder->inside_frame))
				return err;
			decoder->offset += decoder->input.len;
			decoder->unread =
				(ZSTD_inBuffer){ decoder->input.data, decoder->input.len, 0 };
		}

		const size_t result =
			ZSTD_decompressStream(decoder->stream, &room, &decoder->unread);

		if (ZSTD_isError(result))
			return sfs_fail(EBADMSG, "cannot decompress: %s",
					ZSTD_getErrorName(result));
		if (!room.pos && !decoder->input.len)
			return sfs_fail(EBADMSG, "cannot decompress: it is cut short");
		decoder->inside_frame = result != 0;
	}
	sfs_buf_set_len(out, out->len + room.pos);
	decoder->produced += room.pos;
	if (decoder->produced > RATIO_GRACE && decoder->produced / RATIO_MAX > decoder->offset)
		return sfs_fail(EBADMSG, "it decompresses to more than %d times its size",
				RATIO_MAX);
	return 0;
}

/* `input` keeps the byte-order mark in front of each chunk. */
static int decode_utf16(void *context, struct sfs_buf *out)
{
	struct decoder *decoder = context;
	struct sfs_buf *input = &decoder->input;

	sfs_buf_set_len(input, BOM_LEN);

	const int err = sfs_read_some(input, decoder->fd, decoder->offset + BOM_LEN, CHUNK);
	const size_t last_high = input->len - (input->data[0] == '\xff' ? 1 : 2);

	/* Leave the first half of a pair for the next chunk. */
	if (input->len == CHUNK + BOM_LEN && (input->data[last_high] & 0xfc) == 0xd8)
		sfs_buf_set_len(input, input->len - 2);
	decoder->offset += input->len - BOM_LEN;
	sfs_utf8_from_file(out, sfs_buf_str(input));
	return err;
}

int sfs_decoder_attach(struct sfs_lines *lines)
{
	struct sfs_buf start = { 0 };
	const int err = sfs_read_some(&start, lines->fd, 0, sizeof(uint32_t));
	const bool compressed = sfs_str_is(sfs_buf_str(&start), "\x28\xb5\x2f\xfd");

	if (err || (!compressed && !sfs_is_utf16(sfs_buf_str(&start)))) {
		sfs_buf_release(&start);
		return err;
	}

	struct decoder *decoder = sfs_alloc(sizeof(*decoder));

	decoder->fd = lines->fd;
	decoder->input = start;
	decoder->stream = compressed ? ZSTD_createDStream() : NULL;
	if (compressed && !decoder->stream)
		sfs_out_of_memory();
	lines->decode = compressed ? decode_zstd : decode_utf16;
	lines->decoder = decoder;
	return 0;
}

void sfs_decoder_detach(struct sfs_lines *lines)
{
	struct decoder *decoder = lines->decoder;

	if (decoder) {
		ZSTD_freeDStream(decoder->stream);
		sfs_buf_release(&decoder->input);
		free(decoder);
	}
	lines->decode = NULL;
	lines->decoder = NULL;
}
