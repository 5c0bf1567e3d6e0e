#include "session/session.h"

#include <inttypes.h>

#include "session/forks.h"
#include "session/lacks.h"
#include "source/recording.h"

/* A step moves no more records than this, so that its caller can stop soon. */
#define STEP_RECORDS 16384
/* In nanoseconds: about a millisecond. */
#define ADVANCE_STEP (UINT64_C(1) << 20)
#define PROGRESS_INTERVAL (250 * NS_PER_MS)

static diag_fn say_nothing;

static void say_nothing(enum diag_level level, const char *format, ...)
{
	(void)level, (void)format;
}

/* A tally goes through the stages as one event, so none but `slow` may need to look at each. */
static void settle_tally(struct spec *spec, const struct output_type *type)
{
	struct tally_request *tally = &spec->tally;

	if (spec->calltree.slow) {
		vec_free(&tally->edges);
		*tally = (struct tally_request){TALLY_QUICK_CALLS, .is_refused = tally->is_refused};
	}
	if (type->group != OUTPUT_VIEW || type->ignores_trees)
		tally->kind = TALLY_NOTHING;
	if (stages_have_settings(spec))
		tally->obstacle = "a filter needs them";
}

int session_init(struct session *session, struct spec *spec, const struct output_type *type,
		 diag_fn *say, struct error *err)
{
	*session = (struct session){
		.pipeline = {.spec = spec, .say = say ?: say_nothing, .last_time = UINT64_MAX},
		.spec = spec};
	if (spec->input && spec->target.no_inherit && !spec->target.pids.len &&
	    !spec->target.tids.len) {
		error_fill(err, EINVAL, STATUS_USAGE,
			   "--no-inherit means nothing without -p or --tid");
		return error_hint(err, "give one of them, or leave it out");
	}
	for (const struct stage_type *const *each = stage_types; *each; each++) {
		vec_push(&session->stages, stage_new(*each, &session->pipeline, err));
		if (!*vec_last(&session->stages))
			return -1;
	}
	if (type->for_errors && spec->calltree.errors)
		type = type->for_errors;
	session->output = output_new(type, &session->pipeline, spec, err);
	if (!session->output)
		return -1;
	settle_tally(spec, type);
	return spec_settle_stop(spec, err);
}

int session_open(struct session *session, struct error *err)
{
	/* Only the outputs that commands print or export are worth more threads. */
	bool threads = session->output->type->group != OUTPUT_OTHER;

	return session_adopt(session, recording_open(session->spec->input, threads, err), err);
}

int session_adopt(struct session *session, struct source *source, struct error *err)
{
	const struct spec *spec = session->spec;
	const struct output_type *type = session->output->type;

	if (!(session->pipeline.source = source))
		return -1;
	session_tell_notes(session);
	if (type->for_errors && source->metadata->filter.calltree.errors) {
		output_free(session->output);
		type = type->for_errors;
		if (!(session->output = output_new(type, &session->pipeline, session->spec, err)))
			return -1;
	}
	/* A screen would rather have its first events soon, unless a filter depends on the survey.
	 */
	if (type->group != OUTPUT_OTHER || type->takes_records || session->is_first_pass ||
	    stages_filter(spec))
		recording_survey(source, !session->output->streams);
	source->wants_syscalls = type->wants_syscalls;
	if (lacks_check(session->output, spec, err) < 0 ||
	    (type->accepts && type->accepts(session->output, err) < 0))
		return -1;
	if (spec->calltree.errors && !source->metadata->display.show_retval) {
		error_fill(err, EINVAL, STATUS_FAILURE,
			   "cannot find errors: %s has no return values with their types",
			   source->name);
		return error_hint(err, "record with: kft record --errors -G FUNCTION");
	}
	return 0;
}

/* Whether session_check() will give the same answer, whatever is still to come. */
static bool is_decided(const struct session *session)
{
	vec_each(stage, &session->chain)
		if (stage < vec_last(&session->chain) && (*stage)->type->check &&
		    (*stage)->type->check(*stage, NULL) != 0)
			return session->pipeline.is_done;
	return true;
}

int session_check(const struct session *session, struct error *err)
{
	int result = 0;

	/* A stage that ended the run early is why the others have found nothing, so it comes last.
	 */
	vec_each(each, &session->chain) {
		struct stage *stage = *each;

		if (stage == &session->output->stage || !stage->type->check ||
		    !session->spec->input)
			continue;
		if ((result == 0 || stage->has_failed) && stage->type->check(stage, err) < 0)
			result = -1;
	}
	return result;
}

