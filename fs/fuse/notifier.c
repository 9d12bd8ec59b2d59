/*
 * Some things must not be done from a handler. Invalidating a name or pages waits for the requests
 * on them, so a thread does it. And a change made by the daemon raises no inotify event, unless
 * the file is touched through the mount; a process of its own does that, because a thread that is
 * waiting for its own process to answer cannot be killed.
 */
#include "fs/fuse/server.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/path.h"

enum {
	GATHER_MS = 50
};

struct gone_name {
	fuse_ino_t dir;
	char *name;
};

struct reminder {
	const struct sfs_card *card;
	uint64_t ino;
	int64_t due; /* in ticks */
};

struct sfs_notifier {
	char *mount_point;
	int toucher; /* a socket that takes one path a message */
	pid_t toucher_pid;
	struct sfs_server *server;
	pthread_t thread;

	pthread_mutex_t lock;
	pthread_cond_t has_work;
	bool is_running;
	SFS_ARRAY(struct gone_name) names;
	SFS_ARRAY(struct sfs_growth) growths;
	SFS_ARRAY(struct reminder) reminders;
	struct sfs_map files; /* held, by the node id that is to be touched */
};

/* Setting the time would raise the event too, but the answer to that sets the kernel's size. */
static void raise_event(const char *path)
{
	const int fd = open(path, O_WRONLY | O_NOFOLLOW);

	if (fd >= 0) {
		fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, 1);
		close(fd);
	}
}

