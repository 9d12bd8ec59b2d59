/* What tokens cost: by the user's setting "prices", or else by the vendors' list prices. */
#ifndef SFS_SEARCH_PRICES_H
#define SFS_SEARCH_PRICES_H

#include "core/message/message.h"

#define SFS_PRICES_DATE "2026-10-15"

struct sfs_cost {
	double dollars;
	bool is_estimate;  /* it is by list prices */
	uint64_t unpriced; /* tokens that it leaves out */
};

/* `prices` is the setting, or NULL. Only a single request can be in a long-context tier. */
struct sfs_cost sfs_cost_of(const struct sfs_usage *usage, const char *model, bool is_one_request,
			    const json_object *prices);

#endif
