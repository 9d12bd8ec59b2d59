/* Who a request is from. */
#include "fs/fuse/server.h"

#include <errno.h>
#include <signal.h>

bool sfs_is_own_request(fuse_req_t req)
{
	const struct sfs_server *server = fuse_req_userdata(req);
	const pid_t thread = fuse_req_ctx(req)->pid;

	return thread > 0 && !tgkill(server->pid, thread, 0);
}

struct sfs_visit sfs_visit_of(fuse_req_t req)
{
	struct sfs_server *server = fuse_req_userdata(req);
	struct sfs_visit visit = { .thread = fuse_req_ctx(req)->pid, .now = sfs_ticks() };

	pthread_mutex_lock(&server->lock);
	visit.retry = sfs_retries_find(&server->retries, visit.thread, visit.now);
	pthread_mutex_unlock(&server->lock);
	return visit;
}

void sfs_visit_end(struct sfs_server *server, const struct sfs_visit *visit,
		   enum sfs_purpose purpose, int err)
{
	if (!visit->retry && err != -ESTALE)
		return;
	pthread_mutex_lock(&server->lock);
	sfs_retries_note(&server->retries, visit->thread, sfs_ticks(),
			 err == -ESTALE ? purpose : SFS_NO_PURPOSE);
	pthread_mutex_unlock(&server->lock);
}
