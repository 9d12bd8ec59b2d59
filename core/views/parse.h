/*
 * Written text back into messages. All take UTF-8 that has passed sfs_check_text(), and fail with
 * -EINVAL and a sentence that starts with the line's number.
 */
#ifndef SFS_VIEWS_PARSE_H
#define SFS_VIEWS_PARSE_H

#include "core/session/write.h"

/* The `saved` argument of the three sfs_planner functions below, which turn a save into steps. */
struct sfs_saved {
	struct sfs_str text;
	uint32_t n; /* for the file of one message: its number */
};

int sfs_plan_transcript(struct sfs_steps *out, const struct sfs_state *state,
			const struct sfs_node *tip, const void *saved);
int sfs_plan_message(struct sfs_steps *out, const struct sfs_state *state,
		     const struct sfs_node *tip, const void *saved);
int sfs_plan_jsonl(struct sfs_steps *out, const struct sfs_state *state, const struct sfs_node *tip,
		   const void *saved);

/* For appends. Markdown copied from this session brings its calls and attachments along. */
int sfs_parse_transcript(struct sfs_messages *out, const struct sfs_state *state,
			 struct sfs_str text);
int sfs_parse_jsonl(struct sfs_messages *out, struct sfs_str text, uint64_t first_line);

/* These refuse what is not UTF-8, and a heading with an unknown role. */
int sfs_check_text(struct sfs_str text, uint64_t first_line);
int sfs_check_headings(struct sfs_str text, uint64_t first_line);

#endif
