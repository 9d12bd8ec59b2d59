/* An event only ever means "look again": what has changed is found out by looking. */
#include "core/catalog/private.h"

#include <fnmatch.h>
#include <poll.h>
#include <stdalign.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/mounts.h"
#include "core/base/path.h"

enum {
	GATHER_MS = 10, /* lets a burst of events end */
	POLL_MS = 3000, /* between scans when inotify has run out */
	SAVE_MS = 5000, /* of quiet before the summaries are saved */
	RECHECK_FIRST_MS = 50,
	RECHECK_LAST_MS = 3200,
	EVENT_BYTES = 64 * 1024,
	NAME_EVENTS = IN_ONLYDIR | IN_CREATE | IN_MOVED_TO | IN_MOVE_SELF,
	ALL_EVENTS = NAME_EVENTS | IN_DELETE | IN_MOVED_FROM | IN_MODIFY | IN_DELETE_SELF,
	FILE_EVENTS = IN_MODIFY | IN_MOVE_SELF | IN_DELETE_SELF,
};

/* Why a directory is watched. */
struct interest {
	enum {
		IN_ROOT,
		IN_STORE,
		IN_PROJECT
	} place;
	struct sfs_root *root;
	char *dir;
	char *awaited; /* if set, only the coming of this name matters */
};

struct watched {
	SFS_ARRAY(struct interest) interests;
};

struct touched_file {
	struct sfs_root *root;
	char *path;
};

/* What a burst of events calls for. */
struct news {
	SFS_ARRAY(struct touched_file) files;
	struct sfs_strings journals, projects;
	struct sfs_map seen;
	bool store, everything;
};

struct sfs_watch {
	struct sfs_catalog *catalog;
	int inotify, wake, read_ahead_done;
	struct sfs_worker watcher, reader; /* each job runs once */
	atomic_bool polling;

	pthread_mutex_t lock;
	struct sfs_map by_descriptor;
};

static void add_interest(struct sfs_watch *watch, int descriptor, struct interest wanted)
{
	struct sfs_map_slot *slot = sfs_map_insert(&watch->by_descriptor, (uint64_t)descriptor);
	struct watched *watched = slot->pointer ? slot->pointer : sfs_alloc(sizeof(*watched));

	slot->pointer = watched;
	SFS_EACH (known, &watched->interests) {
		if (known->place == wanted.place && known->root == wanted.root &&
		    sfs_same(known->awaited, wanted.awaited)) {
			sfs_set_string(&known->dir, wanted.dir); /* it may have been moved */
			return;
		}
	}
	wanted.dir = sfs_strdup(wanted.dir);
	wanted.awaited = sfs_strdup(wanted.awaited);
	SFS_PUSH(&watched->interests, wanted);
}

/* False if the directory, or without IN_ONLYDIR the file, is not there. */
static bool try_watch(struct sfs_watch *watch, struct interest interest, uint32_t events)
{
	pthread_mutex_lock(&watch->lock);

	const int descriptor =
		inotify_add_watch(watch->inotify, interest.dir, IN_MASK_ADD | events);
	const int cause = descriptor < 0 ? errno : 0;

	if (descriptor >= 0)
		add_interest(watch, descriptor, interest);
	pthread_mutex_unlock(&watch->lock);
	if ((cause == ENOSPC || cause == ENOMEM || cause == EBADF) &&
	    !atomic_exchange(&watch->polling, true))
		sfs_watch_wake(watch);
	return cause != ENOENT && cause != ENOTDIR;
}

static uint32_t events_for(const struct interest *interest)
{
	const char *written_in = interest->root ? interest->root->agent->layout.written_in : NULL;

	if (interest->awaited)
		return NAME_EVENTS;
	return written_in && fnmatch(written_in, interest->dir, 0) ? ALL_EVENTS & ~IN_MODIFY
								   : ALL_EVENTS;
}

/* For a directory that is not there yet, watches for its name in the nearest that is. */
static void watch_for(struct sfs_watch *watch, struct interest interest)
{
	const uint32_t events = events_for(&interest);

	if (try_watch(watch, interest, events) || sfs_same(interest.dir, "/"))
		return;

	struct interest above = interest;

	above.dir = sfs_path_parent(interest.dir);
	above.awaited = sfs_strdup(sfs_path_name(interest.dir));
	watch_for(watch, above);
	try_watch(watch, interest, events); /* it may have come meanwhile */
	free(above.dir);
	free(above.awaited);
}

