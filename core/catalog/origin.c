#include "core/catalog/origin.h"

#include "core/catalog/projects.h"

/* A reader elsewhere has no other project to tell it from. */
static char *find_project(void *card, const struct sfs_mask *mask)
{
	struct sfs_row row = sfs_card_row(card);
	const struct sfs_rows alone = { &row, row.summary != NULL };
	struct sfs_projects projects = { 0 };

	sfs_projects_find(&projects, &alone);

	char *dir =
		sfs_strdup(sfs_project_dir(&projects, row.summary ? row.summary->meta.cwd : NULL));

	if (mask)
		sfs_mask_string(&dir, mask, NULL);

	char *name = dir ? sfs_project_short_name(dir) : NULL;

	free(dir);
	sfs_projects_release(&projects);
	sfs_row_release(&row);
	return name;
}

static void find_subagents(struct sfs_states *out, void *card)
{
	struct sfs_rows rows = { 0 };

	sfs_catalog_find_inner(sfs_card_catalog(card));
	sfs_catalog_rows(&rows, sfs_card_catalog(card));
	SFS_EACH (row, &rows) {
		struct sfs_state *state;

		if (row->collection == SFS_SUBAGENTS &&
		    sfs_same(row->summary->meta.parent, sfs_card_id(card)) &&
		    !sfs_card_state(&state, row->card))
			SFS_PUSH(out, state);
	}
	sfs_rows_release(&rows);
}

struct sfs_origin sfs_card_origin(struct sfs_card *card, const struct sfs_state *state,
				  const struct sfs_node *tip)
{
	const struct sfs_config *config = sfs_catalog_config(sfs_card_catalog(card));

	return (struct sfs_origin){
		state, tip, config->settings, find_project, find_subagents, card
	};
}
