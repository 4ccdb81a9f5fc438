/* What a case runs against. It never learns whether that is hardware, a lab or a plug-in. */
#ifndef CONFORMANCE_CHECK_TARGET_H
#define CONFORMANCE_CHECK_TARGET_H

#include "conformance/result/verdict.h"
#include "conformance/text/text.h"

/* What a run may do. Each level includes those before it, but resets do not include joins. */
enum allow {
	ALLOW_READ,    /* well-formed Get and GetTable, and our own QPs */
	ALLOW_JOIN,    /* our own groups */
	ALLOW_RESET,   /* the counters of the port under test */
	ALLOW_WRITE,   /* both, and SA and PMA reserved bits */
	ALLOW_DISRUPT, /* Set(PortInfo), holding issm, malformed requests, live fuzzing */
	ALLOW_BENCH,   /* what only an SM may write, on a subnet that holds nothing but the test */
	ALLOW_LAB,     /* exhausting MLIDs and unloading modules; no flag grants it */
};

static inline bool allows(enum allow given, enum allow needed)
{
	return given >= needed && (given != ALLOW_RESET || needed != ALLOW_JOIN);
}

const char *allow_name(enum allow allow);

/* Why something that takes this level is not done. */
const char *allow_reason(enum allow needed);
struct obstacle allow_obstacle(enum allow needed);

struct mad_port;
struct verbs_port;
struct wire_port;

struct target {
	enum allow allow;
	struct mad_port *mad;	   /* NULL if there is none, and no_mad says why */
	struct mad_port *mad_peer; /* a second port on the same subnet, or NULL */
	struct verbs_port *verbs;  /* NULL if there is none, and no_verbs says why */
	struct wire_port *wire;	   /* NULL if there is none, and no_wire says why */
	bool cm_by_mad;		   /* mad_peer can be the other CM */
	struct obstacle no_mad, no_verbs, no_wire;
	struct problem mad_problem, verbs_problem; /* room for their texts */
	const char *lost; /* why the peer's host is out of reach, or ""; NULL with no such host */
	void *owner;	  /* for whoever opened it */
};

#endif
