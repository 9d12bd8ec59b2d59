/* Checking, repairing and showing text. */
#ifndef SFS_BASE_UTF8_H
#define SFS_BASE_UTF8_H

#include "core/base/buf.h"

#define SFS_UTF8_BOM "\xef\xbb\xbf"

/* Takes one character off `*text`, which is not empty. A stray byte is taken and gives -1. */
int32_t sfs_utf8_take(struct sfs_str *text);
void sfs_utf8_add(struct sfs_buf *out, int32_t character);

/* How many bytes at the start are ASCII, and how many are well formed. */
size_t sfs_ascii_len(struct sfs_str text);
size_t sfs_utf8_valid_len(struct sfs_str text);

/* How many are printable ASCII, up to any quote or backslash. */
size_t sfs_unquoted_len(struct sfs_str text);

/* The longest start of `text` within `max` bytes that cuts no character in half. */
struct sfs_str sfs_utf8_clip(struct sfs_str text, size_t max);

/* Adds `text`, with U+FFFD for each byte that is not UTF-8. */
void sfs_utf8_repair(struct sfs_buf *out, struct sfs_str text);

/* Whether `bytes` start as UTF-16 does, with a byte-order mark. */
bool sfs_is_utf16(struct sfs_str bytes);

/*
 * Adds a file's bytes as UTF-8, without a byte-order mark, converting UTF-16.
 * Other bytes are passed on unchecked.
 */
void sfs_utf8_from_file(struct sfs_buf *out, struct sfs_str bytes);

/* Adds `text` with each control character but tab and newline as its picture, such as ␛. */
void sfs_utf8_add_visible(struct sfs_buf *out, struct sfs_str text);

/*
 * Adds `text` as one line that cannot drive a terminal: blanks collapsed, controls as pictures,
 * and "…" in place of whatever passes `columns`. Returns the columns used.
 */
size_t sfs_utf8_add_line(struct sfs_buf *out, struct sfs_str text, size_t columns);

/* The control character that `character` is the picture of, or -1. */
int32_t sfs_utf8_pictured(int32_t character);

#endif
