/* plan.json, here called the document: {plan?, contract?, tasks, archived?}. */
#ifndef SFS_CONTEXT_PLAN_H
#define SFS_CONTEXT_PLAN_H

#include "core/session/graph.h"

/* Gives an object with an array `tasks`, whatever it returns. The caller releases it. */
int sfs_plan_read(json_object **out, const struct sfs_graph *graph, const struct sfs_node *tip);

struct sfs_task_counts {
	size_t total, pending, in_progress, completed, cancelled;
};

struct sfs_task_counts sfs_plan_count(const json_object *document);

const char *sfs_plan_goal(const json_object *document);	  /* NULL if there is no plan */
const char *sfs_plan_status(const json_object *document); /* likewise */
bool sfs_plan_status_is_live(const char *status);     /* there is a plan, and it has not ended */
bool sfs_plan_is_active(const json_object *document); /* it is live, or a task is open */
bool sfs_task_is_open(const json_object *task);

/* Adds the reminder that tells a model its open tasks; nothing unless the plan is active. */
void sfs_plan_add_reminder(struct sfs_buf *out, const json_object *document);
bool sfs_is_reminder(struct sfs_str text);

/* Adds plan.md; nothing if the document is empty. */
void sfs_plan_add_checklist(struct sfs_buf *out, const json_object *document);

#endif
