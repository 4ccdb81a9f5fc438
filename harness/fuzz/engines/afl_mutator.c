/* The mutator as AFL_CUSTOM_MUTATOR_LIBRARY takes it. The build defines MUTATE for each harness. */
#include "harness/fuzz/mutator/inputs.h"
#include "harness/fuzz/mutator/operands.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef MUTATE
#define MUTATE mutate_mad
#endif

struct afl_mutator {
	struct random random;
	uint8_t input[1 << 14];
};

void *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(void *state, uint8_t *data, size_t size, uint8_t **out, uint8_t *other,
		       size_t other_size, size_t room);
void afl_custom_deinit(void *state);

/* The compiler wrote each constant as a quoted string of bytes, some as \xNN, lowest first. */
static void add_operand(const char *line)
{
	const char *end = strrchr(line, '"');
	uint64_t value = 0;
	unsigned shift = 0;

	for (const char *at = line + 1; end && at < end; at++, shift += 8) {
		uint64_t byte = (uint8_t)*at;

		if (shift == 64)
			return;
		if (*at == '\\' && at[1] == 'x' && isxdigit((uint8_t)at[2]) &&
		    isxdigit((uint8_t)at[3])) {
			byte = strtoul((char[]){ at[2], at[3], '\0' }, NULL, 16);
			at += 3;
		}
		value |= byte << shift;
	}
	operand_add(value);
}

static void read_operands(const char *path)
{
	FILE *file = path ? fopen(path, "re") : NULL;
	char line[1024];

	while (file && fgets(line, sizeof(line), file))
		add_operand(line);
	if (file)
		fclose(file);
}

void *afl_custom_init(void *afl, unsigned seed)
{
	struct afl_mutator *m = malloc(sizeof(*m));

	(void)afl;
	read_operands(getenv("IBCONFORM_OPERANDS"));
	if (m)
		m->random.state = seed;
	return m;
}

size_t afl_custom_fuzz(void *state, uint8_t *data, size_t size, uint8_t **out, uint8_t *other,
		       size_t other_size, size_t room)
{
	struct afl_mutator *m = state;

	(void)other;
	(void)other_size;
	if (room > sizeof(m->input))
		room = sizeof(m->input);
	if (size > room)
		size = room;
	*out = memcpy(m->input, data, size);
	return MUTATE(&m->random, m->input, size, room);
}

void afl_custom_deinit(void *state)
{
	free(state);
}
