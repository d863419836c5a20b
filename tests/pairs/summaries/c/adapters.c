#include <stddef.h>
#include <stdint.h>

struct version {
    uint16_t major, minor;
};

struct release {
    struct version version;
    uint32_t size, flags;
};

int releases_ascend(const struct release *all, size_t len)
{
    for (size_t i = 1; i < len; i++) {
        const struct version *a = &all[i - 1].version, *b = &all[i].version;
        if (a->major > b->major || (a->major == b->major && a->minor > b->minor))
            return 0;
    }
    return 1;
}

void hide_all_but_two(uint8_t *text, size_t len)
{
    for (size_t i = 0; i + 2 < len; i++)
        text[i] = text[i] == '-' ? '-' : '#';
}

size_t without_zeros(const uint8_t *in, size_t len, uint8_t *out)
{
    size_t kept = 0;
    for (size_t i = 0; i < len; i++)
        if (in[i])
            out[kept++] = in[i];
    return kept;
}

size_t field_end(const uint8_t *text, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        if (text[i] == '^')
            i++;
        else if (text[i] == ';')
            return i;
    }
    return len;
}

size_t escaped_length(const uint8_t *text, size_t len)
{
    size_t i = 0;
    while (i < len)
        i += i > 5000 && text[i] == '^' ? 2 : 1;
    return i;
}

size_t count_fields(const uint8_t *text, size_t len)
{
    size_t fields = 0;
    int inside = 0;
    for (size_t i = 0; i < len; i++) {
        if (text[i] == ',') {
            inside = 0;
        } else if (!inside) {
            inside = 1;
            fields++;
        }
    }
    return fields;
}

size_t widest_field(const uint8_t *text, size_t len)
{
    size_t widest = 0, width = 0;
    for (size_t i = 0; i < len; i++) {
        if (text[i] == ',')
            width = 0;
        else if (++width > widest)
            widest = width;
    }
    return widest;
}

size_t quote(const uint8_t *in, size_t len, uint8_t *out)
{
    size_t used = 0;
    for (size_t i = 0; i < len; i++) {
        if (in[i] == '"')
            out[used++] = '"';
        out[used++] = in[i];
    }
    return used;
}
