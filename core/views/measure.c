#include "core/views/measure.h"

#include "core/context/tokens.h"
#include "core/views/jsonl.h"
#include "core/views/markdown.h"

/* Renders the message as the first, less its numbering, which the graph adds for each place. */
void sfs_measure(struct sfs_item *item, const struct sfs_message *message)
{
	const size_t numbering = 1 + message->attachments.count * SFS_NUMBER_WIDTH;
	struct sfs_message first = *message;
	struct sfs_buf text = { 0 };

	sfs_context_measure(item, message);
	if (message->role == SFS_STATE)
		return;
	first.id = 1;
	first.parent = first.origin = 0;
	sfs_buf_reserve(&text, message->content.len + message->reasoning.len);
	sfs_markdown_add(&text, &first, 1);
	item->extent.text_bytes = (uint32_t)(text.len - numbering);
	item->extent.text_lines = (uint32_t)sfs_str_count(sfs_buf_str(&text), '\n');
	sfs_buf_clear(&text);
	sfs_jsonl_add(&text, &first, 1);
	item->extent.json_bytes = (uint32_t)(text.len - numbering);
	sfs_buf_release(&text);
}
