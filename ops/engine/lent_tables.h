// The tables that this process holds in memory. A spec names one by its token, so no pixels enter a graph.
#pragma once

#include <memory>
#include <string>

#include "ops/sample/table.h"

namespace tfpicpac {

// Makes the table known by the token for as long as anyone holds it.
void LendTable(const std::string& token, const std::shared_ptr<const SampleTable>& table);

// Throws if this process has no table of that token.
std::shared_ptr<const SampleTable> BorrowTable(const std::string& token);

}  // namespace tfpicpac
