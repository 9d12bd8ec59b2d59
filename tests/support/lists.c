#include "tests/support/lists.h"

const char *with_commas(const char *const *pieces)
{
	struct sfs_buf text = { 0 };

	for (; *pieces; pieces++)
		sfs_buf_printf(&text, "%s%s", text.len ? "," : "", *pieces);
	return keep(sfs_buf_detach(&text));
}
