#include "core/base/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void sfs_base64_encode(struct sfs_buf *out, struct sfs_str data)
{
	const unsigned char *bytes = (const unsigned char *)data.data;
	char *next = sfs_buf_reserve(out, (data.len + 2) / 3 * 4);

	for (size_t i = 0; i < data.len; i += 3) {
		const size_t count = SFS_MIN(data.len - i, 3);
		uint32_t group = 0;

		for (size_t k = 0; k < 3; k++)
			group = group << 8 | (k < count ? bytes[i + k] : 0);
		for (size_t k = 0; k < 4; k++)
			*next++ = (char)(k <= count ? alphabet[group >> (18 - 6 * k) & 63] : '=');
	}
	sfs_buf_set_len(out, (size_t)(next - out->data));
}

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
