#include "harness/fuzz/wire/steps.h"

#include <string.h>

static uint8_t random_byte(struct random *r)
{
	return (uint8_t)random_bits(r);
}

static void generate(struct random *r, uint8_t *bytes, size_t count)
{
	static const uint8_t episodes[] = { EPISODE_REQUEST, EPISODE_REQUEST, EPISODE_REQUEST,
					    EPISODE_POST,    EPISODE_POST,    EPISODE_REPEAT,
					    EPISODE_MOVE };
	struct wire_step *step = (struct wire_step *)bytes;

	(void)count;
	for (size_t i = 0; i < sizeof(*step); i++)
		bytes[i] = random_byte(r);
	step->episode = PICK(r, episodes);
	/* RC has the most to go wrong. */
	step->setting = one_in(r, 2) ? SETTING_RC : step->setting;
	step->mishap = one_in(r, 3) ? 0 : step->mishap;
}

static void generate_wild(struct random *r, uint8_t *bytes, size_t count)
{
	struct wire_step *step = (struct wire_step *)bytes;

	generate(r, bytes, count);
	if (!count && !one_in(r, 4))
		step->setting =
			one_in(r, 2) ? SETTING_RC : (uint8_t)random_below(r, SETTING_LISTENER);
	if (!count || one_in(r, 6))
		return;
	for (size_t i = 0; i < sizeof(*step); i++)
		bytes[i] = random_byte(r);
	step->episode = EPISODE_WILD;
	step->twist = one_in(r, 3) ? step->twist : 0;
}

static void mutate(struct random *r, uint8_t *bytes, size_t count)
{
	(void)count;
	bytes[1 + random_below(r, sizeof(struct wire_step) - 1)] = random_byte(r);
}

static void plain(const uint8_t *bytes, uint8_t *plain_bytes)
{
	memset(plain_bytes, 0, sizeof(struct wire_step));
	plain_bytes[0] = bytes[0];
}

const struct step_form wire_steps = {
	sizeof(struct wire_step), .shortest = 5, .fresh = 50, generate, mutate, plain
};
const struct step_form wild_wire_steps = {
	sizeof(struct wire_step), .shortest = 7, .fresh = 30, generate_wild, mutate, plain
};
