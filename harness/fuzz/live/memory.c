#include "harness/fuzz/live/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define IMAGE_SIZE ((off_t)offsetof(struct memory, fd))

/* These follow the image, and a later one overrules an earlier. */
struct entry {
	uint64_t key, count;
};

static uint64_t *count_for(struct memory *m, uint64_t key)
{
	char name[2 * sizeof(key) + 1];

	text_put_hex(name, (const uint8_t *)&key, sizeof(key));
	return count_of(&m->counts, name);
}

/* Past the file's end, all is zero. */
static void load(struct memory *m, void *part, size_t size)
{
	m->failed |= pread(m->fd, part, size, (char *)part - (char *)m) < 0;
}

struct memory *memory_open(const char *path, bool whole)
{
	struct memory *m = calloc(1, sizeof(*m));
	struct entry entries[1024];
	ssize_t size;

	if (!m || (m->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0) {
		free(m);
		return NULL;
	}
	load(m, m, offsetof(struct memory, pools));
	for (size_t pool = 0; whole && pool < POOLS; pool++)
		load(m, m->pools[pool], m->tally.pooled[pool] * sizeof(struct sequence));
	for (m->end = IMAGE_SIZE; (size = pread(m->fd, entries, sizeof(entries), m->end)) > 0;
	     m->end += size)
		for (size_t i = 0; i < (size_t)size / sizeof(*entries); i++)
			*count_for(m, entries[i].key) = entries[i].count;
	return m;
}

void memory_close(struct memory *m)
{
	close(m->fd);
	counts_clear(&m->counts);
	free(m);
}

void memory_save(struct memory *m, const void *part, size_t size)
{
	m->failed |= pwrite(m->fd, part, size, (const char *)part - (char *)m) != (ssize_t)size;
}

uint64_t memory_count(struct memory *m, const char *kind, const char *name)
{
	return *count_for(m, text_hash(text_hash(0, kind), name));
}

void memory_set(struct memory *m, const char *kind, const char *name, uint64_t count)
{
	const struct entry entry = { text_hash(text_hash(0, kind), name), count };

	*count_for(m, entry.key) = count;
	m->failed |= pwrite(m->fd, &entry, sizeof(entry), m->end) != sizeof(entry);
	m->end += (off_t)sizeof(entry);
}
