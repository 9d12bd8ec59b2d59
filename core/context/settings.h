/* settings.json: the patches on a path, laid over one another. */
#ifndef SFS_CONTEXT_SETTINGS_H
#define SFS_CONTEXT_SETTINGS_H

#include "core/session/graph.h"

#define SFS_SYSTEM_PROMPT "system_prompt"
#define SFS_PROMPT_OVERRIDE "prompt_override"
#define SFS_CONSENT "automation_consent"

/* The caller releases `*out`, whatever these return. The second looks for the prompts alone. */
int sfs_settings_read(json_object **out, const struct sfs_graph *graph, const struct sfs_node *tip);
int sfs_settings_read_prompts(json_object **out, const struct sfs_graph *graph,
			      const struct sfs_node *tip);

/* The patch that turns `old` into `fresh`, for the caller to release. */
json_object *sfs_settings_diff(const json_object *old, const json_object *fresh);

/* The SFS_ITEM_SETS_ flags that `message` earns, beyond that of its kind. */
uint8_t sfs_settings_flags(const struct sfs_message *message);

#endif
