// The table in docs/instructions.md is made from the instruction table.
#include <set>
#include <sstream>

#include "frontend/instructions/forms.h"
#include "support/files.h"
#include "tests/frontend/translate.h"

namespace ferry::frontend {
namespace {

std::string coverageText() {
  std::set<std::string_view> mnemonics, syntaxes;
  std::string listing;
  std::string_view family;
  for (const Form& form : allForms()) {
    mnemonics.insert(form.mnemonic);
    if (form.family != family) listing += format("{}\n### {}\n\n```\n", family.empty() ? "" : "```\n", form.family);
    family = form.family;
    if (syntaxes.insert(form.rule->syntax).second)
      listing += format("{}  // sm_{}\n", form.rule->syntax, form.rule->since);
  }
  std::string text = format(
      "\nFerry has {} mnemonics in {} forms. `(a|b)` takes one, and `{{a|b}}` one or none.\n"
      "Each comment names the first architecture that has any spelling of the form.\n\n",
      mnemonics.size(), syntaxes.size());
  text += "| List | Stands for |\n|---|---|\n";
  for (auto [name, words] : modifierLists()) {
    std::string spaced(words);
    std::ranges::replace(spaced, '|', ' ');
    text += format("| `{}` | `{}` |\n", name, spaced);
  }
  text += listing + "```\n\n### Refused by name\n\n| Mnemonic or modifier | Because |\n|---|---|\n";
  for (auto [name, reason] : refusedNames()) text += format("| `{}` | {} |\n", name, reason);
  return text;
}

TEST(Coverage, TheDocumentedTableIsFresh) {
  const std::string marker = "<!-- Generated from the instruction table: tests/frontend/coverage_test.cpp -->\n";
  const std::string page = readFile("docs/instructions.md"), fresh = FERRY_BUILD_DIR "/instructions.md";
  ASSERT_THAT(page, HasSubstr(marker));
  writeFile(fresh, page.substr(0, page.find(marker)) + marker + coverageText());
  EXPECT_TRUE(readFile(fresh) == page) << "the table is stale: cp " << fresh << " docs/";
}

TEST(Coverage, EveryMnemonicOfTheIsaIsTakenOrRefusedByName) {
  std::istringstream isa(
      R"(abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra brev
      brkpt brx call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2
      exit fence fma fns getctarank griddepcontrol isspacep istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match
      max mbarrier membar min mma mov movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu
      prmt rcp red redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore
      stacksave stmatrix sub subc suld suq sured sust szext tanh tcgen05 tensormap testp tex tld4 trap txq vabsdiff
      vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl
      vshr vsub vsub2 vsub4 wgmma wmma xor)");
  for (std::string mnemonic; isa >> mnemonic;) {
    bool taken = std::ranges::count(allForms(), mnemonic, &Form::mnemonic),
         refused = std::ranges::count(refusedNames(), mnemonic, &Refused::name);
    EXPECT_NE(taken, refused) << mnemonic;
  }
}

}  // namespace
}  // namespace ferry::frontend