/* A directory hears nothing when one above it is moved, so each of those is asked about itself. */
static void watch_above(struct sfs_watch *watch, struct sfs_root *root)
{
	char *dir = sfs_strdup(root->given);

	for (char *slash; (slash = strrchr(dir, '/')) && slash != dir;) {
		*slash = '\0';
		try_watch(watch, (struct interest){ IN_ROOT, root, dir, slash + 1 },
			  IN_ONLYDIR | IN_MOVE_SELF);
	}
	free(dir);
}

/* The file has a watch of its own, so that writes to the project's other files raise no event. */
static void watch_project_file(struct sfs_watch *watch, struct sfs_root *root)
{
	const char *name = root->agent->layout.project_file;
	char *path = sfs_path_join(root->given, name);

	watch_for(watch, (struct interest){ IN_ROOT, root, root->given, (char *)name });
	if (!sfs_leads_into_mount(path))
		try_watch(watch, (struct interest){ IN_ROOT, root, path }, FILE_EVENTS);
	free(path);
}

void sfs_watch_dir(struct sfs_watch *watch, struct sfs_root *root, const char *dir)
{
	if (!watch)
		return;

	const bool is_top = root && sfs_same(dir, root->given);

	if (is_top)
		watch_above(watch, root);
	if (is_top && root->agent->layout.project_file)
		watch_project_file(watch, root);
	else
		watch_for(watch, (struct interest){ root ? IN_ROOT : IN_STORE, root, (char *)dir });
}

void sfs_watch_project(struct sfs_watch *watch, const char *dir, const char *store_name)
{
	if (watch)
		try_watch(watch,
			  (struct interest){ IN_PROJECT, NULL, (char *)dir, (char *)store_name },
			  NAME_EVENTS);
}

void sfs_watch_wake(struct sfs_watch *watch)
{
	if (watch)
		eventfd_write(watch->wake, 1);
}

bool sfs_watch_is_polling(const struct sfs_watch *watch)
{
	return watch && atomic_load(&watch->polling);
}

static void free_watched(struct watched *watched)
{
	SFS_EACH (interest, &watched->interests) {
		free(interest->dir);
		free(interest->awaited);
	}
	free(watched->interests.items);
	free(watched);
}

/* Takes `path` over. An empty one calls for a scan, as anything but a write to a file does. */
static void note_file(struct news *news, struct sfs_root *root, char *path)
{
	if (sfs_map_mark(&news->seen, sfs_hash((uintptr_t)root, sfs_str(path))))
		SFS_PUSH(&news->files, ((struct touched_file){ root, path }));
	else
		free(path);
}

static bool is_noise(const struct sfs_root *root, const char *name)
{
	const char *noise = root ? root->agent->noise : NULL;
	const char *transient = root ? root->agent->layout.transient : NULL;

	return (noise && strstr(name, noise)) ||
	       (transient && !fnmatch(transient, name, FNM_EXTMATCH));
}

static void note_event(struct news *news, const struct interest *interest,
		       const struct inotify_event *event)
{
	const char *name = event->len ? event->name : "";

	if (interest->awaited ? *name && !sfs_same(name, interest->awaited)
			      : is_noise(interest->root, name))
		return;
	if (interest->place == IN_PROJECT) {
		sfs_strings_add_once(&news->projects, interest->dir);
	} else if (interest->place == IN_ROOT) {
		const bool is_write =
			event->mask == IN_MODIFY || interest->root->agent->layout.transient;

		note_file(news, interest->root,
			  is_write ? sfs_path_join(interest->dir, name) : sfs_strdup(""));
	} else if (interest->awaited || !*name || (event->mask & IN_ISDIR)) {
		news->store = true;
	} else {
		sfs_strings_add_once(&news->journals, sfs_path_name(interest->dir));
	}
}

