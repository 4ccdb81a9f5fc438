#include "harness/runner/orders.h"

#include "reports/policy_json.h"
#include "reports/record.h"

json_t *open_order_to_json(const struct open_order *order)
{
	json_t *locks = json_array();

	for (unsigned i = 0; i < LOCK_COUNT; i++)
		json_array_append_new(locks, json_integer(order->locks.fds[i]));
	return json_pack("{sO so so so so sb}", "options", order->options, "output",
			 text_json(order->output), "scratch", text_json(order->scratch),
			 "directory", text_json(order->directory), "locks", locks, "undoing",
			 order->undoing);
}

struct open_order open_order_from_json(const json_t *json)
{
	struct open_order order = {
		.options = json_object_get(json, "options"),
		.output = text_at(json, "output"),
		.scratch = text_at(json, "scratch"),
		.directory = text_at(json, "directory"),
		.undoing = true_at(json, "undoing"),
	};

	for (unsigned i = 0; i < LOCK_COUNT; i++)
		order.locks.fds[i] =
			(int)json_integer_value(json_array_get(json_object_get(json, "locks"), i));
	return order;
}

json_t *case_order_to_json(const struct case_order *order)
{
	const struct case_input *in = &order->input;

	return json_pack(
		"{ss so so so sI sI sI sI sI sI sO* sO* ss* ss* ss* sI sb sb}", "id", order->id,
		"name", text_json(in->name ? in->name : ""), "text",
		text_json(in->text ? in->text : ""), "folder", text_json(in->folder), "seed",
		(json_int_t)in->seed, "seconds", (json_int_t)in->max_seconds, "sequences",
		(json_int_t)in->max_sequences, "findings", (json_int_t)in->max_findings,
		"silence_cost", (json_int_t)in->silence_cost, "stimulus_cost",
		(json_int_t)in->stimulus_cost, "waivers", json_object_get(in->context, "waivers"),
		"target", json_object_get(in->context, "target"), "corpus", in->corpus, "memory",
		in->memory, "reports", in->reports, "phase_length", (json_int_t)in->phase_length,
		"renewable", in->renewable, "blind", in->blind);
}

bool finding_is_waived(const void *head, const char *id, const struct finding *finding)
{
	const struct identity target = identity_from_json(json_object_get(head, "target"));
	struct waivers waivers = { 0 };
	bool waived;

	waivers_from_json(&waivers, json_object_get(head, "waivers"));
	waived = waivers_cover(&waivers, &target, id, finding);
	waivers_free(&waivers);
	return waived;
}

struct case_order case_order_from_json(const json_t *json)
{
	const struct case_input input = {
		.name = text_at(json, "name"),
		.text = text_at(json, "text"),
		.folder = text_at(json, "folder"),
		.seed = (uint64_t)number_at(json, "seed"),
		.max_seconds = (uint64_t)number_at(json, "seconds"),
		.max_sequences = (uint64_t)number_at(json, "sequences"),
		.max_findings = (uint64_t)number_at(json, "findings"),
		.silence_cost = (uint64_t)number_at(json, "silence_cost"),
		.stimulus_cost = (uint64_t)number_at(json, "stimulus_cost"),
		.corpus = text_at(json, "corpus"),
		.memory = text_at(json, "memory"),
		.reports = text_at(json, "reports"),
		.phase_length = (uint64_t)number_at(json, "phase_length"),
		.renewable = true_at(json, "renewable"),
		.blind = true_at(json, "blind"),
		.is_known = json_object_get(json, "waivers") ? finding_is_waived : NULL,
		.context = json,
	};

	return (struct case_order){ text_at(json, "id"), input };
}
