/* latest, recent/, by-id/ and a session's children/. */
#include "fs/tree/types.h"

#include "core/base/error.h"

enum {
	RECENT_MAX = 20
};

static const struct sfs_file_type link_type = { .kind = S_IFLNK };

static int find_path(char **out, const struct sfs_file *dir, struct sfs_card *card,
		     const char *inside)
{
	struct sfs_buf path = { 0 };
	struct sfs_row row = sfs_card_row(card);
	const bool is_listed = row.collection == SFS_ALL || row.collection == SFS_SUBAGENTS;

	if (is_listed) {
		for (; dir->parent; dir = dir->parent)
			sfs_buf_puts(&path, "../");
		sfs_buf_printf(&path, "%s/%s%s%s", sfs_collection_name(row.collection), row.name,
			       inside ? "/" : "", inside ? inside : "");
		*out = sfs_buf_detach(&path);
	}
	sfs_row_release(&row);
	return is_listed ? 0 : -ENOENT;
}

int sfs_link_to_session(struct sfs_file **out, struct sfs_file *dir, const char *name,
			struct sfs_card *card, const char *inside)
{
	char *target = NULL;
	const int err = find_path(&target, dir, card, inside);

	if (!err) {
		*out = sfs_file_new(dir, &link_type, name, name);
		(*out)->target = target;
		(*out)->dated_by = card;
	}
	return err;
}

/* From 1. */
static struct sfs_card *recent_at(const struct sfs_file *dir, uint64_t place)
{
	struct sfs_card *cards[RECENT_MAX];

	sfs_catalog_check_store(dir->tree->catalog);
	if (!place || place > RECENT_MAX ||
	    sfs_catalog_recent(cards, place, dir->tree->catalog) < place)
		return NULL;
	return cards[place - 1];
}

static bool has_latest(struct sfs_file *root)
{
	return recent_at(root, 1) != NULL;
}

static int find_latest(char **out, const struct sfs_basis *basis)
{
	return find_path(out, basis->file->parent, recent_at(basis->file, 1), NULL);
}

static int lookup_recent(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	uint64_t place = 0;

	if (name[0] == '0' || !sfs_str_to_number(sfs_str(name), &place))
		return -ENOENT;
	return sfs_link_to_session(out, dir, name, recent_at(dir, place), NULL);
}

static int list_recent(struct sfs_listing *out, struct sfs_file *dir)
{
	struct sfs_card *cards[RECENT_MAX];
	const size_t count = sfs_catalog_recent(cards, RECENT_MAX, dir->tree->catalog);

	for (size_t place = 1; place <= count; place++) {
		char *name = sfs_sprintf("%zu", place);

		sfs_listing_add(out, dir, S_IFLNK, name, name);
		free(name);
	}
	return 0;
}

static int lookup_id(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	struct sfs_card *card;

	if (!sfs_catalog_by_id(dir->tree->catalog, name))
		sfs_catalog_check_store(dir->tree->catalog);
	if (sfs_catalog_by_prefix(&card, dir->tree->catalog, name))
		return -ENOENT;
	return sfs_link_to_session(out, dir, name, card, NULL);
}

static int list_ids(struct sfs_listing *out, struct sfs_file *dir)
{
	struct sfs_rows rows = { 0 };

	sfs_catalog_rows(&rows, dir->tree->catalog);
	SFS_EACH (row, &rows)
		if (row->collection != SFS_TRASH)
			sfs_listing_add(out, dir, S_IFLNK, sfs_card_id(row->card),
					sfs_card_id(row->card));
	sfs_rows_release(&rows);
	return 0;
}

static bool is_child(const struct sfs_row *row, const struct sfs_file *dir)
{
	return row->summary && row->collection != SFS_TRASH && row->card != dir->card &&
	       sfs_same(row->summary->meta.parent, sfs_card_id(dir->card));
}

static int lookup_child(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	int err = -ENOENT;

	for (enum sfs_collection collection = SFS_ALL; err && collection <= SFS_SUBAGENTS;
	     collection++) {
		struct sfs_card *card = sfs_catalog_named(dir->tree->catalog, collection, name);
		struct sfs_row row = sfs_card_row(card);

		if (is_child(&row, dir))
			err = sfs_link_to_session(out, dir, name, card, NULL);
		sfs_row_release(&row);
	}
	return err;
}

static int list_children(struct sfs_listing *out, struct sfs_file *dir)
{
	struct sfs_rows rows = { 0 };

	sfs_catalog_rows(&rows, dir->tree->catalog);
	SFS_EACH (row, &rows)
		if (is_child(row, dir))
			sfs_listing_add(out, dir, S_IFLNK, row->name, row->name);
	sfs_rows_release(&rows);
	return 0;
}

static uint64_t shape_stamp(const struct sfs_file *dir)
{
	return sfs_catalog_shape(dir->tree->catalog);
}

const struct sfs_file_type sfs_latest_type = { "latest", S_IFLNK, .is_present = has_latest,
					       .find_target = find_latest };
const struct sfs_file_type sfs_recent_type = { "recent", S_IFDIR, .lookup = lookup_recent,
					       .list = list_recent };
const struct sfs_file_type sfs_by_id_type = { "by-id", S_IFDIR, .lookup = lookup_id,
					      .list = list_ids };
const struct sfs_file_type sfs_children_type = { ".children",		S_IFDIR,
						 SFS_UNLISTED,		.lookup = lookup_child,
						 .list = list_children, .stamp = shape_stamp };
