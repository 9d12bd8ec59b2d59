/*
 * A session's details. Its first prompt is cut short, and its topic is words picked out of a title
 * or a prompt, so either may hold a piece of a secret that no rule would know any more.
 */
#include "core/secrets/mask.h"

#include <ctype.h>

#include "core/message/place.h"
#include "core/message/renaming.h"

/* Up to the first ASCII character of the last word, since some scripts have no blanks. */
static struct sfs_str without_last_word(struct sfs_str text)
{
	const char *blank = memrchr(text.data, ' ', text.len);
	size_t len = blank ? (size_t)(blank - text.data) + 1 : 0;

	while (len < text.len && !isascii(text.data[len]))
		len++;
	return sfs_str_trim_end(sfs_str_head(text, len));
}

/* Drops the word that an ellipsis has cut, and masks the rest. */
static void mask_cut_line(char **line, const struct sfs_mask *mask, struct sfs_findings *found)
{
	struct sfs_str text = sfs_str(*line);
	struct sfs_buf masked = { 0 };

	if (!text.len)
		return;

	const bool is_cut = sfs_str_take_end(&text, "…") || sfs_str_take_end(&text, "...");

	sfs_buf_add_str(&masked, is_cut ? without_last_word(text) : text);
	sfs_mask_joined(&masked, mask, found);
	sfs_buf_puts(&masked, is_cut ? "…" : "");
	free(*line);
	*line = sfs_buf_detach(&masked);
}

/* Whether each word of the topic can be read in the masked title or first prompt anyway. */
static bool is_topic_shown(const struct sfs_meta *meta)
{
	struct sfs_str words = sfs_str(meta->topic);
	bool is_shown = true;

	for (struct sfs_str word; is_shown && sfs_str_split(&words, '-', &word);) {
		char *wanted = sfs_strndup(word.data, word.len);

		is_shown = (meta->title && strcasestr(meta->title, wanted)) ||
			   (meta->first_prompt && strcasestr(meta->first_prompt, wanted));
		free(wanted);
	}
	return is_shown;
}

void sfs_mask_meta(struct sfs_meta *meta, const struct sfs_mask *mask, struct sfs_findings *found)
{
	char **const texts[] = { &meta->source,	    &meta->cwd,	       &meta->resume_dir,
				 &meta->git_branch, &meta->git_commit, &meta->user,
				 &meta->model,	    &meta->provider,   &meta->kind,
				 &meta->fork_reason };

	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		sfs_mask_string(texts[i], mask, found);
	SFS_EACH (tag, &meta->tags)
		sfs_mask_string(tag, mask, found);
	SFS_EACH (path, &meta->effects.files)
		sfs_mask_string(path, mask, NULL);
	SFS_EACH (url, &meta->effects.pull_requests)
		sfs_mask_string(url, mask, NULL);
	mask_cut_line(&meta->title, mask, found);
	mask_cut_line(&meta->first_prompt, mask, NULL);
	sfs_set_string(&meta->preview, NULL); /* an agent cut it from a prompt, who knows where */
	if (!is_topic_shown(meta)) {
		sfs_meta_forget_topic(meta);
		sfs_meta_note_words(meta, sfs_str(meta->first_prompt));
	}
	if (sfs_mask_string(&meta->name, mask, NULL))
		sfs_set_string(&meta->name, NULL);
	sfs_meta_renew_name(meta);
}

void sfs_mask_place_name(char **name, const struct sfs_mask *mask)
{
	struct sfs_str rest = sfs_str(*name);
	const bool is_outside =
		sfs_str_starts(rest, SFS_OUTSIDE "/") && sfs_str_take(&rest, SFS_OUTSIDE);
	char *path = sfs_strdup(rest.data);

	if (sfs_mask_string(&path, mask, NULL)) {
		free(*name);
		*name = sfs_sprintf("%s%s", is_outside ? SFS_OUTSIDE "/" : "",
				    path + (*path == '/'));
	}
	free(path);
}
