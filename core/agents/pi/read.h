/* pi's records, for pi and for the agents that have added to them. */
#ifndef SFS_AGENTS_PI_READ_H
#define SFS_AGENTS_PI_READ_H

#include "core/agents/pi/pi.h"
#include "core/reader/said.h"

struct sfs_pi_reader;

/* One entry while it is read. The conversation's tip is its parent. */
struct sfs_pi_entry {
	struct sfs_pi_reader *reader;
	struct sfs_conversation *conversation;
	const json_object *json, *body; /* the second is its `message`, or NULL */

	struct sfs_message message;	  /* appended unless it stays empty */
	struct sfs_typed_command command; /* if it has a `lead`, the message stands for it */
	struct sfs_buf scratch;		  /* for `command` to borrow from */
};

/* What a relative does otherwise. Each member is optional. */
struct sfs_pi_dialect {
	/* True for a record that stands before the header. */
	bool (*read_preface)(struct sfs_conversation *conversation, const json_object *record);
	bool (*read_entry)(struct sfs_pi_entry *entry);	   /* false leaves it to pi's reading */
	void (*amend_message)(struct sfs_pi_entry *entry); /* after pi's reading of a `body` */
	bool (*attach_image)(struct sfs_pi_entry *entry, const json_object *block);
	bool (*keeps_tip)(const json_object *record); /* the entry does not become the leaf */
};

/* Set the first two fields, or only the first where there is no file; zero the rest. */
struct sfs_pi_reader {
	const struct sfs_pi_dialect *dialect;
	const struct sfs_source *source;

	uint64_t position; /* of the record, with the header as 0 */

	/* pi gives a version 1 file random ids on opening it, so ours come from the content. */
	bool began_without_ids;
	struct sfs_map starts; /* hash of an entry's id to the first message that it made */
};

/* Follows a file. */
int sfs_pi_read(struct sfs_conversation *conversation, const struct sfs_source *source,
		const struct sfs_pi_dialect *dialect);

/* For records from anywhere else. */
void sfs_pi_read_record(struct sfs_pi_reader *reader, struct sfs_conversation *conversation,
			const json_object *record);
void sfs_pi_reader_release(struct sfs_pi_reader *reader);

/* Adds text, image and call blocks to the entry's message. */
void sfs_pi_add_content(struct sfs_pi_entry *entry, const json_object *content);

/* Makes the entry's message a compaction without a summary. */
void sfs_pi_clear_context(struct sfs_pi_entry *entry);

struct sfs_usage sfs_pi_usage(const json_object *usage);

/* The id in TIME_ID.jsonl, whichever system the path is from. The caller frees it. */
char *sfs_pi_id_in_path(const char *path);

#endif
