/* A growing run of bytes. Empty when zeroed; once written to, `data` is NUL-terminated. */
#ifndef SFS_BASE_BUF_H
#define SFS_BASE_BUF_H

#include <stdarg.h>

#include "core/base/str.h"

struct sfs_buf {
	char *data;
	size_t len, capacity;
};

/* Makes room for `more` bytes and returns where they go. sfs_buf_set_len() then claims them. */
SFS_NONNULL char *sfs_buf_reserve(struct sfs_buf *buf, size_t more);
void sfs_buf_set_len(struct sfs_buf *buf, size_t len);

void sfs_buf_printf(struct sfs_buf *buf, const char *format, ...) SFS_PRINTF(2, 3);
void sfs_buf_vprintf(struct sfs_buf *buf, const char *format, va_list args) SFS_PRINTF(2, 0);
void sfs_buf_drop_front(struct sfs_buf *buf, size_t len);

/* Hands the bytes to the caller, who frees them, and leaves the buffer empty. */
SFS_NONNULL char *sfs_buf_detach(struct sfs_buf *buf);
void sfs_buf_release(struct sfs_buf *buf);

/* What is added must not lie in the buffer itself. */
static inline void sfs_buf_add(struct sfs_buf *buf, const void *data, size_t len)
{
	char *end = buf->data && buf->capacity - buf->len > len ? buf->data + buf->len
								: sfs_buf_reserve(buf, len);

	if (len)
		memcpy(end, data, len);
	end[len] = '\0';
	buf->len += len;
}

static inline void sfs_buf_add_str(struct sfs_buf *buf, struct sfs_str text)
{
	sfs_buf_add(buf, text.data, text.len);
}

static inline void sfs_buf_puts(struct sfs_buf *buf, const char *text)
{
	sfs_buf_add(buf, text, strlen(text));
}

static inline void sfs_buf_putc(struct sfs_buf *buf, char c)
{
	sfs_buf_add(buf, &c, 1);
}

static inline void sfs_buf_clear(struct sfs_buf *buf)
{
	sfs_buf_set_len(buf, 0);
}

/* Valid until the buffer changes. Its `data` is a C string, never NULL. */
static inline struct sfs_str sfs_buf_str(const struct sfs_buf *buf)
{
	return (struct sfs_str){ buf->data ? buf->data : "", buf->len };
}

#endif
