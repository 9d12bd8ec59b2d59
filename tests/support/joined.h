/* For a fixture of many records, each of which a macro writes. */
#ifndef SFS_TESTS_JOINED_H
#define SFS_TESTS_JOINED_H

#include "tests/support/support.h"

/* The texts, one after another; kept. The list ends with NULL. */
const char *joined(const char *const *texts);

#define JOINED(...) joined((const char *const[]){ __VA_ARGS__, NULL })

#endif
