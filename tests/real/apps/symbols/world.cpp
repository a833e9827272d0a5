#include <vector>
#include <string>
#include <map>
#include <cstdio>
#include <cstdlib>
namespace game {
struct Body { float mass; int id; };
class World {
 public:
  std::vector<Body> bodies;
  std::map<std::string, int> names;
  float mass(unsigned id) const {
    if (id >= bodies.size()) __builtin_trap();
    return bodies[id].mass;
  }
  template <class T> T sum(T n) { T total = 0; for (T i = 0; i < n; i++) total += mass(i); return total; }
};
}
int main(int argc, char**) {
  game::World w;
  w.bodies = {{1, 1}, {2, 2}};
  w.names["a"] = argc;
  printf("%d\n", w.sum<int>(2));
  printf("%d\n", w.sum<int>(argc + 4));
}
