/* Private to core/journal. */
#ifndef SFS_MESSAGE_MESSAGE_FIELDS_H
#define SFS_MESSAGE_MESSAGE_FIELDS_H

#include "core/message/message.h"

/* Reads the simple fields that a stored and a written message have in common. */
void sfs_message_read_fields(struct sfs_message *out, const json_object *object);

#endif
