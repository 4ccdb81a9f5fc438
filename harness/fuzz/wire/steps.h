/* A step of `fuzz wire`: one episode on a connection. In each member, 0 is the ordinary value. */
#ifndef HARNESS_FUZZ_WIRE_STEPS_H
#define HARNESS_FUZZ_WIRE_STEPS_H

#include "harness/fuzz/mutator/steps.h"

enum episode {
	EPISODE_REQUEST, /* of ours; for the CM, the next exchange */
	EPISODE_POST,	 /* a request of the device's; for the CM, an end to the connection */
	EPISODE_REPEAT,	 /* something that was sent before comes again */
	EPISODE_MOVE,	 /* for the CM, a message about another connection */
	EPISODE_WILD,	 /* any packet, after which only harm is looked for */
	EPISODES
};

enum setting {
	SETTING_RC,
	SETTING_UC,
	SETTING_UD,
	SETTING_LISTENER,
	SETTING_CONNECTOR,
	SETTINGS
};

/* Any bytes are one: each member is taken modulo what its episode has. */
struct wire_step {
	uint8_t episode;
	uint8_t setting, wraps; /* of the whole sequence, if this is its first step */
	uint8_t op, size;
	uint8_t mishap, place; /* what goes wrong, and at which packet */
	uint8_t detail;
	/* For a wild step. In a first step they set up the QP, unless `memory` is 0. */
	uint8_t twist, twist_detail, memory, receive, attributes;
};

/* Only the second makes wild steps. */
extern const struct step_form wire_steps, wild_wire_steps;

#endif
