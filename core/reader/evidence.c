#include "core/reader/evidence.h"

#include "core/message/patch.h"

static void set_prints(struct sfs_message *result, struct sfs_prints *before,
		       struct sfs_prints *after)
{
	result->prints.count = 0;
	sfs_prints_add_new(&result->prints, before, after);
	SFS_PUSH(&result->prints, (struct sfs_print){ 0 }); /* even no new line is an answer */
	free(before->items);
	free(after->items);
}

void sfs_result_add_evidence(struct sfs_message *result, json_object *holder,
			     struct sfs_evidence evidence)
{
	struct sfs_prints before = { 0 };
	struct sfs_prints after = { 0 };

	evidence.holder = json_object_get(holder);
	SFS_PUSH(&result->evidence, evidence);
	if (!evidence.path.len && evidence.after.data &&
	    (evidence.before.data || evidence.is_new)) {
		sfs_prints_add(&before, evidence.before);
		sfs_prints_add(&after, evidence.after);
		set_prints(result, &before, &after);
	}
}

void sfs_result_add_diff(struct sfs_message *result, struct sfs_str diff)
{
	struct sfs_prints before = { 0 };
	struct sfs_prints after = { 0 };
	struct sfs_edits hunks = { 0 };

	sfs_patch_read_unified(&hunks, diff, SFS_STR("file"));
	SFS_EACH (hunk, &hunks) {
		sfs_prints_add(&before, sfs_buf_str(&hunk->old));
		sfs_prints_add(&after, sfs_buf_str(&hunk->text));
	}
	if (hunks.count)
		set_prints(result, &before, &after);
	sfs_edits_release(&hunks);
}

static void copy_text(struct sfs_dossier *dossier, struct sfs_str *text)
{
	if (text->data)
		text->data = sfs_arena_copy(&dossier->memory, text->data, text->len);
}

void sfs_dossier_add(struct sfs_dossier *dossier, const struct sfs_message *result)
{
	if (!result->evidence.count)
		return;

	struct sfs_evidence_list *list = sfs_arena_alloc(&dossier->memory, sizeof(*list));

	*list = (struct sfs_evidence_list){ sfs_arena_alloc(
		&dossier->memory, result->evidence.count * sizeof(*list->items)) };
	SFS_EACH (evidence, &result->evidence) {
		struct sfs_evidence *copy = &list->items[list->count++];

		*copy = *evidence;
		copy->holder = NULL;
		copy_text(dossier, &copy->path);
		copy_text(dossier, &copy->before);
		copy_text(dossier, &copy->after);
	}
	sfs_map_put(&dossier->by_result, result->id, list);
}

const struct sfs_evidence_list *sfs_dossier_find(const struct sfs_dossier *dossier, sfs_id result)
{
	return sfs_map_get(&dossier->by_result, result);
}

void sfs_dossier_release(struct sfs_dossier *dossier)
{
	sfs_map_release(&dossier->by_result);
	sfs_arena_release(&dossier->memory);
}
