#include "harness/runner/supervisor.h"

#include "conformance/check/clock.h"
#include "conformance/text/lines.h"
#include "harness/os/interrupt.h"
#include "harness/runner/orders.h"
#include "harness/runner/owed.h"
#include "harness/runner/wire_crash.h"
#include "harness/safety/in_flight.h"
#include "harness/safety/ledger.h"
#include "harness/transport/peer_link.h"
#include "reports/record.h"
#include "reports/result_json.h"
#include "reports/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define READY_SECONDS 30
#define CLOSE_SECONDS 30
#define GRACE_SECONDS 3 /* for an interrupted case to unwind */
#define POLL_US (250 * US_PER_MS)
#define MAX_LOST_IN_A_ROW 5
/* A case that reports progress for ever is hung too, after this many times the limit. */
#define PATIENCE 60

static uint64_t seconds_from_now(unsigned seconds)
{
	return clock_us() + seconds * US_PER_SECOND;
}

/* Returns -EINTR on an interrupt that is new to the caller, and -EPIPE once the worker has died. */
static int receive(struct supervisor *s, uint64_t deadline, bool heed_interrupt,
		   struct message *message)
{
	for (;;) {
		uint64_t soon = clock_us() + POLL_US;
		bool dead = process_wait(&s->worker, 0);
		int err;

		if (heed_interrupt && interrupted())
			return -EINTR;
		soon = soon < deadline ? soon : deadline;
		err = channel_receive(&s->channel, dead ? 0 : soon, message);
		if (err != -ETIMEDOUT && err != -EINTR)
			return err;
		if (dead) /* a child of the worker's still holds the socket */
			return -EPIPE;
		if (clock_us() >= deadline)
			return -ETIMEDOUT;
	}
}

static void drop_worker(struct supervisor *s, int wait_ms)
{
	pid_t group = s->worker.pid;

	channel_close(&s->channel);
	if (!process_wait(&s->worker, wait_ms))
		process_stop(&s->worker, 0);
	else if (group)
		kill(-group, SIGKILL);
	s->ready = false;
}

static void send_open(struct supervisor *s)
{
	char *directory = getcwd(NULL, 0);
	const struct open_order order = {
		s->lab->options.given,	     s->lab->output, s->lab->scratch,
		directory ? directory : "/", s->locks,	     s->undoing,
	};

	channel_send(&s->channel, MESSAGE_OPEN, open_order_to_json(&order));
	free(directory);
}

static void forget_ledger(const struct supervisor *s)
{
	char path[PATH_MAX + sizeof(LEDGER_NAME)];

	snprintf(path, sizeof(path), "%s/" LEDGER_NAME, s->lab->output);
	unlink(path);
}

/* Leaves a finding in `crash` if the worker was inside a handler's call. */
static void lose_worker(struct supervisor *s, int err)
{
	char path[PATH_MAX + sizeof(IN_FLIGHT_NAME)], what[128] = "the handler hung";
	struct problem ignored;
	size_t size;
	char *text;

	drop_worker(s, err == -EPIPE ? 2000 : 0);
	snprintf(path, sizeof(path), "%s/" IN_FLIGHT_NAME, s->lab->scratch);
	if (interrupted() || lines_load(path, &text, &size, &ignored))
		return;
	unlink(path);
	if (err != -ETIMEDOUT)
		snprintf(what, sizeof(what), "the handler crashed: its process %s",
			 process_fate(&s->worker));
	s->crash = in_flight_finding(text, size, what);
	free(text);
	/* Its groups went with it, and leaving them again might only crash the next one. */
	forget_ledger(s);
}

static int explain_failed_start(struct supervisor *s, int err, unsigned seconds,
				struct problem *problem)
{
	char buffer[700];
	const char *tail;

	lose_worker(s, err);
	tail = process_log_tail(s->lab->log, buffer, sizeof(buffer));
	if (s->crash)
		return 0;
	if (err == -EINTR)
		return problem_set(problem, err, "interrupted");
	if (err == -ETIMEDOUT)
		return problem_set(problem, err, "the target did not open within %u s\n%s", seconds,
				   tail);
	return problem_set(problem, err, "the worker %s before the target was open\n%s",
			   process_fate(&s->worker), tail);
}

/* Nothing that we sent is their cause. They are told once, and held against no case. */
static void pass_over_reports(struct supervisor *s)
{
	struct sanitizer_report report;

	while (lab_next_report(s->lab, &report))
		if (!s->started)
			terminal_line(stderr, "ibconform: as the target started, in %s: %s",
				      report.frames, report.text);
	s->started = true;
}

