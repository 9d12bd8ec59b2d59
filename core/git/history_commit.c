/*
 * Message 12,345 is the file 001/23/12345-user.md, so a commit rewrites three small trees however
 * long the conversation is. Each commit has a header of sesfs's own, "sesfs N PATH PROMPT", which
 * says what it stands for; so there is no table beside the repository that could fall out of step.
 *
 * A commit depends on the session's id and the messages up to it, and on nothing else.
 */
#include "core/git/history_commit.h"

#include <inttypes.h>

#include "core/base/utf8.h"
#include "core/views/markdown.h"

enum {
	LAYOUT_VERSION = 1, /* raising it has every commit made anew */
	LEVELS = 3,
	FAN_OUT = 100,
	PATH_DIGITS = 16,
	PREVIEW_BYTES = 1024,
	PREVIEW_COLUMNS = 60,
	STATE_COLUMNS = 200
};

/* The bytes of the trees on the way to the last message, root first, each without that way. */
struct trees {
	struct sfs_buf levels[LEVELS];
	git_oid below[LEVELS - 1]; /* the entry that each of the upper ones is without */
};

static uint64_t path_hash(const struct sfs_node *node)
{
	const uint64_t hash = sfs_hash_number(node->text_hash + LAYOUT_VERSION, node->details_hash);

	return sfs_hash_number(hash, node->totals[SFS_TEXT_BYTES]);
}

bool sfs_turn_leads_to(const struct sfs_turn *turn, const struct sfs_node *tip)
{
	const struct sfs_node *node = sfs_path_message(tip, turn->n);

	return node && path_hash(node) == turn->path;
}

static bool parse_header(struct sfs_turn *out, struct sfs_str text)
{
	struct sfs_str path;
	uint64_t n;

	if (!sfs_str_take_number(&text, &n) || n > UINT32_MAX || !sfs_str_take(&text, " ") ||
	    !sfs_str_split(&text, ' ', &path) || !sfs_hex_parse(path, PATH_DIGITS, &out->path) ||
	    !sfs_oid_parse(&out->prompt, text))
		return false;
	out->n = (uint32_t)n;
	return true;
}

static bool is_prompt(const struct sfs_item *item)
{
	return item->role == SFS_USER && item->kind == SFS_PLAIN;
}

int sfs_turn_read(struct sfs_turn *out, struct sfs_repo *repo, const git_oid *commit)
{
	git_commit *object = NULL;
	git_buf header = { 0 };

	*out = (struct sfs_turn){ .commit = *commit };

	const int result = git_commit_lookup(&object, repo->git, &out->commit);

	if (!result && !git_commit_header_field(&header, object, "sesfs") &&
	    parse_header(out, (struct sfs_str){ header.ptr, header.size })) {
		out->tree = *git_commit_tree_id(object);
		out->time = git_commit_time(object) * SFS_SECOND;
		if (git_commit_parentcount(object))
			out->parent = *git_commit_parent_id(object, 0);
	}
	git_buf_dispose(&header);
	git_commit_free(object);
	return sfs_git_check(result, repo->path);
}

static uint32_t dir_number(uint32_t n, size_t level)
{
	return level ? n / FAN_OUT % FAN_OUT : n / (FAN_OUT * FAN_OUT);
}

static void add_oid(struct sfs_buf *tree, const git_oid *oid)
{
	sfs_buf_putc(tree, '\0');
	sfs_buf_add(tree, oid->id, GIT_OID_RAWSZ);
}

/* Names rise with the numbers, so adding at the end leaves a tree in git's order. */
static void add_dir(struct sfs_buf *tree, uint32_t n, size_t level, const git_oid *oid)
{
	sfs_buf_printf(tree, "40000 %0*" PRIu32, level ? 2 : 3, dir_number(n, level));
	add_oid(tree, oid);
}

/* Takes the last entry, the directory that holds message `n`, off the tree at `level`. */
static bool take_last_dir(struct trees *trees, uint32_t n, size_t level)
{
	struct sfs_buf *tree = &trees->levels[level];
	struct sfs_buf entry = { 0 };

	add_dir(&entry, n, level, &trees->below[level]);

	const bool fits = tree->len >= entry.len;

	if (fits) {
		memcpy(trees->below[level].id, tree->data + tree->len - GIT_OID_RAWSZ,
		       GIT_OID_RAWSZ);
		sfs_buf_set_len(tree, tree->len - entry.len);
	}
	sfs_buf_release(&entry);
	return fits;
}

static int read_trees(struct trees *out, struct sfs_repo *repo, const struct sfs_turn *turn)
{
	for (size_t level = 0; turn->n && level < LEVELS; level++) {
		git_odb_object *tree = NULL;
		const int result = git_odb_read(&tree, repo->odb,
						level ? &out->below[level - 1] : &turn->tree);

		if (result)
			return sfs_git_check(result, repo->path);
		sfs_buf_add_str(&out->levels[level], sfs_object_str(tree));
		git_odb_object_free(tree);
		if (level < LEVELS - 1 && !take_last_dir(out, turn->n, level))
			return sfs_fail(EIO, "%s: a tree is damaged", repo->path);
	}
	return 0;
}

/* Closes the directories that the message before `n` filled up. */
static void close_full_dirs(struct trees *trees, uint32_t n)
{
	for (size_t level = LEVELS - 1, span = FAN_OUT; level && n % span == 0;
	     level--, span *= FAN_OUT) {
		add_dir(&trees->levels[level - 1], n - 1, level - 1, &trees->below[level - 1]);
		sfs_buf_clear(&trees->levels[level]);
	}
}

