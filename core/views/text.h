/*
 * A text is the content of a file at one moment: literal bytes and runs of messages. Its size is
 * known without rendering, and reading renders only the messages asked for. Once built it never
 * changes, and is safe from any thread.
 */
#ifndef SFS_VIEWS_TEXT_H
#define SFS_VIEWS_TEXT_H

#include "core/session/graph.h"

enum sfs_style {
	SFS_MARKDOWN,
	SFS_JSONL
};

struct sfs_text;

/* Holds `graph`, which may be NULL for a text without messages. */
struct sfs_text *sfs_text_new(struct sfs_graph *graph, enum sfs_style style);
struct sfs_text *sfs_text_of_bytes(struct sfs_buf *bytes); /* empties `bytes` */
struct sfs_text *sfs_text_of_path(struct sfs_graph *graph, enum sfs_style style,
				  const struct sfs_node *tip);
struct sfs_text *sfs_text_hold(struct sfs_text *text);
void sfs_text_drop(struct sfs_text *text); /* accepts NULL */

/* A text whose bytes are fetched by the first read. It takes `source` over, and frees it. */
typedef int (*sfs_load_fn)(struct sfs_buf *out, const void *source);
struct sfs_text *sfs_text_deferred(uint64_t size, uint64_t version, sfs_load_fn load, void *source);

/* Building. In Markdown, the blank line that a first piece starts with is left out. */
void sfs_text_add_bytes(struct sfs_text *text, struct sfs_str bytes);
void sfs_text_add_run(struct sfs_text *text, const struct sfs_node *first,
		      const struct sfs_node *last);
void sfs_text_add_message(struct sfs_text *text, const struct sfs_message *message, uint32_t n);
int sfs_text_add_chat(struct sfs_text *text, const struct sfs_node *node); /* as a chat shows it */

uint64_t sfs_text_size(const struct sfs_text *text);
uint64_t sfs_text_version(const struct sfs_text *text); /* differs wherever the bytes do */

/* Adds up to `len` bytes from `offset` to `out`. */
int sfs_text_read(struct sfs_buf *out, struct sfs_text *text, uint64_t offset, size_t len);

#endif
