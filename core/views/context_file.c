#include "core/views/context_file.h"

#include "core/context/context.h"

int sfs_context_file(struct sfs_text **out, struct sfs_graph *graph, const struct sfs_node *tip,
		     enum sfs_style style)
{
	struct sfs_context context;
	const int err = sfs_context_find(&context, graph, tip);

	*out = NULL;
	if (!err) {
		*out = sfs_text_new(graph, style);
		if (context.prompt.content.len)
			sfs_text_add_message(*out, &context.prompt, 0);
		sfs_text_add_run(*out, context.opening.first, context.opening.last);
		sfs_text_add_run(*out, context.summary, context.summary);
		if (context.tasks.content.len)
			sfs_text_add_message(*out, &context.tasks, 0);
		SFS_EACH (run, &context.runs)
			sfs_text_add_run(*out, run->first, run->last);
	}
	sfs_context_release(&context);
	return err;
}
