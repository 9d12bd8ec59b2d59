/* Private to core/journal. */
#ifndef SFS_JOURNAL_MESSAGE_FIELDS_H
#define SFS_JOURNAL_MESSAGE_FIELDS_H

#include "core/journal/message.h"

/* Reads the simple fields that a stored and a written message have in common. */
void sfs_message_read_fields(struct sfs_message *out, const json_object *object);

#endif
