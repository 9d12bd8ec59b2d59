/* OpenCode: rows of opencode.db, trees of JSON files, or a document for `opencode import`. */
#ifndef SFS_AGENTS_OPENCODE_OPENCODE_H
#define SFS_AGENTS_OPENCODE_OPENCODE_H

#include "core/agents/agent.h"
#include "core/reader/database.h"

extern const struct sfs_agent sfs_opencode;
extern const struct sfs_database sfs_opencode_database;

extern const struct sfs_tool sfs_opencode_tools[];

#define SFS_OPENCODE_STORAGE "storage/session/*/*.json"

/* What OpenCode and each of its forks calls its databases. */
struct sfs_opencode_store {
	const struct sfs_agent *agent;
	const char *databases[2];   /* patterns, the newest first */
	const char *variable;	    /* that names another, or NULL */
	const char *usual_database; /* only for resuming */
};

/* For a descriptor's second directory, its layout's amend(), its read() and its resume's amend().
 */
char *sfs_opencode_chosen_dir(const struct sfs_opencode_store *store);
void sfs_opencode_scan(struct sfs_scan *scan, const struct sfs_opencode_store *store);
int sfs_opencode_read(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_opencode_lead_to_session(struct sfs_launch *launch, const struct sfs_opencode_store *store);

int sfs_opencode_export(struct sfs_export *export);

/* Gives a session in a tree of files a version, and watches its folders if it is in use. */
void sfs_opencode_set_version(struct sfs_scan *scan, struct sfs_source *source, const char *id);
int sfs_opencode_read_files(struct sfs_conversation *conversation, const struct sfs_source *source);

/* Turns objects into messages, wherever they were stored. Set the first field; zero the rest. */
struct sfs_opencode_reader {
	struct sfs_conversation *conversation;
	json_object *revert;
	bool reverted;
	bool is_early;	    /* begun before 1.2, when `output` took in the reasoning */
	bool follows_shell; /* the last prompt says that the user ran the next call */
	sfs_id revert_tip;
	sfs_id retained_from; /* named by the compaction that awaits its summary */
};

/* Call these in this order. Each object has its "id", and stays the caller's. */
void sfs_opencode_begin(struct sfs_opencode_reader *reader, const json_object *session);
void sfs_opencode_message(struct sfs_opencode_reader *reader, const json_object *info,
			  const json_object *parts);
void sfs_opencode_message_v2(struct sfs_opencode_reader *reader, const json_object *row);
void sfs_opencode_end(struct sfs_opencode_reader *reader);

#endif
