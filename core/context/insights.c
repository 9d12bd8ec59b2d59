#include "core/context/insights.h"

#include <inttypes.h>

#include "core/base/utf8.h"
#include "core/context/merge.h"
#include "core/context/words.h"

enum {
	INSIGHTS_MAX = 12,
	CHARACTERS_MIN = 24,
	CHARACTERS_MAX = 220,
	BYTES_PER_CHARACTER = 4,
	ID_DIGITS = 16
};

/* The first that matches is taken. A hint chooses the category but qualifies no message. */
static const struct category {
	const char *name, *heading, *words, *hints;
} categories[] = {
	{ "preference", "Preferences", "prefer|선호", "i want|i like|원해|좋아" },
	{ "decision", "Decisions", "decision|decided|choose|chose|결정|선택" },
	{ "procedure", "Procedures",
	  "workflow|process|run |command|verify|test|워크플로우|프로세스|명령|검증|테스트" },
	{ "fact", "Facts",
	  "keep |remember|always|never|should|must|scope|기억|항상|절대|해야|범위" },
};

struct finder {
	const struct sfs_state *state;
	struct sfs_buf sections[SFS_COUNT(categories)];
	size_t found;
};

/* Adds the text on one line and within the limit. False if it is too short to say much. */
static bool add_gist(struct sfs_buf *gist, struct sfs_str text)
{
	size_t characters = 0;
	size_t clipped_len = 0;

	sfs_add_collapsed(gist, text, (size_t)CHARACTERS_MAX * BYTES_PER_CHARACTER);
	for (struct sfs_str rest = sfs_buf_str(gist); rest.len;) {
		sfs_utf8_take(&rest);
		if (++characters == CHARACTERS_MAX - strlen("..."))
			clipped_len = gist->len - rest.len;
	}
	if (characters > CHARACTERS_MAX) {
		sfs_buf_set_len(gist, clipped_len);
		sfs_buf_puts(gist, "...");
	}
	return characters >= CHARACTERS_MIN;
}

static const struct category *categorise(struct sfs_str lower)
{
	const struct category *first = NULL;

	for (size_t i = 0; i < SFS_COUNT(categories); i++) {
		const bool qualifies = sfs_mentions(lower, categories[i].words);

		if (!first && (qualifies || sfs_mentions(lower, categories[i].hints)))
			first = &categories[i];
		if (qualifies)
			return first;
	}
	return NULL;
}

static struct sfs_word hash_insight(const struct sfs_meta *meta, const struct sfs_node *node,
				    const struct category *category, struct sfs_str lower)
{
	const struct sfs_word id = sfs_id_text(sfs_node_identity(node));
	const char *const parts[] = { meta->id, meta->parent, id.text, category->name };
	struct sfs_buf input = { 0 };

	for (size_t i = 0; i < SFS_COUNT(parts); i++) {
		sfs_buf_add_str(&input, sfs_str(parts[i]));
		sfs_buf_putc(&input, '\0');
	}
	sfs_buf_add_str(&input, lower);

	const struct sfs_word hash = sfs_sha256(sfs_buf_str(&input));

	sfs_buf_release(&input);
	return hash;
}

static int consider(struct finder *finder, const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	struct sfs_buf gist = { 0 };
	struct sfs_buf lower = { 0 };
	const int err = sfs_graph_load(&message, finder->state->graph, node);

	if (add_gist(&gist, sfs_buf_str(&message.content)))
		sfs_add_lower(&lower, sfs_buf_str(&gist));

	const struct category *category = categorise(sfs_buf_str(&lower));

	if (category) {
		struct sfs_buf *section = &finder->sections[category - categories];

		sfs_buf_puts(section, "- ");
		sfs_utf8_add_visible(section, sfs_buf_str(&gist));
		sfs_buf_printf(
			section, " (%s, message %" PRIu32 ", `fork_prom_%.*s`)\n",
			sfs_role_name(message.role), node->n, ID_DIGITS,
			hash_insight(&finder->state->meta, node, category, sfs_buf_str(&lower))
				.text);
		finder->found++;
	}
	sfs_buf_release(&gist);
	sfs_buf_release(&lower);
	sfs_message_release(&message);
	return err;
}

/* Where the branch parted from its origin, or else the session from its parent; or NULL. */
static const struct sfs_node *find_fork(const struct sfs_state *state, struct sfs_position at)
{
	const struct sfs_ref *branch =
		at.ref && at.ref->is_bookmark ? sfs_state_ref(state, at.ref->from) : at.ref;
	const struct sfs_ref *origin = branch ? sfs_branch_origin(state, branch) : NULL;
	const sfs_id forked_from = sfs_id_parse(sfs_str(state->meta.forked_from));

	return sfs_path_common(at.tip,
			       origin ? origin->tip : sfs_graph_find(state->graph, forked_from));
}

static bool is_speech(const struct sfs_item *item)
{
	return (item->role == SFS_USER || item->role == SFS_ASSISTANT) && item->kind == SFS_PLAIN &&
	       (item->flags & SFS_ITEM_HAS_TEXT) && !item->origin;
}

int sfs_insights_write(struct sfs_buf *out, const struct sfs_state *state, struct sfs_position at)
{
	struct finder finder = { .state = state };
	int err = 0;

	for (uint32_t n = sfs_path_length(find_fork(state, at)) + 1;
	     !err && n <= sfs_path_length(at.tip) && finder.found < INSIGHTS_MAX; n++) {
		const struct sfs_node *node = sfs_path_message(at.tip, n);

		if (is_speech(&node->item))
			err = consider(&finder, node);
	}
	for (size_t i = 0; i < SFS_COUNT(categories); i++) {
		if (finder.sections[i].len)
			sfs_buf_printf(out, "%s## %s\n\n%s", out->len ? "\n" : "",
				       categories[i].heading, finder.sections[i].data);
		sfs_buf_release(&finder.sections[i]);
	}
	return err;
}
