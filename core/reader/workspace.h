/* How VS Code and its forks name the folder that a window has open. */
#ifndef SFS_READER_WORKSPACE_H
#define SFS_READER_WORKSPACE_H

#include "core/base/json.h"

/*
 * The decoded path in a URI such as file:///a%20b or vscode-remote://host/a, or NULL if it has
 * none. The caller frees it.
 */
char *sfs_uri_path(struct sfs_str uri);

/* The folder that a workspace.json names, or NULL. The caller frees it. */
char *sfs_workspace_folder(const json_object *workspace);

#endif
