#include "ledger.h"

#include <ctype.h>
#include <string.h>

/* Dates */

static int is_leap_year(uint16_t year)
{
    if (year % 400 == 0)
        return 1;
    if (year % 100 == 0)
        return 0;
    return year % 4 == 0;
}

/* 0 for a month that does not exist. */
int days_in_month(uint16_t year, uint8_t month)
{
    static const unsigned char days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    if (month < 1 || month > 12)
        return 0;
    return days[month - 1] + (month == 2 && is_leap_year(year));
}

int date_is_valid(const struct date *d)
{
    return d->day >= 1 && d->day <= days_in_month(d->year, d->month);
}

uint32_t date_pack(const struct date *d)
{
    return (uint32_t)d->year << 16 | d->month << 8 | d->day;
}

struct date date_unpack(uint32_t packed)
{
    struct date d;

    d.year = packed >> 16;
    d.month = packed >> 8 & 0xff;
    d.day = packed & 0xff;
    return d;
}

int date_compare(const struct date *a, const struct date *b)
{
    uint32_t x = date_pack(a), y = date_pack(b);

    return (x > y) - (x < y);
}

int date_day_of_year(const struct date *d)
{
    static const short before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};

    return before[d->month - 1] + (d->month > 2 && is_leap_year(d->year)) + d->day;
}

void date_advance(struct date *d)
{
    if (++d->day <= days_in_month(d->year, d->month))
        return;
    d->day = 1;
    if (++d->month <= 12)
        return;
    d->month = 1;
    d->year++;
}

/* Accounts */

void account_open(struct account *a, enum kind kind, struct date today)
{
    memset(a, 0, sizeof *a);
    a->kind = kind;
    a->opened = today;
    if (kind == KIND_BUSINESS)
        a->overdraft_limit = 500000;
}

uint32_t account_monthly_fee(const struct account *a)
{
    uint32_t fee = 0;

    switch (a->kind) {
    case KIND_BUSINESS:
        fee += 1000;
        /* fall through */
    case KIND_CURRENT:
        if (a->balance < 100000)
            fee += 250;
        break;
    case KIND_SAVINGS:
        break;
    }
    return a->frozen ? 0 : fee;
}

int account_covers(const struct account *a, uint32_t amount)
{
    return a->balance >= (int64_t)amount - a->overdraft_limit;
}

int account_deposit(struct account *a, uint32_t amount)
{
    if (a->frozen)
        return LEDGER_FROZEN;
    if (a->balance > INT64_MAX - amount)
        return LEDGER_OVERFLOW;
    a->balance += amount;
    return LEDGER_OK;
}

int account_withdraw(struct account *a, uint32_t amount)
{
    if (a->frozen)
        return LEDGER_FROZEN;
    if (!account_covers(a, amount))
        return LEDGER_NO_FUNDS;
    a->balance -= amount;
    return LEDGER_OK;
}

int account_transfer(struct account *from, struct account *to, uint32_t amount)
{
    int status = account_withdraw(from, amount);

    if (status != LEDGER_OK)
        return status;
    status = account_deposit(to, amount);
    if (status != LEDGER_OK)
        from->balance += amount;
    return status;
}

/* Entries */

static uint32_t next_serial = 1;

void entries_restart(uint32_t serial)
{
    next_serial = serial ? serial : 1;
}

struct entry entry_new(int32_t amount, struct date booked)
{
    struct entry e;

    e.serial = next_serial++;
    e.amount = amount;
    e.booked = booked;
    return e;
}

int64_t entries_total(const struct entry *e, size_t n)
{
    int64_t total = 0;

    while (n--)
        total += e++->amount;
    return total;
}

/* The index of the entry, or -1. */
long entries_find(const struct entry *e, size_t n, uint32_t serial)
{
    size_t i;

    for (i = 0; i < n; i++)
        if (e[i].serial == serial)
            return (long)i;
    return -1;
}

size_t entries_debits_since(const struct entry *e, size_t n, const struct date *since)
{
    size_t i, count = 0;

    for (i = 0; i < n; i++) {
        if (e[i].amount >= 0 || date_compare(&e[i].booked, since) < 0)
            continue;
        count++;
    }
    return count;
}

int entries_in_order(const struct entry *e, size_t n)
{
    size_t i;

    for (i = 1; i < n; i++)
        if (date_compare(&e[i - 1].booked, &e[i].booked) > 0)
            return 0;
    return 1;
}

/* Text */

int currency_is_valid(const char *code)
{
    return strlen(code) == 3 && isupper((unsigned char)code[0]) &&
           isupper((unsigned char)code[1]) && isupper((unsigned char)code[2]);
}

int names_match(const char *a, const char *b)
{
    for (; *a && *b; a++, b++)
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return 0;
    return *a == *b;
}

/* Hides all digits but those among the last four characters. */
void mask_number(char *text, size_t n)
{
    size_t i;

    for (i = 0; i + 4 < n; i++)
        if (text[i] >= '0' && text[i] <= '9')
            text[i] = '*';
}

/* Reads a four-digit PIN. Gives 0, or -1 and leaves *pin alone. */
int parse_pin(const char *text, uint16_t *pin)
{
    unsigned value = 0;
    int i;

    for (i = 0; i < 4; i++) {
        if (!isdigit((unsigned char)text[i]))
            return -1;
        value = value * 10 + (text[i] - '0');
    }
    if (text[4] != '\0')
        return -1;
    *pin = value;
    return 0;
}

/* Copies the text without its spaces to `out`, which has room for n bytes. Gives the new length. */
size_t strip_spaces(const char *text, size_t n, char *out)
{
    char *end = out;

    for (; n; n--, text++)
        if (*text != ' ')
            *end++ = *text;
    return end - out;
}
