/* Putting a fixture's JSON together from pieces. What these return is kept until the test ends. */
#ifndef SFS_TESTS_LISTS_H
#define SFS_TESTS_LISTS_H

#include "tests/support/support.h"

const char *with_commas(const char *const *pieces); /* which end with NULL */

#define LIST(...) with_commas((const char *[]){ __VA_ARGS__, NULL })
#define PIECE(...) keep(sfs_sprintf(__VA_ARGS__))

#endif
