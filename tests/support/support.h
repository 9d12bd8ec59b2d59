/* What every unit test includes. */
#ifndef SFS_TESTS_SUPPORT_H
#define SFS_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/base/buf.h"
#include "core/base/error.h"

/* Each test runs in a new directory that is also HOME, with no other variable of note set. */
int scratch_setup(void **state);
int scratch_teardown(void **state);

#define TEST(name) static void name(SFS_UNUSED void **state)
#define TEST_ENTRY(name) cmocka_unit_test_setup_teardown(name, scratch_setup, scratch_teardown)

/* Hands `text` to the running test, which frees it when it ends. */
const char *keep(char *text);

/* The absolute path of `relative` in the test's directory; kept. */
const char *scratch(const char *relative);

/* These make directories as needed. The `_json` forms turn each ' into ", to spare backslashes. */
void write_file(const char *relative, const char *text);
void write_bytes(const char *relative, struct sfs_str bytes);
void append_file(const char *relative, const char *text);
void write_json(const char *relative, const char *text);
void append_json(const char *relative, const char *text);
const char *json(const char *text);	     /* kept */
const char *read_file(const char *relative); /* kept */

/* A repeatable number below `bound`. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

void expect_ok(int err, const char *file, int line);
void expect_contains(const char *text, const char *part, bool wanted, const char *file, int line);

#define assert_ok(call) expect_ok(call, __FILE__, __LINE__)
#define assert_contains(text, part) expect_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) expect_contains(text, part, false, __FILE__, __LINE__)

/* Asserts the errno, and a part of the sentence that goes with it. */
#define assert_fails(call, code, part)                          \
	do {                                                    \
		assert_int_equal(call, -(code));                \
		assert_contains(sfs_error_text(-(code)), part); \
	} while (0)

#endif
