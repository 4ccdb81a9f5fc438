#include "harness/fuzz/rounds/reduce.h"

#include "conformance/script/script.h"

#include <stdlib.h>
#include <string.h>

#define BYTES_TERM " byte["

struct piece {
	const char *text;
	int length;
	long byte; /* if the text is two digits of a byte[N] term, their place; else -1 */
	bool optional, gone;
};

struct reducer {
	struct piece *pieces;
	size_t count;
	char *text; /* what the pieces make */
	unsigned tries;
	bool (*still_fails)(void *context, const char *script);
	void *context;
};

static void add(struct reducer *r, const char *text, size_t length, long byte, bool optional)
{
	r->pieces[r->count++] = (struct piece){ text, (int)length, byte, optional, false };
}

static void add_term(struct reducer *r, const char *term, size_t length)
{
	char *digits = NULL;
	long byte = strncmp(term, BYTES_TERM, strlen(BYTES_TERM))
			    ? -1
			    : strtol(term + strlen(BYTES_TERM), &digits, 10);

	if (byte < 0 || strncmp(digits, "]=0x", 4) != 0) {
		add(r, term, length, -1, length > 2 && memchr(term + 2, '=', length - 2));
		return;
	}
	for (digits += 4; digits + 2 <= term + length; digits += 2)
		add(r, digits, 2, byte++, true);
}

static void split(struct reducer *r, const char *script, bool into_terms)
{
	r->count = 0;
	for (const char *end; *script; script = end) {
		bool is_step = *script != '#' && *script != '\n';

		end = strchrnul(script, '\n');
		end += *end == '\n';
		if (!into_terms || !is_step) {
			add(r, script, (size_t)(end - script), -1, is_step);
			continue;
		}
		for (size_t length; script < end; script += length) {
			length = *script == '\n' ? 1 : 1 + strcspn(script + 1, " \n");
			add_term(r, script, length);
		}
	}
}

static void join(struct reducer *r)
{
	char *at = r->text;
	long next_byte = -1;

	*at = '\0';
	for (const struct piece *p = r->pieces; p < r->pieces + r->count; p++) {
		if (p->gone)
			continue;
		if (p->byte >= 0 && p->byte != next_byte)
			at += sprintf(at, BYTES_TERM "%ld]=0x", p->byte);
		at += sprintf(at, "%.*s", p->length, p->text);
		next_byte = p->byte < 0 ? -1 : p->byte + 1;
	}
}

static bool holds_up(struct reducer *r)
{
	struct problem ignored;

	join(r);
	if (!r->tries || script_check("", r->text, strlen(r->text), &ignored))
		return false;
	r->tries--;
	return r->still_fails(r->context, r->text);
}

/* Tries to do without all of these, and failing that, without each half. */
static void take_out(struct reducer *r, struct piece **pieces, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pieces[i]->gone = true;
	if (!count || holds_up(r))
		return;
	for (size_t i = 0; i < count; i++)
		pieces[i]->gone = false;
	if (count == 1)
		return;
	/* The end first: what follows a crash is never needed. */
	take_out(r, pieces + count / 2, count - count / 2);
	take_out(r, pieces, count / 2);
}

const char *reduce_script(struct arena *arena, const char *script, unsigned tries,
			  bool (*still_fails)(void *context, const char *script), void *context)
{
	size_t room = strlen(script) + 1;
	struct reducer r = { arena_alloc(arena, room * sizeof(*r.pieces)), .tries = tries,
			     .still_fails = still_fails, .context = context };
	struct piece **optional = arena_alloc(arena, room * sizeof(void *));

	for (int into_terms = 0; into_terms <= 1; into_terms++) {
		size_t count = 0;

		/* Two digits can become a term of their own. */
		r.text = arena_alloc(arena, room * sizeof(BYTES_TERM));
		split(&r, script, into_terms);
		for (size_t i = 0; i < r.count; i++)
			if (r.pieces[i].optional)
				optional[count++] = &r.pieces[i];
		take_out(&r, optional, count);
		join(&r);
		script = r.text;
	}
	return script;
}
