/* Where credentials stand in sessions. */
#ifndef SFS_ACTIONS_SURVEY_H
#define SFS_ACTIONS_SURVEY_H

#include "core/catalog/catalog.h"
#include "core/secrets/mask.h"

struct sfs_sighting {
	struct sfs_finding finding;
	uint32_t n; /* with `id`, the message; both are 0 for the session's details and notes */
	sfs_id id;
};

struct sfs_surveyed {
	struct sfs_card *card;
	char *name; /* as a masked mount has it, since the usual one may be made from a secret */
	SFS_ARRAY(struct sfs_sighting) sightings; /* on every branch; each value once a message */
	char *failure;				  /* why it could not be read, or NULL */
};

SFS_NAMED_ARRAY(sfs_survey, struct sfs_surveyed);

/* Fills the empty `out` with one for each selected session, on all cores. */
void sfs_survey(struct sfs_survey *out, struct sfs_catalog *catalog,
		const struct sfs_selection *selection);
size_t sfs_survey_count(const struct sfs_survey *survey); /* of different values */
void sfs_survey_release(struct sfs_survey *survey);

/* The same count for one session, without its subagents. */
size_t sfs_count_secrets(struct sfs_card *card);

/* The same from a catalog of its own; 0 if that cannot be opened. */
size_t sfs_count_selected_secrets(const struct sfs_config *config,
				  const struct sfs_selection *selection);

#endif
