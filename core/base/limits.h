/* Bounds on input, each far above real use. docs/reliability.md lists them for users. */
#ifndef SFS_BASE_LIMITS_H
#define SFS_BASE_LIMITS_H

#include <stddef.h>

#define SFS_MIB ((size_t)1 << 20)

#define SFS_RECORD_MAX (256 * SFS_MIB) /* one line, JSON document or message */
#define SFS_DRAFT_MAX (512 * SFS_MIB)  /* what one open file may have written */
#define SFS_NESTING_MAX 512	       /* levels of JSON */
#define SFS_NAME_MAX 200	       /* bytes in the name of a session, branch or tag */

#endif
