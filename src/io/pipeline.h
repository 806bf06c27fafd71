// Turns a table's rows into a sheet's, on all threads, in order and in constant memory.
//
// Rows go in batches. While one batch is converted, the next is read and the last is written. The
// error that is thrown is the first in the file, and no row of its batch is written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "io/sheet.h"
#include "io/table.h"

namespace tilewright {

inline constexpr std::size_t kBatchRows = 4096;

// Appends any number of records to `out`. It is called from several threads at once.
using RowConverter = std::function<void(const Row& row, std::string& out)>;

// Returns the number of rows.
std::int64_t convert_rows(Table& table, Sheet& sheet, const RowConverter& convert);

// Reads a batch into `rows`, reusing their memory. It is empty after the last row.
// If this throws, `rows` holds those before the fault.
void read_batch(Table& table, std::vector<Row>& rows);

}  // namespace tilewright
