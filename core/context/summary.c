#include "core/context/summary.h"

#include "core/base/map.h"
#include "core/base/utf8.h"
#include "core/context/identifiers.h"
#include "core/context/tokens.h"
#include "core/context/words.h"

enum {
	PRIOR_BYTES = 800,
	FOCUS_BYTES = 240,
	TOPIC_BYTES = 220,
	QUOTE_BYTES = 180,
	DECISIONS = 5,
	IDENTIFIERS = 12,
	HALVINGS = 4
};

#define COMPACTION_MARK "[COMPACTION SUMMARY]"
#define PRIOR_TITLE "Prior Context"
#define DECISION_WORDS                                                                       \
	"decided|decision|agreed|chosen|approach|strategy|plan|priority|confirmed|approved|" \
	"rejected|결정|합의|방향|전략|우선순위|확인|승인"

/* What one pass over the messages gathers. Each text is collapsed, and a little past its limit. */
struct notes {
	struct sfs_buf prior, first_prompt, last_prompt, last_reply, last;
	enum sfs_role last_role;
	struct sfs_strings decisions, identifiers; /* a decision starts with its "[role] " */
};

static void set_excerpt(struct sfs_buf *excerpt, struct sfs_str text)
{
	sfs_buf_clear(excerpt);
	sfs_add_collapsed(excerpt, text, TOPIC_BYTES);
}

static void add_clipped(struct sfs_buf *out, struct sfs_str text, size_t bytes)
{
	sfs_buf_add_str(out, sfs_utf8_clip(text, bytes));
	if (text.len > bytes)
		sfs_buf_puts(out, "...");
}

static void note_decision(struct notes *notes, struct sfs_str text)
{
	struct sfs_buf scratch = { 0 };

	sfs_add_lower(&scratch, text);
	if (sfs_mentions(sfs_buf_str(&scratch), DECISION_WORDS)) {
		sfs_buf_clear(&scratch);
		sfs_buf_printf(&scratch, "[%s] ", sfs_role_name(notes->last_role));
		add_clipped(&scratch, sfs_buf_str(&notes->last), QUOTE_BYTES);
		sfs_strings_add_once(&notes->decisions, scratch.data);
	}
	sfs_buf_release(&scratch);
}

static void note_message(struct notes *notes, const struct sfs_message *message)
{
	const struct sfs_str text = sfs_buf_str(&message->content);
	const bool is_plain = message->kind == SFS_PLAIN;

	notes->last_role = message->role;
	set_excerpt(&notes->last, text);
	if (message->role == SFS_TOOL)
		return;
	if (is_plain && message->role == SFS_USER && !notes->first_prompt.len)
		set_excerpt(&notes->first_prompt, text);
	if (is_plain && message->role != SFS_SYSTEM)
		set_excerpt(message->role == SFS_USER ? &notes->last_prompt : &notes->last_reply,
			    text);
	if (notes->decisions.count < DECISIONS)
		note_decision(notes, text);
	sfs_find_identifiers(&notes->identifiers, text, IDENTIFIERS);
}

/* Without the header; nor the first title, which would otherwise pile up in front. */
static void note_prior(struct notes *notes, const struct sfs_message *summary)
{
	static const char *const header[] = { COMPACTION_MARK, "Compacted ", "Span: " };
	struct sfs_str body = sfs_buf_str(&summary->content);
	struct sfs_str line;

	for (size_t i = 0; i < SFS_COUNT(header) && sfs_str_starts(body, header[i]); i++)
		sfs_str_split(&body, '\n', &line);
	body = sfs_str_trim(body);
	sfs_str_take(&body, PRIOR_TITLE ":\n- ");
	sfs_add_collapsed(&notes->prior, body, PRIOR_BYTES);
}

static int take_note(struct notes *notes, const struct sfs_material *material,
		     const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load(&message, material->graph, node);

	if (!err)
		(node == material->prior ? note_prior : note_message)(notes, &message);
	sfs_message_release(&message);
	return err;
}

static int take_notes(struct notes *notes, const struct sfs_material *material)
{
	int err = material->prior ? take_note(notes, material, material->prior) : 0;

	for (size_t i = 0; !err && i < material->messages.count; i++) {
		const struct sfs_node *node = material->messages.items[i];
		const bool is_only_output =
			node->item.role == SFS_TOOL && i + 1 < material->messages.count;

		if ((node->item.flags & SFS_ITEM_HAS_TEXT) && node->item.kind != SFS_INJECTED &&
		    !is_only_output)
			err = take_note(notes, material, node);
	}
	return err;
}