int session_run_first_pass(struct session *session, struct error *err)
{
	static const struct output_type rehearsal = {
		.stage = {.size = sizeof(struct output), .event = stage_ignore},
		.ignores_trees = true};
	const struct output_type *type = session->output->type;
	bool is_rehearsed = type->group == OUTPUT_VIEW && session->output->streams &&
			    !session->pipeline.source->may_wait &&
			    !str_eq(session->spec->input, "-");

	if ((!stages_filter(session->spec) && !session->output->needs_first_pass) ||
	    (!type->first_pass && !is_rehearsed))
		return 0;
	struct session *first = session->first = mem_zalloc(sizeof(*first));

	if (session_init(first, session->spec, type->first_pass ?: &rehearsal, NULL, err) < 0)
		return -1;
	first->is_first_pass = true;
	if (session_open(first, err) < 0)
		return -1;
	first->pipeline.say = session->pipeline.say;
	first->activity = "filtering";
	first->pipeline.explains = session->spec->explain.on;
	session_start(first, NULL);
	if (type->first_pass)
		session_run(first, err);
	while (!type->first_pass && !is_decided(first) && session_step(first))
		continue;
	if (session_check(first, err) < 0) {
		session_warn_of_damage(first);
		return -1;
	}
	session_finish(first);
	session->output->first_pass = type->first_pass ? first->output : NULL;
	if (!type->first_pass)
		session_release(first);
	return 0;
}

static void combine_options(struct pipeline *pipeline, const struct output_type *type)
{
	const struct spec *spec = pipeline->spec;
	const struct trace_metadata *metadata = pipeline->source->metadata;

	pipeline->display = metadata->display;
	pipeline->display.show_times |= spec->show_times;
	pipeline->display.show_ns_tids |= spec->target.cgroup != NULL;
	pipeline->display.show_lines |= spec->show_lines;
	pipeline->display.show_tasks |= spec->show_task_events;
	pipeline->display.show_mappings |= spec->show_mmap_events;
	pipeline->judges_trees =
		spec->explain.on || (!type->ignores_trees && spec_wants_calls(spec));
	if (type->ignores_trees)
		return;
	if (spec_wants_calls(spec))
		pipeline->calltree = metadata->filter.calltree;
	if (spec->calltree.slow)
		pipeline->calltree.slower_than = spec->calltree.slower_than;
	pipeline->calltree.slow |= spec->calltree.slow;
	pipeline->calltree.errors |= spec->calltree.errors;
}

void session_start(struct session *session, struct writer *out)
{
	struct pipeline *pipeline = &session->pipeline;
	struct source *source = pipeline->source;
	struct stages *chain = &session->chain;
	bool takes_records = session->output->type->takes_records;
	bool is_raw = takes_records && !session->output->takes_events;

	pipeline->model = model_new(source, is_raw);
	combine_options(pipeline, session->output->type);
	session->nowhere.fd = -1;
	output_start(session->output, out ?: &session->nowhere);
	for (size_t i = 0; i < session->stages.len && !is_raw; i++) {
		struct stage *stage = session->stages.at[i];
		const struct stage_type *type = stage->type;

		if ((type->only_recordings && !session->spec->input) ||
		    (type->start && !type->start(stage)))
			continue;
		vec_push(chain, stage);
		pipeline->has_selectors |= type->selects != NULL;
	}
	vec_push(chain, &session->output->stage);
	for (size_t i = 0; i < chain->len; i++) {
		chain->at[i]->sink.slot = i;
		chain->at[i]->next = i + 1 < chain->len ? &chain->at[i + 1]->sink : NULL;
	}
	model_connect(pipeline->model, &chain->at[0]->sink, chain->len,
		      takes_records ? &session->output->stage.sink : NULL);
	/* Until the filters are decided, a name in one might be met only at another time. */
	if (source->type->seek && !takes_records && !pipeline->numbers_records &&
	    is_decided(session))
		source->type->seek(source, session->spec->from, session->spec->to);
	session->forks = forks_new(session);
}

