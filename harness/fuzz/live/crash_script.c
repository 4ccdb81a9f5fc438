#include "harness/fuzz/live/crash_script.h"

#include "conformance/script/script.h"
#include "harness/safety/in_flight.h"

struct finding *with_script_in_flight(struct finding *finding, const char *text, size_t size)
{
	struct problem ignored;

	if (script_check(IN_FLIGHT_NAME, text, size, &ignored)) {
		finding_drop(finding);
		return NULL;
	}
	/* Empty lines stand in for the rest of a longer script before it. */
	while (size && text[size - 1] == '\n')
		size--;
	finding->script = arena_printf(&finding->arena, "%.*s\n", (int)size, text);
	return finding;
}
