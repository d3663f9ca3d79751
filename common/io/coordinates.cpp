#include "common/io/coordinates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/io/limits.hpp"
#include "common/io/memory.hpp"
#include "common/io/scalar.hpp"
#include "common/io/words.hpp"

namespace kwb::io {
namespace {

// Three passes over a batch, one for each axis, all hit the cache.
constexpr std::size_t kBatchBytes = std::size_t{32} * 1024;

bool is_finite(const Xyz& point) {
  return std::isfinite(point[0]) && std::isfinite(point[1]) && std::isfinite(point[2]);
}

void set_axis(Xyz& point, std::size_t axis, double value) { point[axis] = value; }

void set_axis(Point& point, std::size_t axis, double value) {
  constexpr std::array kAxes{&Point::x, &Point::y, &Point::z};
  point.*kAxes[axis] = static_cast<float>(value);
}

template <class Row>
void read_rows(Reader& reader, std::uint64_t count, std::size_t stride, const XyzFields& fields,
               std::vector<Row>& rows) {
  reserve(rows, count, reader.name());
  while (rows.size() < count) {
    const std::size_t first = rows.size();
    const std::size_t batch = std::min<std::uint64_t>(count - first, kBatchBytes / stride + 1);
    const char* const records = reader.take(batch * stride).data();
    rows.resize(first + batch);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Field field = fields[axis];
      with_type(field.dtype, [&]<class T>(T /*zero*/) {
        for (std::size_t row = 0; row < batch; ++row) {
          const T value = load<T>(records + row * stride + field.offset, field.order);
          set_axis(rows[first + row], axis, to_double(value));
        }
      });
    }
  }
}

double median(std::vector<double>& values) {
  if (values.empty()) return 0;
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), upper, values.end());
  if (values.size() % 2 == 1) return *upper;
  return std::midpoint(*std::max_element(values.begin(), upper), *upper);
}

Centre median_of_finite(const std::vector<Xyz>& points, const std::string& name) {
  Centre centre{};
  std::vector<double> values;
  reserve(values, points.size(), name);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    values.clear();
    for (const Xyz& point : points) {
      if (is_finite(point)) values.push_back(point[axis]);
    }
    centre[axis] = median(values);
  }
  return centre;
}

Point subtract(const Xyz& point, const Centre& centre, std::size_t index, const std::string& name) {
  const Point moved{static_cast<float>(point[0] - centre[0]),
                    static_cast<float>(point[1] - centre[1]),
                    static_cast<float>(point[2] - centre[2])};
  if (!is_finite({moved.x, moved.y, moved.z}) && is_finite(point)) {
    throw InputError(name + ": point " + std::to_string(index) +
                     " (counting from 0) is too far from the cloud's centre for a 32-bit float.");
  }
  return moved;
}

}  // namespace

bool are_floats(const XyzFields& fields) {
  return std::all_of(fields.begin(), fields.end(), [](const Field& field) {
    return field.dtype.kind == 'f' && field.dtype.bytes <= sizeof(float);
  });
}

std::array<std::size_t, 3> find_xyz(const Reader& reader, const std::vector<std::string>& names) {
  std::array<std::size_t, 3> places{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string lower(1, "xyz"[axis]);
    const std::string upper(1, "XYZ"[axis]);
    const std::string& name = std::count(names.begin(), names.end(), lower) > 0 ? lower : upper;
    const auto matches = std::count(names.begin(), names.end(), name);
    if (matches > 1) reader.fail("more than one field is named " + name);
    if (matches == 0) {
      std::string all;
      for (const std::string& other : names) all += other + " ";
      reader.fail("no field is named " + lower + "; the fields are " + excerpt(trim(all)));
    }
    places[axis] = std::find(names.begin(), names.end(), name) - names.begin();
  }
  return places;
}

void check_point_count(const Reader& reader, std::uint64_t count) {
  if (count > kMaxPoints) {
    reader.fail(with_commas(count) + " points are more than the limit of " +
                with_commas(kMaxPoints));
  }
}

Coordinates read_records(Reader& reader, std::uint64_t count, std::size_t stride,
                         const XyzFields& fields) {
  if (stride > kMaxRecordBytes) {
    reader.fail("one point takes more than the limit of " + human_bytes(kMaxRecordBytes));
  }
  reader.require(count, stride, "points");
  check_point_count(reader, count);
  Coordinates coordinates;
  if (are_floats(fields)) {
    read_rows(reader, count, stride, fields, coordinates.floats);
  } else {
    read_rows(reader, count, stride, fields, coordinates.doubles);
  }
  return coordinates;
}

Cloud centre_cloud(Coordinates coordinates, const std::optional<Centre>& centre,
                   const std::string& name) {
  Cloud cloud{std::move(coordinates.floats),
              centre ? *centre : median_of_finite(coordinates.doubles, name),
              std::move(coordinates.notes)};
  if (cloud.centre != Centre{}) {
    for (std::size_t index = 0; index < cloud.points.size(); ++index) {
      Point& point = cloud.points[index];
      point = subtract({point.x, point.y, point.z}, cloud.centre, index, name);
    }
  }
  reserve(cloud.points, coordinates.doubles.size(), name);
  for (const Xyz& point : coordinates.doubles) {
    cloud.points.push_back(subtract(point, cloud.centre, cloud.points.size(), name));
  }
  return cloud;
}

}  // namespace kwb::io
