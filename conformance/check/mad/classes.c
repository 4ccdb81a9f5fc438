#include "conformance/check/mad/classes.h"

#include <strings.h>

#define HEADER(name) IBC_MAD_GET(MADHeader, name, mad, IBC_MAD_SIZE)

#define GET IBC_METHOD_GET
#define SET IBC_METHOD_SET
#define SMP_ROW                                                                \
	.key_at = 24, .agent = AGENT_SMA, .reads = { GET }, .writes = { SET }, \
	.allow = ALLOW_DISRUPT, .undo = UNDO_PORT_INFO

/* The header that gives the codec a vendor's tables may give rows too. */
#ifndef IBCONFORM_VENDOR_CLASSES
#define IBCONFORM_VENDOR_CLASSES
#endif

/* clang-format off */
static const struct mad_class classes[] = {
	{ "PMA", IBC_CLASS_PMA, 1, .key_at = 24, .agent = AGENT_PMA,
	  .reads = { GET }, .writes = { SET }, .unasked = { IBC_METHOD_TRAP },
	  .allow = ALLOW_RESET, .undo = UNDO_SAVE_COUNTERS },
	{ "SA", IBC_CLASS_SA, 2, .key_at = 36, .agent = AGENT_SA,
	  .reads = { GET, IBC_METHOD_GET_TABLE }, .writes = { SET, IBC_METHOD_DELETE },
	  .unasked = { IBC_METHOD_REPORT }, .allow = ALLOW_JOIN, .undo = UNDO_LEAVE },
	{ "SMP", IBC_CLASS_SMP, 1, SMP_ROW, .unasked = { IBC_METHOD_TRAP } },
	{ "DirectedSMP", IBC_CLASS_SMP_DIRECTED, 1, SMP_ROW },
	{ "CM", IBC_CLASS_CM, 2, .agent = AGENT_SERVICE,
	  .writes = { IBC_METHOD_SEND }, .unasked = { IBC_METHOD_SEND }, .allow = ALLOW_LAB },
	IBCONFORM_VENDOR_CLASSES
};
/* clang-format on */

const struct mad_class *mad_class_at(size_t index)
{
	return index < COUNT(classes) ? &classes[index] : NULL;
}

const struct mad_class *mad_class_find(uint8_t number)
{
	for (size_t i = 0; i < COUNT(classes); i++)
		if (classes[i].number == number)
			return &classes[i];
	return NULL;
}

int mad_class_parse(const char *text)
{
	for (size_t i = 0; i < COUNT(classes); i++)
		if (!strcasecmp(classes[i].name, text))
			return classes[i].number;
	return ibc_parse_class(text);
}

const char *mad_class_name(uint8_t number)
{
	return mad_class_find(number) ? mad_class_find(number)->name : ibc_class_name(number);
}

bool mad_class_is_readable_service(const struct mad_class *class)
{
	return class->agent == AGENT_SERVICE && class->reads[0] == GET;
}

const struct mad_class *mad_class_of(const uint8_t *mad)
{
	static const struct mad_class unknown = { "", .agent = AGENT_PMA };
	const struct mad_class *found = mad_class_find(HEADER(MgmtClass));

	return found ? found : &unknown;
}

bool mad_method_in(const uint8_t *mad, const uint8_t methods[MAD_CLASS_METHODS])
{
	for (size_t i = 0; i < MAD_CLASS_METHODS && methods[i]; i++)
		if (methods[i] == HEADER(Method))
			return true;
	return false;
}

bool mad_is_write(const uint8_t *mad)
{
	return HEADER(Method) != GET && HEADER(Method) != IBC_METHOD_GET_TABLE;
}

bool mad_is_response(const uint8_t *mad)
{
	return HEADER(Method) & IBC_METHOD_RESPONSE_BIT ||
	       HEADER(Method) == IBC_METHOD_TRAP_REPRESS;
}

void mad_request(uint8_t mad[IBC_MAD_SIZE], uint8_t mgmt_class, uint8_t method,
		 uint16_t attribute_id)
{
	const struct mad_class *row = mad_class_find(mgmt_class);

	ibc_request(mad, 0, mgmt_class, method, attribute_id);
	if (row && row->version != HEADER(ClassVersion))
		IBC_MAD_SET(MADHeader, ClassVersion, mad, IBC_MAD_SIZE, row->version);
	if (row && row->oui)
		IBC_MAD_SET(VendorHeader, OUI, mad, IBC_MAD_SIZE, row->oui);
}

void mad_probe(uint8_t mad[IBC_MAD_SIZE], enum mad_agent agent)
{
	const struct mad_class *row = classes;

	while (row->agent != agent)
		row++;
	mad_request(mad, row->number, GET,
		    agent == AGENT_SMA ? IBC_ATTR(PortInfo) : IBC_ATTR(ClassPortInfo));
}

enum mad_agent mad_agent_of(const uint8_t *mad)
{
	return mad_class_of(mad)->agent;
}

const char *mad_agent_name(enum mad_agent agent)
{
	static const char *const names[AGENT_COUNT] = { "SA", "PMA", "SMA", "service" };

	return names[agent];
}
