/* The list of cases. A case registers itself, so adding one touches one file. */
#ifndef CONFORMANCE_CHECK_CASE_H
#define CONFORMANCE_CHECK_CASE_H

#include "conformance/check/target.h"

#include <stdbool.h>
#include <stddef.h>

struct check;

struct case_def {
	const char *id;	     /* a stable, lower-case path */
	const char *summary; /* one line: what holds if the case passes */
	void (*run)(struct check *c);
	enum allow allow;    /* below this level the case is skipped */
	const char *changes; /* what it changes, for --dry-run; required above ALLOW_READ */
	long param;	     /* for cases that share a function: see check_case() */
	const void *data;
	bool wire;   /* without --wire it is skipped, whatever the level */
	bool cm;     /* but for a target whose cm_by_mad is set */
	bool hidden; /* runs only when a command names it, with check_input(); no pattern picks it
		      */
};

#define CASES_JOIN(a, b) a##b
#define CASES_AT(line) __attribute__((constructor)) static void CASES_JOIN(add_cases_, line)(void)

/* CASES { case_add(...); } is a block that runs before main, for families of cases. */
#define CASES CASES_AT(__LINE__)

/* CASE("id", "summary", function, .allow = ...) */
#define CASE(id_, summary_, ...)                                                                   \
	CASES                                                                                      \
	{                                                                                          \
		case_add(                                                                          \
			&(struct case_def){ .id = id_, .summary = summary_, .run = __VA_ARGS__ }); \
	}

/* Copies the definition, with its id and summary. Two cases may not share an id. */
void case_add(const struct case_def *def);

/* All cases, hidden ones too, sorted by id. */
const struct case_def *case_list(size_t *count);

const struct case_def *case_find(const char *id);

/* A pattern is a glob, or a prefix that ends where a part of the id does. Letter case is ignored.
 */
bool case_matches(const char *pattern, const char *id);

#endif
