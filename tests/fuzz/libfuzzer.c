/* Fuzzes the target that $SESFS_FUZZ names. Give it absolute paths: it changes directory. */
#include "tests/fuzz/fuzz.h"

#include "core/base/path.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char *target;

	if (!target) {
		target = sfs_strdup(sfs_env("SESFS_FUZZ"));
		REQUIRE(target);
		fuzz_start();
	}
	fuzz_run(target, (struct sfs_str){ (const char *)data, size });
	return 0;
}