/* Returns 0 also if a handler did not survive being opened, and then sets `crash`. */
static int start_worker(struct supervisor *s, bool heed_interrupt, struct problem *problem)
{
	unsigned seconds =
		(s->lab->type->ready_seconds ? s->lab->type->ready_seconds : READY_SECONDS) +
		(s->lab->options.peer_host ? 2 * PEER_LOGIN_SECONDS : 0);
	uint64_t deadline = seconds_from_now(seconds);
	struct message message;
	int ends[2], err;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return problem_set(problem, -errno, "cannot make a socket: %m");
	channel_open(&s->channel, ends[0]);
	err = lab_spawn(s->lab, ends[1], &s->worker, problem);
	close(ends[1]);
	while (!err) {
		err = receive(s, deadline, heed_interrupt, &message);
		if (err)
			return explain_failed_start(s, err, seconds, problem);
		if (message.kind == MESSAGE_HELLO) {
			send_open(s); /* a guest loses what is sent before it listens */
		} else if (message.kind == MESSAGE_READY) {
			s->identity = s->identity ? s->identity : json_incref(message.value);
			s->ready = true;
			pass_over_reports(s);
			return 0;
		} else {
			err = problem_set(problem, -ENODEV, "%s", json_string_value(message.value));
		}
	}
	drop_worker(s, 2000);
	return err;
}

int supervisor_start(struct supervisor *s, struct problem *problem)
{
	const char *component;
	json_t *version;
	int err;

	channel_open(&s->channel, -1);
	err = target_options_allow(&s->lab->options) == ALLOW_LAB ? 0
								  : locks_make(&s->locks, problem);
	if (!err)
		err = start_worker(s, true, problem);
	if (err)
		return err;
	if (!s->identity)
		s->identity =
			json_pack("{so ss}", "device", text_json(basename(s->lab->options.agent)),
				  "allow", allow_name(ALLOW_LAB));
	json_object_foreach(s->lab->versions, component, version)
		json_object_set(
			json_object_get(json_object_get(s->identity, "components"), component),
			"version", version);
	return 0;
}

/* Gathers the case's events into its record, up to the last. */
static int follow(struct supervisor *s, const struct job *job, json_t *record,
		  struct job_outcome *outcome)
{
	uint64_t limit = seconds_from_now(s->hang_seconds * PATIENCE) +
			 job->input.max_seconds * US_PER_SECOND;

	for (;;) {
		uint64_t deadline = seconds_from_now(s->hang_seconds);
		struct message message;
		int err = receive(s, deadline < limit ? deadline : limit, !outcome->interrupted,
				  &message);

		if (err == -EINTR) {
			outcome->interrupted = true;
			limit = seconds_from_now(GRACE_SECONDS);
			if (s->worker.pid)
				kill(s->worker.pid, SIGTERM);
			continue;
		}
		if (err)
			return err;
		if (message.kind == MESSAGE_LOST) {
			problem_set(&s->stop, 0, "%s", json_string_value(message.value));
			outcome->why = s->stop;
			outcome->cut_off = true;
			return 0;
		}
		case_record_add(record, (enum case_event_kind)message.kind, message.value);
		switch ((enum case_event_kind)message.kind) {
		case CASE_DONE:
			return 0;
		case CASE_SUBCASE:
			s->on_subcase(s->context, json_incref(message.value));
			break;
		case CASE_INCOMPLETE:
			problem_set(&s->stop, 0, "%s", json_string_value(message.value));
			break;
		case CASE_PROGRESS:
			if (clock_us() >= limit)
				return -ETIMEDOUT;
			s->on_progress(s->context, json_string_value(message.value));
			break;
		default:
			break;
		}
	}
}

/* In the worker's stead. */
static void add_event(json_t *record, const struct case_event *event)
{
	json_t *json = case_event_to_json(event);

	case_record_add(record, event->kind, json);
	json_decref(json);
}

static void name_loss(const struct supervisor *s, int err, const char *log, uint64_t us,
		      struct job_outcome *outcome)
{
	outcome->loss = err == -ETIMEDOUT	      ? LOSS_HANG
			: strstr(log, "Kernel panic") ? LOSS_PANIC
						      : LOSS_CRASH;
	if (s->crash)
		problem_set(&outcome->why, 0, "%s", s->crash->actual);
	else if (outcome->loss == LOSS_HANG)
		problem_set(&outcome->why, 0, "the case hung, and was stopped after %u s",
			    (unsigned)(us / US_PER_SECOND));
	else if (outcome->loss == LOSS_PANIC)
		problem_set(&outcome->why, 0, "the guest's kernel panicked");
	else
		problem_set(&outcome->why, 0, "the case crashed: its worker %s",
			    process_fate(&s->worker));
}

