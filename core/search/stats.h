/* Messages, tokens and cost over all sessions. What a fork or a save has copied counts once. */
#ifndef SFS_SEARCH_STATS_H
#define SFS_SEARCH_STATS_H

#include "core/catalog/catalog.h"

enum sfs_grouping {
	SFS_PER_DAY, /* in local time */
	SFS_PER_PROJECT,
	SFS_PER_AGENT,
	SFS_PER_MODEL,
	SFS_PER_WEEK,
	SFS_PER_MONTH,
	SFS_PER_SESSION, /* with its subagents */
	SFS_GROUPINGS
};

struct sfs_tally {
	char *name;
	uint64_t sessions, messages;
	struct sfs_usage usage; /* its cost as the agent recorded it, or else from the prices */
	uint64_t unpriced;	/* tokens that have neither */
	double estimated;	/* the part of the cost that is by list prices */
	uint64_t last_session;	/* private */
};

SFS_NAMED_ARRAY(sfs_tallies, struct sfs_tally);

struct sfs_stats {
	struct sfs_tally total;
	struct sfs_tallies groups[SFS_GROUPINGS]; /* periods in order, the rest by most tokens */
	size_t unreadable;			  /* sessions */
};

/* What to count. When zeroed, it is everything but the trash. */
struct sfs_stats_scope {
	struct sfs_period period;
	const char *project, *agent;
	sfs_progress_fn progress; /* may be NULL */
	void *context;
};

void sfs_stats_gather(struct sfs_stats *out, struct sfs_catalog *catalog,
		      struct sfs_stats_scope scope);
void sfs_stats_release(struct sfs_stats *stats);

static inline bool sfs_is_by_period(enum sfs_grouping grouping)
{
	return grouping == SFS_PER_DAY || grouping == SFS_PER_WEEK || grouping == SFS_PER_MONTH;
}

static inline uint64_t sfs_usage_tokens(const struct sfs_usage *usage)
{
	return usage->input + usage->output + usage->cache_read + usage->cache_write;
}

#endif
