#include "common/io/text_layout.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/io/text_header.hpp"
#include "common/io/words.hpp"

namespace kwb::io {
namespace {

bool is_numeric(std::string_view cell) { return parse_cell(cell).has_value(); }

std::size_t count_numbers(const Cells& cells) {
  return std::count_if(cells.begin(), cells.end(), is_numeric);
}

// The separator with which `line` is a point. Best is one that puts three numbers first.
std::optional<char> find_separator(std::string_view line) {
  std::optional<char> second_best;
  Cells cells;
  for (const char separator : kSeparators) {
    if (!split_cells(line, separator, cells) || count_numbers(cells) < 3) continue;
    if (std::all_of(cells.begin(), cells.begin() + 3, is_numeric)) return separator;
    if (!second_best) second_best = separator;
  }
  return second_best;
}

// Mostly numbers, or numbers first in what has the cells of a point: no title, but a bad row.
bool resembles_row(std::string_view line) {
  Cells cells;
  return std::any_of(kSeparators.begin(), kSeparators.end(), [&](char separator) {
    split_cells(line, separator, cells);
    if (cells.size() == 3 && is_numeric(cells[0])) return true;
    std::erase(cells, "");
    return 2 * count_numbers(cells) > cells.size();
  });
}

struct Header : TextHeader {
  std::uint64_t line_number = 0;
  bool is_comment = false;
};

class LayoutFinder {
 public:
  explicit LayoutFinder(Reader& reader) : reader_(reader) {}

  TextLayout find() {
    while (const auto line = reader_.line()) {
      if (line->find('\0') != std::string_view::npos) reader_.fail("this is not a text file");
      if (!is_empty_row(*line) && starts_points(*line)) break;
      check_header_size(reader_, reader_.position());
    }
    if (!layout_.first_row && titles_ > 0 && !has_header_row() && !layout_.count) {
      reader_.fail("no line has three numbers; line " + first_title_);
    }
    if (titles_ > 0) {
      layout_.notes.insert(layout_.notes.begin(), "Passed over " + with_commas(titles_) + " line" +
                                                      (titles_ > 1 ? "s" : "") +
                                                      " of text above the points; line " +
                                                      first_title_ + ".");
    }
    return layout_;
  }

 private:
  bool has_header_row() const {
    return header_ && !header_->is_comment && header_->names_all_axes();
  }

  // The header's separator, if `line` fits it. Its cells then stay in place even if one is bad.
  std::optional<char> header_separator(std::string_view line) const {
    if (!has_header_row() || header_->separator == kBlanks) return std::nullopt;
    Cells cells;
    if (!split_cells(line, header_->separator, cells)) reader_.fail_at_line(kUnclosedQuote);
    if (cells.size() != header_->width || count_numbers(cells) == 0) return std::nullopt;
    return header_->separator;
  }

  bool starts_points(std::string_view line) {
    const bool is_comment = comment_text(line).has_value();
    if (!is_comment) {
      if (const auto count = parse_count_line(reader_, line); count && !layout_.count) {
        layout_.count = count;
        return false;
      }
      auto separator = header_separator(line);
      if (!separator) separator = find_separator(line);
      if (separator) {
        lay_out(line, *separator);
        return true;
      }
    }
    const auto header = parse_text_header(line);
    if (header && !(is_comment && has_header_row())) {
      if (header_ && !header_->is_comment) add_title(header_->line_number, header_->line);
      header_ = Header{*header, reader_.line_number(), is_comment};
    } else if (!is_comment) {
      if (resembles_row(line) || (has_header_row() && !is_units_row(line))) {
        reader_.fail_at_line("a point needs three numbers, but this row is " + excerpt(line));
      }
      add_title(reader_.line_number(), line);
    }
    return false;
  }

  void add_title(std::uint64_t line_number, std::string_view line) {
    if (titles_++ == 0) first_title_ = std::to_string(line_number) + " is " + excerpt(line);
  }

  void lay_out(std::string_view row, char separator) {
    Cells cells;
    split_cells(row, separator, cells);
    layout_.first_row = row;
    layout_.separator = separator;
    layout_.width = cells.size();
    if (!header_ || !apply_header(*header_)) guess_columns(cells);
    layout_.numbers_end = end_of_numbers(cells, layout_);
  }

  // False if it turns out to be a sentence that mentions the axes.
  bool apply_header(const Header& header) {
    const std::string subject = "the header on line " + std::to_string(header.line_number);
    const bool fits = header.width == layout_.width;
    if (!header.names_all_axes() && (!fits || header.is_comment)) {
      if (!header.is_comment) add_title(header.line_number, header.line);
      return false;
    }
    std::array<std::size_t, 3> columns{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (header.columns[axis].size() != 1) {
        reader_.fail(subject + " names " + (header.columns[axis].empty() ? "no" : "more than one") +
                     " column " + "xyz"[axis]);
      }
      columns[axis] = header.columns[axis][0];
    }
    // Other columns may go unnamed or unfilled, as long as they cannot shift the coordinates.
    if (!fits && *std::max_element(columns.begin(), columns.end()) > 2) {
      if (header.is_comment && std::is_sorted(columns.begin(), columns.end())) return false;
      if (layout_.separator == kBlanks || header.width < layout_.width) {
        reader_.fail_at_line("this row has " + with_commas(layout_.width) + " values, but " +
                             subject + " has " + with_commas(header.width) +
                             " names, so it is ambiguous which are x, y and z");
      }
    }
    layout_.columns = columns;
    layout_.is_guess = header.width < layout_.width;
    layout_.header_line = header.line;
    if (!std::is_sorted(columns.begin(), columns.end()) || columns[2] != 2) {
      note_columns("as " + subject + " says");
    }
    return true;
  }

  void guess_columns(const Cells& cells) {
    const std::size_t first = std::find_if(cells.begin(), cells.end(), is_numeric) - cells.begin();
    layout_.columns = {first, first + 1, first + 2};
    if (first > 0) layout_.label_line = reader_.line_number();
    if (cells.size() > 3) note_columns("since no header names them");
  }

  void note_columns(const std::string& reason) {
    const auto& [x, y, z] = layout_.columns;
    layout_.notes.push_back("Took x, y and z from columns " + std::to_string(x + 1) + ", " +
                            std::to_string(y + 1) + " and " + std::to_string(z + 1) + ", " +
                            reason + ".");
  }

  Reader& reader_;
  TextLayout layout_;
  std::optional<Header> header_;
  std::uint64_t titles_ = 0;
  std::string first_title_;
};

}  // namespace

TextLayout read_text_layout(Reader& reader) { return LayoutFinder(reader).find(); }

std::optional<std::uint64_t> parse_count_line(const Reader& reader, std::string_view line) {
  // A spreadsheet pads the line with separators.
  line = line.substr(0, line.find_last_not_of(" \t,;|\"") + 1);
  line.remove_prefix(std::min(line.find_first_not_of(" \t\""), line.size()));
  const auto count = parse_count(line);
  constexpr std::size_t kShortestRow = 5;  // "1 2 3"
  if (count) reader.require(*count, kShortestRow, "points");
  return count;
}

std::size_t end_of_numbers(const Cells& cells, const TextLayout& layout) {
  std::size_t end = *std::max_element(layout.columns.begin(), layout.columns.end()) + 1;
  while (end < cells.size() && is_numeric(cells[end])) ++end;
  return std::min(end, cells.size());
}

}  // namespace kwb::io