static void gather(struct news *news, struct sfs_watch *watch)
{
	alignas(struct inotify_event) char bytes[EVENT_BYTES];
	const ssize_t len = read(watch->inotify, bytes, sizeof(bytes));

	pthread_mutex_lock(&watch->lock);
	for (ssize_t at = 0; at < len;) {
		const struct inotify_event *event = (const void *)(bytes + at);
		struct watched *watched = sfs_map_get(&watch->by_descriptor, (uint64_t)event->wd);

		at += (ssize_t)(sizeof(*event) + event->len);
		news->everything |= (event->mask & IN_Q_OVERFLOW) != 0;
		if (!watched)
			continue;
		SFS_EACH (interest, &watched->interests)
			note_event(news, interest, event);
		if (event->mask & IN_IGNORED) {
			sfs_map_remove(&watch->by_descriptor, (uint64_t)event->wd);
			free_watched(watched);
		}
	}
	pthread_mutex_unlock(&watch->lock);
}

/* False if `file` is a side file of no session, or if one of those needs a scan. */
static bool check_side_file(struct sfs_catalog *catalog, const struct touched_file *file)
{
	struct sfs_strings main_files = { 0 };

	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->holdings) {
		const struct sfs_holding *holding = slot->pointer;

		if (holding->root == file->root &&
		    sfs_strings_have(&holding->source.side_files, file->path))
			sfs_strings_add(&main_files, holding->source.path);
	}
	pthread_mutex_unlock(&catalog->lock);

	bool is_checked = main_files.count > 0;

	SFS_EACH (path, &main_files)
		is_checked &= sfs_check_file(catalog, file->root, *path);
	sfs_strings_release(&main_files);
	return is_checked;
}

static void act(struct sfs_catalog *catalog, const struct news *news)
{
	if (news->store)
		sfs_scan_store(catalog, true);
	SFS_EACH (id, &news->journals)
		sfs_check_journal(catalog, *id);
	pthread_mutex_lock(&catalog->scan_lock);
	SFS_EACH (dir, &news->projects)
		sfs_try_project(catalog, *dir);
	SFS_EACH (file, &news->files) {
		if (sfs_check_file(catalog, file->root, file->path) ||
		    (file->root->agent->layout.transient && check_side_file(catalog, file)))
			continue;
		pthread_mutex_lock(&catalog->lock);
		file->root->dirty = true;
		pthread_mutex_unlock(&catalog->lock);
	}
	sfs_scan_dirty(catalog);
	pthread_mutex_unlock(&catalog->scan_lock);
}

static void release_news(struct news *news)
{
	SFS_EACH (file, &news->files)
		free(file->path);
	free(news->files.items);
	sfs_strings_release(&news->journals);
	sfs_strings_release(&news->projects);
	sfs_map_release(&news->seen);
}

/* When, without an event, to scan, save, and look at databases again; in ticks, or 0 for never. */
struct agenda {
	int64_t poll, save, recheck;
	int64_t recheck_delay;
	struct sfs_map rechecked; /* roots, by their address */
};

static bool is_due(int64_t time)
{
	return time && sfs_ticks() >= time;
}

static int time_to_wait(const struct agenda *agenda)
{
	const int64_t times[] = { agenda->poll, agenda->save, agenda->recheck };
	int64_t first = 0;

	for (size_t i = 0; i < SFS_COUNT(times); i++)
		if (times[i] && (!first || times[i] < first))
			first = times[i];
	return first ? (int)SFS_MAX(first - sfs_ticks(), 0) : -1;
}

/*
 * SQLite writes its log, flushes it, and only then shows the commit, through shared memory and
 * with no event. So a write to a log is looked into again, at growing intervals.
 */
static void recheck_databases(struct agenda *agenda, struct news *news)
{
	bool is_fresh = false;

	SFS_EACH (file, &news->files) {
		if (sfs_str_ends(sfs_str(file->path), "-wal")) {
			sfs_map_put(&agenda->rechecked, (uintptr_t)file->root, file->root);
			is_fresh = true;
		}
	}
	if (!is_fresh && !is_due(agenda->recheck))
		return;
	SFS_MAP_EACH (slot, &agenda->rechecked)
		note_file(news, slot->pointer, sfs_strdup(""));
	agenda->recheck_delay = is_fresh ? RECHECK_FIRST_MS : agenda->recheck_delay * 2;
	agenda->recheck =
		agenda->recheck_delay <= RECHECK_LAST_MS ? sfs_ticks() + agenda->recheck_delay : 0;
	if (!agenda->recheck)
		sfs_map_release(&agenda->rechecked);
}