static _Noreturn void touch_paths(int from)
{
	char path[PATH_MAX];

	dup2(from, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	for (ssize_t len; (len = recv(STDIN_FILENO, path, sizeof(path) - 1, 0)) > 0;) {
		path[len] = '\0';
		raise_event(path);
	}
	_exit(EXIT_SUCCESS);
}

struct sfs_notifier *sfs_notifier_new(const char *mount_point)
{
	struct sfs_notifier *notifier = sfs_alloc(sizeof(*notifier));
	int ends[2] = { -1, -1 };

	notifier->mount_point = sfs_strdup(mount_point);
	pthread_mutex_init(&notifier->lock, NULL);
	pthread_cond_init(&notifier->has_work, NULL);
	if (mount_point && !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		notifier->toucher_pid = fork();
		if (!notifier->toucher_pid)
			touch_paths(ends[1]);
	}
	sfs_close(ends[1]);
	notifier->toucher = ends[0];
	return notifier;
}

bool sfs_is_touch(fuse_req_t req)
{
	const struct sfs_server *server = fuse_req_userdata(req);

	return server->notifier->toucher_pid > 0 &&
	       fuse_req_ctx(req)->pid == server->notifier->toucher_pid;
}

void sfs_notify_name_gone(struct sfs_notifier *notifier, fuse_ino_t dir, const char *name)
{
	pthread_mutex_lock(&notifier->lock);
	if (notifier->is_running)
		SFS_PUSH(&notifier->names, ((struct gone_name){ dir, sfs_strdup(name) }));
	pthread_cond_signal(&notifier->has_work);
	pthread_mutex_unlock(&notifier->lock);
}

/* The notifier outlasts every handler, so the request is always answered. */
void sfs_notify_growth(struct sfs_notifier *notifier, const struct sfs_growth *growth)
{
	pthread_mutex_lock(&notifier->lock);
	SFS_PUSH(&notifier->growths, *growth);
	pthread_cond_signal(&notifier->has_work);
	pthread_mutex_unlock(&notifier->lock);
}

void sfs_notify_watchers(struct sfs_notifier *notifier, fuse_ino_t id, struct sfs_file *file)
{
	pthread_mutex_lock(&notifier->lock);
	if (notifier->is_running && notifier->toucher >= 0 && !sfs_map_get(&notifier->files, id)) {
		sfs_map_put(&notifier->files, id, sfs_file_hold(file));
		pthread_cond_signal(&notifier->has_work);
	}
	pthread_mutex_unlock(&notifier->lock);
}

/* One for a file is enough: a reader that is woken too early asks for the next. */
void sfs_remind_watchers(struct sfs_notifier *notifier, const struct sfs_file *file, int64_t delay)
{
	const struct reminder wanted = { sfs_file_card(file), sfs_file_ino(file),
					 sfs_ticks() + delay };
	bool is_new = true;

	pthread_mutex_lock(&notifier->lock);
	SFS_EACH (reminder, &notifier->reminders) {
		if (reminder->ino == wanted.ino) {
			reminder->due = SFS_MIN(reminder->due, wanted.due);
			is_new = false;
		}
	}
	if (is_new)
		SFS_PUSH(&notifier->reminders, wanted);
	pthread_cond_signal(&notifier->has_work);
	pthread_mutex_unlock(&notifier->lock);
}

static void touch(const struct sfs_notifier *notifier, const struct sfs_file *file)
{
	char *inside = sfs_file_path(file);
	char *path = sfs_path_join(notifier->mount_point, inside);

	send(notifier->toucher, path, strlen(path), MSG_DONTWAIT | MSG_NOSIGNAL);
	free(path);
	free(inside);
}

/* Storing a byte past the end always raises the size. The old last page must be gone by then. */
static void set_size(const struct sfs_server *server, struct sfs_growth *growth)
{
	struct sfs_inode *inode = sfs_inode_at(server, growth->id);
	struct fuse_bufvec last = FUSE_BUFVEC_INIT(1);

	last.buf[0].mem = &growth->last_byte;
	if (fuse_lowlevel_notify_inval_inode(server->session, growth->id, (off_t)growth->old_size,
					     0) ||
	    fuse_lowlevel_notify_store(server->session, growth->id, growth->st.st_size - 1, &last,
				       0))
		return;
	pthread_mutex_lock(&inode->lock);
	sfs_edition_grown(&inode->edition, (uint64_t)growth->st.st_size);
	pthread_mutex_unlock(&inode->lock);
}

/* The functions from here to notify() are called, and return, with the lock held. */
static void answer_growth(struct sfs_notifier *notifier)
{
	struct sfs_growth growth = notifier->growths.items[--notifier->growths.count];
	const bool is_running = notifier->is_running;

	pthread_mutex_unlock(&notifier->lock);
	if (is_running)
		set_size(notifier->server, &growth);
	fuse_reply_attr(growth.req, &growth.st, 0);
	pthread_mutex_lock(&notifier->lock);
}

static void invalidate_name(struct sfs_notifier *notifier)
{
	const struct gone_name gone = notifier->names.items[--notifier->names.count];
	const bool is_running = notifier->is_running;

	pthread_mutex_unlock(&notifier->lock);
	if (is_running)
		fuse_lowlevel_notify_inval_entry(notifier->server->session, gone.dir, gone.name,
						 strlen(gone.name));
	free(gone.name);
	pthread_mutex_lock(&notifier->lock);
}

static bool has_urgent_work(const struct sfs_notifier *notifier)
{
	return notifier->names.count || notifier->growths.count;
}

static void do_urgent_work(struct sfs_notifier *notifier)
{
	while (has_urgent_work(notifier)) {
		if (notifier->names.count)
			invalidate_name(notifier);
		if (notifier->growths.count)
			answer_growth(notifier);
	}
}

static void touch_files(struct sfs_notifier *notifier)
{
	const struct timespec until = sfs_ticks_ahead(GATHER_MS);

	/* A stale name or a reader does not wait for that. */
	do
		do_urgent_work(notifier);
	while (!pthread_cond_clockwait(&notifier->has_work, &notifier->lock, CLOCK_MONOTONIC,
				       &until));

	struct sfs_map files = notifier->files;
	const bool is_running = notifier->is_running;

	notifier->files = (struct sfs_map){ 0 };
	pthread_mutex_unlock(&notifier->lock);
	SFS_MAP_EACH (slot, &files) {
		if (is_running)
			touch(notifier, slot->pointer);
		sfs_file_drop(slot->pointer);
	}
	sfs_map_release(&files);
	pthread_mutex_lock(&notifier->lock);
}

/* Acts on the first reminder if it is due, and otherwise waits for it or for other work. */
static void attend_to_reminders(struct sfs_notifier *notifier)
{
	struct reminder *first = notifier->reminders.items;

	SFS_EACH (reminder, &notifier->reminders)
		if (reminder->due < first->due)
			first = reminder;

	const struct reminder next = *first;
	const int64_t delay = next.due - sfs_ticks();

	if (delay > 0) {
		const struct timespec until = sfs_ticks_ahead(delay);

		pthread_cond_clockwait(&notifier->has_work, &notifier->lock, CLOCK_MONOTONIC,
				       &until);
		return;
	}
	*first = notifier->reminders.items[--notifier->reminders.count];
	pthread_mutex_unlock(&notifier->lock);
	sfs_inodes_ask_for_touch(notifier->server, next.card, next.ino);
	pthread_mutex_lock(&notifier->lock);
}

static void *notify(void *context)
{
	struct sfs_notifier *notifier = context;

	pthread_mutex_lock(&notifier->lock);
	while (notifier->is_running || has_urgent_work(notifier) || notifier->files.count) {
		if (has_urgent_work(notifier))
			do_urgent_work(notifier);
		else if (notifier->files.count)
			touch_files(notifier);
		else if (notifier->reminders.count)
			attend_to_reminders(notifier);
		else
			pthread_cond_wait(&notifier->has_work, &notifier->lock);
	}
	pthread_mutex_unlock(&notifier->lock);
	return NULL;
}

int sfs_notifier_start(struct sfs_server *server)
{
	struct sfs_notifier *notifier = server->notifier;

	notifier->server = server;
	notifier->is_running = true;

	const int cause = pthread_create(&notifier->thread, NULL, notify, notifier);

	if (cause)
		notifier->is_running = false;
	return cause ? sfs_fail(cause, "cannot start a thread: %s", strerror(cause)) : 0;
}

void sfs_notifier_stop(struct sfs_notifier *notifier)
{
	pthread_mutex_lock(&notifier->lock);

	const bool was_running = notifier->is_running;

	notifier->is_running = false;
	pthread_cond_signal(&notifier->has_work);
	pthread_mutex_unlock(&notifier->lock);
	if (was_running)
		pthread_join(notifier->thread, NULL);
}

void sfs_notifier_free(struct sfs_notifier *notifier)
{
	sfs_close(notifier->toucher);
	if (notifier->toucher_pid > 0)
		waitpid(notifier->toucher_pid, NULL, 0);
	free(notifier->names.items);
	free(notifier->growths.items);
	free(notifier->reminders.items);
	free(notifier->mount_point);
	pthread_cond_destroy(&notifier->has_work);
	pthread_mutex_destroy(&notifier->lock);
	free(notifier);
}
