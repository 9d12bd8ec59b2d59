#include "core/views/parse.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/views/section.h"

/* A heading and the lines under it. Text before the first heading is a message from the user. */
struct section {
	struct sfs_markup heading;
	struct sfs_str body;
	uint64_t line; /* of the body's start */
};

struct splitter {
	struct sfs_str rest;
	uint64_t line;
};

int sfs_check_text(struct sfs_str text, uint64_t first_line)
{
	const size_t valid = sfs_utf8_valid_len(text);

	if (valid == text.len)
		return 0;
	return sfs_fail(EINVAL,
			"line %" PRIu64
			": the byte 0x%02x is not UTF-8; convert the text with iconv",
			first_line + sfs_str_count(sfs_str_head(text, valid), '\n'),
			(unsigned char)text.data[valid]);
}

/* Returns 1 and a section, 0 at the end, or an error. */
static int next_section(struct splitter *splitter, struct section *out)
{
	bool started = false;

	*out = (struct section){ .heading = { .role = SFS_USER } };
	for (struct sfs_str line, after = splitter->rest; sfs_str_split(&after, '\n', &line);
	     splitter->rest = after) {
		const struct sfs_markup markup = sfs_markdown_classify(line);

		if (markup.type == SFS_LINE_BAD_HEADING)
			return sfs_fail(EINVAL,
					"line %" PRIu64
					": the role must be user, assistant, system or tool",
					splitter->line);
		if (started && markup.type == SFS_LINE_HEADING)
			break;
		splitter->line++;
		if (started || !sfs_str_trim(line).len)
			continue;
		started = true;
		if (markup.type == SFS_LINE_HEADING)
			out->heading = markup;
		out->body = markup.type == SFS_LINE_HEADING ? after : splitter->rest;
		out->line = splitter->line - (markup.type != SFS_LINE_HEADING);
	}
	out->body.len -= started ? splitter->rest.len : 0;
	return started;
}

int sfs_check_headings(struct sfs_str text, uint64_t first_line)
{
	struct splitter splitter = { text, first_line };
	struct section section;
	int result;

	while ((result = next_section(&splitter, &section)) > 0)
		continue;
	return result;
}

/* Whether `*body` starts with the lines of `message`, which are then taken off. */
static bool match(struct sfs_str *body, const struct sfs_message *message, uint32_t n)
{
	struct sfs_buf rendered = { 0 };
	bool matches = false;

	for (enum sfs_fencing fencing = 0; !matches && fencing <= SFS_BEFORE_FENCES; fencing++) {
		sfs_buf_clear(&rendered);
		sfs_markdown_add_body(&rendered, message, n, fencing);
		matches = sfs_take_rendered(body, sfs_buf_str(&rendered));
	}
	sfs_buf_release(&rendered);
	return matches;
}

static int add_new(struct sfs_steps *out, const struct section *section)
{
	struct sfs_message message = { .role = section->heading.role };
	const int err = sfs_section_apply(&message, false, section->body, section->line);

	sfs_steps_add(out, NULL, &message);
	return err;
}

static int add_edited(struct sfs_steps *out, const struct sfs_state *state,
		      const struct sfs_node *node, struct sfs_message *message,
		      const struct section *section)
{
	int err = sfs_section_apply(message, true, section->body, section->line);

	message->role = section->heading.role;
	if (sfs_message_fingerprint(message) == node->item.fingerprint) {
		sfs_steps_add(out, node, NULL);
		return err;
	}
	SFS_EACH (attachment, &message->attachments)
		if (!err)
			err = sfs_graph_load_attachment(attachment, state->graph, node);
	sfs_steps_add(out, node, message);
	return err;
}

static const struct sfs_node *named_node(const struct sfs_state *state,
					 const struct section *section)
{
	const struct sfs_node *node = sfs_graph_find(state->graph, section->heading.id);

	return node && node->item.role != SFS_STATE ? node : NULL;
}

/*
 * Text typed after the last message is a new one, as with >>. It stays so at the next save, when
 * the editor's buffer still lacks the heading that the file has gained. But a prompt that is last
 * because the rest was cut off is being lengthened. `n` is the number of `node` in the buffer.
 */
static bool may_be_followed(const struct sfs_node *node, size_t n, const struct sfs_node *tip,
			    struct sfs_str after)
{
	const struct sfs_node *same = sfs_path_message(tip, n);
	const bool is_in_place = same && sfs_node_identity(same) == sfs_node_identity(node);
	const struct sfs_node *next = sfs_path_message(tip, (is_in_place ? n : node->n) + 1);
	struct sfs_str heading = { 0 };

	sfs_str_split(&after, '\n', &heading);
	if (!tip || sfs_markdown_classify(heading).id)
		return false;
	if (!after.len && node->item.role != SFS_USER)
		return true;
	return !next || (next->item.role == SFS_USER && (next->item.flags & SFS_ITEM_SAVED));
}

