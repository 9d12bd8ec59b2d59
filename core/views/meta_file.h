/* meta.json, out and back in. */
#ifndef SFS_VIEWS_META_FILE_H
#define SFS_VIEWS_META_FILE_H

#include "core/session/state.h"

/* Adds the members that `list --json` shows, which are known without loading the session. */
void sfs_meta_put_summary(struct sfs_buf *out, const struct sfs_meta *meta);

int sfs_meta_file_render(struct sfs_buf *out, const struct sfs_state *state);

/* Gives the fields that a save may change, for sfs_session_set_meta(). The caller releases them. */
int sfs_meta_file_parse(json_object **out, struct sfs_str text);

#endif
