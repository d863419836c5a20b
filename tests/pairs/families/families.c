#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes { const uint8_t *data; size_t len; };
struct names { char **items; size_t len, cap; };
struct setting { const char *name; int32_t value; };

size_t count_options(char **args, size_t n)
{
    size_t count = 0;

    for (size_t i = 0; i < n; i++)
        count += args[i][0] == '-';
    return count;
}

size_t longest(const char *const *words, size_t n)
{
    size_t most = 0;

    for (size_t i = 0; i < n; i++)
        if (strlen(words[i]) > most)
            most = strlen(words[i]);
    return most;
}

uint8_t xor_rows(const struct bytes *rows, size_t n)
{
    uint8_t sum = 0;

    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < rows[i].len; j++)
            sum ^= rows[i].data[j];
    return sum;
}

int32_t look_up(const struct setting *settings, size_t n, const char *name)
{
    for (size_t i = 0; i < n; i++)
        if (strcmp(settings[i].name, name) == 0)
            return settings[i].value;
    return -1;
}

const char *first_option(const char *const *args, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (args[i][0] == '-')
            return args[i];
    return NULL;
}

const char *last_option(const char *const *args, size_t n)
{
    const char *last = NULL;

    for (size_t i = 0; i < n; i++)
        if (args[i][0] == '-')
            last = args[i];
    return last;
}

size_t count_present(const uint32_t *const *slots, size_t n)
{
    size_t count = 0;

    for (size_t i = 0; i < n; i++)
        count += slots[i] && *slots[i] != 0;
    return count;
}

long names_find(const struct names *names, const char *name)
{
    for (size_t i = 0; i < names->len; i++)
        if (strcmp(names->items[i], name) == 0)
            return i;
    return -1;
}

size_t names_longest(struct names *names) { return longest((const char *const *)names->items, names->len); }

struct row { uint8_t *data; size_t len; };
struct rows { struct row *items; size_t len, cap; };

size_t rows_present(const struct rows *rows)
{
    size_t count = 0;

    for (size_t i = 0; i < rows->len; i++)
        count += rows->items[i].data != NULL;
    return count;
}

size_t names_places(const struct names *names)
{
    size_t places = 0;

    for (size_t i = 1u << 20; i < names->len; i++)
        places ^= (uintptr_t)names->items[i];
    return places;
}

/* Each of these does something to a late element that its port does not. */

size_t count_and_mark(char **args, size_t n)
{
    size_t count = 0;

    for (size_t i = 0; i < n; i++)
        if (args[i][0] == '-') {
            count++;
            if (i == 1u << 20)
                args[i][0] = '+';
        }
    return count;
}

size_t count_unless_repeated(char **args, size_t n)
{
    size_t count = 0;

    for (size_t i = 0; i < n; i++)
        count += args[i][0] == '-' && !(i == 1u << 20 && args[i] == args[0]);
    return count;
}

size_t count_past_the_end(char **args, size_t n)
{
    size_t count = 0;

    for (size_t i = 0; i < n; i++) {
        volatile char next = args[i][i == 1u << 20];

        count += args[i][0] == '-';
    }
    return count;
}

int starts_alike(const char **all, size_t n, const char *name)
{
    return n > 0 && all[n - 1][0] == name[0];
}

struct command { char **args; size_t n; uint8_t first; };

int command_is_option(const struct command *c)
{
    return c->first == '-';
}

uint8_t byte_for_initial(char **args, size_t n, const uint8_t *table)
{
    return n > 0 && args[0][0] ? table[(uint8_t)args[0][0] - 1] : 0;
}
