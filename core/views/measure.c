#include "core/views/measure.h"

#include "core/context/tokens.h"
#include "core/views/jsonl.h"
#include "core/views/markdown.h"

/* Renders the message as the first, less its numbering, which the graph adds for each place. */
void sfs_measure(struct sfs_item *item, const struct sfs_message *message)
{
	const size_t numbering = sfs_numbering_len(1, (uint32_t)message->attachments.count);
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
	if (sfs_item_is_chat(item) &&
	    (message->said.len || message->reasoning.len || message->calls.count)) {
		const struct sfs_message words = sfs_message_in_chat(&first);

		sfs_markdown_add(&text, &words, 1);
		item->extent.chat_bytes =
			(uint32_t)(text.len -
				   sfs_numbering_len(1, (uint32_t)words.attachments.count));
		sfs_buf_clear(&text);
	}
	sfs_jsonl_add(&text, &first, 1);
	item->extent.json_bytes = (uint32_t)(text.len - numbering);
	sfs_buf_release(&text);
}
