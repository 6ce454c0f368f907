#include "readers/mates.h"

#include <string.h>

int sfabc_mates_init(sfabc_mates *self)
{
    self->buckets = calloc(4096, sizeof *self->buckets);
    self->bucket_count = self->buckets ? 4096 : 0;
    self->count = 0;
    return self->buckets ? 0 : SFABC_NO_MEMORY;
}

static void forget(sfabc_mates *self, int64_t horizon)
{
    for (size_t b = 0; b < self->bucket_count; b++) {
        for (sfabc_read **link = &self->buckets[b], *read; (read = *link);) {
            if (((int64_t)read->contig << 32) + read->end < horizon) {
                *link = read->next;
                free(read);
                self->count--;
            } else {
                link = &read->next;
            }
        }
    }
}

void sfabc_mates_free(sfabc_mates *self)
{
    forget(self, INT64_MAX);
    free(self->buckets);
}

static uint64_t hash_name(const char *name, size_t length)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < length; at += 8) {
        uint64_t word = 0;
        memcpy(&word, name + at, length - at < 8 ? length - at : 8);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return hash * 0x9e3779b97f4a7c15u >> 24;
}

sfabc_read *sfabc_mates_take(sfabc_mates *self, sfabc_read *read)
{
    read->hash = hash_name(read->name, read->name_length) + (uint64_t)read->contig;
    for (sfabc_read **link = &self->buckets[read->hash & (self->bucket_count - 1)], *mate; (mate = *link);
         link = &mate->next) {
        if (mate->hash == read->hash && mate->contig == read->contig && mate->name_length == read->name_length
            && !memcmp(mate->name, read->name, read->name_length)) {
            *link = mate->next;
            self->count--;
            if (!read->which || mate->which != read->which)
                return mate;
            free(mate); /* a repeated name: the newer read takes its place, so that chains stay short */
            break;
        }
    }
    return NULL;
}

static void insert(sfabc_read **buckets, size_t bucket_count, sfabc_read *read)
{
    read->next = buckets[read->hash & (bucket_count - 1)];
    buckets[read->hash & (bucket_count - 1)] = read;
}

int sfabc_mates_keep(sfabc_mates *self, const sfabc_read *read)
{
    size_t segments = read->segment_count * sizeof *read->segments;
    sfabc_read *copy = malloc(sizeof *copy + segments + 2 * read->length + read->name_length);
    if (!copy)
        return SFABC_NO_MEMORY;
    char *data = (char *)(copy + 1);
    *copy = *read;
    copy->segments = memcpy(data, read->segments, segments);
    copy->name = memcpy(data += segments, read->name, read->name_length);
    copy->bases = memcpy(data += read->name_length, read->bases, read->length);
    copy->qualities = memcpy(data + read->length, read->qualities, read->length);
    insert(self->buckets, self->bucket_count, copy);
    self->count++;
    return 0;
}

int sfabc_mates_make_room(sfabc_mates *self, int64_t horizon)
{
    forget(self, horizon);
    if (2 * self->count <= self->bucket_count)
        return 0;
    sfabc_read **buckets = calloc(2 * self->bucket_count, sizeof *buckets);
    if (!buckets)
        return SFABC_NO_MEMORY;
    for (size_t b = 0; b < self->bucket_count; b++) {
        for (sfabc_read *read = self->buckets[b], *next; read; read = next) {
            next = read->next;
            insert(buckets, 2 * self->bucket_count, read);
        }
    }
    free(self->buckets);
    self->buckets = buckets;
    self->bucket_count *= 2;
    return 0;
}
