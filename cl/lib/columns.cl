// The inputs that are read beside the first, for an expression over several.
#include "lib/tile.cl"

// These follow an expression's first argument: from memory, or from the tiles that were loaded.
#if DERIVED
#define OTHER_COLUMNS_AT_INDEX
#define OTHER_COLUMNS_ITEMS
#define LOAD_OTHER_COLUMNS
#else
#define OTHER_COLUMNS_AT_INDEX EACH_COLUMN(COLUMN_AT_INDEX)
#define OTHER_COLUMNS_ITEMS EACH_COLUMN(COLUMN_ITEM)
#define LOAD_OTHER_COLUMNS EACH_COLUMN(LOAD_COLUMN)

#define COLUMN_ITEM(n) , items##n[row][k]
EACH_COLUMN(DEFINE_COLUMN_IO)
#endif