/* The kernel cannot filter by name, so most new names in a home or a project concern no agent. */
static bool calls_for_action(const struct news *news)
{
	return news->files.count || news->journals.count || news->projects.count || news->store;
}

static void run_watcher(void *context)
{
	struct sfs_watch *watch = context;
	struct pollfd sources[] = { { watch->inotify, POLLIN }, { watch->wake, POLLIN } };
	struct agenda agenda = { .save = sfs_ticks() + SAVE_MS };

	while (!atomic_load(&watch->catalog->stopping)) {
		if (!agenda.poll && atomic_load(&watch->polling))
			agenda.poll = sfs_ticks() + POLL_MS;

		const bool woken = poll(sources, SFS_COUNT(sources), time_to_wait(&agenda)) > 0;
		struct news news = { .everything = is_due(agenda.poll) };
		eventfd_t wakes = 0;

		if (woken) {
			poll(NULL, 0, GATHER_MS);
			eventfd_read(watch->wake, &wakes);
			gather(&news, watch);
		}
		recheck_databases(&agenda, &news);

		const bool has_work = wakes || calls_for_action(&news);

		if (news.everything) {
			atomic_store(&watch->polling, false); /* until a watch fails again */
			sfs_catalog_rescan(watch->catalog);
			agenda.poll = 0;
		} else if (has_work) {
			act(watch->catalog, &news);
		}
		if (has_work || (news.everything && !agenda.save)) {
			agenda.save = sfs_ticks() + SAVE_MS;
		} else if (is_due(agenda.save)) {
			sfs_catalog_save(watch->catalog);
			agenda.save = 0;
		}
		release_news(&news);
	}
	sfs_map_release(&agenda.rechecked);
}

static void read_ahead(void *context)
{
	struct sfs_watch *watch = context;

	sfs_catalog_complete(watch->catalog, NULL, NULL);
	eventfd_write(watch->read_ahead_done, 1);
}

void sfs_watch_free(struct sfs_watch *watch)
{
	if (!watch)
		return;
	SFS_MAP_EACH (slot, &watch->by_descriptor)
		free_watched(slot->pointer);
	sfs_map_release(&watch->by_descriptor);
	sfs_close(watch->inotify);
	sfs_close(watch->wake);
	sfs_close(watch->read_ahead_done);
	pthread_mutex_destroy(&watch->lock);
	free(watch);
}

int sfs_catalog_go_live(struct sfs_catalog *catalog, int64_t patience)
{
	struct sfs_watch *watch = catalog->watch;
	int err = sfs_worker_start(&watch->watcher);

	if (!err)
		err = sfs_worker_start(&watch->reader);
	if (!err)
		poll(&(struct pollfd){ watch->read_ahead_done, POLLIN }, 1, (int)patience);
	return err;
}

int sfs_watch_open(struct sfs_catalog *catalog)
{
	struct sfs_watch *watch = sfs_alloc(sizeof(*watch));

	catalog->watch = watch;
	watch->catalog = catalog;
	watch->watcher = (struct sfs_worker){ run_watcher, watch, .is_urgent = true };
	watch->reader = (struct sfs_worker){ read_ahead, watch, .is_urgent = true };
	pthread_mutex_init(&watch->lock, NULL);
	watch->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK); /* without it, sesfs polls */
	watch->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	watch->read_ahead_done = eventfd(0, EFD_CLOEXEC);
	return watch->wake < 0 || watch->read_ahead_done < 0
		       ? sfs_fail_errno("cannot watch for changes")
		       : 0;
}

void sfs_watch_stop(struct sfs_watch *watch)
{
	if (!watch || !watch->watcher.running)
		return;
	atomic_store(&watch->catalog->stopping, true);
	sfs_watch_wake(watch);
	sfs_worker_stop(&watch->watcher);
	sfs_worker_stop(&watch->reader);
}
