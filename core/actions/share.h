/* What `export` does: a position or a slice of it, masked or not, as a session or a document. */
#ifndef SFS_ACTIONS_SHARE_H
#define SFS_ACTIONS_SHARE_H

#include "core/catalog/catalog.h"
#include "core/views/document.h"

struct sfs_sharing {
	struct sfs_card *card;
	const char *position;
	const char *spec; /* NULL for the whole position */
	bool redacts;

	const struct sfs_document_format *document; /* or, if that is NULL, for this agent: */
	const struct sfs_agent *agent;
	const char *dir; /* NULL for no file, or for the agent's own directory */
	const char *cwd; /* of the agent's new session; NULL for the session's own */

	/* The results. The caller releases `export`, with the path written and the warnings. */
	struct sfs_export export;
	size_t secrets; /* how many different ones went out unmasked */
};

/* A document is also put in `out`. */
int sfs_share(struct sfs_buf *out, struct sfs_sharing *sharing);

#endif
