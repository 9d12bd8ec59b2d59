/* Rewriting a damaged journal, which nothing else ever does. */
#ifndef SFS_JOURNAL_REPAIR_H
#define SFS_JOURNAL_REPAIR_H

#include <stdint.h>

struct sfs_repair {
	uint64_t restored; /* lines in which one changed byte was found and put right */
	uint64_t dropped;  /* damaged lines that were left out */
	uint64_t lost;	   /* missing entries, which the journal now marks as lost */
	char *original;	   /* the path of the damaged file, or NULL; the caller frees it */
};

/* Safe beside readers and writers. A journal that it cannot improve is left alone. */
int sfs_journal_repair(struct sfs_repair *out, const char *path);

#endif
