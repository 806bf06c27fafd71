#include "io/pipeline.h"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "core/thread_pool.h"
#include "io/progress.h"

namespace tilewright {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{8} << 20;
constexpr std::size_t kChunkRows = 64;

template <typename Work>
std::exception_ptr failure_of(const Work& work) {
  try {
    work();
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

struct alignas(64) Chunk {
  std::string records;
  std::exception_ptr failure;
};

struct Batch {
  std::vector<Row> rows;
  std::exception_ptr read_failure;
  std::array<Chunk, kBatchRows / kChunkRows> chunks;

  std::size_t chunk_count() const { return (rows.size() + kChunkRows - 1) / kChunkRows; }

  void read(Table& table) {
    read_failure = failure_of([&] { read_batch(table, rows); });
  }

  void convert(std::size_t index, const RowConverter& converter) {
    Chunk& chunk = chunks[index];
    chunk.records.clear();
    chunk.failure = failure_of([&] {
      const std::size_t end = std::min((index + 1) * kChunkRows, rows.size());
      for (std::size_t i = index * kChunkRows; i < end; ++i) converter(rows[i], chunk.records);
    });
  }

  void throw_first_failure() const {
    for (const Chunk& chunk : chunks) {
      if (chunk.failure) std::rethrow_exception(chunk.failure);
    }
    if (read_failure) std::rethrow_exception(read_failure);
  }

  void write(Sheet& sheet) const {
    for (std::size_t i = 0; i < chunk_count(); ++i) sheet.make_room(chunks[i].records);
    for (std::size_t i = 0; i < chunk_count(); ++i) sheet.write(chunks[i].records);
  }
};

}  // namespace

void read_batch(Table& table, std::vector<Row>& rows) {
  std::size_t count = 0;
  const std::exception_ptr failure = failure_of([&] {
    for (std::size_t bytes = 0; count < kBatchRows && bytes < kBatchBytes; ++count) {
      if (count == rows.size()) rows.emplace_back();
      if (!table.next(rows[count])) break;
      bytes += rows[count].bytes();
    }
  });
  rows.resize(count);
  if (failure) std::rethrow_exception(failure);
}

std::int64_t convert_rows(Table& table, Sheet& sheet, const RowConverter& convert) {
  std::array<Batch, 3> batches;
  Batch* last = &batches[0];
  Batch* current = &batches[1];
  Batch* next = &batches[2];
  Progress progress;
  std::int64_t done = 0;
  current->read(table);
  while (!current->rows.empty() || !last->rows.empty() || current->read_failure) {
    const auto chunks = static_cast<std::int64_t>(current->chunk_count());
    // The two long tasks are first in their threads' shares, so that neither is left to the end.
    const int threads = chunks > 1 ? thread_count() : 1;
    const std::int64_t tasks = chunks + 2;
    const std::int64_t write_task = std::clamp<std::int64_t>(tasks / threads, 1, tasks - 1);
    parallel_for(tasks, threads, [&](std::int64_t task, int) {
      if (task == 0) {
        if (!current->read_failure) next->read(table);
      } else if (task == write_task) {
        if (sheet.is_on_terminal()) progress.hide();
        last->write(sheet);
      } else {
        current->convert(task - (task < write_task ? 1 : 2), convert);
      }
    });
    current->throw_first_failure();
    done += std::ssize(current->rows);
    progress.show(done, table.fraction_read());
    last = std::exchange(current, std::exchange(next, last));
  }
  return done;
}

}  // namespace tilewright
