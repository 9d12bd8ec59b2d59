#include "core/base/lines.h"

#include "core/base/file.h"
#include "core/base/limits.h"

enum {
	READ_SIZE = 64 * 1024
};

static int read_more(struct sfs_lines *lines, uint64_t dropped)
{
	sfs_buf_drop_front(&lines->window, lines->start);
	lines->start = 0;

	const uint64_t offset = lines->offset + dropped + lines->window.len;

	return lines->read ? lines->read(lines->file, &lines->window, offset, READ_SIZE)
			   : sfs_read_some(&lines->window, lines->fd, offset, READ_SIZE);
}

int sfs_lines_next(struct sfs_lines *lines, struct sfs_line *out)
{
	uint64_t dropped = 0; /* of a line too long to hold */
	size_t len = 0;

	*out = (struct sfs_line){ .offset = lines->offset };
	for (;;) {
		const struct sfs_str held = sfs_str_skip(sfs_buf_str(&lines->window), lines->start);
		const char *newline = memchr(held.data + len, '\n', held.len - len);

		len = newline ? (size_t)(newline - held.data) : held.len;
		if (newline) {
			out->terminated = true;
			break;
		}
		if (dropped || len > SFS_RECORD_MAX) {
			dropped += len;
			lines->start += len;
			len = 0;
		}

		const int err = read_more(lines, dropped);

		if (err)
			return err;
		if (lines->window.len == len)
			break;
	}
	out->too_long = dropped || len > SFS_RECORD_MAX;
	if (!out->too_long)
		out->text =
			sfs_str_head(sfs_str_skip(sfs_buf_str(&lines->window), lines->start), len);
	lines->start += len + out->terminated;
	lines->offset += dropped + len + out->terminated;
	out->end = lines->offset;
	return out->end > out->offset;
}

void sfs_lines_release(struct sfs_lines *lines)
{
	sfs_buf_release(&lines->window);
	lines->start = 0;
}
