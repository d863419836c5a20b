/* Accounts and their entries. Amounts are in cents. */
#ifndef LEDGER_H
#define LEDGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct date {
    uint16_t year;
    uint8_t month;
    uint8_t day;
};

enum kind { KIND_CURRENT, KIND_SAVINGS, KIND_BUSINESS };

struct account {
    int64_t balance;
    uint32_t overdraft_limit;
    enum kind kind;
    bool frozen;
    struct date opened;
};

struct entry {
    uint32_t serial;
    int32_t amount;
    struct date booked;
};

#define LEDGER_OK 0
#define LEDGER_FROZEN (-1)
#define LEDGER_NO_FUNDS (-2)
#define LEDGER_OVERFLOW (-3)

#endif
