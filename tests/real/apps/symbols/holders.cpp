// Values that libc++ holds behind a pointer or a flag.
#include <memory>
#include <optional>
#include <vector>
struct Ship { int fuel; std::shared_ptr<Ship> escort; };
static void scrap(Ship* ship) { delete ship; }

struct Fleet {
  int size = 2;
  int launch() {
    auto lead = std::make_unique<Ship>(Ship{7, std::make_shared<Ship>(Ship{3, nullptr})});
    lead->escort->escort = lead->escort;
    std::unique_ptr<Ship, void (*)(Ship*)> hired(new Ship{9, nullptr}, scrap);
    std::unique_ptr<int[]> row(new int[2]{4, 5});
    std::optional<int> some = 6, none;
    std::vector<int> crew = {1, 2};
    return lead->fuel + hired->fuel + row[1] + *some + none.has_value() + crew[0] + size;
  }
};

extern "C" __attribute__((used, export_name("run"))) int run(int) { return Fleet().launch(); }