static int put_trees(git_oid *root, struct trees *trees, struct sfs_repo *repo,
		     const struct sfs_node *node, const git_oid *blob)
{
	struct sfs_buf *files = &trees->levels[LEVELS - 1];

	close_full_dirs(trees, node->n);
	sfs_buf_printf(files, "100644 %0*" PRIu32 "-%s.md", SFS_NUMBER_WIDTH, node->n,
		       sfs_role_name(node->item.role));
	add_oid(files, blob);

	int err = sfs_repo_put(root, repo, GIT_OBJECT_TREE, sfs_buf_str(files));

	for (size_t level = LEVELS - 1; !err && level--;) {
		struct sfs_buf *tree = &trees->levels[level];
		const size_t closed = tree->len;

		trees->below[level] = *root;
		add_dir(tree, node->n, level, root);
		err = sfs_repo_put(root, repo, GIT_OBJECT_TREE, sfs_buf_str(tree));
		sfs_buf_set_len(tree, closed);
	}
	return err;
}

/* Adds `label` and `text` as part of one line, unless that leaves nothing of the text. */
static bool add_labelled(struct sfs_buf *out, const char *label, struct sfs_str text,
			 size_t columns)
{
	const size_t start = out->len;

	sfs_buf_puts(out, label);
	if (sfs_utf8_add_line(out, sfs_utf8_clip(sfs_str_trim(text), PREVIEW_BYTES), columns))
		return true;
	sfs_buf_set_len(out, start);
	return false;
}

/* The text stays in the file. One line of it, behind the role, cannot be taken for a trailer. */
static void describe(struct sfs_buf *out, const struct sfs_message *message, const char *session,
		     const git_oid *prompt)
{
	const bool is_reply = message->role == SFS_ASSISTANT || message->role == SFS_TOOL;
	json_object *extra = NULL;

	sfs_buf_puts(out, sfs_role_name(message->role));
	if (!add_labelled(out, ": ", sfs_buf_str(&message->content), PREVIEW_COLUMNS) &&
	    message->calls.count)
		add_labelled(out, ": ", sfs_str(message->calls.items[0].name), PREVIEW_COLUMNS);
	sfs_buf_printf(out, "\n\nSession: %s\n", session);
	if (is_reply && !git_oid_is_zero(prompt))
		sfs_buf_printf(out, "Submission: %s\n", sfs_oid_text(prompt).text);
	if (message->extra && !sfs_json_parse(&extra, sfs_str(message->extra)) &&
	    add_labelled(out, "State: ", sfs_json_str(extra, "state"), STATE_COLUMNS))
		sfs_buf_putc(out, '\n');
	json_object_put(extra);
}

static int put_commit(struct sfs_turn *turn, const struct sfs_turn_writer *writer,
		      const struct sfs_node *node, const struct sfs_message *message)
{
	struct sfs_buf text = { 0 };

	turn->parent = turn->commit;
	turn->n = node->n;
	turn->path = path_hash(node);
	if (node->item.time)
		turn->time = node->item.time;
	describe(&text, message, writer->session, &turn->prompt);

	char *header = sfs_sprintf("sesfs %" PRIu32 " %s %s\n", turn->n,
				   sfs_hex(turn->path, PATH_DIGITS).text,
				   sfs_oid_text(&turn->prompt).text);
	const struct sfs_commit_text commit = {
		&turn->tree, &turn->parent, sfs_role_name(message->role),
		turn->time,  header,	    text.data
	};
	const int err = sfs_repo_put_commit(&turn->commit, writer->repo, &commit);

	free(header);
	sfs_buf_release(&text);
	return err;
}

static int put_message(struct sfs_turn *turn, struct trees *trees, struct sfs_turn_writer *writer,
		       const struct sfs_node *node)
{
	const struct sfs_node *before = sfs_path_last(node->parent);
	struct sfs_message message = { 0 };
	struct sfs_buf text = { 0 };
	git_oid blob;
	int err = sfs_graph_load(&message, writer->graph, node);

	writer->unreadable = err != 0;
	if (before && is_prompt(&before->item))
		turn->prompt = turn->commit;
	if (!err) {
		sfs_markdown_add(&text, &message, node->n);
		err = sfs_repo_put(&blob, writer->repo, GIT_OBJECT_BLOB,
				   sfs_str_skip(sfs_buf_str(&text), 1));
	}
	if (!err)
		err = put_trees(&turn->tree, trees, writer->repo, node, &blob);
	if (!err)
		err = put_commit(turn, writer, node, &message);
	sfs_buf_release(&text);
	sfs_message_release(&message);
	return err;
}

int sfs_turn_advance(struct sfs_turn *turn, struct sfs_turn_writer *writer,
		     const struct sfs_node *tip)
{
	struct sfs_nodes nodes = { 0 };
	struct trees trees = { 0 };

	sfs_path_messages(&nodes, sfs_path_message(tip, turn->n), tip);

	int err = nodes.count ? read_trees(&trees, writer->repo, turn) : 0;

	for (size_t i = 0; !err && i < nodes.count; i++)
		err = writer->stop && atomic_load(writer->stop)
			      ? sfs_fail(ECANCELED, "stopped")
			      : put_message(turn, &trees, writer, nodes.items[i]);
	for (size_t level = 0; level < LEVELS; level++)
		sfs_buf_release(&trees.levels[level]);
	free(nodes.items);
	return err;
}
