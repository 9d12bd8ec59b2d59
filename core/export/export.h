/* Writing a path of messages as a new session of an agent's. */
#ifndef SFS_EXPORT_EXPORT_H
#define SFS_EXPORT_EXPORT_H

#include "core/base/json_template.h"
#include "core/message/meta.h"

/* Set the first four fields, which stay the caller's, and zero the rest. */
struct sfs_export {
	const struct sfs_meta *meta;

	/*
	 * The path from its first message, state included, with the attachments' bytes loaded.
	 * sfs_export_run() rewrites the list, so that an exporter may count on this:
	 * - there is at least one message, and no gap or state;
	 * - times are set, and never fall;
	 * - only replies have calls, and each reply has text, a call or an attachment;
	 * - a call's id is unique, its id and name are of [A-Za-z0-9_-], its arguments an object;
	 * - a reply is followed by one result for each call, in order, and there are no others;
	 * - a compaction's `retains` fits the list, parts no call from its result, and takes in no
	 *   other compaction.
	 */
	struct sfs_messages *messages;
	const char *root; /* the agent's directory, which need not exist */
	const char *cwd;  /* absolute; NULL for the session's own, or else the current one */

	/* sfs_export_run() sets these for the exporter. The last three may be NULL. */
	const char *target_name, *target_title; /* of the agent */
	sfs_time now;
	sfs_id tip;	 /* the last message of the path, in the session that it came from */
	char *directory; /* what `cwd` then points to: the real path, by which agents know it */
	char *provider, *model, *thinking_level; /* in force at the tip */

	/* The exporter sets these. */
	struct sfs_buf out;	/* the main file's text */
	struct sfs_buf details; /* for an agent that has them in a second file, or in an index */
	char *id;		/* starts as a new UUID */
	char *path;		/* of the main file */
	struct sfs_strings warnings;
	bool holds_thinking_level;
};

void sfs_export_release(struct sfs_export *export);

/* The rest is for exporters. */

/* All that sfs_export_run() does before it calls the exporter. -ENODATA if nothing is left. */
int sfs_export_prepare(struct sfs_export *export, const char *name, const char *title);

/* Adds a sentence to the warnings, unless it is there. */
void sfs_export_warn(struct sfs_export *export, const char *format, ...) SFS_PRINTF(2, 3);

#define SFS_SYSTEM_AS_USER "system messages; they are sent as the user's"

/* Warns that "AGENT cannot hold `what`". */
void sfs_export_cannot_hold(struct sfs_export *export, const char *what);

/* Replaces attachments by a note in the text, and warns. With NULL for `stays`, none stays. */
void sfs_export_drop_attachments(struct sfs_export *export, struct sfs_message *message,
				 bool (*stays)(const struct sfs_attachment *attachment));

/* For an agent without compaction: leaves the last summary, what it retains, and what follows. */
void sfs_export_cut_to_context(struct sfs_export *export);

/* For an agent that lists only sessions with a prompt: a stand-in, or NULL if there is a prompt. */
const char *sfs_export_stand_in(const struct sfs_export *export);

/* Whether the session is this agent's own, so that its provider and model mean something to it. */
bool sfs_export_is_native(const struct sfs_export *export);

/* Writes `out`, durably and never over another. Takes `path` over, as `export->path`. */
int sfs_export_write(struct sfs_export *export, char *path);

/* Adds one member: the attachment's bytes in base64, bare or as a data: URL. */
void sfs_export_put_base64(struct sfs_buf *out, const char *key,
			   const struct sfs_attachment *attachment);
void sfs_export_put_data_url(struct sfs_buf *out, const char *key,
			     const struct sfs_attachment *attachment);

/*
 * For a format with no field that can name another agent's session, and whose loader passes over
 * unknown ones: adds the member "sesfs", and reads it back from the object that holds it.
 */
void sfs_export_put_origin(struct sfs_buf *out, const struct sfs_export *export);
void sfs_export_read_origin(struct sfs_meta *meta, const json_object *object);

/*
 * Likewise for a format that cannot say that nobody typed a message of the user's: adds "sesfs" to
 * such a message, and reads it back. An exporter whose loader may refuse that warns instead.
 */
void sfs_export_mark_injected(struct sfs_buf *out, const struct sfs_message *message);
bool sfs_export_is_marked_injected(const json_object *object);
void sfs_export_warn_of_injected(struct sfs_export *export);

/* Adds the element {"type": type, key: text}, unless the text is empty. */
void sfs_export_put_block(struct sfs_buf *out, const char *type, const char *key,
			  const struct sfs_buf *text);

/* Adds the element {"type": type, "id", "name", arguments_key}. */
void sfs_export_put_call(struct sfs_buf *out, const char *type, const char *arguments_key,
			 const struct sfs_call *call);

#endif
