#include "harness/lab/sanitizer.h"

#include "conformance/text/text.h"

#include <string.h>

#define LINE_BYTES 1024
#define LONGEST_REPORT 400 /* lines, up to the end of its first stack */
#define TOP_FRAMES 2
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const struct start {
	const char *text, *kind; /* NULL: the next word */
	enum {
		PROGRAM,
		KERNEL,
		OOPS
	} from;
} starts[] = {
	{ "ERROR: AddressSanitizer: attempting ", NULL, PROGRAM },
	{ "ERROR: AddressSanitizer: ", NULL, PROGRAM },
	{ ": runtime error: ", "undefined-behaviour", PROGRAM },
	{ "BUG: KASAN: ", NULL, KERNEL },
	{ "WARNING: possible ", "deadlock", KERNEL },
	{ " lock order detected", "deadlock", KERNEL },
	{ "WARNING: inconsistent lock state", "deadlock", KERNEL },
	{ "WARNING: bad unlock balance", "bad-unlock", KERNEL },
	{ "WARNING: held lock freed", "held-lock-freed", KERNEL },
	{ "WARNING: suspicious RCU usage", "bad-rcu", KERNEL },
	{ "INFO: trying to register non-static key", "uninitialised-lock", KERNEL },
	{ "BUG: sleeping function called", "sleep-in-atomic", KERNEL },
	{ "BUG: kernel NULL pointer dereference", "bad-pointer", OOPS },
	{ "BUG: unable to handle page fault", "bad-pointer", OOPS },
	{ "general protection fault", "bad-pointer", OOPS },
	{ "divide error: ", "division-by-zero", OOPS },
	{ "kernel BUG at ", "assertion", OOPS },
};

struct stack {
	unsigned count;
	char names[TOP_FRAMES][72];
};

/* Half a line is left for when its end has come. */
static bool read_line(FILE *log, char line[static LINE_BYTES])
{
	off_t start = ftello(log);

	clearerr(log);
	if (fgets(line, LINE_BYTES, log) && !feof(log)) {
		line[strcspn(line, "\r\n")] = '\0';
		return true;
	}
	fseeko(log, start, SEEK_SET);
	return false;
}

/* What a wrong access is called depends on where it happened to land. */
static bool is_wrong_access(const char *kind)
{
	static const char *const signs[] = { "SEGV",	      "buffer-",       "use-after",
					     "out-of-bounds", "memory-access", "ptr-deref",
					     "unknown-crash" };

	for (size_t i = 0; i < COUNT(signs); i++)
		if (strstr(kind, signs[i]))
			return true;
	return false;
}

static const struct start *begin(const char *line, struct sanitizer_report *report)
{
	for (const struct start *s = starts; s < starts + COUNT(starts); s++) {
		const char *at = strstr(line, s->text), *kind;

		if (!at)
			continue;
		kind = s->kind ? s->kind : at + strlen(s->text);
		*report =
			(struct sanitizer_report){ .in_kernel = s->from != PROGRAM,
						   .is_fatal = s->from == OOPS ||
							       strstr(s->text, "AddressSanitizer"),
						   .is_oops = s->from == OOPS };
		snprintf(report->kind, sizeof(report->kind), "%.*s",
			 (int)strspn(kind, NAME_LETTERS "-"), kind);
		if (is_wrong_access(report->kind))
			strcpy(report->kind, "bad-pointer");
		snprintf(report->text, sizeof(report->text), "%.255s",
			 *s->text == ':' || *s->text == ' ' ? line : at);
		return s;
	}
	return NULL;
}

/* "    #1 0x55d1 in NAME FILE:LINE", or in a kernel "[ 1.5]  NAME.cold+0x1a/0x40 [MODULE]" */
static const char *frame_in(const char *line, bool in_kernel)
{
	const char *at = strstr(line, in_kernel ? "+0x" : " in ");

	if (!in_kernel)
		return at && line[strspn(line, " ")] == '#' ? at + strlen(" in ") : NULL;
	while (at && at > line && !strchr(" :", at[-1]))
		at--;
	/* One with "?" is only a stale address. */
	return strstr(line, " ? ") ? NULL : at;
}

static bool is_runtime(const char *name)
{
	static const char *const prefixes[] = { "_",	       "dump_stack", "print_", "kasan_",
						"check_",      "lock_",	     "mark_",  "mem",
						"raise",       "abort",	     "free",   "gsignal",
						"pthread_kill" };

	for (size_t i = 0; i < COUNT(prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static void push(struct stack *stack, const char *frame)
{
	char *name;

	if (stack->count == TOP_FRAMES)
		return;
	name = stack->names[stack->count];
	snprintf(name, sizeof(stack->names[0]), "%.*s", (int)strspn(frame, NAME_LETTERS), frame);
	stack->count += *name && (!stack->count || strcmp(name, stack->names[0]) != 0);
}

/* Where a kernel's stack runs through modules, only those frames can be RDMA's. */
static void read_stack(FILE *log, struct sanitizer_report *report)
{
	struct stack all = { 0 }, modules = { 0 };
	const struct stack *best;
	bool in_stack = !report->in_kernel;
	char line[LINE_BYTES];

	for (unsigned n = 0; n < LONGEST_REPORT && read_line(log, line); n++) {
		const char *frame = frame_in(line, report->in_kernel), *module;

		in_stack |=
			strstr(line, "Call Trace:") || (report->is_oops && strstr(line, "RIP: "));
		if (report->in_kernel ? strstr(line, "</TASK>") || strstr(line, "</IRQ>")
				      : all.count && !frame)
			break;
		if (!in_stack || !frame)
			continue;
		module = report->in_kernel ? strstr(frame, " [") : NULL;
		if (module && !modules.count)
			report->in_driver = strstr(module, "rxe") || strstr(module, "qib") ||
					    strstr(module, "rdmavt");
		if (module)
			push(&modules, frame);
		if (!is_runtime(frame))
			push(&all, frame);
	}
	best = modules.count ? &modules : &all;
	snprintf(report->frames, sizeof(report->frames), "%s%s%s", best->names[0],
		 best->count > 1 ? "." : "", best->count > 1 ? best->names[1] : "");
}

bool sanitizer_next(FILE *log, struct sanitizer_report *report)
{
	char line[LINE_BYTES];

	while (log && read_line(log, line)) {
		if (begin(line, report)) {
			read_stack(log, report);
			return true;
		}
	}
	return false;
}

struct finding *sanitizer_finding(const struct sanitizer_report *report, enum component program,
				  const struct finding *evidence)
{
	const struct mad_evidence *mad = evidence ? evidence->mad : NULL;
	enum component kernel = report->in_driver ? COMPONENT_DRIVER : COMPONENT_KERNEL;
	struct finding *finding =
		finding_new(RULE_SANITIZER_QUIET, report->in_kernel ? kernel : program,
			    report->kind, report->frames, "no report", report->text);

	if (evidence && evidence->script)
		finding->script = arena_text(&finding->arena, evidence->script);
	if (mad)
		finding_add_mad_evidence(finding, mad->event_count)->local = mad->local;
	for (size_t i = 0; mad && i < mad->event_count; i++)
		finding_add_event(finding, &mad->events[i]);
	return finding;
}
