// A cohort: the groups that one launch takes, whose lengths are much alike.
#include "lib/index.cl"
#include "lib/stretch.cl"

typedef struct {
    global const uint *offsets;  // null if every group has `longest` elements
    bool is_wide;
    global const uint *list;     // the groups' numbers; null for all that are short enough
    ulong count, longest;
    ulong step, stride;          // without offsets, from group to group and element to element
} cohort_t;

#define COHORT_ARGS                                                                          \
    global const uint *offsets, ulong offsets_offset, uint is_wide, global const uint *list, \
        ulong list_offset, ulong count, ulong longest, ulong step, ulong stride
#define COHORT                                                                             \
    ((cohort_t){offsets + (offsets_offset << is_wide), is_wide, list + list_offset, count, \
                longest, step, stride})

INLINE ulong offset_of(cohort_t cohort, ulong group) {
    return load_offset(cohort.offsets, cohort.is_wide, group);
}

typedef struct {
    ulong number, first;
    uint len;  // 0 if it does not exist
    bool exists;
} group_t;

INLINE group_t member_of(cohort_t cohort, ulong member) {
    group_t group;
    group.exists = member < cohort.count;
    member = min(member, cohort.count - 1);
    group.number = cohort.list ? cohort.list[member] : member;
    group.first = member * cohort.step;
    ulong len = cohort.longest;
    if (cohort.offsets) {
        group.first = offset_of(cohort, group.number);
        len = offset_of(cohort, group.number + 1) - group.first;
    }
    group.exists &= len <= cohort.longest;
    group.len = group.exists ? len : 0;
    return group;
}

// One work-item holds a tiny group, in so many registers or a quarter as many.
#pragma constant LONGEST_TINY_GROUP 16
#define FOR_EACH_TINY(k, size) \
    _Pragma("unroll") for (uint k = 0; k < LONGEST_TINY_GROUP; k++) if (k < (size))
#define WITH_TINY_SIZE(size, longest, statement)   \
    if (longest <= LONGEST_TINY_GROUP / 4) {       \
        const uint size = LONGEST_TINY_GROUP / 4;  \
        statement;                                 \
    } else {                                       \
        const uint size = LONGEST_TINY_GROUP;      \
        statement;                                 \
    }