struct writer {
	struct sfs_buf *out;
	unsigned halvings; /* of every limit */
	const char *title; /* of a section that has no item yet */
	struct sfs_map written;
};

static void add_item(struct writer *writer, const char *role, struct sfs_str text, size_t bytes)
{
	struct sfs_buf item = { 0 };

	if (role)
		sfs_buf_printf(&item, "[%s] ", role);
	add_clipped(&item, text, bytes);
	if (text.len && sfs_map_mark(&writer->written, sfs_hash(0, sfs_buf_str(&item)))) {
		if (writer->title)
			sfs_buf_printf(writer->out, "\n%s:\n", writer->title);
		writer->title = NULL;
		sfs_buf_puts(writer->out, "- ");
		sfs_buf_add_str(writer->out, sfs_buf_str(&item));
		sfs_buf_putc(writer->out, '\n');
	}
	sfs_buf_release(&item);
}

static void add_excerpt(struct writer *writer, const char *role, const struct sfs_buf *excerpt,
			size_t bytes)
{
	add_item(writer, role, sfs_buf_str(excerpt), bytes >> writer->halvings);
}

static void add_list(struct writer *writer, const char *title, const struct sfs_strings *list,
		     size_t most)
{
	writer->title = title;
	for (size_t i = 0; i < list->count && i < most >> writer->halvings; i++)
		add_item(writer, NULL, sfs_str(list->items[i]), SIZE_MAX);
}

static void add_sections(struct sfs_buf *out, const struct notes *notes, const char *focus,
			 unsigned halvings)
{
	struct writer writer = { out, halvings, PRIOR_TITLE };
	struct sfs_buf request = { 0 };

	add_excerpt(&writer, NULL, &notes->prior, PRIOR_BYTES);
	writer.title = "Requested Focus";
	sfs_add_collapsed(&request, sfs_str(focus), FOCUS_BYTES);
	add_excerpt(&writer, NULL, &request, FOCUS_BYTES);
	writer.title = "Topic";
	add_excerpt(&writer, NULL, &notes->first_prompt, TOPIC_BYTES);
	add_excerpt(&writer, NULL, &notes->last_prompt, TOPIC_BYTES);
	add_list(&writer, "Key Decisions", &notes->decisions, DECISIONS);
	add_list(&writer, "Active Identifiers", &notes->identifiers, IDENTIFIERS);
	writer.title = "Current State";
	add_excerpt(&writer, sfs_role_name(SFS_USER), &notes->last_prompt, QUOTE_BYTES);
	add_excerpt(&writer, sfs_role_name(SFS_ASSISTANT), &notes->last_reply, QUOTE_BYTES);
	if (!notes->last_prompt.len && !notes->last_reply.len)
		add_excerpt(&writer, sfs_role_name(notes->last_role), &notes->last, QUOTE_BYTES);
	sfs_map_release(&writer.written);
	sfs_buf_release(&request);
}

void sfs_summary_add_header(struct sfs_buf *out, const struct sfs_material *material)
{
	const size_t count = material->messages.count;
	const sfs_time first = count ? material->messages.items[0]->item.time : 0;
	const sfs_time last = count ? material->messages.items[count - 1]->item.time : 0;

	if (material->branch)
		sfs_buf_printf(out, "[BRANCH SUMMARY]\nMerged %zu messages from %s.\n", count,
			       material->branch);
	else
		sfs_buf_printf(out, COMPACTION_MARK "\nCompacted %zu messages.\n", count);
	if (first && last)
		sfs_buf_printf(out, "Span: %s to %s\n", sfs_time_seconds(first).text,
			       sfs_time_seconds(last).text);
}

static void release_notes(struct notes *notes)
{
	sfs_buf_release(&notes->prior);
	sfs_buf_release(&notes->first_prompt);
	sfs_buf_release(&notes->last_prompt);
	sfs_buf_release(&notes->last_reply);
	sfs_buf_release(&notes->last);
	sfs_strings_release(&notes->decisions);
	sfs_strings_release(&notes->identifiers);
}

int sfs_summarise(struct sfs_buf *out, const struct sfs_material *material, uint64_t most_tokens)
{
	const size_t start = out->len;
	struct notes notes = { 0 };
	const int err = take_notes(&notes, material);

	for (unsigned halvings = 0; !err && halvings <= HALVINGS; halvings++) {
		sfs_buf_set_len(out, start);
		sfs_summary_add_header(out, material);
		add_sections(out, &notes, material->focus, halvings);
		if (!most_tokens ||
		    sfs_text_tokens(sfs_str_skip(sfs_buf_str(out), start)) <= most_tokens)
			break;
	}
	release_notes(&notes);
	return err;
}
