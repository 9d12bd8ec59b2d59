/*
 * What an open file shows as its session changes: all that it has shown so far, and more.
 *
 * An agent writes a reply in pieces. In Markdown each piece lengthens the text, but a line of JSON
 * cannot be lengthened. So a reply's line is held back until the reply has settled: a message
 * follows it, or the agent has left it alone. A last message that changes after all is shown again.
 */
#ifndef SFS_VIEWS_FOLLOW_H
#define SFS_VIEWS_FOLLOW_H

#include "core/views/text.h"

/* Notes, on the text of a path that is being built, that an agent last wrote to it at `written`. */
void sfs_text_note_agent(struct sfs_text *text, sfs_time written);

/* How many milliseconds from now the last message of `fresh` is still held back from followers. */
int64_t sfs_text_delay(const struct sfs_text *fresh);

/*
 * What a reader of `old` goes on with now that the file is `fresh`: a text that starts with all of
 * `old`, and has whatever was appended. That is `fresh` itself if it only grew and nothing is held
 * back. The caller drops it.
 */
struct sfs_text *sfs_text_follow(struct sfs_text *old, struct sfs_text *fresh);

/* Whether `fresh` is a path that still has the last message of `old`, so that more may follow. */
bool sfs_text_leads_to(const struct sfs_text *old, const struct sfs_text *fresh);

#endif
