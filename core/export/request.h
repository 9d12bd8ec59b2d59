/* A path as the body of a request to a model service, complete but for the choice of model. */
#ifndef SFS_EXPORT_REQUEST_H
#define SFS_EXPORT_REQUEST_H

#include "core/export/export.h"

/* Each adds one JSON object. `export` needs only `meta` and `messages`, and gains warnings. */
int sfs_openai_write(struct sfs_buf *out, struct sfs_export *export);
int sfs_anthropic_write(struct sfs_buf *out, struct sfs_export *export);

/* Whether both services take an attachment of this type. */
bool sfs_request_accepts(const struct sfs_attachment *attachment);

/* Adds the member "content", as Anthropic's blocks. The attachments must be accepted ones. */
void sfs_anthropic_put_content(struct sfs_buf *out, const struct sfs_message *message);

/* Reads either body, or a bare list of messages. The error gives the message's number. */
int sfs_request_read(struct sfs_messages *out, const json_object *body);

#endif
