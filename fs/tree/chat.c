/* chat/ and index.tsv: the cheap ways into all sessions. Both repeat text, so both are unlisted. */
#include "fs/tree/types.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/catalog/projects.h"
#include "core/views/overview.h"

enum {
	CELL_COLUMNS = 255
};

static int render_chat(struct sfs_text **out, struct sfs_basis *basis)
{
	basis->mtime = basis->state->meta.updated;
	return sfs_whole_chat(out, basis->state);
}

static int lookup_chat(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	static const struct sfs_file_type chat = { .kind = S_IFREG, .render = render_chat };
	struct sfs_str stem = sfs_str(name);

	if (!sfs_str_take_end(&stem, ".md"))
		return -ENOENT;

	char *session = sfs_strndup(stem.data, stem.len);
	struct sfs_card *card = sfs_catalog_named(dir->tree->catalog, SFS_ALL, session);

	if (!card)
		card = sfs_catalog_named(dir->tree->catalog, SFS_SUBAGENTS, session);
	free(session);
	if (!card)
		return -ENOENT;
	*out = sfs_file_new(dir, &chat, name, sfs_card_id(card));
	(*out)->card = card;
	(*out)->position = sfs_strdup(SFS_HEAD);
	return 0;
}

static int list_chats(struct sfs_listing *out, struct sfs_file *dir)
{
	struct sfs_rows rows = { 0 };

	sfs_catalog_rows(&rows, dir->tree->catalog);
	SFS_EACH (row, &rows) {
		char *name = sfs_sprintf("%s.md", row->name);

		if (row->collection == SFS_ALL)
			sfs_listing_add(out, dir, S_IFREG, name, sfs_card_id(row->card));
		free(name);
	}
	sfs_rows_release(&rows);
	sfs_listing_sort(out);
	return 0;
}

static void add_cell(struct sfs_buf *out, const char *text, char end)
{
	sfs_utf8_add_line(out, sfs_str(text), CELL_COLUMNS);
	sfs_buf_putc(out, end);
}

static int compose_index(struct sfs_buf *out, struct sfs_basis *basis)
{
	struct sfs_projects projects = { 0 };
	struct sfs_rows rows = { 0 };

	sfs_catalog_check_store(basis->file->tree->catalog);
	sfs_tree_complete(basis->file->tree);
	sfs_catalog_rows(&rows, basis->file->tree->catalog);
	sfs_projects_find(&projects, &rows);
	sfs_buf_puts(out, "updated\tname\tagent\tproject\tgit_branch\tmessages\ttitle\n");
	SFS_EACH (row, &rows) {
		const struct sfs_meta *meta = &row->summary->meta;

		if (row->collection != SFS_ALL)
			continue;
		add_cell(out, sfs_time_seconds(meta->updated).text, '\t');
		add_cell(out, row->name, '\t');
		add_cell(out, meta->agent, '\t');
		add_cell(out, sfs_project_name(&projects, meta->cwd), '\t');
		add_cell(out, meta->git_branch, '\t');
		sfs_buf_printf(out, "%" PRIu32 "\t", meta->messages);
		add_cell(out, meta->title ? meta->title : meta->first_prompt, '\n');
	}
	if (rows.count)
		basis->mtime = rows.items[0].summary->meta.updated;
	sfs_projects_release(&projects);
	sfs_rows_release(&rows);
	return 0;
}

const struct sfs_file_type sfs_chat_type = { ".chat", S_IFDIR, SFS_UNLISTED | SFS_READ_ONLY,
					     .lookup = lookup_chat, .list = list_chats };
const struct sfs_file_type sfs_index_type = { ".index.tsv", S_IFREG, SFS_UNLISTED,
					      .compose = compose_index };
