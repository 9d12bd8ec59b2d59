/*
 * Choosing and ordering sessions, for `list` and `resume`. The sessions of all/ that are not hidden
 * have numbers, from 1 for the most recently active, which no filter or order changes.
 */
#ifndef SFS_ACTIONS_LIST_H
#define SFS_ACTIONS_LIST_H

#include "core/catalog/projects.h"

enum sfs_list_order {
	SFS_BY_UPDATED,
	SFS_BY_CREATED,
	SFS_BY_MESSAGES,
	SFS_BY_TITLE,
	SFS_BY_NAME
};

/* When zeroed, it asks for the numbered sessions in the order of their numbers. */
struct sfs_list_query {
	const char *text; /* in the title, name, first prompt or directory, in any letter case */
	const char *agent, *tag;
	const char *project;	  /* its name or its directory */
	const char *kind;	  /* finds hidden sessions too */
	struct sfs_period period; /* in which it has a message */
	bool all;		  /* hidden sessions and subagents too */
	bool trash;		  /* those in the trash instead */
	const char *first_cwd;	  /* the sessions of this directory come first */
	enum sfs_list_order order;
};

struct sfs_list_entry {
	const struct sfs_row *row;
	size_t number;	     /* or 0 */
	const char *project; /* or NULL */
};

/* Empty when zeroed. It owns all that its entries point to. */
struct sfs_list {
	struct sfs_list_entry *items;
	size_t count, capacity;
	struct sfs_rows rows;
	struct sfs_projects projects;
};

/* Replaces what `list` holds. Complete the catalog first, for this and the next. */
void sfs_list_find(struct sfs_list *list, struct sfs_catalog *catalog, struct sfs_list_query query);
struct sfs_card *sfs_numbered_session(struct sfs_catalog *catalog, uint64_t number); /* or NULL */
void sfs_list_release(struct sfs_list *list);

#endif
