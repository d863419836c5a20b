#include <stddef.h>
#include <stdint.h>

struct packet { uint32_t len; uint8_t data[]; };
uint32_t packet_len(const struct packet *packet) { return packet->len; }
uint8_t packet_first(const struct packet *packet) { return packet->len ? packet->data[0] : 0; }

struct header { uint32_t len; };
uint8_t after_header(const struct header *header) { return header->len ? header[1].len : 0; }

struct queue { const struct packet *head; };
uint8_t head_first(const struct queue *queue) { return packet_first(queue->head); }

struct table { uint32_t items[1]; };
uint32_t item(const struct table *table, size_t index) { return table->items[index]; }

struct cell { uint32_t len; union { uint8_t bytes[1]; uint32_t words[1]; } data; };
uint32_t cell_word(const struct cell *cell, uint8_t index) { return cell->data.words[index]; }

void append(uint8_t *bytes, size_t len, size_t capacity) {
    if (len < capacity) bytes[len] = 1;
}
