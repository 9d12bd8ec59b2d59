/* A path as the body of a request to a model service, complete but for the choice of model. */
#ifndef SFS_FORMATS_REQUEST_H
#define SFS_FORMATS_REQUEST_H

#include "core/formats/export.h"

/* Each adds one JSON object. `export` needs only `meta` and `messages`, and gains warnings. */
int sfs_openai_write(struct sfs_buf *out, struct sfs_export *export);
int sfs_anthropic_write(struct sfs_buf *out, struct sfs_export *export);

/* Reads either body, or a bare list of messages. The error gives the message's number. */
int sfs_request_read(struct sfs_messages *out, const json_object *body);

#endif
