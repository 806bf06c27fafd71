// JSON as a table: an array of objects, or one object after another. Keys are the columns, and
// objects are parsed one at a time, so memory does not grow with the file.
#pragma once

#include "io/table.h"

namespace tilewright {

// A title such as "[draft] shapes" does not.
bool starts_like_json(std::string_view text);

std::unique_ptr<Table> read_json_table(TextInput input);

// The text in quotes, with its escapes. It is here so that one file alone compiles the library.
std::string json_string(std::string_view text);

}  // namespace tilewright