static void advance(const struct session *session, uint64_t time)
{
	vec_each(stage, &session->chain)
		if ((*stage)->type->advance)
			(*stage)->type->advance(*stage, time);
	interval_advance(session->output, time);
}

/*
 * An event may be delivered after its time, as the end of a cut call is, so a stage cannot tell the
 * time from events alone. It is told at fixed steps, which do not depend on where a batch ended.
 */
static void advance_before(struct session *session, uint64_t time)
{
	uint64_t step = time & ~(ADVANCE_STEP - 1);

	if (step <= session->advanced)
		return;
	session->advanced = step;
	advance(session, step - 1);
}

static void end_batch(struct session *session)
{
	struct source *source = session->pipeline.source;
	struct output *output = session->output;

	uint64_t last_time = session->pipeline.last_time;

	advance_before(session, MIN(session->watermark, last_time));
	if (session->watermark >= last_time) {
		session->watermark = UINT64_MAX;
		if (session->forks)
			forks_merge(session->forks);
		source->metadata->until = MIN(source->metadata->until, last_time);
		model_end(session->pipeline.model);
		advance(session, UINT64_MAX);
		if (source->type->end)
			source->type->end(source);
	}
	if (output->type->flush)
		output->type->flush(output, session->watermark);
	else if (output->streams && source->may_wait)
		writer_flush(output->out);
}

bool session_step(struct session *session)
{
	struct pipeline *pipeline = &session->pipeline;
	struct source *source = pipeline->source;
	page_taker *take_page = session->output->takes_pages ? session->output->type->page : NULL;
	struct record record;

	if (pipeline->is_done || session->output->out->error ||
	    (!session->is_behind && !source->type->fill(source, &session->watermark)))
		return false;
	if (!session->is_behind)
		model_find_formats(pipeline->model);
	for (size_t left = session->step_records ?: STEP_RECORDS; left; left--) {
		uint64_t until = MIN(session->watermark, pipeline->last_time);

		while (take_page &&
		       merge_offer_page(source->merge, until, take_page, session->output))
			continue;
		session->is_behind = merge_next(source->merge, until, &record);
		if (!session->is_behind)
			break;
		advance_before(session, record.ts);
		if (!session->forks || !forks_take(session->forks, &record))
			model_take(pipeline->model, &record);
	}
	if (!session->is_behind)
		end_batch(session);
	return session->is_behind || session->watermark != UINT64_MAX;
}

void session_print_progress(struct buf *out, const struct session *session)
{
	const struct pipeline *pipeline = &session->pipeline;
	uint64_t done = pipeline->model->records, total = pipeline->source->metadata->events;

	buf_printf(out, "%" PRIu64 " events", done);
	/* Only a finished recording of kft's says how long it is. */
	if (total)
		buf_printf(out, ", %" PRIu64 "%%", MIN(done * 100 / total, 99));
}

static void loop(void *context)
{
	struct session *session = context;
	uint64_t shown_at = monotonic_ns();

	while (session_step(session)) {
		if (!session->activity || monotonic_ns() - shown_at < PROGRESS_INTERVAL)
			continue;
		AUTO(buf) struct buf progress = {0};

		shown_at = monotonic_ns();
		session_print_progress(&progress, session);
		session->pipeline.say(DIAG_PROGRESS, "%s: %s", session->activity,
				      buf_str(&progress));
	}
}

int session_run(struct session *session, struct error *err)
{
	const struct output *output = session->output;
	const struct consumer consumer = {loop, session, &output->out->flushes, output->out->fd,
					  output->keeps_stdout};

	return session->pipeline.source->type->run(session->pipeline.source, &consumer, err);
}

void session_finish(struct session *session)
{
	struct output *output = session->output;

	session->gaps = session_gaps(session);
	output->gaps = output->gaps ?: session->gaps;
	output_finish(output);
	writer_flush(output->out);
}

void session_release(struct session *session)
{
	struct pipeline *pipeline = &session->pipeline;

	forks_free(session->forks);
	output_free(session->output);
	vec_each(stage, &session->stages)
		stage_free(*stage);
	vec_free(&session->stages);
	vec_free(&session->chain);
	if (pipeline->model)
		model_free(pipeline->model);
	if (pipeline->source)
		pipeline->source->type->close(pipeline->source);
	if (session->first)
		session_release(session->first);
	free(session->first);
	writer_release(&session->nowhere);
	free(session->gaps);
	*session = (struct session){0};
}
