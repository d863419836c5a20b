/* `qsort` and `bsearch`. The library chooses which elements it compares, so these check that the
 * result does not depend on that. The front end has seen that the comparator has no effects. */

typedef int comparator(const void *, const void *);

MENTION(void, qsort, (void *, size_t, size_t, comparator *))
MENTION(void *, bsearch, (const void *, const void *, size_t, size_t, comparator *))

/* Padding may be uninitialised. */
static _Bool same_bytes(const unsigned char *a, const unsigned char *b, size_t size)
{
    unsigned char differences = 0;

    for (size_t at = 0; at < size; at++)
        differences |= __keq_freeze(a[at]) ^ __keq_freeze(b[at]);
    return differences == 0;
}

void __keq_checked_qsort(void *array, size_t count, size_t size, comparator *order)
{
    if (count < 2 || size == 0)
        return;

    unsigned char *first = array, *end = first + count * size, held[size];

    for (unsigned char *next = first + size; next < end; next += size)
        for (unsigned char *at = next; at > first; at -= size)
            if (order(at - size, at) > 0) {
                __keq_raw_memcpy(held, at, size);
                __keq_raw_memcpy(at, at - size, size);
                __keq_raw_memcpy(at - size, held, size);
            }
    for (unsigned char *low = first; low < end; low += size)
        for (unsigned char *high = low + size; high < end; high += size)
            if (!same_bytes(low, high, size) && !(order(low, high) < 0 && order(high, low) > 0))
                __keq_unsupported("`qsort` of different elements that its comparator does not order");
}

void *__keq_checked_bsearch(const void *key, const void *array, size_t count, size_t size, comparator *order)
{
    const char *found = NULL;
    _Bool is_past = 0;

    for (size_t index = 0; index < count; index++) {
        const char *element = (const char *)array + index * size;
        int side = order(key, element);

        if (is_past && side >= 0)
            __keq_unsupported("`bsearch` in an array that is not sorted, or has several matches");
        is_past |= side <= 0;
        if (side == 0)
            found = element;
    }
    return (void *)found;
}
