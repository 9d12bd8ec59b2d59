/* The export formats that are one file, and belong to no agent. */
#ifndef SFS_VIEWS_DOCUMENT_H
#define SFS_VIEWS_DOCUMENT_H

#include "core/session/session.h"
#include "core/views/excerpt.h"

struct sfs_document_format {
	const char *name;
	const char *ending; /* of the file's name */

	/* One is set: for a model service, for people, or for the whole session. */
	int (*write)(struct sfs_buf *out, struct sfs_export *export);
	void (*show)(struct sfs_buf *out, struct sfs_excerpt *excerpt);
	int (*write_whole)(struct sfs_buf *out, const struct sfs_session *session);
	const char *title;	/* with `show`: as people call it */
	bool links_attachments; /* they go in attachments/, beside the file */
};

/* Ends with a zeroed row. */
extern const struct sfs_document_format sfs_document_formats[];

const struct sfs_document_format *sfs_document_format_find(const char *name); /* or NULL */

/* Adds every message and state on the path to `tip`, with the attachments' bytes. */
int sfs_load_path(struct sfs_messages *out, const struct sfs_graph *graph,
		  const struct sfs_node *tip);

#endif
