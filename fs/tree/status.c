#include "fs/tree/status.h"

#include <unistd.h>

static void set_count(json_object *object, const char *key, size_t count)
{
	sfs_json_set(object, key, json_object_new_uint64(count));
}

static json_object *describe_source(const struct sfs_source_report *source)
{
	json_object *object = json_object_new_object();
	json_object *skipped = json_object_new_array();
	json_object *unknown = json_object_new_object();

	sfs_json_set_text(object, "format", source->agent->name);
	sfs_json_set_text(object, "dir", source->dir);
	sfs_json_set(object, "exists", json_object_new_boolean(source->exists));
	sfs_json_set(object, "discovered", json_object_new_boolean(!source->chosen));
	set_count(object, "sessions", source->sessions);
	set_count(object, "subagents", source->subagents);
	set_count(object, "empty", source->empty);
	SFS_EACH (problem, &source->skipped) {
		json_object *entry = json_object_new_object();
		struct sfs_str cause = sfs_str(problem->cause);

		if (sfs_str_take(&cause, problem->path))
			sfs_str_take(&cause, ": ");
		sfs_json_set_text(entry, "path", problem->path);
		sfs_json_set_text(entry, "cause", cause.data);
		sfs_json_push(skipped, entry);
	}
	sfs_json_set(object, "skipped", skipped);
	SFS_EACH (type, &source->unknown)
		set_count(unknown, type->name, type->count);
	sfs_json_set(object, "unknown_types", unknown);
	return object;
}

static json_object *describe_index(struct sfs_index *index)
{
	const struct sfs_index_progress progress = sfs_index_progress(index);
	json_object *object = json_object_new_object();

	set_count(object, "indexed", progress.indexed);
	set_count(object, "total", progress.total);
	sfs_json_set(object, "complete",
		     json_object_new_boolean(progress.indexed == progress.total));
	return object;
}

json_object *sfs_status(struct sfs_catalog *catalog, struct sfs_index *index,
			const char *mount_point)
{
	const struct sfs_config *config = sfs_catalog_config(catalog);
	json_object *status = json_object_new_object();
	json_object *sources = json_object_new_array();
	struct sfs_report report;

	sfs_catalog_report(&report, catalog);
	sfs_json_set_text(status, "version", SESFS_VERSION);
	sfs_json_set_text(status, "store", config->store);
	sfs_json_set_text(status, "cache", config->cache);
	if (mount_point) {
		sfs_json_set_text(status, "mount", mount_point);
		set_count(status, "pid", (size_t)getpid());
		sfs_json_set(status, "read_only", json_object_new_boolean(config->read_only));
		sfs_json_set(status, "redacted", json_object_new_boolean(config->redacts));
		sfs_json_set_text(status, "watching", report.polling ? "polling" : "inotify");
	}
	set_count(status, "sessions", report.collected[SFS_ALL]);
	set_count(status, "subagents", report.collected[SFS_SUBAGENTS]);
	set_count(status, "trashed", report.collected[SFS_TRASH]);
	set_count(status, "unread", report.unread);
	sfs_json_set(status, "index", describe_index(index));
	SFS_EACH (source, &report.sources)
		sfs_json_push(sources, describe_source(source));
	sfs_json_set(status, "sources", sources);
	sfs_report_release(&report);
	return status;
}
