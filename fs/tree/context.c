/* The files of a position that an agent keeps its state in. */
#include "fs/tree/types.h"

#include "core/views/context_file.h"

static int render_context(struct sfs_text **out, struct sfs_scene *scene)
{
	return sfs_context_file(out, scene->state->graph, scene->at.tip,
				(enum sfs_style)scene->file->type->detail);
}

const struct sfs_file_type sfs_context_md_type = { "context.md", S_IFREG, .render = render_context,
						   .detail = SFS_MARKDOWN };
const struct sfs_file_type sfs_context_jsonl_type = { "context.jsonl", S_IFREG,
						      .render = render_context,
						      .detail = SFS_JSONL };
