/* Counts at the sites that may vary. Every other site is known to hold one base throughout. */
#ifndef SFABC_TABLE_H
#define SFABC_TABLE_H

#include "arrays.h"
#include "design.h"

/* Counts lie in tiles of shape (pool, state, SFABC_TILE); rows past the last are zero. Start from a zeroed struct. */
typedef struct {
    int32_t pools, states, rows;
    float *counts;
    int32_t *site;  /* by row; set only where depths or sequences need it */
    int32_t *root;  /* by row: the ancestral state */
    int32_t *row;   /* by site; valid only where `site` points back, so it never needs clearing */
    sfabc_buffer memory[4];
} sfabc_table;

SFABC_INLINE int32_t sfabc_table_tiles(const sfabc_table *table)
{
    return (table->rows + SFABC_TILE - 1) / SFABC_TILE;
}

/* The count of state 0 in pool 0. Each next state, and then each next pool, is SFABC_TILE further on. */
SFABC_INLINE float *sfabc_table_at(const sfabc_table *table, int32_t row)
{
    size_t lane = (uint32_t)row % SFABC_TILE;
    return table->counts + ((uint32_t)row - lane) * table->pools * table->states + lane;
}

/* The row of a site, or `rows` if it has none. */
SFABC_INLINE int32_t sfabc_table_find(const sfabc_table *table, int32_t site)
{
    int32_t row = table->row[site];
    return ((row < table->rows) & (table->site[row] == site)) ? row : table->rows;
}

/* Makes room for `more` rows. */
static inline SFABC_CHECKED int sfabc_table_reserve(sfabc_table *table, const sfabc_design *design, int32_t more)
{
    table->pools = design->pools;
    table->states = design->states;
    size_t rows = (size_t)(more < design->sites - table->rows ? table->rows + more : design->sites);
    size_t cells = (rows + SFABC_TILE) * design->pools * design->states;
    int ok = (table->counts = sfabc_reserve(&table->memory[0], cells, sizeof(float)))
             && (table->site = sfabc_reserve(&table->memory[1], rows, sizeof(int32_t)))
             && (table->root = sfabc_reserve(&table->memory[2], rows, sizeof(int32_t)))
             && (table->row = sfabc_reserve(&table->memory[3], (size_t)design->sites, sizeof(int32_t)));
    return ok ? 0 : SFABC_NO_MEMORY;
}

/* After `rows` has grown from `before`: zeroes the last tile if it is a new one. Write the new rows after this. */
SFABC_INLINE void sfabc_table_clear_tail(sfabc_table *table, int32_t before)
{
    int32_t last = (sfabc_table_tiles(table) - 1) * SFABC_TILE;
    if (last >= before)
        memset(sfabc_table_at(table, last), 0, sizeof(float) * SFABC_TILE * table->pools * table->states);
}

static inline void sfabc_table_free(sfabc_table *table)
{
    SFABC_RELEASE(table->memory);
}

#endif
