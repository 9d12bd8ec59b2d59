#include "core/base/pack.h"

void sfs_pack_number(struct sfs_buf *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		sfs_buf_putc(out, (char)(number | 0x80));
	sfs_buf_putc(out, (char)number);
}

void sfs_pack_str(struct sfs_buf *out, struct sfs_str text)
{
	sfs_pack_number(out, text.len);
	if (text.len) {
		sfs_buf_add_str(out, text);
		sfs_buf_putc(out, '\0');
	}
}

void sfs_pack_strings(struct sfs_buf *out, const struct sfs_strings *list)
{
	sfs_pack_number(out, list->count);
	SFS_EACH (text, list)
		sfs_pack_str(out, sfs_str(*text));
}

static uint64_t give_up(struct sfs_unpacker *in)
{
	*in = (struct sfs_unpacker){ .failed = true };
	return 0;
}

uint64_t sfs_unpack_number(struct sfs_unpacker *in)
{
	uint64_t number = 0;

	for (unsigned shift = 0; in->rest.len && shift < 64; shift += 7) {
		const uint8_t byte = (uint8_t)in->rest.data[0];

		in->rest = sfs_str_skip(in->rest, 1);
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	return give_up(in);
}

size_t sfs_unpack_count(struct sfs_unpacker *in)
{
	const uint64_t count = sfs_unpack_number(in);

	return count <= in->rest.len ? count : give_up(in);
}

struct sfs_str sfs_unpack_str(struct sfs_unpacker *in)
{
	const size_t len = sfs_unpack_count(in);
	const struct sfs_str text = sfs_str_head(in->rest, len);

	if (len && len < in->rest.len && !in->rest.data[len]) {
		in->rest = sfs_str_skip(in->rest, len + 1);
		return text;
	}
	if (len)
		give_up(in);
	return SFS_STR("");
}

void sfs_unpack_strings(struct sfs_unpacker *in, struct sfs_strings *out)
{
	for (size_t count = sfs_unpack_count(in); count; count--)
		sfs_strings_add(out, sfs_unpack_str(in).data);
}

void sfs_unpack_object(struct sfs_unpacker *in, void *out, size_t size)
{
	const struct sfs_str bytes = sfs_unpack_str(in);

	if (bytes.len != size)
		give_up(in);
	else if (size)
		memcpy(out, bytes.data, size);
}
