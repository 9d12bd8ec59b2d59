#include "core/actions/survey.h"

#include "core/base/error.h"
#include "core/base/parallel.h"

struct surveyor {
	struct sfs_surveyed *out;
	struct sfs_mask *mask;
	struct sfs_findings found;
	struct sfs_map seen; /* the wordings of messages, and each with the values in it */
};

/* Takes what has been found as standing in `node`, or in the details if that is NULL. */
static void note_found(struct surveyor *self, const struct sfs_node *node)
{
	SFS_EACH (finding, &self->found)
		if (sfs_map_mark(&self->seen, sfs_hash_number(finding->key, sfs_node_id(node))))
			SFS_PUSH(&self->out->sightings,
				 ((struct sfs_sighting){ *finding, sfs_path_length(node),
							 sfs_node_id(node) }));
	self->found.count = 0;
}

static void survey_details(struct surveyor *self, const struct sfs_state *state)
{
	struct sfs_meta meta = { 0 };

	sfs_meta_copy(&meta, &state->meta);
	sfs_mask_meta(&meta, self->mask, &self->found);
	sfs_set_string(&self->out->name, meta.name);
	sfs_meta_release(&meta);
	SFS_EACH (ref, &state->refs) {
		char *text = sfs_sprintf("%s\n%s", ref->name, ref->note ? ref->note : "");

		sfs_mask_string(&text, self->mask, &self->found);
		free(text);
	}
	note_found(self, NULL);
}

static int survey_messages(struct surveyor *self, const struct sfs_state *state)
{
	struct sfs_nodes nodes = { 0 };
	struct sfs_map visited = { 0 };
	int err = 0;

	sfs_path_nodes(&nodes, NULL, state->current->tip);
	SFS_EACH (ref, &state->refs)
		sfs_path_nodes(&nodes, sfs_path_visit(&visited, state->current->tip, ref->tip),
			       ref->tip);
	SFS_EACH (node, &nodes) {
		struct sfs_message message = { 0 };

		if (err || !sfs_map_mark(&self->seen, sfs_node_wording(*node)))
			continue;
		err = sfs_graph_load_whole(&message, state->graph, *node);
		sfs_mask_message(&message, self->mask, &self->found);
		note_found(self, *node);
		sfs_message_release(&message);
	}
	sfs_map_release(&visited);
	free(nodes.items);
	return err;
}

static int survey_state(void *context, const struct sfs_state *state)
{
	struct sfs_surveyed *out = context;
	const struct sfs_config *config = sfs_catalog_config(sfs_card_catalog(out->card));
	struct surveyor self = { out, sfs_mask_new(config->settings, state->meta.cwd) };

	out->sightings.count = 0;
	survey_details(&self, state);

	const int err = survey_messages(&self, state);

	sfs_mask_drop(self.mask);
	free(self.found.items);
	sfs_map_release(&self.seen);
	return err;
}

static void survey_one(void *context, size_t index)
{
	struct sfs_surveyed *surveyed = &((struct sfs_survey *)context)->items[index];
	const int err = sfs_card_read(surveyed->card, survey_state, surveyed);

	if (err)
		surveyed->failure = sfs_strdup(sfs_error_text(err));
}

void sfs_survey(struct sfs_survey *out, struct sfs_catalog *catalog,
		const struct sfs_selection *selection)
{
	struct sfs_rows rows = { 0 };

	sfs_catalog_select(&rows, catalog, selection);
	SFS_EACH (row, &rows)
		SFS_PUSH(out, (struct sfs_surveyed){ row->card });
	sfs_rows_release(&rows);
	sfs_parallel(out->count, survey_one, out);
}

size_t sfs_survey_count(const struct sfs_survey *survey)
{
	struct sfs_map values = { 0 };
	size_t count = 0;

	SFS_EACH (surveyed, survey)
		SFS_EACH (sighting, &surveyed->sightings)
			count += sfs_map_mark(&values, sighting->finding.key);
	sfs_map_release(&values);
	return count;
}

void sfs_survey_release(struct sfs_survey *survey)
{
	SFS_EACH (surveyed, survey) {
		free(surveyed->name);
		free(surveyed->sightings.items);
		free(surveyed->failure);
	}
	free(survey->items);
	*survey = (struct sfs_survey){ 0 };
}

size_t sfs_count_secrets(struct sfs_card *card)
{
	struct sfs_survey survey = { 0 };

	SFS_PUSH(&survey, (struct sfs_surveyed){ card });
	survey_one(&survey, 0);

	const size_t count = sfs_survey_count(&survey);

	sfs_survey_release(&survey);
	return count;
}

size_t sfs_count_selected_secrets(const struct sfs_config *config,
				  const struct sfs_selection *selection)
{
	struct sfs_catalog *catalog = NULL;
	struct sfs_survey survey = { 0 };

	if (!sfs_catalog_open(&catalog, config))
		sfs_survey(&survey, catalog, selection);

	const size_t count = sfs_survey_count(&survey);

	sfs_survey_release(&survey);
	sfs_catalog_close(catalog);
	return count;
}
