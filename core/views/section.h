/* Private to core/views. A section is one message's heading and body in a saved Markdown file. */
#ifndef SFS_VIEWS_SECTION_H
#define SFS_VIEWS_SECTION_H

#include "core/views/markdown.h"

/*
 * Makes `message` say what `body` says. `message` is either empty but for its role, or loaded with
 * what `body` was rendered from; then no byte changes where the user changed nothing. `line` is the
 * number of the body's first line.
 */
int sfs_section_apply(struct sfs_message *message, bool is_loaded, struct sfs_str body,
		      uint64_t line);

/*
 * Takes from the loaded reply `message` the last parts that `body` lacks, as it does if the agent
 * added them after the file was read. Says whether there were any.
 */
bool sfs_section_rewind(struct sfs_message *message, struct sfs_str body);

/*
 * Whether `*text` starts with the lines of `rendered`, but for what editors do by themselves.
 * If so, they are taken off it.
 */
bool sfs_take_rendered(struct sfs_str *text, struct sfs_str rendered);

#endif
