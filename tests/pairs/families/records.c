#include <stddef.h>
#include <stdint.h>

enum state { IDLE, BUSY, DONE };
struct task { enum state state; uint32_t id; uint16_t ttl; };

size_t age(struct task *tasks, size_t count, uint16_t ticks)
{
    size_t expired = 0;

    for (struct task *task = tasks; task < tasks + count; task++) {
        task->ttl = task->ttl > ticks ? task->ttl - ticks : 0;
        if (task->ttl == 0) {
            task->state = DONE;
            expired++;
        }
    }
    return expired;
}

size_t keep_busy(struct task *tasks, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (tasks[i].state == BUSY)
            tasks[kept++] = tasks[i];
    return kept;
}