/* For a case that came to no verdict of its own. */
static void record_cut(struct supervisor *s, json_t *record, const struct job_outcome *outcome)
{
	struct case_result result = {
		.verdict = VERDICT_ERROR,
		.obstacle = OBSTACLE_BLOCKED,
		.reason = outcome->interrupted ? "interrupted" : outcome->why.text,
	};

	if (s->crash) {
		add_event(record, &(struct case_event){ CASE_FINDING, .finding = s->crash });
		result.verdict = s->crash->verdict;
		result.obstacle = OBSTACLE_STOPPED;
		result.by_rule[s->crash->rule] = 1;
		finding_drop(s->crash);
		s->crash = NULL;
	}
	add_event(record, &(struct case_event){ CASE_DONE, .result = &result });
}

int supervisor_prepare(struct supervisor *s)
{
	return s->ready || s->crash ? 0 : start_worker(s, true, &s->stop);
}

/* An oops has a finding already, and a search looks for itself. */
static void record_reports(struct supervisor *s, json_t *record, struct job_outcome *outcome)
{
	while (lab_next_report(s->lab, &outcome->report)) {
		struct finding *finding;

		if (outcome->report.is_oops)
			return;
		finding = sanitizer_finding(&outcome->report, s->lab->reporter, NULL);
		add_event(record, &(struct case_event){ CASE_FINDING, .finding = finding });
		json_object_set_new(record, "verdict", json_string(verdict_name(finding->verdict)));
		count_at(made_at(record, "rules", json_object), rule_get(finding->rule)->id, 1);
		finding_drop(finding);
	}
}

json_t *supervisor_run(struct supervisor *s, const struct job *job, struct job_outcome *outcome)
{
	const char *log = "";
	char buffer[4096];
	json_t *record;
	uint64_t began;
	off_t captured = 0;
	int err = -EPIPE;

	*outcome = (struct job_outcome){ 0 };
	if (supervisor_prepare(s))
		return NULL;
	s->renewed = false;
	record = case_record_new(job->id, job->def->summary);
	began = clock_us();
	if (s->ready) {
		captured = wire_capture_size(s->lab->output);
		channel_send(&s->channel, MESSAGE_CASE,
			     case_order_to_json(&(struct case_order){ job->def->id, job->input }));
		err = follow(s, job, record, outcome);
		if (err)
			lose_worker(s, err);
	}
	if (err) {
		log = process_log_tail(s->lab->log, buffer, sizeof(buffer));
		if (!s->crash && !outcome->interrupted)
			s->crash = wire_crash_finding(s->lab->output, captured, log);
		name_loss(s, err, log, clock_us() - began, outcome);
	}
	s->lost_in_a_row = err ? s->lost_in_a_row + 1 : 0;
	if (s->lost_in_a_row == MAX_LOST_IN_A_ROW)
		problem_set(&s->stop, 0, "%d cases in a row crashed or hung", MAX_LOST_IN_A_ROW);
	if (err || outcome->interrupted || outcome->cut_off)
		record_cut(s, record, outcome);
	if (!job->input.memory)
		record_reports(s, record, outcome);
	case_record_end(record, (clock_us() - began) / US_PER_MS, log);
	return record;
}

int supervisor_renew(struct supervisor *s)
{
	if (s->renewed && !*s->stop.text)
		return 0;
	if (s->ready)
		drop_worker(s, 0);
	forget_ledger(s);
	s->renewed = true;
	s->lost_in_a_row = 0;
	*s->stop.text = '\0';
	return lab_renew(s->lab, &s->stop);
}

static void close_worker(struct supervisor *s)
{
	uint64_t deadline = seconds_from_now(CLOSE_SECONDS);
	struct message message;
	int err;

	if (!s->ready)
		return;
	channel_send(&s->channel, MESSAGE_CLOSE, NULL);
	while (!(err = receive(s, deadline, false, &message)) && message.kind != MESSAGE_CLOSE)
		;
	drop_worker(s, 2000);
	/* No case is left to take a finding. */
	if (err && s->lab->options.agent && !*s->stop.text)
		problem_set(&s->stop, 0, "the handler did not survive being closed: its process %s",
			    err == -ETIMEDOUT ? "hung" : process_fate(&s->worker));
}

void supervisor_finish(struct supervisor *s)
{
	struct problem ignored;

	close_worker(s);
	if (s->identity && !s->undoing && ledger_count(s->lab->output) &&
	    !lab_health(s->lab, &ignored) && !start_worker(s, false, &ignored))
		close_worker(s);
	finding_drop(s->crash);
	owed_end(&s->locks);
	locks_close(&s->locks);
	json_decref(s->identity);
	s->identity = NULL;
}
