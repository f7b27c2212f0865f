// The start of a queue's mailbox: see lib/mailbox.cl.
#pragma constant MAILBOX_HEADER_BYTES 128  // the ticket counter has a cache line to itself

typedef struct {
    uint tickets;
    uint flagged_epoch;  // a flag that needs no clearing: the last epoch in which it was raised
    uint rest_of_cache_line[MAILBOX_HEADER_BYTES / 4 - 2];
} mailbox_t;
