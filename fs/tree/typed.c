#include "fs/tree/typed.h"

#include "core/base/error.h"
#include "core/base/mounts.h"
#include "core/base/path.h"
#include "fs/tree/types.h"

char *sfs_mount_holding(char **inside, const char *path)
{
	char *real = realpath(path, NULL);
	char *mount_point = real ? sfs_mount_entered(real) : NULL;

	if (mount_point && inside)
		*inside = sfs_strdup(sfs_path_within(real, mount_point));
	free(real);
	return mount_point;
}

/*
 * A session can be named as another's id, and a store or an archive can hold one named `last`.
 * To guess which is meant could purge the wrong one.
 */
static int check_unambiguous(struct sfs_catalog *catalog, const char *word)
{
	struct sfs_card *meant = NULL; /* whatever the sessions are called */

	if (sfs_means_newest(word))
		sfs_catalog_recent(&meant, 1, catalog);
	else
		meant = sfs_catalog_by_id(catalog, word);
	for (enum sfs_collection each = SFS_ALL; meant && each <= SFS_TRASH; each++) {
		const struct sfs_card *named = sfs_catalog_named(catalog, each, word);

		if (named && named != meant)
			return sfs_fail(
				EINVAL,
				"\"%s\" could mean two sessions. Write %s/%s for the one of "
				"that name, or by-id/%s for the %s; `mv` renames a session",
				word, sfs_collection_name(each), word, sfs_card_id(meant),
				sfs_means_newest(word) ? "newest" : "other");
	}
	return 0;
}

static int find_card(struct sfs_card **out, struct sfs_catalog *catalog, const char *word)
{
	if (sfs_means_newest(word))
		return sfs_catalog_recent(out, 1, catalog)
			       ? 0
			       : sfs_fail(ENOENT, "there are no sessions yet");
	*out = sfs_catalog_named(catalog, SFS_ALL, word);
	if (!*out)
		*out = sfs_catalog_named(catalog, SFS_SUBAGENTS, word);
	if (!*out && !sfs_catalog_by_id(catalog, word))
		*out = sfs_catalog_named(catalog, SFS_TRASH, word);
	if (*out)
		return 0;

	/* The eight digits that end a name are the start of only some ids. */
	const int err = sfs_catalog_by_prefix(out, catalog, word);
	char *suffix = sfs_sprintf("-%s", word);

	for (enum sfs_collection each = SFS_ALL; err == -ENOENT && !*out && each <= SFS_SUBAGENTS;
	     each++)
		*out = sfs_catalog_named(catalog, each, suffix);
	free(suffix);
	return err == -ENOENT && *out ? 0 : err;
}

/* Writes `path` out in full, if its `first` part is not in the root but stands for a session. */
static int expand(char **out, struct sfs_tree *tree, const char *path, const char *first)
{
	struct sfs_file *top = NULL;
	struct sfs_card *card;

	if (!sfs_tree_walk(&top, tree, first, false)) {
		sfs_file_drop(top);
		*out = sfs_strdup(path);
		return 0;
	}

	const int err = find_card(&card, tree->catalog, first);

	if (err)
		return err;

	struct sfs_row row = sfs_card_row(card);

	*out = sfs_sprintf("%s/%s%s", sfs_collection_name(row.collection), row.name,
			   path + strlen(first));
	sfs_row_release(&row);
	return 0;
}

int sfs_tree_find(struct sfs_file **out, struct sfs_tree *tree, const char *path)
{
	char *first = sfs_strndup(path, strcspn(path, "/"));
	char *inside = NULL;
	int err = check_unambiguous(tree->catalog, first);

	*out = NULL;
	if (!err)
		free(sfs_mount_holding(&inside, path));
	if (!err && !inside)
		err = expand(&inside, tree, path, first);
	if (!err) {
		sfs_error_clear();
		err = sfs_tree_walk(out, tree, inside, true);
		if (err)
			sfs_fail_within(err, "%s", path);
	}
	free(inside);
	free(first);
	return err;
}
