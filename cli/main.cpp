// The command line of `ferry`. CLI11 is slow to compile, so no other file includes it.
#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/output.h"
#include "cli/spelling.h"
#include "compiler/waiting_notice.h"
#include "support/error.h"
#include "support/settings.h"
#include "support/text.h"

namespace ferry::cli {
namespace {

using Words = std::vector<std::string>;

// CLI11 would run the examples' lines together.
struct HelpFormatter : CLI::Formatter {
  HelpFormatter() { enable_footer_formatting(false); }
};

abi::Dim3 parseBlock(const std::string& text) {
  uint32_t sizes[3] = {1, 1, 1};
  const char *next = text.data(), *end = next + text.size();
  for (uint32_t& size : sizes) {
    auto [after, error] = std::from_chars(next, end, size);
    if (error != std::errc() || size > abi::kMaxThreadsPerBlock) break;
    abi::Dim3 block{sizes[0], sizes[1], sizes[2]};
    if (after == end && block.volume() > 0 && block.volume() <= abi::kMaxThreadsPerBlock) return block;
    if (*after != ',' && *after != 'x') break;
    next = after + 1 + (after[1] == ' ');
  }
  throw CLI::ValidationError(
      format("--block is \"{}\", but must be X,Y,Z, with 1 to {} threads in all", text, abi::kMaxThreadsPerBlock));
}

Words optionNames(const CLI::App& command) {
  Words names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

Words subcommandNames(const CLI::App& command) {
  Words names;
  for (const CLI::App* subcommand : command.get_subcommands(nullptr)) names.push_back(subcommand->get_name());
  return names;
}

class CommandLine {
 public:
  CommandLine() {
    app_.formatter(std::make_shared<HelpFormatter>());
    app_.set_version_flag("--version", format("ferry {}", version()));
    app_.require_subcommand(0, 1);
    addExamples(app_, {"ferry selftest", "ferry run -- ./my-cuda-program", "ferry inspect ./my-cuda-program",
                       "ferry run --help"});
    addRun();
    addEnv();
    addDevices();
    addSelftest();
    addReplay();
    addInspect();
    addPrecompile();
    addCompile();
    addCache();
    addCompletion();
  }

  int execute(Words words) {
    if (!words.empty() && words[0] == "help") {
      words.erase(words.begin());
      words.emplace_back("--help");
    }
    try {
      takeProgram(words);
      app_.parse(Words(words.rbegin(), words.rend()));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      return refuse(describeStrayWord().value_or(error.what()));
    }
    if (!action_) {
      std::fputs(app_.help().c_str(), stderr);
      return kExitUsage;
    }
    for (const std::string& problem : settings().problems) complain(problem);
    return settings().problems.empty() ? action_() : kExitUsage;
  }

 private:
  void addRun() {
    CLI::App& run = addCommand(app_, "run", "Run a program, and its children, on Ferry", [this] {
      return program_.empty() ? refuse("there is no program to run") : runProgram(program_);
    });
    run.usage("ferry run [OPTIONS] -- PROGRAM [ARGUMENTS...]");
    addDeviceOption(run);
    addSetting(run, "--trace", "FERRY_TRACE", "FILE", "Record every driver call; a .json name gives a timeline");
    addSetting(run, "--dump", "FERRY_DUMP_DIR", "DIR", "Keep each kernel's code at every stage, and capture launches");
    addSetting(run, "--dump-kernel", "FERRY_DUMP_KERNEL", "TEXT", "Capture only kernels with this in their names");
    addSetting(run, "--dump-count", "FERRY_DUMP_COUNT", "N", "Capture this many launches at most");
    addExamples(run, {"ferry run -- python train.py", "ferry run --device amd --trace calls.json -- ./app --size 512"});
  }

  void addEnv() {
    CLI::App& env =
        addCommand(app_, "env", "Print the variables that `ferry run` sets, for a shell, notebook or service",
                   [this] { return printEnvironment(syntax_); });
    addDeviceOption(env);
    env.add_option("--format", syntax_, join(kEnvironmentSyntaxes) + "; sh is the default")
        ->transform(CLI::IsMember(kEnvironmentSyntaxes, CLI::ignore_case).description(""))
        ->type_name("F");
    addExamples(
        env, {"eval \"$(ferry env)\"", "ferry env --format fish | source", "ferry env --format systemd > ferry.env"});
    values_["--format"] = kEnvironmentSyntaxes;
  }

  void addDevices() {
    CLI::App& devices = addCommand(app_, "devices", "List the devices, and say why a kind is missing", listDevices);
    addDeviceOption(devices);
    addExamples(devices, {"ferry devices", "ferry devices --device intel"});
  }

  void addSelftest() {
    CLI::App& selftest =
        addCommand(app_, "selftest", "Check that a device gives NVIDIA's results, and say how fast it is",
                   [this] { return runSelftest(operands_); });
    addDeviceOption(selftest);
    selftest.add_option("GROUP", operands_, "Only these groups of tests");
    addExamples(selftest, {"ferry selftest > report.txt", "ferry selftest --device intel fences figures"});
  }

  void addReplay() {
    CLI::App& replay = addCommand(app_, "replay", "Run captured launches again, and report the first difference",
                                  [this] { return replayLaunches(operands_.front()); });
    addDeviceOption(replay);
    replay.add_option("DIR", operands_, "What `ferry run --dump` wrote, or one launch in it")->required()->expected(1);
    addExamples(replay, {"ferry run --dump bug --dump-kernel softmax -- ./app", "ferry replay --device cpu bug"});
  }

  void addInspect() {
    CLI::App& inspect = addCommand(app_, "inspect", "Say whether something will run, and if not, why",
                                   [this] { return inspectFile(inspect_); });
    inspect
        .add_option("WHAT", inspect_.file,
                    "A program, library or module; a folder, a conda environment or a Python package")
        ->required();
    inspect.add_flag("--json", inspect_.json, "Print JSON");
    inspect.add_flag("--all", inspect_.all, "Also list every library, module and kernel");
    addExamples(inspect, {"ferry inspect ./llama-cli", "ferry inspect cupy", "ferry inspect kernels.ptx --json"});
  }

  void addPrecompile() {
    CLI::App& command = addCommand(app_, "precompile", "Fill the cache, so that a first run does not wait",
                                   [this] { return precompile(operands_, onlyUsed_); });
    addDeviceOption(command);
    command.add_flag("--used", onlyUsed_, "Only what earlier runs launched, in the shapes that they had");
    command.add_option("PATH", operands_, "Executables, libraries, modules and folders")->required();
    addExamples(command, {"ferry precompile ./llama-cli", "ferry precompile --used ./llama-cli",
                          "ferry precompile --device amd /opt/app/lib"});
  }

  void addCompile() {
    CLI::App& compile = addCommand(app_, "compile", "Translate kernels to SPIR-V or to an AMD code object",
                                   [this] { return compileFile(compile_); });
    compile.add_option("FILE", compile_.file, "PTX, a fatbin, or a program that holds them")->required();
    compile.add_option("--target", compile_.target, join(kUsualTargets) + ", or another gfx name")
        ->required()
        ->type_name("T");
    compile.add_option("-o,--output", compile_.output, "A file, or a folder/ for one file to a kernel")
        ->required()
        ->type_name("OUT");
    compile.add_option("--kernel", compile_.kernel, "Only this kernel")->type_name("NAME");
    auto setBlock = [this](const std::string& text) { compile_.block = parseBlock(text); };
    compile.add_option_function<std::string>("--block", setBlock, "Specialise on this shape of block")
        ->type_name("X,Y,Z");
    addExamples(compile, {"ferry compile kernels.ptx --target dg2 -o kernels.spv",
                          "ferry compile ./app --target gfx1100 --kernel saxpy --block 256,1,1 -o saxpy.hsaco"});
    values_["--target"] = kUsualTargets;
  }

  void addCache() {
    CLI::App& cache = *app_.add_subcommand("cache", "Show or empty the cache of compiled kernels");
    addCommand(cache, "info", "Show its folder, size and limit", describeCache);
    addCommand(cache, "clear", "Remove every entry", clearCache);
    addExamples(cache, {"ferry cache info", "ferry cache clear"});
  }

  void addCompletion() {
    CLI::App& completion =
        addCommand(app_, "completion", "Print a script that completes these commands in a shell", [this] {
          say("{}", completionScript(shell_, listCommandWords()));
          return 0;
        });
    completion.add_option("SHELL", shell_)->required()->transform(CLI::IsMember(kShells, CLI::ignore_case));
    addExamples(completion, {"source <(ferry completion bash)", "ferry completion fish | source"});
    values_["completion"] = kShells;
  }

  // The action runs once the whole line is understood.
  CLI::App& addCommand(CLI::App& parent, const char* name, const char* summary, std::function<int()> action) {
    return *parent.add_subcommand(name, summary)->footer("")->callback([this, action = std::move(action)] {
      action_ = action;
    });
  }

  static void addExamples(CLI::App& command, const Words& examples) {
    command.footer("Examples:\n" + indent(join(examples, "\n"), 2));
  }

  // An option that stands for a FERRY_* variable.
  static void addSetting(CLI::App& command, const char* option, const char* variable, const char* valueName,
                         const char* meaning) {
    auto set = [variable](const std::string& value) { setenv(variable, value.c_str(), true); };
    command.add_option_function<std::string>(option, set, meaning)->type_name(valueName);
  }

  void addDeviceOption(CLI::App& command) {
    Words& names = values_["--device"] = {};
    for (const auto& [name, choice] : kDeviceChoices) names.emplace_back(name);
    auto set = [&names](const std::string& value) {
      if (std::ranges::count(names, lowerCase(value)) == 0) {
        throw CLI::ValidationError(
            format("--device is \"{}\", but must be one of: {}{}", value, join(names), suggestion(value, names)));
      }
      setenv("FERRY_DEVICE", value.c_str(), true);
    };
    command.add_option_function<std::string>("--device", set, join(names) + "; auto is the default")->type_name("D");
  }

  // The program's words must reach it as they are, and CLI11 would read "[a,b]" as a list.
  void takeProgram(Words& words) {
    if (words.empty() || words[0] != "run") return;
    size_t at = 1;
    while (at < words.size() && words[at].starts_with('-') && words[at] != "--") {
      const CLI::Option* option = app_.get_subcommand("run")->get_option_no_throw(words[at++]);
      if (option && option->get_items_expected() > 0 && at < words.size()) ++at;
    }
    program_.assign(words.begin() + at + (at < words.size() && words[at] == "--"), words.end());
    words.resize(at);
  }

  // The commands that the line names, from `ferry` inwards.
  std::vector<const CLI::App*> chosenCommands() const {
    std::vector<const CLI::App*> chosen = {&app_};
    while (!chosen.back()->get_subcommands().empty()) chosen.push_back(chosen.back()->get_subcommands()[0]);
    return chosen;
  }

  // Reports an unknown argument first. CLI11 would report a mistyped option as a required one that is missing.
  std::optional<std::string> describeStrayWord() const {
    for (const CLI::App* command : chosenCommands()) {
      Words stray = command->remaining(), subcommands = subcommandNames(*command);
      if (stray.empty()) continue;
      if (stray[0].starts_with('-')) {
        std::string name = stray[0].substr(0, stray[0].find('='));
        return format("there is no option {}{}", name, suggestion(name, optionNames(*command)));
      }
      if (!subcommands.empty()) return format("there is no command {}{}", stray[0], suggestion(stray[0], subcommands));
    }
    return std::nullopt;
  }

  int refuse(std::string_view reason) const {
    Words names;
    for (const CLI::App* command : chosenCommands()) names.push_back(command->get_name());
    complain(format("{}\nSee `{} --help`.", reason, join(names, " ")));
    return kExitUsage;
  }

  std::vector<CommandWords> listCommandWords() {
    std::vector<CommandWords> commands;
    auto add = [&](const std::string& name, const CLI::App& command) {
      commands.push_back({name, values_.contains(name) ? values_[name] : subcommandNames(command)});
      for (const std::string& option : optionNames(command))
        commands.back().options.push_back({option, values_[option]});
    };
    add("", app_);
    for (const std::string& name : subcommandNames(app_)) add(name, *app_.get_subcommand(name));
    return commands;
  }

  CLI::App app_{"Runs unmodified CUDA programs on Intel and AMD GPUs.", "ferry"};
  std::map<std::string, Words> values_;  // What may follow an option or a command, where that is a short list.
  std::function<int()> action_;
  Words program_, operands_;
  bool onlyUsed_ = false;
  std::string shell_, syntax_ = "sh";
  CompileOptions compile_;
  InspectOptions inspect_;
};

}  // namespace

const char* version() { return FERRY_VERSION; }

}  // namespace ferry::cli

int main(int count, char** words) try {
  ferry::compiler::WaitingNotice::suppress();
  int status = ferry::cli::CommandLine().execute({words + 1, words + count});
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    ferry::fail(ferry::Failure::System, "cannot write the output: {}", std::strerror(errno));
  return status;
} catch (const std::bad_alloc&) {
  ferry::cli::complain("out of memory; a limit such as `ulimit -v` may be the cause");
  return ferry::cli::kExitFailure;
} catch (const std::exception& error) {
  ferry::cli::complain(error.what());
  return ferry::cli::kExitFailure;
}
