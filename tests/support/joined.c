#include "tests/support/joined.h"

const char *joined(const char *const *texts)
{
	struct sfs_buf all = { 0 };

	for (; *texts; texts++)
		sfs_buf_puts(&all, *texts);
	return keep(sfs_buf_detach(&all));
}
