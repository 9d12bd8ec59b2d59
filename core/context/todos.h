/* Private to core/context: the calls with which other agents keep their to-do lists. */
#ifndef SFS_CONTEXT_TODOS_H
#define SFS_CONTEXT_TODOS_H

#include "core/message/message.h"

enum sfs_todo_effect {
	SFS_TODO_NONE,
	SFS_TODO_AMENDS,
	SFS_TODO_REPLACES
};

enum sfs_todo_effect sfs_todos_effect(const struct sfs_message *reply);

/* Applies the calls of `reply` to an array of tasks in the shape of plan.json. */
void sfs_todos_apply(json_object *tasks, const struct sfs_message *reply);

#endif
