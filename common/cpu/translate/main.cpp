// kwb-translate INPUT.cu OUTPUT.cpp [-IFOLDER ...] [FLAG ...]
//
// Writes OUTPUT.cpp, a copy of each header that needs rewriting too, OUTPUT.cpp.d for the build
// system, and OUTPUT.cpp.flags, which holds the FLAGs if the source needs lanes in lockstep.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "common/cpu/translate/rewrite.hpp"

namespace kwb::cpu {
namespace {

namespace fs = std::filesystem;

std::string read(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || !fs::is_regular_file(path)) {
    throw std::runtime_error(path.string() + ": error: cannot read this file");
  }
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);  // a byte-order mark
  return text;
}

void write(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw std::runtime_error(path.string() + ": error: cannot write this file");
  }
}

std::string escaped(const fs::path& path, std::string_view special) {
  std::string text;
  for (const char c : path.string()) {
    if (special.find(c) != std::string_view::npos) text += '\\';
    text += c;
  }
  return text;
}

// Where a toolkit is installed the compiler might find its real header, which would not work.
bool is_missing_toolkit_header(const std::string& name) {
  for (const char* start : {"cooperative_groups",
                            "cub/",
                            "cublas",
                            "cuda/",
                            "cuda_bf16",
                            "cuda_fp8",
                            "cuda_gl",
                            "cuda_pipeline",
                            "cuda_texture",
                            "cudnn",
                            "cufft",
                            "curand",
                            "cusolver",
                            "cusparse",
                            "cuComplex",
                            "mma.h",
                            "nccl",
                            "npp",
                            "nvToolsExt",
                            "nvml",
                            "nvrtc",
                            "nvtx3/",
                            "thrust/"}) {
    if (name.starts_with(start)) return !fs::exists(fs::path(KWB_STAND_INS) / name);
  }
  return false;
}

class Translator {
 public:
  Translator(fs::path output, std::vector<fs::path> folders)
      : output_(std::move(output)), folders_(std::move(folders)) {}

  void run(const fs::path& input, const std::string& lockstep_flags) {
    write(output_, "#include <cuda_runtime.h>\n" + translate(input).text);
    write(output_.string() + ".flags", features_.needs_lockstep() ? lockstep_flags : "\n");
    std::string rule = escaped(output_, " #") + ": " + escaped(input, " #");
    for (const auto& [header, copy] : headers_) rule += " " + escaped(header, " #");
    write(output_.string() + ".d", rule + "\n");
  }

 private:
  struct Translation {
    std::string text;
    bool needed;
  };

  Translation translate(const fs::path& path) {
    const std::vector<Token> original = tokenize(read(path));
    std::vector<Token> tokens = original;
    try {
      rewrite(tokens, features_);
    } catch (const SyntaxError& error) {
      throw std::runtime_error(path.string() + ":" + std::to_string(error.line) +
                               ": error: " + error.what());
    }
    Translation result{"#line 1 \"" + escaped(path, "\"\\") + "\"\n", false};
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      Token& token = tokens[at];
      result.needed = result.needed || token.text != original[at].text;
      if (token.directive != 0 && at > 0 && tokens[at - 1].text == "include") {
        result.needed = redirect_include(tokens, at, path.parent_path()) || result.needed;
      }
      result.text += token.space + token.text;
    }
    return result;
  }

  // Points an #include at the file to compile. Returns whether that is a rewritten copy.
  bool redirect_include(std::vector<Token>& tokens, std::size_t at, const fs::path& here) {
    const bool quoted = tokens[at].text.starts_with('"');
    std::string name = tokens[at].text;
    std::size_t last = at;
    while (!quoted && !name.ends_with('>') && tokens[last + 1].directive == tokens[at].directive) {
      name += tokens[++last].text;
    }
    if (name.size() < 3) return false;
    name = name.substr(1, name.size() - 2);
    const auto header = find(name, quoted ? here : fs::path());
    if (!header && !is_missing_toolkit_header(name)) return false;
    for (; last > at; --last) tokens[last].text.clear();
    if (!header) {
      // The compiler stops with these words, unless an #if leaves the line out.
      tokens[at].text = "\"not supported by the CPU backend: " + name + "\"";
      return true;
    }
    if (headers_.emplace(*header, *header).second) {
      if (const Translation translation = translate(*header); translation.needed) {
        headers_[*header] = output_.string() + ".headers/" + std::to_string(++copies_) + "_" +
                            header->filename().string();
        write(headers_[*header], translation.text);
      }
    }
    tokens[at].text = "\"" + headers_[*header].string() + "\"";
    return headers_[*header] != *header;
  }

  [[nodiscard]] std::optional<fs::path> find(const std::string& name, const fs::path& here) const {
    if (!here.empty() && fs::is_regular_file(here / name)) return (here / name).lexically_normal();
    for (const fs::path& folder : folders_) {
      if (fs::is_regular_file(folder / name)) return (folder / name).lexically_normal();
    }
    return std::nullopt;
  }

  fs::path output_;
  std::vector<fs::path> folders_;
  std::map<fs::path, fs::path> headers_;  // each header, and the file to include for it
  int copies_ = 0;
  Features features_;
};

}  // namespace
}  // namespace kwb::cpu

int main(int argc, char** argv) try {
  namespace fs = std::filesystem;
  if (argc < 3) {
    throw std::runtime_error("usage: kwb-translate INPUT.cu OUTPUT.cpp [-IFOLDER ...] [FLAG ...]");
  }
  std::vector<fs::path> folders;
  std::string flags;
  for (const std::string& argument : std::vector<std::string>(argv + 3, argv + argc)) {
    if (argument.starts_with("-I")) {
      folders.push_back(fs::absolute(argument.substr(2)));
    } else {
      flags += argument + "\n";
    }
  }
  kwb::cpu::Translator(fs::absolute(argv[2]), folders)
      .run(fs::absolute(argv[1]).lexically_normal(), flags);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
