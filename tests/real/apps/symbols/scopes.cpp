// Variables of one name in several scopes, and values of libc++'s.
#include <string>
namespace config { int level = 5; }
namespace north { int wind = 1; }
namespace south { int wind = 2; }
struct Counter { static int total; };
int Counter::total = 7;
static int level = 112;

extern "C" __attribute__((used, export_name("run"))) int run(int count) {
  std::string brief = "pear", lengthy = "a text that is too long to be kept in place";
  long double wide = -1.5;
  int row[count];
  row[1] = level++ + config::level + north::wind + south::wind + Counter::total;
  return row[1] + wide + brief.size() + lengthy.size();
}
