/* The files of a position that hold an agent's context, settings and plan. */
#include "fs/tree/types.h"

#include "core/base/error.h"
#include "core/context/compact.h"
#include "core/context/insights.h"
#include "core/context/plan.h"
#include "core/context/save.h"
#include "core/views/context_file.h"

static int render_context(struct sfs_text **out, struct sfs_basis *basis)
{
	return sfs_context_file(out, basis->state->graph, basis->at.tip,
				(enum sfs_style)basis->file->type->detail);
}

static int compose_document(struct sfs_buf *out, struct sfs_basis *basis)
{
	const struct sfs_file_type *type = basis->file->type;
	json_object *document;
	const int err = sfs_document_read(&document, basis->state->graph, basis->at.tip,
					  (enum sfs_kind)type->detail);

	(type == &sfs_checklist_type ? sfs_plan_add_checklist : sfs_json_add_pretty)(out, document);
	json_object_put(document);
	return err;
}

static int save_document(const struct sfs_writing *writing)
{
	return sfs_document_save(writing->session, writing->file->position,
				 (enum sfs_kind)writing->file->type->detail, writing->text,
				 writing->prior);
}

static int compose_insights(struct sfs_buf *out, struct sfs_basis *basis)
{
	basis->mtime = basis->state->changed;
	return sfs_insights_write(out, basis->state, basis->at);
}

int sfs_compact_after_append(const struct sfs_writing *writing)
{
	const char *branch = writing->prior->branch;
	const int err = branch ? sfs_compact_if_due(writing->session, branch) : 0;

	return err ? sfs_fail_within(err, "the message was taken, but compaction failed") : 0;
}

const struct sfs_file_type sfs_context_md_type = { "context.md", S_IFREG, .render = render_context,
						   .detail = SFS_MARKDOWN };
const struct sfs_file_type sfs_context_jsonl_type = { "context.jsonl", S_IFREG,
						      .render = render_context,
						      .detail = SFS_JSONL };
const struct sfs_file_type sfs_settings_type = { "settings.json",	S_IFREG,
						 SFS_SAVES_OBJECT,	.compose = compose_document,
						 .save = save_document, .detail = SFS_SETTINGS };
const struct sfs_file_type sfs_plan_type = { "plan.json",	    S_IFREG,
					     SFS_SAVES_OBJECT,	    .compose = compose_document,
					     .save = save_document, .detail = SFS_PLAN };
const struct sfs_file_type sfs_checklist_type = { "plan.md", S_IFREG, .compose = compose_document,
						  .detail = SFS_PLAN };
const struct sfs_file_type sfs_insights_type = { "insights.md", S_IFREG,
						 .compose = compose_insights };
