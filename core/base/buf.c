#include "core/base/buf.h"

#include <stdio.h>

enum {
	SMALLEST = 96
};

char *sfs_buf_reserve(struct sfs_buf *buf, size_t more)
{
	if (!buf->data || buf->capacity - buf->len <= more) {
		if (more > SIZE_MAX / 4)
			sfs_out_of_memory();
		buf->capacity = SFS_MAX(buf->len + more + 1, buf->capacity * 3 / 2 + SMALLEST);
		buf->data = sfs_resize(buf->data, buf->capacity, 1);
		buf->data[buf->len] = '\0';
	}
	return buf->data + buf->len;
}

void sfs_buf_set_len(struct sfs_buf *buf, size_t len)
{
	buf->len = len;
	if (buf->data)
		buf->data[len] = '\0';
}

void sfs_buf_vprintf(struct sfs_buf *buf, const char *format, va_list args)
{
	char *end = sfs_buf_reserve(buf, 0);
	const size_t room = buf->capacity - buf->len;
	va_list again;

	va_copy(again, args);
	const int len = vsnprintf(end, room, format, args);

	if (len < 0)
		sfs_out_of_memory();
	if ((size_t)len >= room)
		vsnprintf(sfs_buf_reserve(buf, (size_t)len), (size_t)len + 1, format, again);
	va_end(again);
	buf->len += (size_t)len;
}

void sfs_buf_printf(struct sfs_buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	sfs_buf_vprintf(buf, format, args);
	va_end(args);
}

void sfs_buf_drop_front(struct sfs_buf *buf, size_t len)
{
	if (!len)
		return;
	memmove(buf->data, buf->data + len, buf->len - len);
	sfs_buf_set_len(buf, buf->len - len);
}

char *sfs_buf_detach(struct sfs_buf *buf)
{
	char *data = sfs_buf_reserve(buf, 0) - buf->len;

	*buf = (struct sfs_buf){ 0 };
	return data;
}

void sfs_buf_release(struct sfs_buf *buf)
{
	free(buf->data);
	*buf = (struct sfs_buf){ 0 };
}
