#include "tests/support/decoy.h"

#include "core/reader/decoder.h"
#include "tests/support/reading.h"

void expect_no_decoy_in(const char *path)
{
	struct sfs_buf bytes = { 0 };
	struct sfs_input input;
	size_t len;

	assert_ok(sfs_files_open(&input, NULL, path));
	assert_true(sfs_input_decode(&input) >= 0);
	do {
		len = bytes.len;
		assert_ok(input.read(input.state, &bytes, len, 1 << 20));
	} while (bytes.len > len);
	if (sfs_str_contains(sfs_buf_str(&bytes), DECOY))
		fail_msg("%s holds a login", path);
	sfs_input_close(&input);
	sfs_buf_release(&bytes);
}
