#include "core/base/base64.h"

#include <resolv.h>

static const char alphabet[] = SFS_LETTERS SFS_DIGITS "+/";

void sfs_base64_encode(struct sfs_buf *out, struct sfs_str data)
{
	const size_t len = (data.len + 2) / 3 * 4;

	b64_ntop((const unsigned char *)data.data, data.len, sfs_buf_reserve(out, len), len + 1);
	sfs_buf_set_len(out, out->len + len);
}

/* glibc's b64_pton() would refuse the URL alphabet, and text without padding. */
bool sfs_base64_decode(struct sfs_buf *out, struct sfs_str text)
{
	enum {
		IGNORED = 65
	};
	/* Each digit's value plus one, so that 0 is left to mean "no digit". */
	uint8_t values[256] = { ['-'] = 63,	 ['_'] = 64,	   ['='] = IGNORED,
				[' '] = IGNORED, ['\n'] = IGNORED, ['\r'] = IGNORED };
	char *next = sfs_buf_reserve(out, text.len / 4 * 3 + 3);
	uint32_t group = 0;
	unsigned bits = 0;

	for (uint8_t i = 0; i < 64; i++)
		values[(uint8_t)alphabet[i]] = i + 1;
	for (size_t i = 0; i < text.len; i++) {
		const uint8_t value = values[(uint8_t)text.data[i]];

		if (!value) {
			sfs_buf_set_len(out, out->len);
			return false;
		}
		if (value == IGNORED)
			continue;
		group = group << 6 | (value - 1U);
		bits += 6;
		if (bits >= 8) {
			bits -= 8;
			*next++ = (char)(group >> bits);
		}
	}
	sfs_buf_set_len(out, (size_t)(next - out->data));
	return true;
}
