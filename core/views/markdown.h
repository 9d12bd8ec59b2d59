/*
 * A message as Markdown: a heading, then parts, each after a blank line. The text of the message
 * needs no marker; every other part opens with a line such as "### [reasoning]". A line of a
 * message that would read as a heading, a marker or a link to an attachment gains a backslash.
 * A call's arguments and a tool's text stand between fences.
 */
#ifndef SFS_VIEWS_MARKDOWN_H
#define SFS_VIEWS_MARKDOWN_H

#include "core/session/graph.h"

/* Adds a blank line, the heading and the body. With an `n` of 0 the heading has no bracket. */
void sfs_markdown_add(struct sfs_buf *out, const struct sfs_message *message, uint32_t n);

/* A saved file may have been written by the first release, which had no fences. */
enum sfs_fencing {
	SFS_WITH_FENCES,
	SFS_BEFORE_FENCES
};

/* Adds the body alone, with no blank line before it. */
void sfs_markdown_add_body(struct sfs_buf *out, const struct sfs_message *message, uint32_t n,
			   enum sfs_fencing fencing);

/* Adds a call's arguments as people read them: a line or a block for each value. */
void sfs_markdown_add_arguments(struct sfs_buf *out, const struct sfs_call *call);

/* Such as 00012-3fa9c1d2.png. */
struct sfs_word sfs_attachment_name(const struct sfs_attachment *attachment, uint32_t n);

/* The rest is the grammar that rendering and parsing share. */

enum sfs_line_type {
	SFS_LINE_TEXT,
	SFS_LINE_HEADING,
	SFS_LINE_BAD_HEADING, /* a whole bracket after a role that is none */
	SFS_LINE_KIND,
	SFS_LINE_RESULT,
	SFS_LINE_ERROR,
	SFS_LINE_REASONING,
	SFS_LINE_REPLY,
	SFS_LINE_CALL,
	SFS_LINE_LINK,
};

struct sfs_markup {
	enum sfs_line_type type;
	enum sfs_role role;    /* of a heading */
	sfs_id id;	       /* of a heading, if it has one */
	enum sfs_kind kind;    /* of a kind's marker */
	struct sfs_str detail; /* what follows a marker; or a link's file name after the number */
};

struct sfs_markup sfs_markdown_classify(struct sfs_str line);

/* Whether `line` is markup behind one or more backslashes. */
bool sfs_markdown_is_escaped(struct sfs_str line);

/*
 * A fence is a line of backticks, longer than any run of them in the text that it holds. It has at
 * least four, which tells it from the three that a message's own code blocks have.
 */
size_t sfs_markdown_fence_len(struct sfs_str text);
size_t sfs_markdown_fence_on(struct sfs_str line); /* its length, or 0 if the line is no fence */
size_t sfs_markdown_longest_backticks(struct sfs_str text);
void sfs_markdown_add_backticks(struct sfs_buf *out, size_t count);

/* Adds "NAME (ID)", as it follows the marker of a call or a result. */
void sfs_markdown_add_tool(struct sfs_buf *out, const char *name, const char *id);

#endif