static bool names_no_message(struct sfs_str text)
{
	for (struct sfs_str line; sfs_str_split(&text, '\n', &line);)
		if (sfs_markdown_classify(line).id)
			return false;
	return true;
}

static int add_section(struct sfs_steps *out, const struct sfs_state *state,
		       const struct sfs_node *tip, const struct section *section,
		       struct sfs_str after)
{
	const struct sfs_node *named = named_node(state, section);
	/* Without an id, it may still be the message that stands here now. */
	const struct sfs_node *node = named ? named : sfs_path_message(tip, out->count + 1);
	struct section rest = { .heading = { .role = SFS_USER },
				.body = section->body,
				.line = section->line };
	struct sfs_message message = { 0 };
	int result = node ? sfs_graph_load(&message, state->graph, node) : 0;
	/* The buffer's last reply may be one that the agent had not finished. */
	const bool is_stale = !result && named && message.role == SFS_ASSISTANT &&
			      names_no_message(after) &&
			      sfs_section_rewind(&message, section->body);
	const bool matches = !result && node && node->item.role == section->heading.role &&
			     match(&rest.body, &message, node->n);

	if (matches && is_stale) {
		struct section known = *section;

		known.body.len -= rest.body.len;
		result = add_edited(out, state, node, &message, &known);
		if (!result && rest.body.len)
			result = add_new(out, &rest);
	} else if (matches && (!rest.body.len ||
			       (named && may_be_followed(node, out->count + 1, tip, after)))) {
		sfs_steps_add(out, node, NULL);
		result = rest.body.len ? add_new(out, &rest) : 0;
	} else if (!result) {
		result = named ? add_edited(out, state, named, &message, section)
			       : add_new(out, section);
	}
	sfs_message_release(&message);
	return result;
}

int sfs_plan_transcript(struct sfs_steps *out, const struct sfs_state *state,
			const struct sfs_node *tip, const void *saved)
{
	struct splitter splitter = { ((const struct sfs_saved *)saved)->text, 1 };
	struct section section;
	int result;

	while ((result = next_section(&splitter, &section)) > 0) {
		result = add_section(out, state, tip, &section, splitter.rest);
		if (result)
			break;
	}
	return result;
}

/* Whether no prompt follows `node` on the path to `tip`. */
static bool is_in_last_turn(const struct sfs_node *node, const struct sfs_node *tip)
{
	for (; tip != node; tip = tip->parent)
		if (tip->item.role == SFS_USER && !tip->item.kind)
			return false;
	return true;
}

int sfs_plan_message(struct sfs_steps *out, const struct sfs_state *state,
		     const struct sfs_node *tip, const void *saved)
{
	const struct sfs_saved *file = saved;
	struct sfs_nodes path = { 0 };
	int err = file->n <= sfs_path_length(tip)
			  ? 0
			  : sfs_fail(ENOENT, "that message is no longer on this path");

	sfs_path_messages(&path, NULL, tip);
	SFS_EACH (each, &path) {
		const struct sfs_node *node = *each;
		const struct section section = { .heading = { .role = node->item.role },
						 .body = file->text,
						 .line = 1 };
		struct sfs_message message = { 0 };

		if (node->n != file->n) {
			sfs_steps_add(out, node, NULL);
			continue;
		}
		err = sfs_graph_load(&message, state->graph, node);

		const size_t calls = message.calls.count;

		if (!err && calls && is_in_last_turn(node, tip))
			sfs_section_rewind(&message, file->text);

		/* What follows answers calls that the buffer lacks. */
		const bool is_stale = message.calls.count < calls;

		if (!err)
			err = add_edited(out, state, node, &message, &section);
		sfs_message_release(&message);
		if (is_stale)
			break;
	}
	free(path.items);
	return err;
}

int sfs_parse_transcript(struct sfs_messages *out, const struct sfs_state *state,
			 struct sfs_str text)
{
	const struct sfs_saved saved = { .text = text };
	struct sfs_steps steps = { 0 };
	int err = sfs_plan_transcript(&steps, state, NULL, &saved);

	for (size_t i = 0; !err && i < steps.count; i++) {
		const struct sfs_step *step = &steps.items[i];
		struct sfs_message *message = sfs_messages_add(out);

		if (step->message) {
			*message = *step->message;
			*step->message = (struct sfs_message){ 0 };
		} else {
			err = sfs_graph_load_whole(message, state->graph, step->node);
		}
		/* It is said anew, and costs nothing anew. */
		message->origin = 0;
		message->time = 0;
		message->usage = (struct sfs_usage){ 0 };
	}
	sfs_steps_release(&steps);
	return err;
}
