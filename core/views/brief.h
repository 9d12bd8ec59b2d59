/* A brief is the chat, with each call told in a line of the reply that made it. */
#ifndef SFS_VIEWS_BRIEF_H
#define SFS_VIEWS_BRIEF_H

#include "core/views/excerpt.h"

#define SFS_BRIEF_CHILDREN "children" /* the directory beside it that its links lead into */

/* If the excerpt is a brief, turns its calls and results into text, and so leaves only chat. */
void sfs_brief_flatten(struct sfs_excerpt *excerpt);

/* Makes `message` what sfs_message_in_chat() shows of it. */
void sfs_cut_to_chat(struct sfs_message *message);

#endif
