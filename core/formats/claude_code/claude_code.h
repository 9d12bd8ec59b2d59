/* Claude Code: projects/DIR/SESSION.jsonl, a tree of records linked by `parentUuid`. */
#ifndef SFS_FORMATS_CLAUDE_CODE_H
#define SFS_FORMATS_CLAUDE_CODE_H

#include "core/formats/format.h"

extern const struct sfs_format sfs_claude_code;

int sfs_claude_code_read(struct sfs_conversation *conversation, const struct sfs_source *source);

#endif
