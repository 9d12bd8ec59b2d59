/* Private to core/context: the names in a text that a summary should repeat. */
#ifndef SFS_CONTEXT_IDENTIFIERS_H
#define SFS_CONTEXT_IDENTIFIERS_H

#include "core/base/str.h"

/*
 * Adds those that `found` lacks until it has `most`: spans in backticks, then paths, then slash
 * commands, then #numbers, commit hashes and CONSTANTS.
 */
void sfs_find_identifiers(struct sfs_strings *found, struct sfs_str text, size_t most);

#endif
