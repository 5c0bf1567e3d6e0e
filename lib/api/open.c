/* libkft's recordings: a player whose JSON stays in memory, a stretch at a time. */
#include "api/event.h"
#include "output/view/view.h"
#include "session/player.h"

struct kft_recording {
	struct player player;
	struct query query;
	struct writer lines;
	size_t given; /* bytes of those */
	struct kft_event event;
	bool has_more;
	struct error error; /* its message is empty if there is none */
};

struct kft_recording *kft_open(const char *path, unsigned int flags)
{
	struct kft_recording *self = mem_zalloc(sizeof(*self));
	struct player *player = &self->player;
	struct error err;

	*self = (struct kft_recording){.player = PLAYER_INIT, .query = QUERY_INIT, .lines.fd = -1};
	if (player_open(player, path, &err) < 0) {
		self->error = err;
		return self;
	}
	struct view_options *options = &player->recording.catalog.metadata.view;

	options->show_lines = true;
	player->model->shows_tasks = options->show_tasks || flags & KFT_WITH_TASKS;
	player->model->shows_mappings = options->show_mappings || flags & KFT_WITH_MAPPINGS;
	player_ask_why(player, &self->query, false);
	player_connect(player, &self->query,
		       trace_json_new(view_of(options, player->model, &self->lines)));
	self->has_more = true;
	return self;
}

void kft_close(struct kft_recording *recording)
{
	if (!recording)
		return;
	kft_event_release(&recording->event);
	player_release(&recording->player);
	writer_release(&recording->lines);
	free(recording);
}

struct kft_event *kft_next(struct kft_recording *recording)
{
	struct player *player = &recording->player;
	struct buf *lines = &recording->lines.buf;

	kft_event_release(&recording->event);
	while (recording->given == lines->len && recording->has_more) {
		recording->given = lines->len = 0;
		recording->has_more = recording_play(&player->recording, player->model);
	}
	if (recording->given == lines->len) {
		if (player->recording.faults && player->model)
			recording->error = player->recording.fault;
		return NULL;
	}
	char *line = lines->data + recording->given;
	char *end = memchr(line, '\n', lines->len - recording->given);

	*end = '\0';
	recording->given += (size_t)(end - line) + 1;
	recording->event.line = line;
	return &recording->event;
}

const char *kft_error(const struct kft_recording *recording)
{
	return *recording->error.message ? recording->error.message : NULL;
}

uint64_t kft_lost(const struct kft_recording *recording)
{
	return recording->player.model ? recording->player.model->lost : 0;
}
